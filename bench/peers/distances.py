"""Jobs on signals, in NumPy and SciPy with any filter or solver."""
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from bench.harness.model import Array, Trial
from bench.inputs import graphs
from bench.inputs.databases import Database, plain_table
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import SAMPLE_STRIDE, spread_columns
from bench.peers import filters, matrices, search
from bench.peers.matrices import Operator, Solver

Use = Callable[[Operator, Array, range], Array]  # What is computed from H and the vectors.


def chosen(vectors: Array, items: range) -> Array:
    return vectors[items.start:items.stop].astype(float)


def differences(vectors: Array, items: range) -> Array:
    return chosen(vectors, items) - vectors[items.start + 1:items.stop + 1]


def signal(apply: Operator, vectors: Array, items: range) -> Array:
    return apply(chosen(vectors, items))


def norm(apply: Operator, vectors: Array, items: range) -> Array:
    return np.linalg.norm(signal(apply, vectors, items), axis=1, keepdims=True)


def quadratic_form(apply: Operator, vectors: Array, items: range) -> Array:
    rows = chosen(vectors, items)
    return np.einsum("ij,ij->i", apply(rows), rows)[:, None]


def distance(apply: Operator, vectors: Array, items: range) -> Array:
    return np.linalg.norm(apply(differences(vectors, items)), axis=1, keepdims=True)


def distance_sums(apply: Operator, vectors: Array, items: range) -> Array:
    """One solve per pair, handed over in blocks so that Python's overhead does not count."""
    rows = vectors.astype(float)
    return np.array([[np.linalg.norm(apply(rows - rows[item]), axis=1).sum()] for item in items])


def largest_shares(apply: Operator, vectors: Array, items: range) -> Array:
    squares = apply(differences(vectors, items)) ** 2
    nodes, negated = search.smallest(-squares, 10)
    return np.stack([nodes[0], -negated[0] / squares.sum()], 1)


def filtered(graph: Dataset, vectors: Dataset, use: Use, kernel: filters.Filter) -> Trial:
    return Trial(partial(use, kernel(matrices.adjacency(graph)), vectors["x"]))


def first_solve(graph: Dataset, vectors: Dataset, alpha: float, solver: Solver) -> Trial:
    matrix, rows = matrices.shifted(matrices.adjacency(graph), alpha), vectors["x"].astype(float)
    return Trial(lambda _: solver(matrix)(rows))


def distance_from_table(graph: Dataset, vectors: Dataset) -> Trial:
    """Starts, as our side does, from edges in an SQLite file."""
    table = partial(plain_table, "edges", graph, "src, dst, weight")
    connection = Database(f"edges of {graph}", (table,), ours=False).connect()
    edges = np.fromiter(connection.execute("SELECT src, dst, weight FROM edges"), "i4,i4,f8")
    weights = matrices.symmetric(edges["f0"], edges["f1"], edges["f2"], graphs.size(graph))
    return Trial(partial(distance, filters.resolvent(matrices.jacobi_cg, weights), vectors["x"]))


def stability(graph: Dataset, vectors: Dataset, solver: Solver) -> Trial:
    def run(items: range) -> list[list[float]]:
        both = [matrices.adjacency(graph), matrices.adjacency(Dataset(graphs.perturbed, graph))]
        change = abs(eigsh(matrices.laplacian(both[1] - both[0]), 1, tol=1e-8)[0].item())
        found = [distance(filters.resolvent(solver, weights), vectors["x"], items).item()
                 for weights in both]
        return [[*found, change, change * np.linalg.norm(differences(vectors["x"], items))]]
    return Trial(run)


def smooth(graph: Dataset, data: Dataset, solver: Solver) -> Trial:
    apply = filters.resolvent(solver, matrices.adjacency(graph))
    return Trial(lambda items: apply(data["values"].T[spread_columns(data, items)].astype(float)),
                 lambda columns: columns[:, ::SAMPLE_STRIDE])


def spread(graph: Dataset, solver: Solver) -> Trial:
    def run(_: range) -> Array:
        seeds = Dataset(graphs.seeds, graph)
        indicators = np.zeros((seeds["label"].max() + 1, graphs.size(graph)))
        indicators[seeds["label"], seeds["node"]] = 1
        labels = filters.resolvent(solver, matrices.adjacency(graph))(indicators).argmax(axis=0)
        labels[seeds["node"]] = seeds["label"]
        return labels[:, None]
    return Trial(run)


def patient_neighbours(graph: Dataset, mutations: Dataset, alpha: float, k: int,
                       solver: Solver) -> Trial:
    def run(items: range) -> Array:
        cells = mutations["patient"], mutations["gene"]
        rows = sparse.csr_array((np.ones(len(cells[0])), cells), (len(items), graphs.size(graph)))
        apply = filters.resolvent(solver, matrices.adjacency(graph), alpha)
        diffused, block = np.empty(rows.shape), 256
        for at in range(0, len(items), block):
            diffused[at:at + block] = apply(rows[at:at + block].toarray())
        gram = diffused @ diffused.T
        squares = gram.diagonal().copy()
        gram *= -2
        gram += squares
        np.fill_diagonal(gram, np.inf)
        ids, scores = search.smallest(gram, k)
        return np.stack([ids, np.sqrt(scores + squares[:, None])], 2)
    return Trial(run)
