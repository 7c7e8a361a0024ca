-- Edges from Cytoscape's SIF: lines of `a type b [c ...]`, or a lone `a`. Names may hold spaces
-- if the file is separated by tabs. Every type of interaction is an edge of weight 1.
--
-- Takes  file   see begin.sql
-- Makes  loaded(src, dst, weight)
.read sql/load/steps/lines.sql

UPDATE load_lines SET text = trim(text, ' ' || char(9));
DELETE FROM load_lines WHERE text GLOB '#*';
REPLACE INTO temp.sqlite_parameters
  SELECT ':separator', iif(max(instr(text, char(9))), char(9), ' ') FROM load_lines;
.read sql/load/steps/rows.sql

INSERT INTO load_problems
  SELECT line, 'expected "a type b", separated by tabs throughout or by spaces throughout'
    FROM load_rows WHERE width = 2 OR width = 1 AND fields ->> 0 GLOB '*[ ,;]*[ ,;]*';

INSERT INTO load_entries(line, a, b)
  SELECT line, fields ->> 0, iif(width > 1, value, NULL)
    FROM load_rows, json_each(fields) WHERE key >= 2 OR width = 1;
.read sql/load/steps/edges.sql
