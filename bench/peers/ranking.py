"""Ranking, sparse smoothing and class means in SciPy and NumPy."""
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import inv

from bench.harness.model import Array, Trial
from bench.inputs.databases import Database
from bench.inputs.dataset import Dataset
from bench.peers import filters, matrices
from bench.peers.cholmod import cholesky
from bench.peers.matrices import Matrix

BLOCK = 256
LEAST_IN_BIN = 100


def ones_at(places: Dataset) -> Matrix:
    return sparse.csr_array((np.ones(len(places["row"])), (places["row"], places["column"])),
                            tuple(places["shape"]))


def highest(values: Array, k: int) -> Array:
    nodes = np.argpartition(-values, k)[:, :k]
    return -np.sort(-np.take_along_axis(values, nodes, axis=1)).reshape(-1, 1)


def by_score(graph: Dataset, sets: Dataset, chance: float, k: int) -> Trial:
    def run(_: range) -> Array:
        seeds = ones_at(sets).toarray()
        scores = filters.restart(chance, cholesky, matrices.adjacency(graph))(seeds)
        return highest(np.where(seeds != 0, -np.inf, scores), k)
    return Trial(run)


def by_two_steps(graph: Dataset, sets: Dataset, k: int) -> Trial:
    def run(_: range) -> Array:
        step = matrices.transitions(matrices.adjacency(graph))
        scores = ones_at(sets) @ step @ step
        best = np.zeros((scores.shape[0], k))
        for row, values in zip(best, np.split(scores.data, scores.indptr[1:-1])):
            row[:len(values)] = np.sort(values)[:-k - 1:-1]
        return best.reshape(-1, 1)
    return Trial(run)


def degree_bins(degree: Array) -> Array:
    """Whether each node, a row, is in each bin."""
    _, rank, counts = np.unique(degree, return_inverse=True, return_counts=True)
    bins = np.zeros(len(counts), int)
    held = counts[0]
    for at in range(1, len(counts)):
        is_new = held >= LEAST_IN_BIN and counts[at:].sum() >= LEAST_IN_BIN
        bins[at] = bins[at - 1] + is_new
        held = counts[at] + (0 if is_new else held)
    return np.eye(bins[-1] + 1)[bins[rank]]


def by_z(graph: Dataset, sets: Dataset, chance: float, k: int) -> Trial:
    """The closed form. A node that is no seed is 0, which fixes the moments of its own bin."""
    def run(_: range) -> Array:
        weights = matrices.adjacency(graph)
        size = weights.shape[0]
        apply = filters.restart(chance, cholesky, weights)
        member = degree_bins(weights.sum(axis=1))
        sums, squares = np.zeros(member.shape), np.zeros(member.shape)
        for first in range(0, size, BLOCK):
            columns = apply(np.eye(min(BLOCK, size - first), size, first))
            np.fill_diagonal(columns[:, first:], 0)
            sums += columns.T @ member[first:first + BLOCK]
            squares += (columns * columns).T @ member[first:first + BLOCK]
        others = member.sum(axis=0) - member
        spreads = (squares - sums**2 / others) / (others - 1)
        seeds = ones_at(sets).toarray()
        counts = seeds @ member
        mean = counts @ (sums / others).T
        variance = counts @ spreads.T - counts**2 @ (spreads / others).T
        with np.errstate(divide="ignore", invalid="ignore"):
            z = (apply(seeds) - mean) / np.sqrt(variance)
        return highest(np.where((seeds == 0) & np.isfinite(z), z, -np.inf), k)
    return Trial(run)


def smooth(graph: Dataset, words: Dataset, is_walk: bool, stored: Database) -> Trial:
    """From a blob of word numbers for each node to a blob of words and values for each."""
    connection = stored.connect()

    def run(_: range) -> list[bytes]:
        weights = matrices.adjacency(graph)
        blobs = [blob for blob, in connection.execute("SELECT words FROM documents")]
        index = np.frombuffer(b"".join(blobs), np.int64)
        starts = np.cumsum([0, *map(len, blobs)]) // 8
        rows = sparse.csr_array((np.ones(len(index)), index, starts), tuple(words["shape"]))
        result = (matrices.transitions(weights) if is_walk
                  else inv(matrices.shifted(weights, 1).tocsc()).tocsr()) @ rows
        result.sort_indices()
        ends = result.indptr.tolist()
        return [result.data[a:b].tobytes() + result.indices[a:b].astype(np.int64).tobytes()
                for a, b in zip(ends, ends[1:])]

    def squares(blobs: list[bytes]) -> Array:
        return np.array([[(np.frombuffer(blob, count=len(blob) // 16)**2).sum()] for blob in blobs])
    return Trial(run, squares)


def mean(database: Database) -> Trial:
    connection = database.connect()

    def run(_: range) -> Array:
        blobs = [blob for blob, in connection.execute("SELECT x FROM v")]
        rows = np.frombuffer(b"".join(blobs), np.float32).reshape(len(blobs), -1)
        return rows.mean(axis=0, dtype=float)[:, None]
    return Trial(run)
