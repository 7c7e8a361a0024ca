"""Personalised PageRank by SciPy's BiCGSTAB."""
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import bicgstab

from bench.harness.model import Array, Trial
from bench.inputs import digraphs, graphs
from bench.inputs.dataset import Dataset


def by_bicgstab(graph: Dataset, restart: float) -> Trial:
    size, seeds = graphs.size(graph), Dataset(digraphs.seed_sets, graph)["nodes"]
    src, dst = graph["src"].astype(np.int32), graph["dst"].astype(np.int32)
    chance = graph["weight"] / np.bincount(src, graph["weight"], size)[src]
    steps = sparse.csr_array((chance, (dst, src)), (size, size))
    matrix = (sparse.eye_array(size) - (1 - restart) * steps).tocsr()

    def solve(item: int) -> Array:
        start = np.zeros(size)
        start[seeds[item]] = 1
        # From 0, a sparse right-hand side is also the shadow residual, and the method breaks down.
        scores, failure = bicgstab(matrix, start, np.full(size, 1 / size), rtol=1e-8)
        if failure:
            raise RuntimeError("bicgstab did not converge")
        return scores / scores.sum()
    return Trial(lambda items: list(map(solve, items)))
