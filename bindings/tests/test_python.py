import sqlite3
import sys

import numpy
import pandas
import pytest
import sqlalchemy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import sqlite_diffusion
from sqlite_diffusion import arrays
from support import connect, run

WEIGHTS = numpy.array([[0.5, 2, 0, 0], [2, 0, 1 / 3, 0], [0, 1 / 3, 0, 0], [0, 0, 0, 0]])
FORMS = [numpy.asarray, numpy.asfortranarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array]


def with_graph(matrix=WEIGHTS, nodes=None):
    db = connect()
    db.execute("CREATE VIRTUAL TABLE g USING diff_edges")
    db.executemany("INSERT INTO g VALUES (?, ?, ?)", arrays.edge_rows(matrix, nodes))
    db.commit()
    return db


def test_load_leaves_extension_loading_off():
    with pytest.raises(sqlite3.OperationalError, match="not authorized"):
        connect().execute("SELECT load_extension(?)", [sqlite_diffusion.loadable_path()])


def test_a_module_is_imported_when_it_is_first_used():
    script = """import sys, sqlite_diffusion
print("numpy" in sys.modules, sqlite_diffusion.arrays.signal.__name__, "numpy" in sys.modules)"""
    assert run(sys.executable, "-c", script) == "False signal True\n"
    with pytest.raises(AttributeError, match="it has the modules frames"):
        sqlite_diffusion.store_graph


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


@pytest.mark.parametrize("labels", [[3, 1, 0], ["3", "1", "0"], [3.0, 1.0, 0.0]])
@pytest.mark.parametrize("dtype", ["float64", "Int64", "Sparse[float]"])
def test_labelled_values_land_on_their_nodes(labels, dtype):
    db = with_graph()
    series = pandas.Series([5, 6, 7], labels).astype(dtype)
    row = series.to_frame().T
    for signal in (arrays.signal(db, series), arrays.signal(db, series, [0, 1, 3]),
                   arrays.signal(db, series.to_frame()), arrays.signal(db, row),
                   *arrays.signals(db, row)):
        assert_array_equal(arrays.to_array(db, "g", signal), [7, 6, 0, 5])


def test_nodes_name_a_series_with_the_default_index():
    db = with_graph()
    signal = arrays.signal(db, pandas.Series([5, 6]), [3, 0])
    assert_array_equal(arrays.to_array(db, "g", signal), [6, 0, 0, 5])


def test_a_labelled_adjacency_matrix_is_matched_by_label():
    frame = pandas.DataFrame(WEIGHTS, columns=list("0123")).iloc[[2, 0, 3, 1], [1, 3, 2, 0]]
    assert_array_equal(arrays.adjacency(with_graph(frame), "g").toarray(), WEIGHTS)


def test_sqlalchemy_reads_a_graph_and_edits_the_row_it_inserted():
    engine = sqlalchemy.create_engine("sqlite://", creator=lambda: with_graph(nodes="abcd"))
    with engine.begin() as db:
        db.exec_driver_sql("CREATE VIRTUAL TABLE s USING diff_signals")
        db.exec_driver_sql("INSERT INTO s VALUES (2, '[1]', 'old'), ('007', '[2]', 'old')")
        graph, signals = (sqlalchemy.Table(name, sqlalchemy.MetaData(), autoload_with=db)
                          for name in "gs")
        assert ("a", "b", 2.0) in db.execute(graph.select()).all()
        new = db.execute(signals.insert().values(signal="[3]")).lastrowid
        db.execute(signals.update().where(signals.c.id == new).values(label="new"))
        assert db.execute(sqlalchemy.select(signals.c.id, signals.c.label)).all() == [
            (2, "old"), ("007", "old"), (3, "new")]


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
    (lambda db: arrays.signal(db, [1, 2], [7, "7"]), "1 of them distinct"),
    (lambda db: arrays.signal(db, pandas.Series({"a": 1}), ["b"]), "not the nodes"),
    (lambda db: arrays.signal(db, pandas.Series([1, None], dtype="Int64")), "holds NaN"),
    (lambda db: arrays.signal(db, pandas.Series({("a", 1): 1})), "use integers or text"),
    (lambda db: arrays.signal(db, pandas.DataFrame(WEIGHTS)), "pick one row or column"),
    (lambda db: with_graph(pandas.DataFrame(WEIGHTS, columns=list("abcd"))), "the same nodes"),
    (lambda db: arrays.signal(db, [1j]), "complex128"),
    (lambda db: arrays.signals(db, [1, 2]), "expected a matrix"),
    (lambda db: with_graph([[0, 1, 1]]), "must be square"),
    (lambda db: with_graph([[0, numpy.nan], [0, 0]]), "holds NaN"),
    (lambda db: with_graph([[0, 1], [2, 0]]), "duplicates"),
])
def test_bad_arrays_are_refused(call, message):
    with pytest.raises((ValueError, TypeError, sqlite3.Error), match=message):
        call(connect())
