"""Conversions between NumPy, SciPy or pandas arrays and signals or edge rows."""
import json
import sqlite3
from typing import Any, Iterable, Iterator

import numpy
from scipy import sparse

from ._rows import Key, Signal, key_order, plain, quoted, select, select_value

__all__ = ["adjacency", "edge_rows", "graph_nodes", "signal", "signals", "to_array", "to_sparse"]

_VECTOR_TYPES = ("uint8", "int8", "uint16", "int16", "int32", "float16", "float32", "float64")


def _real(values: Any) -> Any:
    if values.dtype.kind not in "biuf":
        raise TypeError(f"the array holds {values.dtype}; convert it to real numbers")
    return values


def _is_labelled(values: Any) -> bool:
    """Whether it is a pandas Series or DataFrame, told without importing pandas."""
    return hasattr(values, "iloc")


def _array(values: Any) -> Any:
    if _is_labelled(values):  # Nullable types, or a mixture, would come as objects.
        kinds = [dtype.kind for dtype in (values.dtypes if values.ndim == 2 else [values.dtype])]
        if set(kinds) <= set("biuf"):
            return values.to_numpy(numpy.float64, na_value=numpy.nan)
    return values if sparse.issparse(values) else numpy.asarray(values)


def _labelled_nodes(labels: Any, nodes: Iterable[Key] | None) -> list[Key]:
    """pandas' default labels, 0 to n - 1, give way to `nodes`. Others must be those nodes."""
    own = plain(labels)
    if nodes is None:
        return own
    given = plain(nodes)
    if own == list(range(len(own))) and type(labels).__name__ == "RangeIndex":
        return given
    if sorted(map(key_order, own)) != sorted(map(key_order, given)):
        raise ValueError(f"the data is labelled {own[:3]}..., which are not the nodes "
                         f"{given[:3]}...; leave out nodes, or pass .to_numpy() to rename them")
    return own


def _matrix(values: Any) -> Any:
    matrix = _real(_array(values))
    if matrix.ndim != 2:
        raise ValueError(f"expected a matrix, got shape {matrix.shape}")
    return matrix


def _compressed(matrix: Any) -> Any:
    compressed = sparse.csr_array(matrix.astype(numpy.float64))
    compressed.sum_duplicates()
    return compressed


def _names(nodes: Iterable[Key] | None, count: int) -> list[Key]:
    names = plain(range(count) if nodes is None else nodes)
    for name in names:
        if not isinstance(name, (int, float, str)) or name != name:
            raise ValueError(f"a node is named {name!r}; use integers or text")
    distinct = len(set(map(key_order, names)))
    if len(names) != count or distinct != count:
        raise ValueError(f"the array has {count} columns, but nodes has {len(names)} names, "
                         f"{distinct} of them distinct; give one for each column")
    return names


def signals(connection: sqlite3.Connection, matrix: Any,
            nodes: Iterable[Key] | None = None) -> Iterator[Signal]:
    """A signal for each row of a dense or sparse matrix, to bind as an SQL parameter.

    A DataFrame's columns name their nodes. Otherwise column j is the node `nodes[j]`, or without
    `nodes` the graph's node j in key order.
    """
    if _is_labelled(matrix) and matrix.ndim == 2:
        nodes = _labelled_nodes(matrix.columns, nodes)
    matrix = _matrix(matrix)
    if nodes is None:
        return _by_position(connection, matrix)
    return _by_name(_compressed(matrix), _names(nodes, matrix.shape[1]))


def _by_position(connection: sqlite3.Connection, matrix: Any) -> Iterator[Signal]:
    kind = matrix.dtype.name if matrix.dtype.name in _VECTOR_TYPES else "float64"
    little_endian = numpy.dtype(kind).newbyteorder("<")
    rows = (row.toarray() for row in matrix.tocsr()) if sparse.issparse(matrix) else matrix
    for row in rows:
        raw = row.astype(little_endian, copy=False).tobytes()
        yield select_value(connection, "diff_vector(?, ?)", raw, kind)


def _by_name(matrix: Any, names: list[Key]) -> Iterator[Signal]:
    for row, (start, end) in enumerate(zip(matrix.indptr, matrix.indptr[1:])):
        columns, values = matrix.indices[start:end], matrix.data[start:end]
        if not numpy.isfinite(values).all():
            raise ValueError(f"row {row} holds NaN or infinity; signals must be finite")
        yield json.dumps(dict(zip((names[column] for column in columns), values.tolist())))


