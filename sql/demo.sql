-- What `make demo` runs: search and classification of Fashion-MNIST by diffusion distance.
--
-- Takes  :folder   where the four IDX files are, unpacked
--        :svg      the file to draw the map in
.bail on
.mode box

CREATE TABLE classes(label INTEGER PRIMARY KEY, name);
INSERT INTO classes VALUES (0, 'T-shirt'), (1, 'trouser'), (2, 'pullover'), (3, 'dress'),
  (4, 'coat'), (5, 'sandal'), (6, 'shirt'), (7, 'sneaker'), (8, 'bag'), (9, 'ankle boot');

-- A stopwatch: each row times what ran since the row before it.
CREATE TEMP TABLE laps(name, at DEFAULT (julianday()));
CREATE TEMP VIEW times AS
  SELECT name, printf('%.2f', 86400 * (at - lag(at) OVER (ORDER BY rowid))) AS seconds FROM laps;
INSERT INTO laps(name) VALUES ('start');

.print Loading images as signals on the 28 x 28 pixel grid
.read sql/images/load.sql
INSERT INTO laps(name) VALUES ('load');
SELECT count(*) AS images, sum(NOT held_out) AS labelled, sum(held_out) AS "to classify",
       (SELECT seconds FROM times WHERE name = 'load') AS seconds
  FROM truth;

.print
.print Classifying each test image by its 5 nearest labelled images, found exactly
CREATE TABLE predictions(method, id, predicted);
INSERT INTO predictions
  SELECT 'diffusion, alpha = 0.1', id, predicted FROM diff_classify('images', 5)
   WHERE label IS NULL;
INSERT INTO laps(name) VALUES ('diffusion, alpha = 0.1');

-- With alpha = 0 nothing diffuses.
INSERT INTO predictions
  SELECT 'plain l2', id, predicted FROM diff_classify('images', 5, 'alpha=0') WHERE label IS NULL;
INSERT INTO laps(name) VALUES ('plain l2');

SELECT method AS distance, sum(predicted <> label) AS errors,
       printf('%.2f%%', 100 * avg(predicted = label)) AS accuracy,
       (SELECT seconds FROM times WHERE name = method) AS seconds
  FROM predictions JOIN truth USING (id) GROUP BY method;

.print
.print The first test image and its nearest images
SELECT n.id, round(n.distance, 1) AS distance, name AS class
  FROM diff_knn('images', (SELECT signal FROM images
                            WHERE id = (SELECT min(id) FROM truth WHERE held_out)), 6) AS n
  JOIN truth ON truth.id = n.id
  JOIN classes ON classes.label = truth.label
 ORDER BY n.rank;

.print
.print A diffusion map of the test images
.read sql/images/map.sql
