"""Stores labelled data in one call, and returns any query as a DataFrame."""
import io
import os
import sqlite3
from contextlib import contextmanager
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

import pandas
from scipy import sparse

from ._blobs import Columns
from ._edges import from_any
from ._matrices import check_keys, column_nodes
from ._results import SignalMatrix, run, to_frame
from ._rows import Key, atomic, find_table, key_order, option_list, select, table_options, unquoted
from ._samples import Samples, match_labels, samples_of
from .arrays import graph_nodes

__all__ = ["query", "read_anndata", "read_signals", "store_graph", "store_signals"]

_EDGE_READER_OPTIONS = ("format", "columns", "header", "separator", "decimal", "missing")
_SIGNAL_READER_OPTIONS = (*_EDGE_READER_OPTIONS, "samples", "duplicates")
_FORMAT_OF_SUFFIX = {".sif": "sif", ".gmt": "gmt", ".gct": "wide"}


def query(connection: sqlite3.Connection, sql: str, parameters: Any = ()) -> pandas.DataFrame:
    """Runs one statement. `parameters` is a list for its ? marks, or a dict for its :names.

    A Series of numbers or an array of floats binds as a signal, another collection as JSON, and a
    pathlib.Path as the file's content.
    """
    return to_frame(*run(connection, sql, parameters))


def _same_option(stored: str, given: Any) -> bool:
    try:
        return float(stored) == float(given)
    except (TypeError, ValueError):
        return stored.lower() == str(given).lower()


def _create(connection: sqlite3.Connection, table: str, module: str,
            options: dict[str, Any]) -> None:
    try:
        connection.execute(f"CREATE VIRTUAL TABLE {table} USING {module}({option_list(options)})")
    except sqlite3.OperationalError as error:
        if "unknown option" in str(error):
            names = _EDGE_READER_OPTIONS if module == "diff_edges" else _SIGNAL_READER_OPTIONS
            error.args = (f"{error}; or, with a file's path: {', '.join(names)}",)
        raise


@contextmanager
def _writing(connection: sqlite3.Connection, name: str, module: str, if_exists: str,
             options: dict[str, Any]) -> Iterator[str]:
    """Makes the table ready, and gives its name as SQL. If the block fails, nothing changes."""
    if if_exists not in ("fail", "append", "replace"):
        raise ValueError(f"if_exists is {if_exists!r}; use 'fail', 'append' or 'replace'")
    run(connection, "SELECT diff_version()", ())
    table, exists = find_table(connection, name)
    if exists and if_exists == "fail":
        raise ValueError(f"the table {name} exists; pass if_exists='append' or 'replace'")
    with atomic(connection):
        if exists and if_exists == "append":
            stored = table_options(connection, name)
            for option, value in options.items():
                has = unquoted(stored.get(option, "0" if option == "directed" else ""))
                if value is not None and not _same_option(has, value):
                    raise ValueError(f"the table {name} was not made with {option}={value!r}; leave"
                                     " that out, or pass if_exists='replace'")
        else:
            connection.execute(f"DROP TABLE IF EXISTS {table}")
            _create(connection, table, module, options)
        yield table


def _is_path(value: Any) -> bool:
    if isinstance(value, io.IOBase):
        raise TypeError("got an open file; pass its path")
    return isinstance(value, (str, os.PathLike))


def _take_reader_options(path: Any, options: dict[str, Any], names: Sequence[str]) -> str:
    """Moves the options that say how to read the file out of those of the table."""
    taken = {name: options.pop(name, None) for name in names}
    suffix = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    return option_list(taken | {"format": taken["format"] or _FORMAT_OF_SUFFIX.get(suffix)})


