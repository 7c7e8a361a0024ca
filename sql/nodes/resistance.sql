-- Resistance against geodesic, as on a power grid. The geodesic follows the best path alone, and
-- resistance uses all paths at once, so their ratio says how much a pair has to fall back on.
--
-- Takes  graph   a diff_edges table, with conductances as weights
-- Makes  lines   src, dst, resistance, geodesic, current_share for every edge
--        pairs   a, b, resistance, geodesic for 1,000 scattered pairs at most
.bail on

-- `current_share` is how much of a current between its ends a line carries itself. It is 1 for a
-- bridge, whose loss splits the grid.
CREATE TABLE lines AS
  SELECT src, dst, diff_resistance('graph', src, dst) AS resistance,
         diff_geodesic('graph', src, dst) AS geodesic,
         weight * diff_resistance('graph', src, dst) AS current_share
    FROM graph WHERE weight > 0 AND src <> dst;
SELECT count(*) AS lines, sum(current_share > 1 - 1e-6) AS bridges FROM lines;

-- Each node with the next one of its component, in a fixed shuffle.
CREATE TABLE pairs AS
  SELECT a, b, diff_resistance('graph', a, b) AS resistance,
         diff_geodesic('graph', a, b) AS geodesic
    FROM (SELECT node AS a, lead(node) OVER (PARTITION BY component ORDER BY sha3(node)) AS b
            FROM diff_nodes('graph'))
   WHERE b IS NOT NULL LIMIT 1000;
SELECT count(*) AS pairs, round(min(resistance / geodesic), 3) AS least_ratio,
       round(avg(resistance / geodesic), 3) AS mean_ratio,
       round(max(resistance / geodesic), 3) AS largest_ratio
  FROM pairs;
