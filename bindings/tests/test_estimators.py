"""The estimators, against a dense filter followed by scikit-learn's own neighbours."""
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import networkx
import numpy
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from sqlite_diffusion.estimators import DiffusionNeighborsClassifier, DiffusionTransformer
from support import dense_filter

RANDOM = numpy.random.default_rng(0)
WEIGHTS = numpy.triu(RANDOM.random((12, 12)) * (RANDOM.random((12, 12)) < 0.4), 1)
WEIGHTS += WEIGHTS.T
X, QUERIES = numpy.split(RANDOM.random((130, 12)), [90])
Y = numpy.where(X[:, :6].sum(axis=1) > X[:, 6:].sum(axis=1), "low", "high")
NAMES = [f"n{node}" for node in range(12)]
NAMED = networkx.from_numpy_array(WEIGHTS, nodelist=NAMES)


@pytest.mark.parametrize("kind", [DiffusionTransformer, DiffusionNeighborsClassifier])
@pytest.mark.parametrize("graph", [None, networkx.Graph([(0, 1)])])
def test_scikit_learns_own_checks(kind, graph):
    estimator = kind(graph, unknown="isolated")
    estimator_checks.check_estimator(estimator, on_skip=None)
    if graph is None:
        estimator_checks.check_dataframe_column_names_consistency(kind.__name__, estimator)


@pytest.mark.filterwarnings("ignore:X .*feature names")
def test_scikit_learns_checks_of_output_names():
    for check in ("check_transformer_get_feature_names_out", "check_set_output_transform_pandas",
                  "check_transformer_get_feature_names_out_pandas"):
        getattr(estimator_checks, check)("DiffusionTransformer", DiffusionTransformer())


@pytest.mark.parametrize("form", [numpy.asarray, sparse.csc_matrix])
@pytest.mark.parametrize("graph", [
    WEIGHTS, sparse.coo_array(WEIGHTS), networkx.from_numpy_array(WEIGHTS[::-1, ::-1],
                                                                  nodelist=range(11, -1, -1)),
    networkx.to_pandas_edgelist(networkx.from_numpy_array(WEIGHTS)).astype({"source": str})])
def test_the_transformer_applies_the_filter(graph, form):
    signals = X * (X > 0.8)
    diffused = DiffusionTransformer(graph, alpha=3).fit_transform(form(signals))
    assert_allclose(diffused, signals @ dense_filter(WEIGHTS, 3), atol=1e-8)


def test_options_choose_the_filter():
    degrees = WEIGHTS.sum(axis=1)
    laplacian = numpy.eye(12) - WEIGHTS / numpy.sqrt(numpy.outer(degrees, degrees))
    for options, matrix in [
            ({"kernel": "heat", "t": 2, "laplacian": "normalized"}, linalg.expm(-2 * laplacian)),
            ({"kernel": "custom", "f": "max(x, -1)", "laplacian": "normalized"}, laplacian),
            ({"kernel": "walk", "t": 1}, WEIGHTS / degrees[:, None])]:
        assert_allclose(DiffusionTransformer(WEIGHTS, **options).fit_transform(X), X @ matrix,
                        atol=1e-7)


@pytest.mark.parametrize("unknown, extra", [("ignore", []), ("isolated", ["other"])])
def test_columns_are_matched_by_name(unknown, extra):
    columns = NAMES[:0:-1]
    frame = pandas.DataFrame(X, columns=NAMES).assign(other=7.0)[["other", *columns]]
    transformer = DiffusionTransformer(NAMED, unknown=unknown).set_output(transform="pandas")
    diffused = transformer.fit_transform(frame)
    assert list(diffused) == transformer.nodes_ == [*extra, *columns, "n0"]
    assert_allclose(diffused[NAMES], X[:, 1:] @ dense_filter(WEIGHTS)[1:], atol=1e-8)
    assert_allclose(diffused[extra], 7)


def test_nodes_name_the_columns_of_an_array():
    pixels = [(row, column) for row in range(3) for column in range(4)][::-1]
    grid = networkx.grid_2d_graph(3, 4)
    assert_allclose(DiffusionTransformer(grid, nodes=pixels).fit_transform(X),
                    X @ dense_filter(networkx.to_numpy_array(grid, pixels)), atol=1e-8)


@pytest.mark.parametrize("norm, metric", [(None, "l2"), (1, "l1"), (numpy.inf, "chebyshev"),
                                          ("cosine", "cosine")])
@pytest.mark.parametrize("vote", ["uniform", "distance"])
@pytest.mark.parametrize("graph, matrix", [(WEIGHTS, dense_filter(WEIGHTS)), (None, numpy.eye(12))])
def test_the_classifier_agrees_with_scikit_learn(graph, matrix, norm, metric, vote):
    ours = DiffusionNeighborsClassifier(graph, numpy.int64(5), norm=norm, vote=vote).fit(X, Y)
    theirs = KNeighborsClassifier(5, weights=vote, metric=metric).fit(X @ matrix, Y)
    for queries in (QUERIES, QUERIES[:3]):
        assert_array_equal(ours.predict(queries), theirs.predict(queries @ matrix))
        assert_allclose(ours.predict_proba(sparse.csr_array(queries)),
                        theirs.predict_proba(queries @ matrix), atol=1e-7)
    assert_allclose(ours.kneighbors(QUERIES, 7), theirs.kneighbors(QUERIES @ matrix, 7), atol=1e-7)
    assert_allclose(ours.kneighbors()[0], theirs.kneighbors()[0], atol=1e-7)


