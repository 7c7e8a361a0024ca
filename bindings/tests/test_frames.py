import gzip
import io
import sqlite3

import anndata
import networkx
import numpy
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

from sqlite_diffusion import arrays, connect
from sqlite_diffusion.frames import query, read_anndata, read_signals, store_graph, store_signals
from support import ROOT, dense_filter

NODES = ["a", "b", "c", "d"]
WEIGHTS = numpy.array([[0.5, 2, 0, 0], [2, 0, 1 / 3, 0], [0, 1 / 3, 0, 0], [0, 0, 0, 0]])
EDGES = pandas.DataFrame({"x": list("aabd"), "y": [*"abc", None], "w": [0.5, 2, 1 / 3, None]})
SAMPLES = pandas.DataFrame([[1, 0, 0.1, 0], [0, 0, 0, 0], [0, 2, 3, 0]], ["p", "007", "r"], NODES,
                           float)
LABELS = ["x", None, 3]
FILES = ROOT / "docs/samples"


@pytest.fixture
def db():
    connection = connect()
    store_graph(connection, "g", WEIGHTS, nodes=NODES)
    return connection


def rows(db, sql):
    return db.execute(sql).fetchall()


def assert_same_signals(got, expected):
    assert_frame_equal(got, expected, check_names=False, check_index_type=False, check_exact=True)


def as_networkx(kind=networkx.Graph):
    return networkx.from_pandas_adjacency(pandas.DataFrame(WEIGHTS, NODES, NODES), kind)


@pytest.mark.parametrize("graph", [
    EDGES, EDGES.convert_dtypes(), EDGES.astype({"x": "category", "w": "str"}),
    EDGES.set_axis(["Target", "Source", "w"], axis=1).iloc[:3].pipe(
        lambda edges: pandas.concat([edges, pandas.DataFrame({"Source": ["d"]})])),
    EDGES.rename(columns={"w": "weight"}).assign(note="n")[["weight", "x", "y", "note"]],
    pandas.DataFrame(WEIGHTS, NODES, NODES).iloc[[2, 0, 3, 1]], as_networkx(),
    anndata.AnnData(obs=pandas.DataFrame(index=NODES),
                    obsp={"connectivities": sparse.csr_matrix(WEIGHTS)})])
def test_every_kind_of_graph_gives_the_same_table(db, graph):
    store_graph(db, "h", graph)
    assert arrays.graph_nodes(db, "h") == NODES
    assert_array_equal(arrays.adjacency(db, "h").toarray(), WEIGHTS)


def test_a_table_read_as_a_frame_is_stored_again_without_rounding_its_keys(db):
    big = 2 ** 62 + 1
    store_graph(db, "h", networkx.Graph({big: [big + 2], 5: []}))
    store_graph(db, "copy", query(db, "SELECT * FROM h"))
    assert rows(db, "SELECT * FROM copy") == [(big, big + 2, 1.0), (5, None, None)]


def test_a_directed_graph_keeps_its_directions(db):
    graph = networkx.DiGraph([(0, 1, {"weight": 2}), (1, 0), (1, 2), (3, 2)])
    matrix = networkx.to_numpy_array(graph)
    store_graph(db, "from_networkx", graph)
    store_graph(db, "from_matrix", matrix, directed=True)
    store_graph(db, "symmetric", WEIGHTS, directed=True)
    store_graph(db, "undirected", graph, directed=False, duplicates="sum")
    for table, expected in [("from_networkx", matrix), ("from_matrix", matrix),
                            ("symmetric", WEIGHTS), ("undirected", matrix + matrix.T)]:
        assert_array_equal(arrays.adjacency(db, table).toarray(), expected)


def test_an_undirected_graph_goes_both_ways_in_a_directed_table(db):
    store_graph(db, "h", as_networkx(), directed=True)
    store_graph(db, "h", networkx.Graph([("c", "d")]), if_exists="append")
    expected = WEIGHTS + numpy.diag([0, 0, 1], 1) + numpy.diag([0, 0, 1], -1)
    assert_array_equal(arrays.adjacency(db, "h").toarray(), expected)


def test_parallel_edges_add_up(db):
    store_graph(db, "h", networkx.MultiGraph([(1, 2), (2, 1, {"weight": 0.5})]))
    store_graph(db, "both", WEIGHTS, duplicates="sum")
    assert rows(db, "SELECT * FROM h") == [(1, 2, 1.5)]
    assert rows(db, "SELECT weight FROM both WHERE src = 0") == [(0.5,), (4.0,)]


