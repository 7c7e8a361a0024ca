-- The nodes nearest to a node in diffusion distance. diff_node_distance takes one pair at a time;
-- a map stored in a signals table searches all nodes at once.
--
-- Takes  graph       a diff_edges table
--        :node       one of its nodes
-- Makes  component   the part of the graph that the node can reach
--        map         a signals table: 32 coordinates for each node of that part
.bail on

CREATE VIRTUAL TABLE component USING diff_edges;
INSERT INTO component
  SELECT * FROM graph WHERE weight > 0 AND src IN (
    SELECT node FROM diff_nodes('graph')
     WHERE component = (SELECT component FROM diff_nodes('graph') WHERE node = :node));

-- The longer the walk, the less is lost by keeping few coordinates.
.parameter set :walk "'kernel=walk, t=32, lazy=0.5'"

-- With no graph, a signals table compares plain vectors.
CREATE VIRTUAL TABLE map USING diff_signals;
INSERT INTO map(id, signal) SELECT node, signal FROM diff_map('component', 32, :walk);

-- The first row is the node itself. `exact` shows what the truncation lost.
SELECT id, round(distance, 6) AS in_map,
       round(diff_node_distance('component', :node, id, :walk), 6) AS exact
  FROM diff_knn('map', (SELECT signal FROM map WHERE id = :node), 6);
