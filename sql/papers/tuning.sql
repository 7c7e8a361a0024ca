-- Tunes a classifier of images on the training labels alone, and counts its test errors.
--
-- Takes  images, truth   as sql/images/load.sql makes them
-- Makes  tuned           the rows of diff_tune
.bail on

CREATE TABLE tuned AS SELECT * FROM diff_tune('images');

.print The best setting, and the best with each plain distance
SELECT rank, options, k, round(accuracy, 4) AS accuracy,
       (SELECT sum(predicted <> truth.label)
          FROM diff_classify('images', k, options) AS c CROSS JOIN truth USING (id)
         WHERE c.label IS NULL) AS test_errors
  FROM tuned
 WHERE rank = 1 OR rank IN (SELECT min(rank) FROM tuned WHERE options LIKE 'alpha=0,%' GROUP BY options)
 ORDER BY rank;
