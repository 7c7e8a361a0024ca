"""A graph's matrices in SciPy, and conjugate gradients on them."""
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from bench.harness.model import Array, Trial
from bench.inputs import graphs
from bench.inputs.dataset import Dataset
from bench.peers.cores import on_all_cores

Matrix = Any  # SciPy's sparse arrays have no types.
Operator = Callable[[Array], Array]  # Maps a block of signals, one to a row.
Solver = Callable[[Matrix], Operator]


def symmetric(src: Array, dst: Array, weight: Array, size: int) -> Matrix:
    upper = sparse.csr_array((weight, (src.astype(np.int32), dst.astype(np.int32))), (size, size))
    return upper + upper.T


def adjacency(graph: Dataset) -> Matrix:
    return symmetric(graph["src"], graph["dst"], graph["weight"], graphs.size(graph))


def one_product(graph: Dataset) -> Trial:
    weights = adjacency(graph)
    ones = np.ones(weights.shape[0])
    return Trial(lambda _: (weights @ ones).sum())


def laplacian(weights: Matrix) -> Matrix:
    return (sparse.diags_array(weights.sum(axis=1)) - weights).tocsr()


def shifted(weights: Matrix, alpha: float) -> Matrix:
    """I + αL."""
    return (sparse.diags_array(1 + alpha * weights.sum(axis=1)) - alpha * weights).tocsr()


def transitions(weights: Matrix) -> Matrix:
    return (sparse.diags_array(1 / weights.sum(axis=1)) @ weights).tocsr()


def grounded(weights: Matrix) -> Matrix:
    """Positive definite, and solves Lx = b on a connected graph where b sums to 0."""
    return laplacian(weights) + sparse.csr_array(([1.0], ([0], [0])), weights.shape)


def threaded(matrix: Matrix, apply: Operator) -> Operator:
    """Shares the signals among the cores, since SciPy's sparse products use one."""
    if matrix.nnz < 50_000:  # Threads would only queue for the interpreter.
        return apply
    return lambda rows: np.vstack(on_all_cores(apply, rows))


def jacobi_cg(matrix: Matrix, tolerance: float = 1e-8) -> Operator:
    scale = 1 / matrix.diagonal()
    jacobi = LinearOperator(matrix.shape, lambda residual: scale * residual, dtype=float)

    def solve(row: Array) -> Array:
        solution, failure = cg(matrix, row, rtol=tolerance, M=jacobi)
        if failure:
            raise RuntimeError("cg did not converge")
        return solution
    return threaded(matrix, lambda rows: np.array(list(map(solve, rows))))
