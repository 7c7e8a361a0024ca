-- Labels every node of a graph from a few labelled ones, and scores the result on the others.
--
-- Takes  graph                 a diff_edges table
--        labels(node, label)   the true labels
--        :per_label            how many nodes of each label to reveal (20)
-- Makes  revealed, spread
.bail on

-- A fixed shuffle, since the order of a file often follows its graph.
CREATE TABLE revealed AS
  SELECT node, label
    FROM (SELECT *, row_number() OVER (PARTITION BY label ORDER BY sha3(node)) AS place FROM labels)
   WHERE place <= ifnull(:per_label, 20);

CREATE TABLE spread AS
  WITH settings(options) AS (VALUES
    ('alpha=1'), ('alpha=10, laplacian=normalized'), ('kernel=restart'))
  SELECT options, node, label AS predicted, confidence
    FROM settings,
         diff_spread('graph', (SELECT json_group_object(CAST(node AS TEXT), label) FROM revealed),
                     options);

-- A node that no label reaches is predicted NULL, and counts as wrong. Nodes are compared as text,
-- since `labels` may hold '3' where the graph holds 3.
CREATE TEMP TABLE hidden(node TEXT PRIMARY KEY, label);
INSERT INTO hidden SELECT node, label FROM labels EXCEPT SELECT node, label FROM revealed;
SELECT options, count(*) AS nodes, sum(predicted IS NULL) AS unreached,
       round(100 * avg(predicted IS label), 1) AS accuracy
  FROM spread JOIN hidden ON hidden.node = CAST(spread.node AS TEXT) GROUP BY options;
