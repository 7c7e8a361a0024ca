-- The paper's section V-A: a tumour's histology from its mutations, on a gene network.
--
-- Takes  network(gene_a, gene_b), mutations(patient, gene), labels(patient, histology),
--        each as `.import --csv FILE TABLE` makes it
-- Makes  genes, patients              the network as given, and the patients on it
--        gene_paths, path_patients    the max-product network, and the patients on that
--        calls                        every leave-one-out prediction
--        candidates, choices          diff_tune's default candidates, and the best of each family
.bail on

CREATE VIRTUAL TABLE genes USING diff_edges;
INSERT INTO genes(src, dst) SELECT gene_a, gene_b FROM network;

-- The LEFT JOIN keeps a patient who has no mutation.
CREATE VIRTUAL TABLE patients USING diff_signals(graph=genes, alpha=15, unknown=ignore);
INSERT INTO patients(id, signal, label)
  SELECT patient, diff_signal(gene, 1), histology
    FROM labels LEFT JOIN mutations USING (patient) GROUP BY patient;

-- The paper reads weights as probabilities, and links two genes by their most probable path. It
-- gives neither its weights nor its threshold: here an edge counts for less between busy genes.
-- If your network has confidence scores in (0, 1], insert those instead.
CREATE TEMP TABLE degrees(node PRIMARY KEY, degree);
INSERT INTO degrees SELECT node, degree FROM diff_nodes('genes');
CREATE VIRTUAL TABLE temp.probabilities USING diff_edges;
INSERT INTO probabilities
  SELECT src, dst, 1 / sqrt(a.degree * b.degree)
    FROM genes JOIN degrees AS a ON a.node = src JOIN degrees AS b ON b.node = dst;

-- A gene with no path above the threshold stays, as a lone node.
CREATE VIRTUAL TABLE gene_paths USING diff_edges;
INSERT INTO gene_paths SELECT * FROM diff_paths('probabilities', 0.01);
INSERT INTO gene_paths(src) SELECT node FROM degrees;

CREATE VIRTUAL TABLE path_patients USING diff_signals(graph=gene_paths, alpha=15, unknown=ignore);
INSERT INTO path_patients SELECT * FROM patients;

-- A control that knows only how many genes are mutated: what diffusion has to beat.
CREATE VIRTUAL TABLE burdens USING diff_signals;
INSERT INTO burdens SELECT id, json_array(diff_dot(signal, signal)), label FROM patients;

CREATE TABLE calls AS
  WITH methods(position, method, signals, options) AS (VALUES
         (1, 'plain l2', 'patients', 'alpha=0'),
         (2, 'D - A', 'patients', NULL),
         (3, 'D - A, max-product', 'path_patients', NULL),
         (4, 'normalized', 'patients', 'laplacian=normalized'),
         (5, 'plain cosine', 'patients', 'alpha=0, norm=cosine'),
         (6, 'mutation count alone', 'burdens', NULL))
  SELECT position, method, k.value AS k, c.id AS patient, c.label, c.predicted
    FROM methods, generate_series(1, 7, 2) AS k, diff_classify(signals, k.value, options) AS c;

.print Leave-one-out errors
SELECT method,
       sum(wrong AND k = 1) AS "k = 1", sum(wrong AND k = 3) AS "k = 3",
       sum(wrong AND k = 5) AS "k = 5", sum(wrong AND k = 7) AS "k = 7"
  FROM (SELECT *, predicted <> label AS wrong FROM calls) GROUP BY position;

-- With unequal classes, few errors can hide a class that is never recognised.
.print Accuracy by class, in percent
SELECT method, label, count(DISTINCT patient) AS patients,
       round(avg(score) FILTER (WHERE k = 1)) AS "k = 1",
       round(avg(score) FILTER (WHERE k = 3)) AS "k = 3",
       round(avg(score) FILTER (WHERE k = 5)) AS "k = 5",
       round(avg(score) FILTER (WHERE k = 7)) AS "k = 7"
  FROM (SELECT *, 100 * (predicted = label) AS score FROM calls) GROUP BY position, label;

-- With k = 0 all candidates tie, so they come in their default order.
CREATE TABLE candidates AS
  SELECT options, iif(options LIKE 'alpha=0,%', 'plain ', 'diffusion, ') ||
                  iif(options LIKE '%cosine', 'cosine', 'l2') AS family
    FROM diff_tune('patients', NULL, '[0]');

CREATE TABLE choices AS
  WITH families(family, list) AS (
         SELECT family, json_group_array(options) FROM candidates GROUP BY family
         UNION ALL VALUES ('all', NULL))
  SELECT family, t.* FROM families, diff_tune('patients', list) AS t WHERE t.rank = 1;

.print The best setting of each family, and the errors of choosing it without the rows that it is scored on
SELECT family, options, k, round(n * (1 - accuracy)) AS errors, round(n * (1 - held_out)) AS held_out_errors
  FROM choices, (SELECT count(label) AS n FROM patients);

.print The genes that set the first patient apart from the nearest one of another histology
WITH a AS (SELECT * FROM patients ORDER BY id LIMIT 1),
     b AS (SELECT n.id FROM a, diff_knn('patients', a.signal, NULL, 'laplacian=normalized') AS n
            WHERE n.label <> a.label ORDER BY n.rank LIMIT 1)
SELECT a.id AS patient, b.id AS other, node AS gene,
       round(difference, 3) AS difference, round(share, 3) AS share
  FROM a, b, diff_explain('patients', a.signal, (SELECT signal FROM patients WHERE id = b.id),
                          'laplacian=normalized') AS e
 ORDER BY e.share DESC LIMIT 5;
