-- Offers load_entries as edges.
.read sql/load/steps/numbers.sql
CREATE TEMP VIEW loaded(src, dst, weight) AS SELECT a, b, number FROM load_entries;
