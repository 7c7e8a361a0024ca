"""Jobs on nodes, in SciPy with any solver."""
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, eigsh

from bench.harness.model import Array, Trial
from bench.inputs import graphs
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import cycle
from bench.peers import matrices
from bench.peers.matrices import Matrix, Solver


def each_pair(graph: Dataset, compute: Callable[[Array, Array], Array]) -> Trial:
    pairs = Dataset(graphs.node_pairs, graph)
    a, b = pairs["a"], pairs["b"]
    return Trial(lambda items: compute(cycle(a, items), cycle(b, items))[:, None])


def nodes(graph: Dataset) -> Trial:
    def run(_: range) -> list[tuple[float, ...]]:
        weights = matrices.adjacency(graph)
        degree = weights.sum(axis=1)
        component = csgraph.connected_components(weights, connection="strong")[1]
        return list(zip(degree.tolist(), component.tolist(), (degree / degree.sum()).tolist()))
    return Trial(run)


def electrical(graph: Dataset, quantity: str, solver: Solver) -> Trial:
    """Resistance, commute time or hitting time, from the potentials of a unit current."""
    weights = matrices.adjacency(graph)
    degree, solve = weights.sum(axis=1), solver(matrices.grounded(weights))

    def compute(a: Array, b: Array) -> Array:
        pair = np.arange(len(a))
        currents = np.zeros((len(a), len(degree)))
        currents[pair, a] += 1
        currents[pair, b] -= 1
        potentials = solve(currents)
        if quantity == "hitting_time":
            return potentials @ degree - degree.sum() * potentials[pair, b]
        resistance = potentials[pair, a] - potentials[pair, b]
        return resistance * degree.sum() if quantity == "commute_time" else resistance
    return each_pair(graph, compute)


def geodesic(graph: Dataset) -> Trial:
    lengths = matrices.adjacency(graph)
    lengths.data = 1 / lengths.data
    return each_pair(graph, lambda a, b: csgraph.dijkstra(lengths, indices=a)[range(len(a)), b])


def walk_geometry(graph: Dataset, steps: int, quantity: str) -> Trial:
    """The walk's kernel or node distance, from sparse rows of the transition matrix's power."""
    weights = matrices.adjacency(graph)
    step, degree = matrices.transitions(weights), weights.sum(axis=1)

    def reached(starts: Array) -> Matrix:
        rows = step[starts]
        for _ in range(steps - 1):
            rows = rows @ step
        return rows

    def compute(a: Array, b: Array) -> Array:
        if quantity == "kernel":
            return reached(a).multiply(reached(b)) @ (degree.sum() / degree) - 1
        return np.sqrt((reached(a) - reached(b)).power(2) @ (degree.sum() / degree))
    return each_pair(graph, compute)


def eigenpairs(weights: Matrix, count: int, solver: Solver | None) -> tuple[Array, Array]:
    """The normalized Laplacian's smallest: by shift-invert with a solver, else by plain Lanczos."""
    scale = sparse.diags_array(weights.sum(axis=1) ** -0.5)
    similar = (scale @ weights @ scale).tocsr()
    start = np.random.default_rng(0).random(weights.shape[0])
    if solver is None:
        values, vectors = eigsh(similar, count, which="LA", tol=1e-8, v0=start)
        return 1 - values[::-1], vectors[:, ::-1]
    shift, identity = -1e-6, sparse.eye_array(weights.shape[0], format="csr")
    solve = solver((1 - shift) * identity - similar)
    inverse = LinearOperator(weights.shape, lambda column: solve(column[None])[0], dtype=float)
    return eigsh(identity - similar, count, sigma=shift, OPinv=inverse, tol=1e-8, v0=start)


def eigen(graph: Dataset, count: int, solver: Solver | None) -> Trial:
    return Trial(lambda _: eigenpairs(matrices.adjacency(graph), count, solver)[0][:, None])


def diffusion_map(graph: Dataset, solver: Solver | None) -> Trial:
    def run(_: range) -> Array:
        weights = matrices.adjacency(graph)
        degree = weights.sum(axis=1)
        values, vectors = eigenpairs(weights, 4, solver)
        return ((1 - values) * vectors * np.sqrt(degree.sum() / degree)[:, None])[:, 1:]
    return Trial(run, abs)


def paths(graph: Dataset, threshold: float) -> Trial:
    """The number of pairs and the sum of their weights."""
    def run(_: range) -> list[list[float]]:
        lengths = matrices.adjacency(graph)
        lengths.data = -np.log(lengths.data)
        size, found = lengths.shape[0], []
        for sources in np.array_split(np.arange(size), size // 256 + 1):
            reach = csgraph.dijkstra(lengths, indices=sources, limit=-np.log(threshold))
            found.append(reach[np.isfinite(reach)])
        products = np.exp(-np.concatenate(found))
        return [[(len(products) - size) / 2, (products.sum() - size) / 2]]
    return Trial(run)
