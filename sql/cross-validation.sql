-- Chooses alpha, the Laplacian and k, and scores the choice on rows that had no part in it.
-- The best of many settings always looks better on the rows that picked it.
--
-- Takes  :signals             the name of a signals table
--        labelled(id, label)  a table or view of its rows
-- Makes  settings, folds, scores, choices
.bail on

-- Ties go to the earlier row, so the simplest setting comes first.
CREATE TABLE settings(family, options);
INSERT INTO settings VALUES ('plain l2', 'alpha=0');
INSERT INTO settings
  WITH alphas(alpha) AS (VALUES (0.01), (0.1), (1), (15), (100)),
       laplacians(laplacian) AS (VALUES ('combinatorial'), ('normalized'))
  SELECT 'diffusion', printf('alpha=%s, laplacian=%s', alpha, laplacian) FROM alphas, laplacians
   ORDER BY alpha, laplacian;

-- Five folds, each with its share of every label.
CREATE TABLE folds(id PRIMARY KEY, fold);
INSERT INTO folds
  SELECT id, 1 + row_number() OVER (ORDER BY label, id) % 5 FROM labelled WHERE label IS NOT NULL;

-- With only the other folds voting, one call gives both their own leave-one-out errors, which
-- choose, and the errors on the fold held out, which score.
CREATE TABLE scores AS
  WITH splits AS MATERIALIZED (
    SELECT held.fold, json_group_array(id) AS voters
      FROM (SELECT DISTINCT fold FROM folds) AS held JOIN folds ON folds.fold <> held.fold
     GROUP BY held.fold)
  SELECT splits.fold, settings.rowid AS setting, family, options, k.value AS k,
         sum(predicted <> label AND folds.fold <> splits.fold) AS training_errors,
         sum(predicted <> label AND folds.fold = splits.fold) AS held_out_errors
    FROM settings CROSS JOIN splits CROSS JOIN generate_series(1, 7, 2) AS k
         CROSS JOIN diff_classify(:signals, k.value, options, voters) AS c
         CROSS JOIN folds ON folds.id = c.id
   GROUP BY 1, 2, 5;

CREATE VIEW choices AS
  SELECT family, fold, options, k, training_errors, held_out_errors
    FROM (SELECT *, row_number() OVER (PARTITION BY family, fold
                                       ORDER BY training_errors, setting, k) AS place FROM scores)
   WHERE place = 1;

.print The setting that each fold chose
SELECT * FROM choices ORDER BY family, fold;
.print Errors on held-out rows
SELECT family, sum(held_out_errors) AS errors, (SELECT count(*) FROM folds) AS "rows"
  FROM choices GROUP BY family;
