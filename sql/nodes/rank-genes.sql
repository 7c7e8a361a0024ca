-- Ranks genes by how close they lie to a set of seed genes: a random walk with restart.
--
-- Takes  graph         a diff_edges table
--        seeds(gene)   genes of the graph
-- Makes  ranking       gene, score, enrichment, for the other genes that a walk can reach
.bail on

-- `score` is the share of its time that a walker spends at a gene, if at every step it returns to
-- a seed with probability 0.3. Hubs score well from any seeds; `enrichment` divides that out, by
-- the share of a walker that never returns.
CREATE TABLE ranking AS
  WITH start(signal) AS (
    SELECT diff_signal(gene, 1.0 / (SELECT count(DISTINCT gene) FROM seeds)) FROM seeds)
  SELECT node AS gene, value AS score, value / stationary AS enrichment
    FROM start, diff_each(diff_apply('graph', start.signal, 'kernel=restart, restart=0.3')) AS walk
    JOIN diff_nodes('graph') AS nodes USING (node)
   WHERE node NOT IN (SELECT node FROM start, diff_each(diff_apply('graph', signal, 'alpha=0')));

SELECT gene, round(score, 5) AS score, round(enrichment, 2) AS enrichment
  FROM ranking ORDER BY ranking.score DESC, gene LIMIT 10;