@pytest.mark.parametrize("data, arguments", [
    (SAMPLES, {"labels": LABELS}),
    (SAMPLES.iloc[:, ::-1].convert_dtypes(),
     {"labels": pandas.Series({"r": 3, "p": "x", "absent": "y"})}),
    (SAMPLES.astype(pandas.SparseDtype(float, 0)), {"labels": {"p": "x", "r": numpy.int8(3)}}),
    (SAMPLES.assign(kind=LABELS).reset_index(), {"ids": "index", "labels": "kind"}),
    (SAMPLES.reset_index(), {"ids": "index", "labels": pandas.Series(LABELS)}),
    (SAMPLES, {"labels": pandas.DataFrame({"kind": [3, "x"]}, ["r", "p"])}),
    (SAMPLES.stack(), {"labels": LABELS}),
    (SAMPLES.to_numpy(), {"ids": SAMPLES.index, "nodes": NODES, "labels": pandas.Series(LABELS)}),
    (sparse.csc_array(SAMPLES.iloc[:, ::-1]),
     {"ids": SAMPLES.index.to_numpy(), "nodes": numpy.array(NODES[::-1]), "labels": LABELS}),
    (anndata.AnnData(sparse.csr_matrix(SAMPLES), pandas.DataFrame({"kind": LABELS}, SAMPLES.index),
                     pandas.DataFrame(index=NODES)), {"labels": "kind"})])
def test_every_kind_of_data_gives_the_same_table(db, data, arguments):
    store_signals(db, "s", data, graph="g", alpha=numpy.float32(2), **arguments)
    assert rows(db, "SELECT id, label FROM s") == list(zip(SAMPLES.index, LABELS))
    assert rows(db, "SELECT diff_json(signal) FROM s") == [
        ('{"a":1,"c":0.1}',), ("{}",), ('{"b":2,"c":3}',)]
    assert rows(db, "SELECT diff_options('s')") == [("graph=g, alpha=2",)]
    assert_same_signals(read_signals(db, "s"), SAMPLES)


@pytest.mark.parametrize("form", [numpy.asarray, sparse.coo_array])
@pytest.mark.parametrize("nodes, in_key_order", [
    ([12, 10, 11], [10, 11, 12]), (["12", "10", "11"], ["10", "11", "12"]),
    ([2 ** 40 + 2, 2 ** 40, 2 ** 40 + 1], [2 ** 40, 2 ** 40 + 1, 2 ** 40 + 2]),
    (["9.00", -4, "5"], [-4, "5", "9.00"]), (["é", 7, " 007 "], [7, "007", "é"])])
def test_nodes_read_back_as_written(db, form, nodes, in_key_order):
    store_signals(db, "s", form([[3, 1, 2], [0, 0, 4]]), nodes=nodes)
    assert rows(db, "SELECT node, value FROM s, diff_each(signal) WHERE id = 0") == list(
        zip(in_key_order, [1, 2, 3]))
    assert_same_signals(read_signals(db, "s"), pandas.DataFrame(
        [[1, 2, 3], [0, 4, 0]], columns=in_key_order, dtype=float))


def test_unlabelled_arrays_go_by_position_and_are_numbered_on(db):
    store_graph(db, "h", pandas.DataFrame({"src": [10, 30], "dst": [20, 40]}))
    images = numpy.arange(8, dtype="u1").reshape(2, 2, 2)
    store_signals(db, "s", images, graph="h", labels=pandas.Series([True, False], [1, 0]))
    store_signals(db, "s", sparse.csr_array([[0, 0, 0, 9]]), if_exists="append", graph="h")
    store_signals(db, "s", pandas.Series({20: 5}), if_exists="append", labels="one")
    store_signals(db, "s", pandas.Series({30: 6}, name=pandas.Timestamp("2020-01-02")),
                  if_exists="append")
    assert rows(db, "SELECT id, diff_json(signal), label FROM s") == [
        (0, '{"20":1,"30":2,"40":3}', 1), (1, '{"10":4,"20":5,"30":6,"40":7}', 0),
        (2, '{"40":9}', None), (3, '{"20":5}', "one"), ("2020-01-02 00:00:00", '{"30":6}', None)]