def test_a_tied_vote_goes_to_the_nearest_voter_in_both_methods():
    classifier = DiffusionNeighborsClassifier(n_neighbors=2).fit([[0], [3]], ["a", "b"])
    assert list(classifier.predict([[1], [2]])) == ["a", "b"]
    assert list(classifier.predict_proba([[1], [2]]).argmax(axis=1)) == [0, 1]
    assert_allclose(classifier.predict_proba([[1], [2]]), 0.5, rtol=1e-15)
    assert classifier.kneighbors([[1.5]], return_distance=False).tolist() == [[0, 1]]


def test_a_pickle_holds_the_training_rows_and_no_queries():
    classifier = DiffusionNeighborsClassifier(NAMED, 3, nodes=NAMES, alpha=2).fit(X, Y)
    size = len(pickle.dumps(classifier))
    expected = KNeighborsClassifier(3).fit(X @ dense_filter(WEIGHTS, 2), Y).predict(
        QUERIES @ dense_filter(WEIGHTS, 2))
    with ThreadPoolExecutor(4) as threads:
        parts = threads.map(classifier.predict, numpy.array_split(QUERIES, 7))
        assert_array_equal(numpy.concatenate(list(parts)), expected)
    assert len(pickle.dumps(classifier)) == size
    assert_array_equal(pickle.loads(pickle.dumps(classifier)).predict(QUERIES), expected)


def test_the_transformer_works_in_batches():
    signals = sparse.random_array((300, 9000), density=0.001, format="csr", random_state=0)
    pairs = sparse.kron(sparse.eye_array(4500), [[0, 1], [1, 0]])
    expected = signals @ sparse.kron(sparse.eye_array(4500), [[2 / 3, 1 / 3], [1 / 3, 2 / 3]])
    assert_allclose(DiffusionTransformer(pairs).fit_transform(signals), expected.toarray())


def test_ctrl_c_stops_a_prediction_and_leaves_the_classifier_usable():
    noise = RANDOM.random((20_000, 300))
    classifier = DiffusionNeighborsClassifier(n_neighbors=1, norm=3.5)
    classifier.fit(noise, numpy.arange(20_000) % 7)
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            classifier.predict(noise[:5000] + 0.5)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert list(classifier.predict(noise[[3, 12]])) == [3, 5]


def test_grid_search_in_two_processes_and_in_a_pipeline():
    frame = pandas.DataFrame(X, columns=NAMES)[NAMES[::-1]]
    alphas = [0, 0.5, 8]
    expected = [cross_val_score(KNeighborsClassifier(), X @ dense_filter(WEIGHTS, alpha), Y).mean()
                for alpha in alphas]
    unscaled = StandardScaler(with_mean=False, with_std=False)
    for step, *rest in [(DiffusionNeighborsClassifier(NAMED),),
                        (DiffusionTransformer(NAMED), KNeighborsClassifier())]:
        pipeline = make_pipeline(unscaled, step, *rest).set_output(transform="pandas")
        search = GridSearchCV(pipeline, {f"{type(step).__name__.lower()}__alpha": alphas},
                              n_jobs=2, error_score="raise").fit(frame, Y)
        assert_allclose(search.cv_results_["mean_test_score"], expected)
    assert len(set(expected)) == 3


@pytest.mark.parametrize("parameters, data, message", [
    ({"graph": NAMED}, X, "none stands for the graph's node 'n0'; pass nodes"),
    ({"graph": networkx.path_graph(range(1, 13))}, X, "graph's node 12"),
    ({}, X[:, 1:], "11 feature.*the graph has 12 nodes"),
    ({"graph": NAMED, "nodes": NAMES[1:]}, X, "nodes has 11 names"),
    ({"graph": NAMED, "nodes": ["x", *NAMES[1:]]}, X, "column 'x' of X is not a node"),
    ({"graph": NAMED, "nodes": NAMES[::-1]}, pandas.DataFrame(X, columns=NAMES), "nodes differs"),
    ({"graph": NAMED, "unknown": "ignore"}, pandas.DataFrame(X).add_prefix("x"), "no column of X"),
    ({"nodes": [0, "0", *range(2, 12)]}, X, "two columns"),
    ({"graph": numpy.triu(WEIGHTS) + WEIGHTS}, X, "given twice.*directed=True"),
    ({"alpha": -1}, X, "option alpha is '-1'"),
    ({"kernel": "heat", "alpha": 2}, X, "does not use alpha"),
    ({"unknown": "drop"}, X, "unknown is 'drop'"),
    ({"threads": 0}, X, "threads"),
    ({"n_neighbors": 0}, X, "n_neighbors"),
])
def test_mistakes_are_named_and_leave_it_unfitted(parameters, data, message):
    classifier = DiffusionNeighborsClassifier(WEIGHTS).fit(X, Y).set_params(**parameters)
    with pytest.raises(ValueError, match=message):
        classifier.fit(data, Y)
    with pytest.raises(NotFittedError):
        classifier.predict(X)


def test_an_option_that_needs_symmetry_names_the_remedy():
    graph = networkx.DiGraph(networkx.path_graph(12))
    with pytest.raises(ValueError, match="pass directed=False"):
        DiffusionTransformer(graph, laplacian="normalized").fit_transform(X)
    assert_allclose(DiffusionTransformer(graph, directed=False).fit_transform(X),
                    X @ dense_filter(networkx.to_numpy_array(graph)), atol=1e-8)


def test_numbered_columns_must_keep_their_order():
    frame = pandas.DataFrame(X, columns=list(range(12)))
    with pytest.raises(ValueError, match="not those seen in fit"):
        DiffusionTransformer(WEIGHTS).fit(frame).transform(frame.iloc[:, ::-1])
