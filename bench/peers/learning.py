"""scikit-learn's grid search and k-means, on signals diffused by a dense float32 matrix."""
import numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from bench.harness.model import Array, Trial
from bench.inputs import graphs
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.peers.search import diffuser, unit_rows

KS = [1, 3, 5, 7, 15]


def default_filters(graph: Dataset) -> list[Array | None]:
    """The filters of diff_tune's default candidates, on a graph without hubs."""
    weights = np.zeros((graphs.size(graph),) * 2)
    weights[graph["src"], graph["dst"]] = weights[graph["dst"], graph["src"]] = graph["weight"]
    degrees = weights.sum(axis=0)
    combinatorial = np.diag(degrees) - weights
    filters: list[Array | None] = [None]
    for laplacian in (combinatorial / np.median(degrees),
                      combinatorial / np.sqrt(np.outer(degrees, degrees))):
        x, vectors = np.linalg.eigh(laplacian)
        responses = [1 / (1 + scale * x) for scale in (1, 10)]
        responses += [(1 + 4 * scale * x) * np.exp(-scale * x) for scale in (2.5, 5, 10)]
        filters += [((vectors * response) @ vectors.T).astype(np.float32) for response in responses]
    return filters


def grid_search(job: Search) -> Trial:
    """The best five-fold accuracy. Cosine is l2 on unit rows, which scikit-learn does faster."""
    def run(_: range) -> list[list[float]]:
        values, best = job.signals["values"].astype(np.float32), 0.0
        for matrix in default_filters(job.graph):
            diffused = values if matrix is None else values @ matrix
            for rows in (diffused, unit_rows(diffused)):
                search = GridSearchCV(KNeighborsClassifier(algorithm="brute"), {"n_neighbors": KS},
                                      refit=False)
                best = max(best, search.fit(rows, job.signals["labels"]).best_score_)
        return [[best]]
    return Trial(run)


def kmeans(job: Search) -> Trial:
    """The inertia."""
    def run(_: range) -> list[list[float]]:
        rows = diffuser(job.graph, job.alpha)(job.signals["values"])
        return [[KMeans(job.k, n_init=10, random_state=0).fit(rows).inertia_]]
    return Trial(run)
