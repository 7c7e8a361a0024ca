"""Search and classification over diffused float32 vectors, with any index."""
from collections.abc import Callable
from functools import partial

import numpy as np

from bench.harness.model import Array, Trial
from bench.inputs import graphs
from bench.inputs.databases import Database
from bench.inputs.dataset import Arrays, Dataset
from bench.inputs.jobs import Search, cycle
from bench.peers.cores import on_all_cores

Finder = Callable[[Array, int], tuple[Array, Array]]  # Queries and k to ids and distances.
Index = Callable[[Array, Search], Finder]


def diffuser(graph: Dataset, alpha: float) -> Callable[[Array], Array]:
    """On a few hundred nodes, a product with the dense inverse beats a sparse solve."""
    if alpha == 0:
        return lambda rows: rows.astype(np.float32)
    weights = np.zeros((graphs.size(graph),) * 2)
    weights[graph["src"], graph["dst"]] = weights[graph["dst"], graph["src"]] = graph["weight"]
    inverse = np.linalg.inv(np.diag(1 + alpha * weights.sum(axis=0)) - alpha * weights)
    inverse[inverse < 1e-20] = 0  # Subnormal products would slow the peers down.
    matrix = inverse.astype(np.float32)
    return lambda rows: rows.astype(np.float32, copy=False) @ matrix


def diffused(signals: Dataset, graph: Dataset, alpha: float) -> Arrays:
    diffuse = diffuser(graph, alpha)
    return {field: diffuse(signals[field]) for field in ("values", "queries")}


def prediffused(job: Search) -> Dataset:
    return Dataset(diffused, job.signals, job.graph, job.alpha)


def unit_rows(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def smallest(scores: Array, k: int) -> tuple[Array, Array]:
    """The places and values of each row's k smallest, in order."""
    places = np.argpartition(scores, k, axis=1)[:, :k]
    order = np.take_along_axis(scores, places, 1).argsort(axis=1)
    places = np.take_along_axis(places, order, 1)
    return places, np.take_along_axis(scores, places, 1)


def numpy_scan(values: Array, job: Search) -> Finder:
    return (difference_scan if job.norm in ("1", "inf") else product_scan)(values, job)


def difference_scan(values: Array, job: Search) -> Finder:
    """The l1 and l∞ distances, on every core, in blocks that stay in its cache."""
    ones, size = np.ones(values.shape[1], np.float32), 256

    def scan(queries: Array, rows: Array) -> Array:
        distances = np.empty((len(queries), len(rows)), np.float32)
        buffer = np.empty_like(rows[:size])
        for at in range(0, len(rows), size):
            block = rows[at:at + size]
            gaps = buffer[:len(block)]
            for query, found in zip(queries, distances):
                np.abs(np.subtract(block, query, out=gaps), out=gaps)
                found[at:at + size] = gaps @ ones if job.norm == "1" else gaps.max(axis=1)
        return distances
    return lambda queries, k: smallest(np.hstack(on_all_cores(partial(scan, queries), values)), k)


def product_scan(values: Array, job: Search) -> Finder:
    """The l2 and cosine distances, by matrix products."""
    cosine = job.norm == "cosine"
    values = unit_rows(values) if cosine else values
    half_squares = np.einsum("ij,ij->i", values, values) / 2

    def find_block(queries: Array, k: int) -> tuple[Array, Array]:
        queries = unit_rows(queries) if cosine else queries
        scores = queries @ values.T
        ids, best = smallest(np.subtract(half_squares, scores, out=scores), k)
        halves = np.maximum(best + np.einsum("ij,ij->i", queries, queries)[:, None] / 2, 0)
        return ids, halves if cosine else np.sqrt(2 * halves)

    def find(queries: Array, k: int) -> tuple[Array, Array]:
        block = 512
        ids, distances = zip(*(find_block(queries[at:at + block], k)
                               for at in range(0, len(queries), block)))
        return np.concatenate(ids), np.concatenate(distances)
    return find


def vote(labels: Array) -> Array:
    """The commonest label of each row; in a tie, the one that comes first."""
    counts = (labels[:, :, None] == labels[:, None, :]).sum(axis=2)
    return np.take_along_axis(labels, counts.argmax(axis=1)[:, None], 1)


def each_query(job: Search, index: Index, predict: bool = False) -> Trial:
    find = index(prediffused(job)["values"].copy(), job)
    diffuse = diffuser(job.graph, job.alpha)
    queries, labels = job.signals["queries"], job.signals["labels"]

    def one(query: Array) -> Array:
        ids, distances = find(diffuse(query[None]), job.k)
        return vote(labels[ids]) if predict else np.stack([ids[0], distances[0]], 1)
    return Trial(lambda items: list(map(one, cycle(queries, items))))


def each_filtered_query(job: Search, cohort: Database | None) -> Trial:
    """Gathers the candidates for each query; with a cohort, after selecting their ids in SQL."""
    values, diffuse = prediffused(job)["values"].copy(), diffuser(job.graph, job.alpha)
    connection, given = cohort and cohort.connect(), np.arange(0, len(values), job.stride)

    def one(query: Array) -> Array:
        ids = given if not connection else np.array(
            [id for id, in connection.execute("SELECT id FROM cohort WHERE chosen")])
        places, distances = product_scan(values[ids], job)(diffuse(query[None]), job.k)
        return np.stack([ids[places[0]], distances[0]], 1)
    return Trial(lambda items: list(map(one, cycle(job.signals["queries"], items))))


def all_neighbours(job: Search, index: Index) -> Trial:
    values = diffuser(job.graph, job.alpha)(job.signals["values"])
    find = index(values, job)
    return Trial(lambda items: np.stack(find(values[:len(items)], job.k + 1), 2)[:, 1:])


def classify(job: Search, index: Index) -> Trial:
    diffuse = diffuser(job.graph, job.alpha)
    find = index(diffuse(job.signals["values"]), job)
    queries, labels = job.signals["queries"], job.signals["labels"]
    return Trial(lambda items: vote(labels[find(diffuse(queries[:len(items)]), job.k)[0]]))
