-- Starts a load (docs/loading.md). Follow it with `.import --ascii FILE file`, which puts the
-- whole file in one cell, and then with the recipe for the file's format. That recipe makes the
-- view `loaded` only if it could read every line.
.bail on
.parameter init

DROP VIEW IF EXISTS temp.loaded;
DROP TABLE IF EXISTS temp.file;
CREATE TEMP TABLE file(text);
