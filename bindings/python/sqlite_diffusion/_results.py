"""Binds Python values as parameters, and turns rows into frames and matrices."""
import datetime
import json
import math
import os
import sqlite3
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

import numpy
import pandas
from scipy import sparse

from . import arrays
from ._blobs import decode, is_signal_blob
from ._hints import add_hint
from ._rows import Key, key_order, tuple_cursor
from ._samples import sql_values


def _to_json(value: Any) -> str:
    if isinstance(value, (Mapping, pandas.Series)):
        members = value.values() if isinstance(value, Mapping) else value
        return json.dumps(dict(zip(sql_values(value.keys()), sql_values(members))))
    return json.dumps(sql_values(value))


def _parameter(connection: sqlite3.Connection, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return Path(value).read_bytes()
    if isinstance(value, numpy.datetime64):
        value = pandas.Timestamp(value)
    if isinstance(value, numpy.generic) or isinstance(value, numpy.ndarray) and value.ndim == 0:
        value = value.item()
    if value is pandas.NA or value is pandas.NaT or isinstance(value, float) and math.isnan(value):
        raise ValueError("a parameter is NaN, which SQLite would take as NULL; pass a number, or "
                         "None for NULL")
    if isinstance(value, pandas.DataFrame) or sparse.issparse(value):
        return arrays.signal(connection, value)
    if isinstance(value, pandas.Series) and value.dtype.kind in "biuf":
        return arrays.signal(connection, value)
    # An array of wide integers may be ids or ks. As JSON it serves for those and as a signal.
    if isinstance(value, numpy.ndarray) and (value.dtype.kind == "f" or value.ndim > 1):
        return arrays.signal(connection, value)
    if isinstance(value, datetime.date):
        return str(value)
    is_collection = isinstance(value, Iterable) and not isinstance(
        value, (str, bytes, bytearray, memoryview))
    return _to_json(value) if is_collection else value


def run(connection: sqlite3.Connection, sql: str, parameters: Any) -> tuple[list[str], list[Any]]:
    """The names of a statement's columns, and its rows."""
    bound: Any
    if isinstance(parameters, Mapping):
        bound = {name: _parameter(connection, value) for name, value in parameters.items()}
    elif isinstance(parameters, (list, tuple)):
        bound = [_parameter(connection, value) for value in parameters]
    else:
        raise TypeError(f"parameters is a {type(parameters).__name__}; put it in a list")
    try:
        cursor = tuple_cursor(connection).execute(sql, bound)
    except sqlite3.Error as error:
        add_hint(connection, error)
        raise
    return [column[0] for column in cursor.description or ()], cursor.fetchall()


def to_frame(names: Sequence[str], rows: list[Any]) -> pandas.DataFrame:
    """Integers beside NULLs stay integers, where pandas would round them to floats."""
    columns = {}
    for place in range(len(names)):
        values = [row[place] for row in rows]
        types = set(map(type, values))
        if types in ({int}, {float}):  # NumPy converts these several times faster.
            columns[place] = pandas.Series(numpy.array(values, types.pop()))
        else:
            is_integer = types == {int, type(None)}
            columns[place] = pandas.Series(values, dtype="Int64" if is_integer else None)
    return pandas.DataFrame(columns).set_axis(names, axis=1)


class _Places(dict[Key | bytes, int]):
    """Numbers nodes as they are met. 7 and '7' share a number, and the first spelling is kept."""

    def __init__(self) -> None:
        self.by_order: dict[tuple[bool, Key], int] = {}
        self.nodes: list[Key] = []

    def __missing__(self, key: Key | bytes) -> int:
        node = key.decode() if isinstance(key, bytes) else key
        self[key] = self.by_order.setdefault(key_order(node), len(self.nodes))
        if self[key] == len(self.nodes):
            self.nodes.append(node)
        return self[key]

    def of(self, keys: Sequence[Key | bytes]) -> Any:
        return numpy.fromiter(map(self.__getitem__, keys), numpy.int32, len(keys))


class SignalMatrix:
    """Signal blobs as the rows of a matrix. Its columns are `nodes`, which are in key order."""

    def __init__(self, blobs: Iterable[Any], graph_nodes: list[Key] | None) -> None:
        places = _Places()
        places.of(graph_nodes or [])
        self._rows = []
        last = None
        for number, blob in enumerate(blobs):
            if not is_signal_blob(blob):
                raise ValueError(f"row {number} has {blob!r:.40} for its signal; select id and "
                                 "signal, where diff_scale(x, 1) makes a signal of JSON")
            nodes, values = decode(blob)
            if nodes.is_positional and graph_nodes is not None and nodes.size != len(graph_nodes):
                raise ValueError(f"row {number} has a dense signal of {nodes.size} values, but the "
                                 f"graph has {len(graph_nodes)} nodes; name its graph, or none")
            if nodes != last:  # Dense signals all have the same nodes.
                columns = places.of(nodes.is_positional and graph_nodes or nodes.keys())
            last = nodes
            self._rows.append((columns, values))
        order = [place for _, place in sorted(places.by_order.items())]
        self.nodes = [places.nodes[place] for place in order]
        self._column_of = numpy.argsort(order)

    def dense(self) -> Any:
        matrix = numpy.zeros((len(self._rows), len(self.nodes)))
        last = None
        for row, (places, values) in zip(matrix, self._rows):
            if places is not last:
                columns = slice(None) if len(places) == len(row) else self._column_of[places]
            last = places
            row[columns] = values
        return matrix

    def sparse(self) -> Any:
        kept = [(self._column_of[places[values != 0]], values[values != 0])
                for places, values in self._rows]
        starts = numpy.cumsum([0, *(len(values) for _, values in kept)])
        columns = numpy.concatenate([numpy.empty(0, int), *(columns for columns, _ in kept)])
        values = numpy.concatenate([numpy.empty(0), *(values for _, values in kept)])
        return sparse.csr_matrix((values, columns, starts), (len(kept), len(self.nodes)))
