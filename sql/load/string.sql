-- Edges from one of STRING's links files, with the combined score as a probability.
--
-- Takes  file   see begin.sql
-- Makes  loaded(src, dst, weight)
REPLACE INTO temp.sqlite_parameters
  VALUES (':columns', '["protein1", "protein2", "combined_score"]');
.read sql/load/steps/named-edges.sql

INSERT INTO load_problems
  SELECT line, 'combined_score is not a whole number from 0 to 1000' FROM load_entries
   WHERE number <> CAST(number AS INTEGER) || '' OR CAST(number AS INTEGER) NOT BETWEEN 0 AND 1000;
UPDATE load_entries SET number = number / 1000.0;
.read sql/load/steps/edges.sql
