-- Reads decimal commas in load_entries, and stops the load if it had problems.
-- Any other text stays as it is, for the extension to read or refuse by name.

-- A comma is decimal if :decimal says so, or if no number has a point and some comma cannot be
-- separating thousands.
UPDATE load_entries SET number = replace(number, ',', '.')
 WHERE number GLOB '*,[0-9]*' AND number NOT GLOB '*[^0-9,eE+-]*'
   AND (SELECT :decimal IS ',' OR
               NOT max(number GLOB '*.*') AND
               max(ltrim(number, '+-') GLOB '0,*' OR
                   number GLOB '*,*' AND number NOT GLOB '*,[0-9][0-9][0-9]')
          FROM load_entries WHERE number NOT GLOB '*[^0-9,.eE+-]*');

INSERT INTO load_problems
  SELECT line, 'the comma in ' || number || ' is ambiguous; remove thousands separators, ' ||
               'or set :decimal to '','''
    FROM load_entries WHERE number GLOB '*,[0-9]*' AND number NOT GLOB '*[^0-9,.eE+-]*';
INSERT INTO load_problems(message)
  SELECT 'the file has no rows of data' WHERE NOT EXISTS (SELECT * FROM load_rows);
.read sql/load/steps/check.sql
