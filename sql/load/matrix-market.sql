-- Edges from a square Matrix Market file in coordinate form; the nodes are 1 to n. If the entries
-- off the diagonal are negative, the matrix is a Laplacian or an admittance matrix: the weights
-- are their magnitudes, and the diagonal is left out. Otherwise the diagonal gives self-loops.
--
-- Takes  file   see begin.sql
-- Makes  loaded(src, dst, weight)
.read sql/load/steps/lines.sql

CREATE TEMP TABLE load_header AS
  SELECT line, lower(fields ->> 0 || ' ' || (fields ->> 1) || ' ' || (fields ->> 2)) AS form,
         lower(fields ->> 3) AS field, lower(fields ->> 4) AS symmetry,
         NULL AS size_line, NULL AS nodes, NULL AS entries
    FROM load_split WHERE separator = ' ' AND line = (SELECT min(line) FROM load_lines);
INSERT INTO load_problems
  SELECT min(line), 'expected "%%MatrixMarket matrix coordinate", then real, integer or ' ||
                    'pattern, then symmetric or general'
    FROM load_lines
  HAVING NOT EXISTS (SELECT * FROM load_header WHERE form = '%%matrixmarket matrix coordinate'
                        AND field IN ('real', 'integer', 'pattern')
                        AND symmetry IN ('symmetric', 'general'));

DELETE FROM load_lines WHERE ltrim(text, ' ' || char(9)) GLOB '%*';
REPLACE INTO temp.sqlite_parameters VALUES (':separator', ' ');
.read sql/load/steps/rows.sql

UPDATE load_header SET (size_line, nodes, entries) = (
  SELECT line, CAST(fields ->> 0 AS INTEGER), CAST(fields ->> 2 AS INTEGER)
    FROM (SELECT * FROM load_rows LIMIT 1)
   WHERE width = 3 AND fields ->> 0 = fields ->> 1 AND fields ->> 0 NOT GLOB '*[^0-9]*');
INSERT INTO load_problems
  SELECT (SELECT min(line) FROM load_rows), 'expected "n n entries", the size of a square matrix'
    FROM load_header WHERE nodes IS NULL OR nodes > 2147483647;
.read sql/load/steps/check.sql

INSERT INTO load_problems
  SELECT line, printf('expected a row and a column from 1 to %d%s', nodes,
                      iif(field = 'pattern', '', ', and a value'))
    FROM (SELECT size_line, nodes, field FROM load_header), load_rows
   WHERE line > size_line AND (width <> iif(field = 'pattern', 2, 3) OR EXISTS (
     SELECT * FROM json_each(fields) WHERE key < 2 AND
       (value GLOB '*[^0-9]*' OR CAST(value AS INTEGER) NOT BETWEEN 1 AND nodes)))
  UNION ALL
  SELECT size_line, printf('the file holds %d entries, not the %d that it says', found, entries)
    FROM load_header, (SELECT count(*) - 1 AS found FROM load_rows) WHERE found <> entries;
.read sql/load/steps/check.sql

INSERT INTO load_entries
  SELECT line, CAST(fields ->> 0 AS INTEGER), CAST(fields ->> 1 AS INTEGER), fields ->> 2
    FROM load_rows WHERE line > (SELECT size_line FROM load_header);
.read sql/load/steps/numbers.sql

INSERT INTO load_problems
  SELECT min(line) FILTER (WHERE number + 0 < 0),
         'entries off the diagonal have both signs, so they are not weights'
    FROM load_entries WHERE a <> b HAVING min(number + 0) < 0 AND max(number + 0) > 0;
DELETE FROM load_entries
 WHERE a = b AND (SELECT min(number + 0) FROM load_entries WHERE a <> b) < 0;
UPDATE load_entries SET number = substr(number, 2) WHERE a <> b AND number GLOB '-[0-9.]*';

INSERT INTO load_entries(a)
  SELECT value FROM load_header, generate_series(1, nodes)
  EXCEPT SELECT a FROM load_entries WHERE a <> b
  EXCEPT SELECT b FROM load_entries WHERE a <> b;
.read sql/load/steps/edges.sql
