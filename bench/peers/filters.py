"""The kernels in SciPy. Each turns a graph's weights into the operator H."""
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import expm_multiply

from bench.harness.model import Array
from bench.peers import matrices
from bench.peers.matrices import Matrix, Operator, Solver

Filter = Callable[[Matrix], Operator]


def resolvent(solver: Solver, weights: Matrix, alpha: float = 1) -> Operator:
    return solver(matrices.shifted(weights, alpha))


def heat(t: float, weights: Matrix) -> Operator:
    exponent = -t * matrices.laplacian(weights)
    return matrices.threaded(weights, lambda rows: expm_multiply(exponent, rows.T).T)


def walk(steps: int, weights: Matrix) -> Operator:
    forward = matrices.transitions(weights).T.tocsr()

    def apply(rows: Array) -> Array:
        columns = np.ascontiguousarray(rows.T)
        for _ in range(steps):
            columns = forward @ columns
        return columns.T
    return matrices.threaded(weights, apply)


def restart(chance: float, solver: Solver, weights: Matrix) -> Operator:
    degree = weights.sum(axis=1)
    solve = solver((sparse.diags_array(degree) - (1 - chance) * weights).tocsr())
    return lambda rows: chance * degree * solve(rows)


def pinv(solver: Solver, weights: Matrix) -> Operator:
    def centred(rows: Array) -> Array:
        return rows - rows.mean(axis=1, keepdims=True)
    solve = solver(matrices.grounded(weights))
    return lambda rows: centred(solve(centred(rows)))