def signal(connection: sqlite3.Connection, values: Any,
           nodes: Iterable[Key] | None = None) -> Signal:
    """One signal, as for `signals`. A Series' index names its nodes, as do the labels of a frame of
    one row or one column. An image is read row by row, as diff_grid numbers pixels.
    """
    if _is_labelled(values) and values.ndim == 2:
        if 1 not in values.shape:
            raise ValueError(f"the frame has shape {values.shape}; pick one row or column, or use "
                             "signals for each row, or pass .to_numpy() for an image")
        if values.shape == (1, 1):
            raise ValueError("a frame of one cell has two labels; pick its row or its column")
        values = values.squeeze()
    if _is_labelled(values):
        nodes = _labelled_nodes(values.index, nodes)
    return next(signals(connection, _array(values).reshape(1, -1), nodes))


def graph_nodes(connection: sqlite3.Connection, graph: str) -> list[Key]:
    """The nodes in key order, which is the order of every array that this module returns."""
    return [node for node, in select(connection, "SELECT node FROM diff_nodes(?)", graph)]


def to_array(connection: sqlite3.Connection, graph: str, value: Signal) -> Any:
    """A signal as a float64 array with one value for each node."""
    raw = select_value(connection, "diff_blob(?, ?, 'float64')", graph, value)
    return numpy.frombuffer(bytearray(raw), "<f8")


def to_sparse(connection: sqlite3.Connection, graph: str, values: Iterable[Signal]) -> Any:
    """Signals as a CSR array with a row for each, and a column for each node."""
    rows = [sparse.csr_array(to_array(connection, graph, value)[None]) for value in values]
    if not rows:
        return sparse.csr_array((0, len(graph_nodes(connection, graph))))
    return sparse.csr_array(sparse.vstack(rows))


def _columns_in_row_order(frame: Any) -> Any:
    """read_csv makes text of the same numbers in the header that it leaves numbers in the index."""
    places = {key_order(label): place for place, label in enumerate(plain(frame.columns))}
    rows = [key_order(label) for label in plain(frame.index)]
    if sorted(rows) != sorted(places) or len(places) != frame.shape[1]:
        raise ValueError("the frame's index and columns must name the same nodes, each once; set "
                         "its index, or pass .to_numpy() and nodes")
    return frame.iloc[:, [places[row] for row in rows]]


def edge_rows(matrix: Any,
              nodes: Iterable[Key] | None = None) -> Iterator[tuple[Key, Key | None, float]]:
    """Rows (src, dst, weight) for a diff_edges table from a square matrix, lone nodes included.

    A DataFrame's labels name its nodes. Otherwise row i is the node `nodes[i]`, or i. Entries
    (i, j) and (j, i) are the same edge, so the table refuses them if they differ, unless it has the
    option `duplicates`.
    """
    if _is_labelled(matrix) and matrix.ndim == 2:
        matrix = _columns_in_row_order(matrix)
        nodes = _labelled_nodes(matrix.index, nodes)
    entries = _compressed(_matrix(matrix)).tocoo()
    count = entries.shape[0]
    if entries.shape[1] != count:
        raise ValueError(f"an adjacency matrix must be square, not {entries.shape}")
    if numpy.isnan(entries.data).any():  # SQLite would bind it as NULL, which is weight 1.
        raise ValueError("the matrix holds NaN; use 0 where there is no edge")
    names = _names(nodes, count)
    for source, target, weight in zip(entries.row, entries.col, entries.data):
        yield names[source], names[target], float(weight)
    for lone in numpy.setdiff1d(numpy.arange(count), numpy.r_[entries.row, entries.col]):
        yield names[lone], None, 0.0


def adjacency(connection: sqlite3.Connection, graph: str) -> Any:
    """The symmetric CSR array of a diff_edges table's weights."""
    position = {node: i for i, node in enumerate(graph_nodes(connection, graph))}
    exists = select_value(connection, "EXISTS (SELECT 1 FROM pragma_table_info(?))", graph)
    table = quoted(graph) if exists else ".".join(map(quoted, graph.split(".", 1)))
    edges = select(connection,
                   f"SELECT src, dst, weight FROM {table} WHERE dst IS NOT NULL AND weight > 0")
    entries = numpy.fromiter(((position[a], position[b], weight) for a, b, weight in edges),
                             [("row", "i4"), ("column", "i4"), ("weight", "f8")])
    one_way = sparse.csr_array((entries["weight"], (entries["row"], entries["column"])),
                               shape=(len(position), len(position)))
    return one_way.maximum(one_way.T)
