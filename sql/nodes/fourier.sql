-- The graph Fourier transform: a signal's coefficients on the eigenvectors of D - A, and the
-- signal rebuilt from the smoothest of them.
--
-- Takes  graph                       a diff_edges table
--        measurements(node, value)   the signal
--        :modes                      how many eigenvectors (20); the first ones, one for each
--                                    component, have frequency 0
-- Makes  spectrum                    rank, frequency, coefficient, mode
--        low_pass                    node, value
.bail on

-- The filter with alpha = 0 changes nothing, but refuses a node that the graph lacks, which
-- diff_dot would pass over.
CREATE TEMP TABLE measured AS
  SELECT diff_apply('graph', diff_signal(node, value), 'alpha=0') AS signal FROM measurements;

CREATE TABLE spectrum AS
  SELECT rank, eigenvalue AS frequency, diff_dot(e.signal, m.signal) AS coefficient,
         e.signal AS mode
    FROM measured AS m, diff_eigen('graph', ifnull(:modes, 20), 'laplacian=combinatorial') AS e;

CREATE TABLE low_pass AS
  SELECT node, value FROM diff_each((SELECT diff_sum(mode, coefficient) FROM spectrum));

-- A signal that is smooth on the graph has most of its energy at low frequencies.
SELECT rank, round(frequency, 4) AS frequency, round(coefficient, 4) AS coefficient,
       round(sum(coefficient * coefficient) OVER (ORDER BY rank) / diff_dot(signal, signal), 4)
       AS energy_so_far
  FROM spectrum, measured;
