"""The superposition distance by SciPy's ODE solver."""
import numpy as np
from scipy.integrate import solve_ivp

from bench.harness.model import Array, Trial
from bench.inputs.dataset import Dataset
from bench.peers import matrices
from bench.peers.distances import differences


def integrate(graph: Dataset, vectors: Dataset) -> Trial:
    """Integrates the heat equation, with the distance so far as one more variable."""
    laplacian = matrices.laplacian(matrices.adjacency(graph))
    end = 14  # e^-14 is under the accuracy promised.

    def slope(t: float, state: Array) -> Array:
        return np.append(-(laplacian @ state[:-1]), np.exp(-t) * np.linalg.norm(state[:-1]))

    def integral(row: Array) -> Array:
        return solve_ivp(slope, (0, end), np.append(row, 0), t_eval=[end], rtol=1e-6).y[-1]
    return Trial(lambda items: list(map(integral, differences(vectors["x"], items))))
