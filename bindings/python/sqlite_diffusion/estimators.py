"""scikit-learn estimators. The columns of X are the nodes of a graph, and each row is a signal."""
from numbers import Integral
from typing import Any

import numpy
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._alignment import columns_first, nodes_of_columns
from ._edges import from_any
from ._matrices import has_default_labels, is_labelled
from ._rows import option_list, plain
from ._workspace import Workspace

__all__ = ["DiffusionNeighborsClassifier", "DiffusionTransformer"]

_FILTER_OPTIONS = ("alpha", "laplacian", "kernel", "t", "lazy", "restart", "f", "tolerance",
                   "solver")
_NEARLY_TIED = 1e-6  # Wider than the margin within which the extension takes a vote as tied.


def _labels_of(X: Any) -> list[Any] | None:
    return plain(X.columns) if is_labelled(X) and not has_default_labels(X.columns) else None


class _OnGraph(BaseEstimator):
    """The parameters that both estimators have, and the database that they run on."""

    def __init__(self, graph: Any = None, *, alpha: float | None = None,
                 laplacian: str | None = None, kernel: str | None = None, t: float | None = None,
                 lazy: float | None = None, restart: float | None = None, f: str | None = None,
                 tolerance: float | None = None, solver: str | None = None, nodes: Any = None,
                 unknown: str = "error", directed: bool | None = None,
                 duplicates: str | None = None, threads: int | None = None) -> None:
        self.graph = graph
        self.alpha = alpha
        self.laplacian = laplacian
        self.kernel = kernel
        self.t = t
        self.lazy = lazy
        self.restart = restart
        self.f = f
        self.tolerance = tolerance
        self.solver = solver
        self.nodes = nodes
        self.unknown = unknown
        self.directed = directed
        self.duplicates = duplicates
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_workspace")

    def _start_fit(self, X: Any, **y: Any) -> Any:
        """Forgets any earlier fit, so that one that fails leaves no mixture of the two."""
        self.__dict__.pop("_workspace", None)
        if self.unknown not in ("error", "ignore", "isolated"):
            raise ValueError(f"unknown is {self.unknown!r}; use 'error', 'ignore' or 'isolated'")
        self._labels = _labels_of(X)
        return validate_data(self, X, accept_sparse="csr", **y)

    def _new_workspace(self, **more_options: Any) -> Workspace:
        options = option_list({name: getattr(self, name) for name in _FILTER_OPTIONS}
                              | more_options)
        threads, = plain([self.threads])
        if self.graph is None:
            self.nodes_, self._kept = list(range(self.n_features_in_)), None
            self._names_nodes = False
            return Workspace(None, options, threads)
        edges = from_any(self.graph)
        columns = nodes_of_columns(edges, self.n_features_in_, self._labels, self.nodes)
        edges, self._kept = columns_first(edges, columns, self.unknown)
        self.nodes_ = edges.nodes
        self._names_nodes = edges.is_named or self.nodes is not None
        graph_options = edges.table_options(directed=self.directed, duplicates=self.duplicates)
        workspace = Workspace(option_list(graph_options), options, threads)
        workspace.set_graph(edges)
        return workspace

    def _on_nodes(self, matrix: Any) -> Any:
        return matrix if self._kept is None else matrix[:, self._kept]

    def _queries(self, X: Any) -> Any:
        check_is_fitted(self)
        matrix = validate_data(self, X, accept_sparse="csr", reset=False)
        # scikit-learn compares the names of columns only if they are text.
        if self._labels is not None and _labels_of(X) not in (None, self._labels):
            raise ValueError("the columns of X are not those seen in fit; pass them in that order")
        return self._on_nodes(matrix)


class DiffusionTransformer(OneToOneFeatureMixin, TransformerMixin, _OnGraph):
    """Diffuses each row of X, so that plain distances between the results are diffusion distances.

    Parameters
    ----------
    graph : adjacency matrix (NumPy or SciPy), NetworkX graph, DataFrame of edges, or None
        None means no diffusion.
    alpha, laplacian, kernel, t, lazy, restart, f, tolerance, solver, directed, duplicates
        The SQL options of these names. None gives an option's default.
    nodes : list, optional
        The node that each column of X stands for. By default a DataFrame's columns name the nodes
        of a graph that has names, and otherwise column j is node j.
    unknown : 'error', 'ignore' or 'isolated'
        Whether a column that is not a node is refused, left out, or taken as a node with no edges.
    threads : int, optional
        By default all cores, or OMP_NUM_THREADS if that is fewer.

    Attributes
    ----------
    nodes_ : list
        The node of each output column: those of X's columns, then the graph's other nodes.
    """

    def fit(self, X: Any, y: Any = None) -> "DiffusionTransformer":
        self._start_fit(X)
        self._workspace = self._new_workspace()
        return self

    def transform(self, X: Any) -> Any:
        """A dense float64 array, with a column for each of `nodes_`."""
        matrix = self._queries(X)
        if not self._workspace.has_graph:
            return (matrix.toarray() if sparse.issparse(matrix) else matrix).astype(numpy.float64)
        return self._workspace.diffuse(matrix, len(self.nodes_))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        inputs = super().get_feature_names_out(input_features)
        return numpy.array(list(map(str, self.nodes_)), object) if self._names_nodes else inputs


