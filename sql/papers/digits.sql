-- The paper's section V-B: the images are the nodes of a graph, and each is smoothed towards its
-- neighbours before the vote (equation 16). Test images are nodes too, without their labels.
--
-- Takes  pixels, images, truth   as images/load.sql makes them
--        :digits                 the classes to tell apart, as a JSON array
--        :train, :test           how many images to take at most (all)
-- Makes  task, voters            replacing those of an earlier run
.bail on
BEGIN;

DROP TABLE IF EXISTS task;
CREATE VIRTUAL TABLE task USING diff_signals(graph=pixels, alpha=0);
INSERT INTO task
  SELECT * FROM images WHERE id IN (
    SELECT id
      FROM (SELECT *, row_number() OVER (PARTITION BY held_out ORDER BY id) AS place FROM truth
             WHERE label IN (SELECT value FROM json_each(:digits)))
     WHERE place <= ifnull(iif(held_out, :test, :train), place));

-- The 8 nearest labelled images of every test image, by each method.
DROP TABLE IF EXISTS voters;
CREATE TABLE voters(method, id, rank, label);
CREATE TEMP VIEW find_voters(method, signals, options) AS SELECT NULL, NULL, NULL;
CREATE TEMP TRIGGER find_voters INSTEAD OF INSERT ON find_voters BEGIN
  INSERT INTO voters
    SELECT new.method, id, rank, label
      FROM diff_neighbors(new.signals, 8, new.options,
                          (SELECT json_group_array(id) FROM task WHERE label IS NOT NULL))
     WHERE id IN (SELECT id FROM task WHERE label IS NULL);
END;

-- Diffusion over the pixel grid is not in the paper; it is here for comparison.
INSERT INTO find_voters VALUES ('plain l2', 'task', NULL), ('pixel grid', 'task', 'alpha=1');

CREATE TEMP TABLE nearest AS SELECT id, neighbor, distance, rank FROM diff_neighbors('task', 10);

CREATE VIRTUAL TABLE temp.neighbour_graph USING diff_edges;
INSERT INTO neighbour_graph(src, dst) SELECT id, neighbor FROM nearest;

-- The paper links images closer than a threshold, which it does not give. This one is the mean
-- distance to the 10th neighbour. Images with no edge are lone nodes.
CREATE VIRTUAL TABLE temp.threshold_graph USING diff_edges;
INSERT INTO threshold_graph(src, dst)
  SELECT id, neighbor FROM diff_neighbors('task')
   WHERE distance < (SELECT avg(distance) FROM nearest WHERE rank = 10) AND id < neighbor;
INSERT INTO threshold_graph(src) SELECT id FROM task;

-- Nor does it give alpha. At 0.1, an image with ten neighbours keeps about half of itself.
CREATE VIRTUAL TABLE temp.smoothed USING diff_signals;
INSERT INTO smoothed SELECT * FROM diff_smooth('threshold_graph', 'task', 'alpha=0.1');
INSERT INTO find_voters VALUES ('threshold graph', 'smoothed', NULL);
REPLACE INTO smoothed SELECT * FROM diff_smooth('neighbour_graph', 'task', 'alpha=0.1');
INSERT INTO find_voters VALUES ('neighbour graph', 'smoothed', NULL);

-- The paper's combined vote takes k plain neighbours and k + 1 diffused ones.
WITH ballots(method, source, extra) AS (
       SELECT DISTINCT method, method, 0 FROM voters
       UNION ALL VALUES ('plain + threshold graph', 'plain l2', 0),
                        ('plain + threshold graph', 'threshold graph', 1),
                        ('plain + neighbour graph', 'plain l2', 0),
                        ('plain + neighbour graph', 'neighbour graph', 1)),
     votes AS (
       SELECT ballots.method, k.value AS k, id, diff_vote(label, rank) AS predicted
         FROM ballots JOIN voters ON voters.method = source, generate_series(3, 7, 2) AS k
        WHERE rank <= k.value + extra GROUP BY 1, 2, 3)
SELECT method, count(DISTINCT id) AS tested,
       sum(wrong AND k = 3) AS "errors, k = 3", sum(wrong AND k = 5) AS "k = 5",
       sum(wrong AND k = 7) AS "k = 7"
  FROM (SELECT *, predicted <> label AS wrong FROM votes JOIN truth USING (id)) GROUP BY method;

DROP VIEW find_voters;
DROP TABLE nearest;
DROP TABLE neighbour_graph;
DROP TABLE threshold_graph;
DROP TABLE smoothed;
COMMIT;
