-- Splits the lines that are left into load_rows, at the parameter :separator.
INSERT INTO load_rows SELECT line, fields FROM load_split WHERE separator = :separator;
INSERT INTO load_problems
  SELECT line, 'a quote (") does not enclose a whole field on one line'
    FROM load_rows WHERE fields IS NULL;
.read sql/load/steps/check.sql
