import sqlite3

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import sqlite_diffusion
from sqlite_diffusion import arrays
from support import connect

WEIGHTS = numpy.array([[0.5, 2, 0, 0], [2, 0, 1 / 3, 0], [0, 1 / 3, 0, 0], [0, 0, 0, 0]])
FORMS = [numpy.asarray, numpy.asfortranarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array]


def with_graph(matrix=WEIGHTS, nodes=None):
    db = connect()
    db.execute("CREATE VIRTUAL TABLE g USING diff_edges")
    db.executemany("INSERT INTO g VALUES (?, ?, ?)", arrays.edge_rows(matrix, nodes))
    return db


def test_load_leaves_extension_loading_off():
    with pytest.raises(sqlite3.OperationalError, match="not authorized"):
        connect().execute("SELECT load_extension(?)", [sqlite_diffusion.loadable_path()])


def test_a_python_without_extension_loading_is_named():
    with pytest.raises(sqlite3.NotSupportedError, match="--enable-loadable-sqlite-extensions"):
        sqlite_diffusion.load(object())


@pytest.mark.parametrize("form", FORMS)
def test_a_matrix_reads_back_with_its_loop_and_lone_node(form):
    db = with_graph(form(WEIGHTS))
    db.row_factory = lambda cursor, row: {"row": row}
    assert arrays.graph_nodes(db, "g") == [0, 1, 2, 3]
    assert_array_equal(arrays.adjacency(db, "g").toarray(), WEIGHTS)
    assert_array_equal(arrays.adjacency(db, "main.g").toarray(), WEIGHTS)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", ["u1", "i1", "?", "i8", "f2", "f4", ">f4", "f8"])
@pytest.mark.parametrize("nodes", [None, numpy.arange(4)])
def test_signals_read_back_exactly(form, dtype, nodes):
    if "sparse" in form.__module__ and dtype in ("f2", ">f4"):
        dtype = "u2"  # SciPy holds neither.
    matrix = numpy.array([[1 / 3, 0, 100, 7], [0, 0, 0, 0], [0, 2.5, 0, 0]]).astype(dtype)
    db = with_graph()
    signals = arrays.signals(db, form(matrix), nodes)
    assert_array_equal(arrays.to_sparse(db, "g", signals).toarray(), matrix)


def test_named_columns_reach_their_nodes():
    nodes = ['say "b"', "007", 7, "é"]
    db = with_graph(nodes=nodes)
    values = numpy.array([1.0, 2, 3, 4])
    diffused, = db.execute(
        "SELECT diff_apply('g', ?, 2)", [arrays.signal(db, values, nodes)]).fetchone()
    expected = numpy.linalg.solve(
        numpy.eye(4) + 2 * (numpy.diag(WEIGHTS.sum(1)) - WEIGHTS), values)
    assert arrays.graph_nodes(db, "g") == [7, "007", 'say "b"', "é"]
    assert_allclose(arrays.to_array(db, "g", diffused), expected[[2, 1, 0, 3]], rtol=1e-8)


def test_an_image_is_read_row_by_row():
    db = with_graph()
    image = numpy.asfortranarray([[1, 2], [3, 4]])
    assert_array_equal(arrays.to_array(db, "g", arrays.signal(db, image)), [1, 2, 3, 4])


def test_no_signals_make_an_empty_matrix():
    assert arrays.to_sparse(with_graph(), "g", []).shape == (0, 4)


@pytest.mark.parametrize("call, message", [
    (lambda db: arrays.signal(db, [1, 2], ["a"]), "2 columns, but nodes has 1"),
    (lambda db: arrays.signal(db, [1, 2], ["a", "a"]), "1 of them distinct"),
    (lambda db: arrays.signal(db, [1, numpy.nan], ["a", "b"]), "row 0 holds NaN"),
    (lambda db: arrays.signal(db, [1, numpy.nan]), "finite|NaN"),
    (lambda db: arrays.signal(db, [1j]), "complex128"),
    (lambda db: arrays.signals(db, [1, 2]), "expected a matrix"),
    (lambda db: with_graph([[0, 1, 1]]), "must be square"),
    (lambda db: with_graph([[0, numpy.nan], [0, 0]]), "holds NaN"),
    (lambda db: with_graph([[0, 1], [2, 0]]), "duplicates"),
])
def test_bad_arrays_are_refused(call, message):
    with pytest.raises((ValueError, TypeError, sqlite3.Error), match=message):
        call(connect())
