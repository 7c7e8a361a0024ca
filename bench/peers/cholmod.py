"""scikit-sparse's CHOLMOD."""
from sksparse.cholmod import cho_factor

from bench.peers.matrices import Matrix, Operator


def cholesky(matrix: Matrix, order: str = "default") -> Operator:
    factor = cho_factor(matrix.T.tocsc(), order=order)
    return lambda rows: factor.solve(rows.T).T