def store_graph(connection: sqlite3.Connection, name: str, graph: Any, *, nodes: Any = None,
                if_exists: str = "fail", **options: Any) -> None:
    """Makes the diff_edges table `name`, with these options.

    `graph` is a file's path, a NetworkX graph, a DataFrame of edges, an adjacency matrix (whose
    rows `nodes` can name), or an AnnData with a neighbour graph. With a path, the options may also
    be those of diff_read_edges.
    """
    if _is_path(graph):
        if nodes is not None:
            raise ValueError("a file names its own nodes; leave out nodes")
        reader = _take_reader_options(graph, options, _EDGE_READER_OPTIONS)
        with _writing(connection, name, "diff_edges", if_exists, options) as table:
            run(connection, f"INSERT INTO {table}(src, dst, weight) "
                            "SELECT * FROM diff_read_edges(?, ?)", [Path(graph), reader])
        return
    edges = from_any(graph, nodes)
    check_keys(edges.nodes, "a node")
    with _writing(connection, name, "diff_edges", if_exists,
                  edges.table_options(**options)) as table:
        edges.insert(connection, table, edges.nodes, table_options(connection, name))


def _columns(connection: sqlite3.Connection, name: str, samples: Samples) -> Columns:
    width = samples.matrix.shape[1]
    if samples.nodes is not None:
        return Columns.named(connection, column_nodes(samples.nodes, width))
    if not sparse.issparse(samples.matrix):
        return Columns.positional(width)
    # A positional signal is dense, so name the nodes where their order is not in doubt.
    if "graph" not in table_options(connection, name):
        return Columns.numbered(width)
    nodes = graph_nodes(connection, name)
    is_plain = len(nodes) == width and not any(key_order(node)[0] for node in nodes[-1:])
    return Columns.named(connection, nodes) if is_plain else Columns.positional(width)


def _refuse_if_off_the_graph(connection: sqlite3.Connection, name: str, nodes: Iterable[Key],
                             ids: Sequence[Key], how_to_transpose: str) -> None:
    """With unknown=ignore, transposed data would otherwise be stored as so many zeros."""
    if "graph" not in table_options(connection, name):
        return
    nodes = iter(nodes)
    first, own = list(islice(nodes, 3)), graph_nodes(connection, name)
    known = set(map(key_order, own))
    if first and known and known.isdisjoint(map(key_order, chain(first, nodes))):
        remedy = ("name them alike" if known.isdisjoint(map(key_order, ids))
                  else f"its ids seem to be nodes, so {how_to_transpose}")
        raise ValueError(f"none of the data's nodes, {first}..., is among the graph's, {own[:3]}"
                         f"...; {remedy}")


def _rows_of_file(connection: sqlite3.Connection, name: str, is_empty: bool, path: Any, reader: str,
                  nodes: Any, ids: Any, labels: Any) -> Iterable[tuple[Any, ...]]:
    if not all(names is None or _is_path(names) for names in (nodes, ids)):
        raise TypeError("with a file, nodes and ids must be paths of files too")
    _, rows = run(connection, "SELECT * FROM diff_read_signals(?, ?, ?, ?)",
                  [Path(path), reader, nodes and Path(nodes), ids and Path(ids)])
    keys, signals = [key for key, _ in rows], [signal for _, signal in rows]
    if is_empty and len(keys) > 1:
        sql = "SELECT node FROM diff_each(?)"
        named = (node for signal in signals for node, in select(connection, sql, signal).fetchall())
        _refuse_if_off_the_graph(connection, name, named, keys,
                                 "swap its columns with the option columns or samples")
    return zip(keys, signals, match_labels(labels, keys))


def _rows_of_samples(connection: sqlite3.Connection, name: str, is_empty: bool,
                     samples: Samples) -> Iterable[tuple[Any, ...]]:
    keys = samples.keys()
    signals = _columns(connection, name, samples).blobs(samples.matrix, keys)
    if is_empty and len(keys) > 1 and samples.nodes:
        _refuse_if_off_the_graph(connection, name, samples.nodes, keys if samples.has_ids else [],
                                 "pass its transpose, .T")
    # A table that has rows numbers further ones itself, from its highest id.
    return zip(keys if samples.has_ids or is_empty else repeat(None), signals,
               samples.labels_of(keys))


