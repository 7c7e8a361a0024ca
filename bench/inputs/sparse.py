"""Sparse signals, as arrays `row` and `column` of the places that hold a 1, in order of row."""
import numpy as np

from bench.inputs import graphs
from bench.inputs.dataset import Arrays, Dataset, generator


def scattered(counts: np.ndarray, columns: int) -> Arrays:
    row = np.arange(len(counts)).repeat(counts)
    cells = np.unique(row * columns + generator(14).integers(columns, size=len(row)))
    return dict(zip(("row", "column"), np.divmod(cells, columns))) | {
        "shape": np.array([len(counts), columns])}


def seed_sets(graph: Dataset, count: int) -> Arrays:
    """Of 20 to 300 nodes each, as the genes of a disease are."""
    return scattered(generator(15).integers(20, 300, count), graphs.size(graph))


def single_seeds(graph: Dataset) -> Arrays:
    """As many as the graph has nodes."""
    return scattered(np.full(graphs.size(graph), 1), graphs.size(graph))


def words(graph: Dataset, vocabulary: int) -> Arrays:
    """Ten for each node."""
    return scattered(np.full(graphs.size(graph), 10), vocabulary)


def cliques(count: int) -> Arrays:
    """A graph of separate cliques of five nodes."""
    a, b = np.array(np.triu_indices(5, 1))[:, None] + 5 * np.arange(count)[:, None]
    return graphs.unweighted(a.ravel(), b.ravel())
