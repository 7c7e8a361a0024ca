-- Edges from lines of `a b` or `a b weight`, as SNAP publishes them: spaces or tabs, no header,
-- and comments that start with # or %.
--
-- Takes  file   see begin.sql
-- Makes  loaded(src, dst, weight)
.read sql/load/steps/lines.sql

INSERT INTO load_problems
  SELECT line, 'the file has fewer edges than it says; is it cut short?' FROM load_lines
   WHERE text GLOB '# Nodes: * Edges: *'
     AND CAST(substr(text, instr(text, 'Edges:') + 6) AS INTEGER) >
         (SELECT count(*) FROM load_lines WHERE text NOT GLOB '#*');

DELETE FROM load_lines WHERE ltrim(text, ' ' || char(9)) GLOB '[#%]*';
REPLACE INTO temp.sqlite_parameters VALUES (':separator', ' ');
.read sql/load/steps/rows.sql
INSERT INTO load_entries SELECT line, fields ->> 0, fields ->> 1, fields ->> 2 FROM load_rows;

INSERT INTO load_problems
  WITH usual(width) AS (SELECT width FROM load_rows GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1)
  SELECT line, 'expected ' || iif(usual.width = 3, '"a b weight"', '"a b"') ||
               '; start a comment with #, and use csv.sql for a table'
    FROM usual, load_rows
   WHERE load_rows.width <> iif(usual.width = 3, 3, 2) OR fields ->> 0 GLOB '*[,;]';

-- Among numbered nodes, any words give a header or a title away. Among names, the usual ones do.
INSERT INTO load_problems
  SELECT line, 'this looks like a header; start it with #, or use csv.sql'
    FROM (SELECT * FROM load_entries LIMIT 1) AS top
   WHERE rtrim(lower(a), '_1a') IN ('source', 'src', 'from', 'node', 'gene', 'protein')
     AND rtrim(lower(b), '_2b') IN ('target', 'dst', 'to', 'node', 'gene', 'protein')
      OR a GLOB '*[^0-9]*' AND
         (SELECT min(a || b NOT GLOB '*[^0-9]*') FROM load_entries WHERE line > top.line);
.read sql/load/steps/edges.sql
