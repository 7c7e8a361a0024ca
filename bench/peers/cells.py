"""scanpy's diffusion map, and SciPy's smallest eigenvalues of D - A."""
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from bench.harness.model import Array, Trial
from bench.inputs.dataset import Dataset
from bench.peers import matrices
from bench.peers.matrices import Solver


def scanpy_map(cells: Dataset, neighbours: int, coordinates: int) -> Trial:
    """scanpy counts a cell among its own neighbours, and the constant among the coordinates."""
    import scanpy  # Slow to import, so kept out of the other peers' processes.

    def run(_: range) -> Array:
        data = scanpy.AnnData(np.array(cells["values"]))
        scanpy.pp.neighbors(data, n_neighbors=neighbours + 1, use_rep="X")
        scanpy.tl.diffmap(data, n_comps=coordinates + 1)
        return data.obsm["X_diffmap"][:, 1:4]
    return Trial(run)


def smallest_eigenvalues(graph: Dataset, count: int, solver: Solver) -> Trial:
    """Only to within 1e-10: where many are tiny, ARPACK does not reach a finer tolerance."""
    def run(_: range) -> Array:
        laplacian, shift = matrices.laplacian(matrices.adjacency(graph)), -1e-9
        solve = solver(laplacian - shift * sparse.eye_array(laplacian.shape[0], format="csr"))
        inverse = LinearOperator(laplacian.shape, lambda x: solve(x[None])[0], dtype=float)
        start = np.random.default_rng(0).random(laplacian.shape[0])
        return eigsh(laplacian, count, sigma=shift, OPinv=inverse, tol=1e-2, v0=start)[0][:, None]
    return Trial(run)
