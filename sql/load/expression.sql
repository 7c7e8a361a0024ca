-- Signals from a wide table, such as an expression matrix: a row for each node, and a column for
-- each sample.
--
-- Takes  file       see begin.sql
--        :columns   a JSON array: the name of the node column ("" if it has none), then those of
--                   any other columns that are not samples
--        :decimal   ',' where the file does not show that its commas are decimal
-- Makes  loaded(sample, node, value)
.read sql/load/steps/header.sql

INSERT INTO load_entries
  WITH named AS MATERIALIZED (
    SELECT line, fields,
           trim(fields ->> (SELECT min(position) FROM load_columns WHERE wanted = 0)) AS node
      FROM load_rows)
  SELECT line, name, node, trim(value)
    FROM named CROSS JOIN json_each(fields) CROSS JOIN load_columns ON position = key
   WHERE wanted IS NULL AND (name <> '' OR trim(value) <> '');

-- diff_signal would skip a row that has no node.
INSERT INTO load_problems
  SELECT DISTINCT line, iif(a = '', 'a value in a column that has no name', 'the node has no name')
    FROM load_entries WHERE '' IN (a, ifnull(b, ''));
.read sql/load/steps/numbers.sql
CREATE TEMP VIEW loaded(sample, node, value) AS SELECT a, b, number FROM load_entries;
