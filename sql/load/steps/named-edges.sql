-- Fills load_entries with the two nodes and the weight that :columns names.
.read sql/load/steps/header.sql

INSERT INTO load_problems(message)
  SELECT ':columns must name two different node columns, then at most one weight column'
    FROM (SELECT count(DISTINCT wanted) AS found FROM load_columns)
   WHERE found NOT IN (2, 3) OR found <> json_array_length(:columns);

INSERT INTO load_entries
  SELECT line, trim(fields ->> (SELECT position FROM load_columns WHERE wanted = 0)),
               trim(fields ->> (SELECT position FROM load_columns WHERE wanted = 1)),
               trim(fields ->> (SELECT position FROM load_columns WHERE wanted = 2))
    FROM load_rows;

-- diff_edges would read such a row, often a total, as a lone node.
INSERT INTO load_problems
  SELECT line, 'a weight without two nodes' FROM load_entries
   WHERE number <> '' AND '' IN (a, b);
