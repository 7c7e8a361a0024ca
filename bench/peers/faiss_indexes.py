"""FAISS: the exact flat index, and HNSW."""
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from bench.harness import agreement, settings
from bench.harness.model import Array
from bench.harness.process import cached
from bench.inputs.jobs import Search
from bench.peers import search
from bench.peers.cores import POOL

METRICS = {"2": faiss.METRIC_L2, "1": faiss.METRIC_L1, "inf": faiss.METRIC_Linf,
           "cosine": faiss.METRIC_INNER_PRODUCT}
HNSW_RECALL = 0.99


def finder(index: faiss.Index, norm: str) -> search.Finder:
    def find(queries: Array, k: int) -> tuple[Array, Array]:
        if norm == "cosine":
            similarities, ids = index.search(search.unit_rows(queries), k)
            return ids, 1 - similarities
        distances, ids = index.search(queries, k)
        return ids, np.sqrt(distances) if norm == "2" else distances
    return find


def flat(values: Array, job: Search) -> search.Finder:
    """For batches, which FAISS shares among the cores by query."""
    index = faiss.IndexFlat(values.shape[1], METRICS[job.norm])
    index.add(search.unit_rows(values) if job.norm == "cosine" else values)
    return finder(index, job.norm)


def sharded(values: Array, job: Search) -> search.Finder:
    """For single queries, which one flat index would scan on one core."""
    shards = [(ids[0], flat(values[ids[0]:ids[-1] + 1], job))
              for ids in np.array_split(np.arange(len(values)), settings.CORES)]

    def find(queries: Array, k: int) -> tuple[Array, Array]:
        found = list(POOL.map(lambda shard: shard[1](queries, k), shards))
        ids = np.hstack([first + ids for (first, _), (ids, _) in zip(shards, found)])
        places, distances = search.smallest(np.hstack([distances for _, distances in found]), k)
        return np.take_along_axis(ids, places, 1), distances
    return find


def write_hnsw(job: Search, path: Path) -> None:
    """Keeps the narrowest search that reaches the recall."""
    data = search.prediffused(job)
    values, queries = data["values"], data["queries"][:1000]
    exact = flat(values, job)(queries, job.k)[0]
    index = faiss.IndexHNSWFlat(values.shape[1], 16)
    index.hnsw.efConstruction = 100
    index.add(values)
    index.hnsw.efSearch = job.k
    while agreement.recall(index.search(queries, job.k)[1], exact) < HNSW_RECALL:
        index.hnsw.efSearch += 1
    faiss.write_index(index, str(path))


def hnsw(_: Array, job: Search) -> search.Finder:
    path = settings.FOLDER / "inputs" / f"{search.prediffused(job)}.hnsw"
    index = faiss.read_index(str(cached(path, partial(write_hnsw, job))))
    faiss.omp_set_num_threads(1)  # A query is one walk; a second thread only adds waiting.
    return finder(index, job.norm)
