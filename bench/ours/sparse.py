"""Databases of sparse signals."""
import sqlite3
from functools import partial

import numpy as np

from bench.inputs.databases import Database, records
from bench.inputs.dataset import Dataset
from bench.ours import tables


def sparse_signals(places: Dataset, options: str, connection: sqlite3.Connection) -> None:
    connection.execute(f"CREATE VIRTUAL TABLE s USING diff_signals{options}")
    connection.execute("CREATE TEMP TABLE places(id, node)")
    connection.executemany("INSERT INTO places VALUES (?, ?)",
                           records(places["row"], places["column"]))
    connection.execute("INSERT INTO s(id, signal) "
                       "SELECT id, diff_signal(node, 1) FROM places GROUP BY id")


def documents(words: Dataset, connection: sqlite3.Connection) -> None:
    connection.execute("CREATE TABLE documents(words)")
    lists = np.split(words["column"], np.flatnonzero(np.diff(words["row"])) + 1)
    connection.executemany("INSERT INTO documents VALUES (?)", ([row.tobytes()] for row in lists))


def stored(graph: Dataset, places: Dataset, options: str = "") -> Database:
    return Database(str(places),
                    (partial(tables.edges, graph), partial(sparse_signals, places, options)))
