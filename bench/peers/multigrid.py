"""PyAMG's algebraic multigrid, as a preconditioner of conjugate gradients."""
import numpy as np
import pyamg
from scipy import sparse

from bench.peers.matrices import Matrix, Operator

# The largest power of ten that gives a resistance our default accuracy, 1e-8.
RESIDUAL = 1e-5


def smoothed_aggregation(matrix: Matrix) -> Operator:
    """On meshes and k-NN graphs this is faster than PyAMG's other method, Ruge-Stüben."""
    matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix)  # PyAMG needs int32.
    levels = pyamg.smoothed_aggregation_solver(matrix)
    return lambda rows: np.array([levels.solve(row, tol=RESIDUAL, accel="cg") for row in rows])
