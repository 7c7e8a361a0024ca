"""scikit-learn's brute-force neighbours."""
from sklearn.neighbors import NearestNeighbors

from bench.harness.model import Array
from bench.inputs.jobs import Search
from bench.peers.search import Finder

METRICS = {"2": "euclidean", "1": "manhattan", "inf": "chebyshev", "cosine": "cosine"}


def brute(values: Array, job: Search) -> Finder:
    model = NearestNeighbors(algorithm="brute", metric=METRICS[job.norm]).fit(values)
    return lambda queries, k: model.kneighbors(queries, k)[::-1]