class DiffusionNeighborsClassifier(ClassifierMixin, _OnGraph):
    """Classifies each row of X by the vote of its nearest training rows in diffusion distance.

    The search is exact. Equally near rows come in the order of training, and a tied vote goes to
    the class with the nearest voter.

    Parameters
    ----------
    n_neighbors : int
        How many rows vote.
    norm, vote
        The SQL options: norm is 2 (the default), any p >= 1, 'inf' or 'cosine', and vote is
        'uniform' (the default) or 'distance'.

    The other parameters are those of DiffusionTransformer.
    """

    def __init__(self, graph: Any = None, n_neighbors: int = 5, *,
                 norm: float | str | None = None, vote: str | None = None,
                 alpha: float | None = None, laplacian: str | None = None,
                 kernel: str | None = None, t: float | None = None, lazy: float | None = None,
                 restart: float | None = None, f: str | None = None,
                 tolerance: float | None = None, solver: str | None = None, nodes: Any = None,
                 unknown: str = "error", directed: bool | None = None,
                 duplicates: str | None = None, threads: int | None = None) -> None:
        super().__init__(graph, alpha=alpha, laplacian=laplacian, kernel=kernel, t=t, lazy=lazy,
                         restart=restart, f=f, tolerance=tolerance, solver=solver, nodes=nodes,
                         unknown=unknown, directed=directed, duplicates=duplicates, threads=threads)
        self.n_neighbors = n_neighbors
        self.norm = norm
        self.vote = vote

    def fit(self, X: Any, y: Any) -> "DiffusionNeighborsClassifier":
        matrix, y = self._start_fit(X, y=y)
        check_classification_targets(y)
        _whole_k(self.n_neighbors)
        self.classes_, self._class_of_row = numpy.unique(y, return_inverse=True)
        workspace = self._new_workspace(norm=self.norm, vote=self.vote)
        workspace.set_samples(self._on_nodes(matrix), self._class_of_row)
        self._workspace = workspace
        return self

    def predict(self, X: Any) -> Any:
        queries = self._queries(X)
        return self.classes_[self._workspace.classify(queries, _whole_k(self.n_neighbors))]

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote. The class that `predict` gives is always the largest."""
        queries = self._queries(X)
        k = min(_whole_k(self.n_neighbors), self._workspace.samples)
        distances, rows = self._workspace.neighbors(queries, k)
        votes = numpy.ones_like(distances)
        if self._workspace.votes_by_distance:
            numpy.divide(distances[:, :1], distances, out=votes, where=distances > 0)
        shares = numpy.zeros((len(rows), len(self.classes_)))
        numpy.add.at(shares, (numpy.arange(len(rows))[:, None], self._class_of_row[rows]), votes)
        shares /= shares.sum(axis=1, keepdims=True)
        # argmax gives a tie to the first class, so raise the real winner by the least amount.
        most = shares.max(axis=1)
        tied = numpy.flatnonzero((shares >= most[:, None] - _NEARLY_TIED).sum(axis=1) > 1)
        if len(tied):
            winners = self._workspace.classify(queries[tied], k)
            shares[tied, winners] = numpy.nextafter(most[tied], 1)
        return shares

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None,
                   return_distance: bool = True) -> Any:
        """Distances to the nearest training rows, and their positions, a row for each row of X.

        Without X, it gives each training row's nearest others.
        """
        check_is_fitted(self)
        k = _whole_k(self.n_neighbors if n_neighbors is None else n_neighbors)
        most = self._workspace.samples - (X is None)
        if k > most:
            raise ValueError(f"n_neighbors is {k}, but there are only {most} to find; lower it")
        distances, rows = self._workspace.neighbors(None if X is None else self._queries(X), k)
        return (distances, rows) if return_distance else rows


def _whole_k(n_neighbors: Any) -> int:
    return int(check_scalar(n_neighbors, "n_neighbors", Integral, min_val=1))