def store_signals(connection: sqlite3.Connection, name: str, data: Any, *, labels: Any = None,
                  ids: Any = None, nodes: Any = None, if_exists: str = "fail",
                  **options: Any) -> None:
    """Makes the diff_signals table `name`, with these options, such as graph='genes'.

    `data` is a file's path; a DataFrame, AnnData or matrix with a signal in each row; a Series
    indexed by (id, node); or a Series that is one signal. `labels` is a list, the name of a
    column, or a Series, one-column DataFrame or dict by id. `ids` and `nodes` name the rows and
    columns of unlabelled data. With a path, those two are paths too, and the options may also be
    those of diff_read_signals.
    """
    if isinstance(labels, pandas.DataFrame) and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    reader = _take_reader_options(data, options, _SIGNAL_READER_OPTIONS) if _is_path(data) else None
    with _writing(connection, name, "diff_signals", if_exists, options) as table:
        is_empty = not run(connection, f"SELECT 1 FROM {table} LIMIT 1", ())[1]
        if reader is not None:
            rows = _rows_of_file(connection, name, is_empty, data, reader, nodes, ids, labels)
        else:
            samples = samples_of(data, nodes, ids, labels)
            rows = _rows_of_samples(connection, name, is_empty, samples)
        try:
            connection.executemany(f"INSERT INTO {table}(id, signal, label) VALUES (?, ?, ?)", rows)
        except sqlite3.IntegrityError as error:
            error.args = (f"{str(error).rpartition(';')[0]}; give each signal its own id",)
            raise


def _signals(connection: sqlite3.Connection, source: str, parameters: Any,
             graph: str | None) -> tuple[pandas.DataFrame, SignalMatrix]:
    """The other columns, indexed by the first, and the signals."""
    run(connection, "SELECT diff_version()", ())
    table, exists = find_table(connection, source)
    if exists or len(source.split()) == 1:
        if "graph" in table_options(connection, source):
            graph = graph or source
        if run(connection, f"SELECT * FROM {table} LIMIT 0", ())[0][0] != "id":
            raise ValueError(f"{source} is a graph; read its edges with query")
        source = f"SELECT id, signal, label FROM {table}"
    names, rows = run(connection, source, parameters)
    if not names:
        raise ValueError("the statement gives no columns; select id and signal")
    at = names.index("signal") if "signal" in names else min(len(names), 2) - 1
    matrix = SignalMatrix((row[at] for row in rows),
                          None if graph is None else graph_nodes(connection, graph))
    others = to_frame(names[:at] + names[at + 1:], [row[:at] + row[at + 1:] for row in rows])
    if len(names) == 1:
        return pandas.DataFrame(index=range(len(rows))), matrix
    return others.iloc[:, 1:].set_axis(pandas.Index(others.iloc[:, 0]), axis=0), matrix


def read_signals(connection: sqlite3.Connection, source: str, parameters: Any = (), *,
                 graph: str | None = None) -> pandas.DataFrame:
    """Signals as a DataFrame, with a row for each id and a column for each node, in key order.

    `source` is a signals table, or a query that selects an id and a signal, or just a signal. The
    columns are the signals' nodes, and all those of `graph` or of the table's graph.
    """
    others, matrix = _signals(connection, source, parameters, graph)
    return pandas.DataFrame(matrix.dense(), others.index, pandas.Index(matrix.nodes, name="node"),
                            copy=False)


def read_anndata(connection: sqlite3.Connection, source: str, parameters: Any = (), *,
                 graph: str | None = None) -> Any:
    """The same as an AnnData with a sparse X. Labels and any further columns are in its obs."""
    from anndata import AnnData

    others, matrix = _signals(connection, source, parameters, graph)
    return AnnData(matrix.sparse(), others.set_axis(others.index.astype(str), axis=0),
                   pandas.DataFrame(index=pandas.Index(map(str, matrix.nodes), dtype=str)))
