-- The paper's Figure 1: unit signals at x1, x6 and x7 are equally far apart in plain l2, while
-- diffusion sees that x6 and x7 are neighbours.
--
-- Takes  edges(source, target)
-- Makes  figure    the graph
.bail on

CREATE VIRTUAL TABLE figure USING diff_edges(alpha=1);
INSERT INTO figure(src, dst) SELECT source, target FROM edges;

WITH pairs(a, b) AS (VALUES ('x6', 'x7'), ('x1', 'x6'), ('x1', 'x7'))
SELECT a, b,
       round(diff_distance('figure', r, s, 'alpha=0'), 6) AS plain,
       round(diff_distance('figure', r, s), 6) AS diffusion,
       round(diff_superposition('figure', r, s), 5) AS superposition
  FROM (SELECT a, b, json_object(a, 1) AS r, json_object(b, 1) AS s FROM pairs);
