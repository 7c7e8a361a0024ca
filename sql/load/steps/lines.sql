-- Cuts `file` into load_lines, and makes the tables that the other steps fill.
--
-- SQL has no split(). These steps mark the cuts with char(127), which json_quote() leaves alone,
-- and turn the marks into the commas of a JSON array.
.bail on

DROP VIEW IF EXISTS temp.loaded;
DROP VIEW IF EXISTS temp.load_split;
DROP VIEW IF EXISTS temp.load_refusal;
DROP TABLE IF EXISTS temp.load_lines;
DROP TABLE IF EXISTS temp.load_header;
DROP TABLE IF EXISTS temp.load_columns;
DROP TABLE IF EXISTS temp.load_rows;
DROP TABLE IF EXISTS temp.load_entries;
DROP TABLE IF EXISTS temp.load_problems;

CREATE TEMP TABLE load_lines(line INTEGER PRIMARY KEY, text);
CREATE TEMP TABLE load_rows(line INTEGER PRIMARY KEY, fields,
                            width AS (json_array_length(fields)) STORED);
CREATE TEMP TABLE load_entries(line, a, b, number);
CREATE TEMP TABLE load_problems(line, message);
CREATE TEMP VIEW load_refusal AS SELECT NULL;
CREATE TEMP TRIGGER load_refusal INSTEAD OF INSERT ON load_refusal BEGIN
  SELECT RAISE(ABORT, 'nothing was loaded, for the reason above');
END;

-- GLOB reads bytes that are not UTF-8 as char(65533). char(3) is in every ZIP file's signature.
INSERT INTO load_problems(message)
  SELECT 'the file is empty, or `.import --ascii FILE file` did not read it'
   WHERE NOT EXISTS (SELECT * FROM file)
  UNION ALL
  SELECT 'the file is not plain UTF-8 text: unpack it, or save it again as UTF-8'
    FROM file WHERE rowid = 1 AND (text = '' OR text GLOB '*[' || char(3, 127, 65533) || ']*'
                                   OR (SELECT count(*) FROM file) > 1);
.read sql/load/steps/check.sql

-- Lines end in CRLF, LF or CR. A spreadsheet saves a blank row as separators alone.
INSERT INTO load_lines
  WITH plain(text) AS (
    SELECT replace(replace(replace(replace(text, char(65279), ''), char(160), ' '),
                           char(13, 10), char(10)), char(13), char(10)) FROM file)
  SELECT key + 1, value
    FROM plain, json_each('[' || replace(json_quote(replace(text, char(10), char(127))),
                                         char(127), '","') || ']')
   WHERE trim(value, ' ,;"' || char(9, 26)) <> '';

-- Each line's fields under each separator; NULL where its quotes do not enclose whole fields.
-- A space stands for any run of spaces and tabs.
CREATE TEMP VIEW load_split AS
  WITH separators(separator) AS (VALUES (','), (';'), (char(9)), ('|'), (' ')),
  spaced AS (
    SELECT line, separator,
           iif(separator <> ' ', text,
               replace(replace(replace(trim(replace(text, char(9), ' ')), ' ', ' ' || char(127)),
                               char(127) || ' ', ''), char(127), '')) AS text
      FROM separators CROSS JOIN load_lines),
  marked AS (
    SELECT line, separator, iif(instr(text, '"') = 0, replace(text, separator, char(127)), (
      -- Cut at the quotes, odd pieces lie inside them. An even piece is empty, for a doubled
      -- quote, or runs from separator to separator, once the line has one at each end.
      SELECT iif(count(*) % 2 AND min(key % 2 OR value = '' OR
                   trim(value, replace(' ', separator, '')) GLOB separator || '*' AND
                   trim(value, replace(' ', separator, '')) GLOB '*' || separator),
                 substr(group_concat(piece, ''), 2, sum(length(piece)) - 2), NULL)
        FROM (SELECT key, value, CASE WHEN key % 2 THEN value WHEN value = '' THEN '"'
                                      ELSE replace(value, separator, char(127)) END AS piece
                FROM json_each('[' || replace(
                  json_quote(replace(separator || text || separator, '"', char(127))),
                  char(127), '","') || ']'))
    )) AS text FROM spaced)
  SELECT line, separator,
         '[' || replace(nullif(json_quote(text), 'null'), char(127), '","') || ']' AS fields
    FROM marked;