def test_files_are_read_with_their_readers_options(db, tmp_path):
    (tmp_path / "edges").write_text("w|b|a\n1,250|y|x\n2|x|y\n")
    store_graph(db, "h", tmp_path / "edges", columns=["a", "b", "w"], separator="bar",
                decimal="comma", duplicates="sum")
    assert rows(db, "SELECT * FROM h") == [("x", "y", 3.25)]
    (tmp_path / "pairs").write_text("p,x,1\np,x,2\nq,y,NA\n")
    store_signals(db, "s", str(tmp_path / "pairs"), graph="h", header=False, duplicates="sum",
                  missing="zero", labels={"q": 1})
    assert rows(db, "SELECT id, diff_json(signal), label FROM s") == [
        ("p", '{"x":3}', None), ("q", "{}", 1)]


def test_a_suffix_gives_the_format_and_other_files_the_names(db, tmp_path):
    (tmp_path / "sets.GMT.gz").write_bytes(gzip.compress((FILES / "sets.gmt").read_bytes()))
    store_signals(db, "sets", tmp_path / "sets.GMT.gz")
    assert read_signals(db, "sets").sum(axis=1).to_dict() == {"FIRST_SET": 2, "SECOND_SET": 3}
    store_signals(db, "cells", FILES / "counts.mtx", nodes=FILES / "features.tsv",
                  ids=FILES / "barcodes.tsv")
    assert read_signals(db, "cells").to_dict("index") == {
        "AAAC-1": {"g1": 4, "g2": 1}, "AAAG-1": {"g1": 0, "g2": 7}}


def test_a_file_read_the_wrong_way_round_is_refused(db):
    store_graph(db, "h", FILES / "pathway.sif")
    with pytest.raises(ValueError, match="its ids seem to be nodes, so swap its columns"):
        store_signals(db, "s", FILES / "mutations.csv", columns="gene,patient", graph="h",
                      unknown="ignore")
    assert rows(db, "PRAGMA table_info(s)") == []


def test_computed_signals_come_back_as_frames_and_anndata(db):
    store_signals(db, "s", SAMPLES, graph="g", labels=["x", "y", "x"])
    expected = SAMPLES.to_numpy() @ dense_filter(WEIGHTS, 2)
    sql = "SELECT id, diff_apply('s', signal, ?), label FROM s"
    assert list(read_signals(db, sql, [2])) == ["a", "b", "c"]
    assert_allclose(read_signals(db, sql, [2], graph="g").loc[SAMPLES.index, NODES], expected)
    cells = read_anndata(db, sql, [2], graph="g")
    assert_allclose(cells.X.toarray(), expected)
    assert cells.obs.label.to_dict() == {"p": "x", "007": "y", "r": "x"}
    assert list(cells.var_names) == NODES
    one = read_signals(db, "SELECT ?", [numpy.array([1.0, 2, 3, 4])], graph="g")
    assert one.iloc[0].to_dict() == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert read_signals(db, "SELECT id, signal FROM s WHERE 0", graph="g").shape == (0, 4)
    assert read_anndata(db, "SELECT id, signal FROM s WHERE 0").shape == (0, 0)


def test_python_values_bind_as_what_they_stand_for(db, tmp_path):
    store_signals(db, "s", SAMPLES, graph="g", dense="key_order")
    differences = SAMPLES.to_numpy() - [0, 1, 0, 0]
    distances = numpy.linalg.norm(differences @ dense_filter(WEIGHTS), axis=1)
    for signal in (pandas.Series({"b": 1}), {"b": numpy.float32(1)}, [0, 1, 0, 0], numpy.eye(4)[1],
                   numpy.eye(4, dtype=int)[1], sparse.csr_array([[0, 1, 0, 0]])):
        found = query(db, "SELECT id, distance FROM diff_knn('s', :signal, :k, NULL, :among)",
                      {"signal": signal, "k": numpy.int64(5), "among": SAMPLES.index[::2]})
        assert list(found.id) == ["p", "r"]
        assert_allclose(found.distance, distances[::2])
    spread = query(db, "SELECT label FROM diff_spread('g', ?)", [pandas.Series({"a": "x"})])
    assert list(spread.label.fillna("")) == ["x", "x", "x", ""]
    (tmp_path / "f").write_text("abc")
    assert query(db, "SELECT ? AS content", [tmp_path / "f"]).content[0] == b"abc"


