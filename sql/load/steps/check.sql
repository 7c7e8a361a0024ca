-- Stops the load if there are problems, and shows the first few. RAISE takes only fixed text.
.once stderr
SELECT ifnull('line ' || line || ': ', '') || message ||
       ifnull(': ' || (SELECT substr(text, 1, 80) FROM load_lines WHERE line = p.line), '')
       AS problem
  FROM load_problems AS p ORDER BY line LIMIT 5;
INSERT INTO load_refusal SELECT 1 FROM load_problems LIMIT 1;
