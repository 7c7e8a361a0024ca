-- Edges from a table with a header, separated by commas, semicolons, tabs, bars or spaces.
--
-- Takes  file       see begin.sql
--        :columns   a JSON array: the names of the two node columns, then of the weight if any
--        :decimal   ',' where the file does not show that its commas are decimal
-- Makes  loaded(src, dst, weight)
.read sql/load/steps/named-edges.sql
.read sql/load/steps/edges.sql