@pytest.mark.parametrize("days", [
    numpy.array(["2020-01-01", "2020-01-02"], "M8[ns]"), pandas.date_range("2020", periods=2),
    pandas.date_range("2020", periods=2).date])
def test_a_date_finds_the_row_that_it_named(db, days):
    store_signals(db, "s", numpy.eye(2), ids=days, labels=["first", "second"])
    assert list(query(db, "SELECT label FROM s WHERE id = ?", [days[1]]).label) == ["second"]


def test_any_query_gives_a_typed_frame(db):
    db.row_factory = sqlite3.Row
    frame = query(db, "SELECT column1 AS a, column2 AS a, column3 AS c, column4 AS d "
                      "FROM (VALUES (1, 2, 0.5, 'x'), (3, NULL, NULL, 7))")
    assert list(frame) == ["a", "a", "c", "d"]
    assert list(map(str, frame.dtypes)) == ["int64", "Int64", "float64", "object"]
    assert list(query(db, "SELECT * FROM g WHERE 0")) == ["src", "dst", "weight"]


def test_a_store_commits_unless_a_transaction_is_open(tmp_path):
    db = connect(tmp_path / "a.db")
    db.execute("ATTACH ? AS aux", [str(tmp_path / "b.db")])
    store_graph(db, "aux.it's \"g\"", WEIGHTS)
    store_signals(db, "aux.s", WEIGHTS, graph="it's \"g\"")
    db.execute("DELETE FROM aux.s")
    store_graph(db, "h", WEIGHTS)
    db.close()
    assert rows(connect(tmp_path / "a.db"), "SELECT name FROM sqlite_schema") == []
    assert_array_equal(read_signals(connect(tmp_path / "b.db"), "s"), WEIGHTS)


def graph_of(value, **arguments):
    return lambda db: store_graph(db, "g", value, **{"if_exists": "replace"} | arguments)


def signals_of(value, **arguments):
    return lambda db: store_signals(
        db, "s", value, **{"if_exists": "replace", "graph": "g"} | arguments)


