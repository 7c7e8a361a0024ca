"""PyGSP's Chebyshev filters."""
import numpy as np
import pygsp
from scipy import sparse

from bench.peers.matrices import Matrix, Operator, threaded


def exponential(t: float, power: int, weights: Matrix) -> Operator:
    """exp(-t x^power), with the lowest order whose coefficients reach our default tolerance."""
    graph = pygsp.graphs.Graph(sparse.csr_matrix(weights))
    graph._lmax = 2 * graph.dw.max()  # A bound that costs nothing, in place of eigsh.
    kernel = pygsp.filters.Filter(graph, lambda x: np.exp(-t * x**power))
    coefficients = pygsp.filters.compute_cheby_coeff(kernel, m=100)
    coefficients = coefficients[:np.flatnonzero(abs(coefficients) > 1e-8)[-1] + 1]
    return threaded(weights, lambda rows: pygsp.filters.cheby_op(graph, coefficients,
                                                                 rows.T.copy()).T)
