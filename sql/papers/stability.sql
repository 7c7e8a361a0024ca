-- The paper's Figure 3: how far the distance from x1 to x6 moves when every weight is off by up
-- to 5%, in 1,000 trials.
--
-- Takes  figure    a graph, as figure1.sql makes it
-- Makes  trials    one row of diff_stability for each trial
.bail on

CREATE VIRTUAL TABLE perturbed USING diff_edges;
CREATE TABLE trials(trial, change, perturbation, bound);

-- random() takes no seed, so Park and Miller's generator makes the run repeatable.
CREATE TEMP TABLE noisy_edges AS
  WITH RECURSIVE
    size(edges) AS (SELECT count(*) FROM figure),
    draws(n, x) AS (
      SELECT 0, 123456789
      UNION ALL
      SELECT n + 1, x * 48271 % 2147483647 FROM draws, size WHERE n + 1 < 1000 * edges)
  SELECT n / edges AS trial, src, dst,
         weight * (0.95 + 0.1 * x / 2147483647) AS weight
    FROM draws, size
    JOIN (SELECT *, row_number() OVER (ORDER BY src, dst) - 1 AS edge FROM figure)
      ON edge = n % edges;
CREATE INDEX temp.noisy_edges_by_trial ON noisy_edges(trial);

-- SQL has no loop, but a trigger runs its statements once for each row inserted.
CREATE TEMP VIEW run_trial(trial) AS SELECT NULL;
CREATE TEMP TRIGGER run_trial INSTEAD OF INSERT ON run_trial BEGIN
  REPLACE INTO perturbed SELECT src, dst, weight FROM noisy_edges WHERE trial = new.trial;
  INSERT INTO trials
    SELECT new.trial, abs(perturbed_distance - distance), perturbation, bound
      FROM diff_stability('figure', 'perturbed', '{"x1": 1}', '{"x6": 1}');
END;
INSERT INTO run_trial SELECT DISTINCT trial FROM noisy_edges;

-- The paper plots change / perturbation, and bounds it by 2.
SELECT count(*) AS trials, sum(change > bound) AS over_the_bound,
       round(avg(change / perturbation), 4) AS mean_ratio,
       round(max(change / perturbation), 4) AS largest_ratio
  FROM trials;
