"""Conversions between NumPy, SciPy or pandas arrays and signals or edge rows."""
import sqlite3
from typing import Any, Iterable, Iterator

import numpy
from scipy import sparse

from ._blobs import Columns
from ._edges import EdgeRow, from_matrix
from ._matrices import as_array, as_matrix, column_nodes, is_labelled, labelled_nodes
from ._rows import Key, Signal, find_table, select, select_value, table_options

__all__ = ["adjacency", "edge_rows", "graph_nodes", "signal", "signals", "to_array", "to_sparse"]


def signals(connection: sqlite3.Connection, matrix: Any,
            nodes: Iterable[Key] | None = None) -> Iterator[Signal]:
    """A signal for each row of a dense or sparse matrix, to bind as an SQL parameter.

    A DataFrame's columns name their nodes. Otherwise column j is the node `nodes[j]`, or without
    `nodes` the graph's node j in key order.
    """
    if is_labelled(matrix) and matrix.ndim == 2:
        nodes = labelled_nodes(matrix.columns, nodes)
    matrix = as_matrix(matrix)
    if nodes is None:
        return Columns.positional(matrix.shape[1]).blobs(matrix)
    return Columns.named(connection, column_nodes(nodes, matrix.shape[1])).blobs(matrix)


def signal(connection: sqlite3.Connection, values: Any,
           nodes: Iterable[Key] | None = None) -> Signal:
    """One signal, as for `signals`. A Series' index names its nodes, as do the labels of a frame of
    one row or one column. An image is read row by row, as diff_grid numbers pixels.
    """
    if is_labelled(values) and values.ndim == 2:
        if 1 not in values.shape:
            raise ValueError(f"the frame has shape {values.shape}; pick one row or column, or use "
                             "signals for each row, or pass .to_numpy() for an image")
        if values.shape == (1, 1):
            raise ValueError("a frame of one cell has two labels; pick its row or its column")
        values = values.squeeze()
    if is_labelled(values):
        nodes = labelled_nodes(values.index, nodes)
    return next(signals(connection, as_array(values).reshape(1, -1), nodes))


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


def edge_rows(matrix: Any, nodes: Iterable[Key] | None = None) -> Iterator[EdgeRow]:
    """Rows (src, dst, weight) for a diff_edges table from a square matrix, lone nodes included.

    A DataFrame's labels name its nodes. Otherwise row i is the node `nodes[i]`, or i. Entries
    (i, j) and (j, i) are the same edge, so the table refuses them if they differ, unless it has the
    option `duplicates` or `directed`.
    """
    edges = from_matrix(matrix, nodes)
    return edges.rows(edges.nodes)


def adjacency(connection: sqlite3.Connection, graph: str) -> Any:
    """The CSR array of a diff_edges table's weights. It is symmetric, unless that is directed."""
    position = {node: i for i, node in enumerate(graph_nodes(connection, graph))}
    table, _ = find_table(connection, graph)
    edges = select(connection,
                   f"SELECT src, dst, weight FROM {table} WHERE dst IS NOT NULL AND weight > 0")
    entries = numpy.fromiter(((position[a], position[b], weight) for a, b, weight in edges),
                             [("row", "i4"), ("column", "i4"), ("weight", "f8")])
    one_way = sparse.csr_array((entries["weight"], (entries["row"], entries["column"])),
                               shape=(len(position), len(position)))
    is_directed = table_options(connection, graph).get("directed") == "1"
    return one_way if is_directed else one_way.maximum(one_way.T)
