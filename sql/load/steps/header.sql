-- Reads a table with a header: the first line that holds every name in :columns, under any
-- separator. Titles above it are passed over. Makes load_columns and load_rows.
.read sql/load/steps/lines.sql

CREATE TEMP TABLE load_header AS
  SELECT line, separator, fields, json_array_length(fields) AS width FROM load_split
   WHERE line <= 200 AND :columns IS NOT NULL
     AND (SELECT count(*) FROM json_each(fields) WHERE trim(value) <> '') >= 2
     AND NOT EXISTS (SELECT lower(value) FROM json_each(:columns)
                     EXCEPT SELECT lower(trim(value)) FROM json_each(fields))
   ORDER BY line, separator = ' ', width DESC LIMIT 1;

-- `wanted` is a column's place in :columns.
CREATE TEMP TABLE load_columns AS
  SELECT f.key AS position, trim(f.value) AS name,
         (SELECT min(key) FROM json_each(:columns) WHERE lower(value) = lower(trim(f.value)))
         AS wanted
    FROM load_header, json_each(fields) AS f;

INSERT INTO load_problems
  SELECT min(line), iif(:columns IS NULL, 'set :columns to names from the header',
                        'no header has the columns ' || :columns || '; the file starts')
    FROM load_lines HAVING NOT EXISTS (SELECT * FROM load_header)
  UNION ALL
  SELECT line, 'the header names ' || quote(name) || ' twice'
    FROM load_header, load_columns WHERE name <> '' GROUP BY lower(name) HAVING count(*) > 1;
.read sql/load/steps/check.sql

-- Files that were joined end to end repeat their header.
DELETE FROM load_lines WHERE text = (SELECT text FROM load_lines JOIN load_header USING (line));
DELETE FROM load_lines WHERE line < (SELECT line FROM load_header);
REPLACE INTO temp.sqlite_parameters SELECT ':separator', separator FROM load_header;
.read sql/load/steps/rows.sql

INSERT INTO load_problems
  SELECT line, printf('%d fields, where the header has %d', width, named)
    FROM load_rows, (SELECT max(position) + 1 AS named FROM load_columns WHERE name <> '')
   WHERE width < named OR width > named AND
         EXISTS (SELECT * FROM json_each(fields) WHERE key >= named AND trim(value) <> '');
.read sql/load/steps/check.sql