@pytest.mark.parametrize("in_transaction", [False, True])
@pytest.mark.parametrize("call, message", [
    (graph_of(EDGES, if_exists="fail"), "g exists; pass if_exists"),
    (graph_of(EDGES, if_exists="append", alpha=3), "not made with alpha=3"),
    (graph_of(as_networkx(networkx.DiGraph), if_exists="append"), "not made with directed=True"),
    (graph_of(EDGES, alpah=3), "unknown option 'alpah'"),
    (graph_of(EDGES.assign(w=[1, None, 1, 1])), "edge 'a' - 'b' holds NaN"),
    (graph_of(EDGES.assign(w=-1)), "edge 'a' - 'a' holds -1"),
    (graph_of(EDGES.assign(w="pp")), "'w' is taken for the weights"),
    (graph_of(EDGES.assign(z=1, v=2)), "none is named weight"),
    (graph_of(EDGES[["y", "x"]]), "row 3 has no 'y'"),
    (graph_of(EDGES.reset_index(names="Unnamed: 0")), "index_col=0"),
    (graph_of(pandas.DataFrame([[0, 1], [1, 2]])), "adjacency matrix or a list of edges"),
    (graph_of([(0, 1), (1, 2)]), "the graph is a list"),
    (graph_of(numpy.array([[0, 1], [2, 0]]), nodes="xy"), "edge 'y' - 'x' is given twice"),
    (graph_of(networkx.Graph([(1, 2, {"weight": numpy.nan})])), "edge 1 - 2 holds NaN"),
    (graph_of(networkx.grid_2d_graph(2, 2)), r"named \(0, 0\); use integers or text"),
    (graph_of(networkx.Graph([("a", "")])), "named ''"),
    (graph_of(anndata.AnnData(WEIGHTS)), "run scanpy.pp.neighbors"),
    (signals_of(SAMPLES.replace(3, numpy.nan)), "id 'r' holds NaN or infinity at node 'c'"),
    (signals_of(SAMPLES.replace(3, numpy.inf).stack()), "id 'r' holds NaN or infinity at node 'c'"),
    (signals_of(SAMPLES.assign(e=1)), "node 'e' is not in graph g"),
    (signals_of(SAMPLES.T, unknown="ignore"), "its ids seem to be nodes, so pass its transpose"),
    (signals_of(SAMPLES.add_prefix("x"), unknown="ignore"), "name them alike"),
    (signals_of(SAMPLES, graph=EDGES), "store the graph with store_graph"),
    (signals_of(SAMPLES, label=LABELS), "option label is a list; check its name"),
    (signals_of(WEIGHTS[0]), r"pass data.reshape\(1, -1\)"),
    (signals_of(SAMPLES.to_dict()), "the data is a dict"),
    (signals_of(SAMPLES.assign(kind="x")), "'kind' holds .*name it as ids or labels"),
    (signals_of(SAMPLES.set_axis(list("abca"), axis=1)), "repeat, such as 'a'"),
    (signals_of(SAMPLES, ids=[1, "1", 2]), "id 1 is already there.*its own id"),
    (signals_of(SAMPLES, ids=[1, None, 2]), "a signal is named None"),
    (signals_of(SAMPLES, ids=[1]), "3 signals, but 1 ids"),
    (signals_of(SAMPLES, labels=[1]), "3 signals, but 1 labels"),
    (signals_of(SAMPLES, labels="kind"), "no such column"),
    (signals_of(SAMPLES, labels=pandas.Series(LABELS)), "index it by id"),
    (signals_of(SAMPLES, labels=pandas.Series([1, 2], ["p", "p"])), "'p' has two labels"),
    (signals_of(pandas.Series([1, 2], [["p", "p"], ["a", "a"]])), "has two values"),
    (signals_of(sparse.csr_array(WEIGHTS)), "text keys"),
    (lambda db: query(db, "SELECT ?", [numpy.nan]), "NaN"),
    (lambda db: query(db, "SELECT diff_norm('g', ?)", [{"a": numpy.nan}]), "use a finite number"),
    (lambda db: query(db, "SELECT ?", SAMPLES.a), "put it in a list"),
    (lambda db: query(db, "SELECT readfile('x')"), "pass a pathlib.Path"),
    (lambda db: query(db, "SELECT * FROM diff_read_edges('a.csv')"), "pass a pathlib.Path"),
    (lambda db: query(db, "SELECT diff_knn('s', '{}')"), r"write SELECT \* FROM diff_knn"),
    (lambda db: query(db, "SELECT * FROM diff_predict('s', '{}')"), "write SELECT diff_predict"),
    (lambda db: query(db, "SELECT * FROM diff_neighbours('s')"), "nearest name is diff_neighbors"),
    (lambda db: query(db, "SELECT * FROM diff_classify(s, 1)"), "quote it: 's'"),
    (lambda db: query(db, "SELECT * FROM diff_knn('s', ?)", ["p"]), "use diff_neighbors"),
    (lambda db: query(db, "SELECT diff_norm('g', ?)", [["a", "b"]]), "dict.fromkeys"),
    (lambda db: query(db, "SELECT diff_norm('g', '{}', ?)", [{"alpha": 2}]), "options as text"),
    (lambda db: query(db, "SELECT diff_norm('g', ?)", {"a": 1}), "put it in a list"),
    (graph_of(io.StringIO("a,b")), "pass its path"),
    (graph_of(FILES / "links.txt", sep=","), "unknown option 'sep'.*path: format.*separator"),
    (signals_of(FILES / "mutations.csv", nodes=NODES), "must be paths"),
    (signals_of(SAMPLES, labels=FILES / "mutations.csv"), "pandas.read_csv"),
    (lambda db: query("SELECT 1", db), "first argument is a str"),
    (lambda db: store_graph(db, EDGES, "g"), "name is a DataFrame"),
    (lambda db: read_signals(db, "g"), "g is a graph"),
    (lambda db: read_signals(db, "SELECT id, label FROM s"), "select id and signal"),
    (lambda db: store_graph(sqlite3.connect(":memory:"), "g", EDGES), "sqlite_diffusion.connect"),
])
def test_mistakes_are_named_and_change_nothing(db, call, message, in_transaction):
    if in_transaction:
        db.execute("BEGIN")
    store_signals(db, "s", SAMPLES, graph="g")
    with pytest.raises((ValueError, TypeError, sqlite3.Error), match=message):
        call(db)
    assert db.in_transaction == in_transaction
    assert_array_equal(arrays.adjacency(db, "g").toarray(), WEIGHTS)
    assert_same_signals(read_signals(db, "s"), SAMPLES)
