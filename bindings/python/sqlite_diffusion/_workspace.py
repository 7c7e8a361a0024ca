"""The in-memory database behind a fitted estimator.

It has the graph g, whose node j is column j of X, and the signals table s. Training rows have the
ids 0 to n - 1 and a class number as their label. The latest queries follow them, without labels.
"""
import json
import os
import sqlite3
import threading
import weakref
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any, Iterable, Iterator

import numpy

from . import connect
from ._blobs import Columns
from ._edges import Edges
from ._rows import atomic, select_value, table_options

_VALUES_PER_BATCH = 1 << 20
_FEWEST_PER_BATCH = 128  # Enough to keep several threads busy.


class Workspace:
    def __init__(self, graph_options: str | None, options: str, threads: int | None) -> None:
        """Without `graph_options` there is no graph."""
        self._settings = (graph_options, options, threads)
        self._lock = threading.Lock()
        self._db = connect(check_same_thread=False, isolation_level=None)
        weakref.finalize(self, self._db.close)
        self._queries = 0
        self.samples = 0
        self.has_graph = graph_options is not None
        # joblib sets this in its workers, to share the cores among them.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        if threads is None and limit.isdigit() and int(limit) > 0:
            threads = min(int(limit), select_value(self._db, "diff_config('threads')"))
        with self._transaction() as db:
            db.execute("SELECT diff_config('progress', 0), diff_config('threads', ?)", [threads])
            if graph_options is not None:
                db.execute(f"CREATE VIRTUAL TABLE g USING diff_edges({graph_options})")
                options = f"graph=g, {options}" if options else "graph=g"
            db.execute(f"CREATE VIRTUAL TABLE s USING diff_signals({options})")
            self.votes_by_distance = table_options(db, "s").get("vote") == "distance"

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Raises the errors that scikit-learn's callers expect, in place of SQLite's."""
        try:
            with self._lock, atomic(self._db):
                yield self._db
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            message = str(error).removeprefix("s: ").removeprefix("g: ")
            cause, suggests_sql, _ = message.partition("make an undirected copy")
            if suggests_sql:
                message = f"{cause}pass directed=False and duplicates='max'"
            raise ValueError(message) from error

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the rows: SQLite cannot serialize a database of over 2 GB."""
        with self._transaction() as db:
            edges = db.execute("SELECT * FROM g").fetchall() if self.has_graph else []
            samples = db.execute("SELECT signal, label FROM s WHERE label IS NOT NULL ORDER BY id")
            return Workspace, self._settings, (edges, samples.fetchall())

    def __setstate__(self, state: tuple[list[Any], list[Any]]) -> None:
        edges, samples = state
        if edges:
            with self._transaction() as db:
                db.executemany("INSERT INTO g VALUES (?, ?, ?)", edges)
        self._add_samples(samples)

    def set_graph(self, edges: Edges) -> None:
        with self._transaction() as db:
            edges.insert(db, "g", range(len(edges.nodes)), table_options(db, "g"))

    def set_samples(self, matrix: Any, classes: Any) -> None:
        self._add_samples(zip(_signals(matrix), classes.tolist()))

    def _add_samples(self, samples: Iterable[tuple[bytes, int]]) -> None:
        with self._transaction() as db:
            rows = ((key, *sample) for key, sample in enumerate(samples))
            self.samples = db.executemany("INSERT INTO s VALUES (?, ?, ?)", rows).rowcount

    def _ask(self, queries: Any, sql: str, *parameters: Any) -> list[Any]:
        """Stores the queries, so that they are searched as a batch, and runs `sql`.

        They stay until the next call. Removing them at once would rebuild the index each time.
        """
        with self._transaction() as db:
            db.executemany("DELETE FROM s WHERE id = ?",
                           zip(range(self.samples, self.samples + self._queries)))
            db.executemany("INSERT INTO s(id, signal) VALUES (?, ?)",
                           zip(count(self.samples), _signals(queries)))
            rows = db.execute(sql, parameters).fetchall()
            self._queries = queries.shape[0]
        return rows

    def classify(self, queries: Any, k: int) -> Any:
        rows = self._ask(queries, "SELECT predicted FROM diff_classify('s', ?) "
                                  "WHERE label IS NULL ORDER BY id", k)
        return numpy.array(rows, numpy.intp).ravel()

    def neighbors(self, queries: Any, k: int) -> tuple[Any, Any]:
        """Distances and training rows, k to a row. Without queries, for each training row."""
        first, size = (0, self.samples) if queries is None else (self.samples, queries.shape[0])
        rows = self._ask(numpy.empty((0, 0)) if queries is None else queries,
                         "SELECT distance, neighbor FROM diff_neighbors('s', ?, NULL, ?) "
                         "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id, rank",
                         k, self._training_ids, json.dumps(list(range(first, first + size))))
        found = numpy.array(rows, [("distance", "f8"), ("row", numpy.intp)]).reshape(size, k)
        return found["distance"].copy(), found["row"].copy()

    @cached_property
    def _training_ids(self) -> str:
        return json.dumps(list(range(self.samples)))

    def diffuse(self, matrix: Any, nodes: int) -> Any:
        diffused = numpy.empty((matrix.shape[0], nodes))
        height = max(_VALUES_PER_BATCH // nodes, _FEWEST_PER_BATCH)
        with self._transaction() as db:
            db.execute("SAVEPOINT empty")
            for start in range(0, len(diffused), height):
                db.executemany("INSERT INTO s(signal) VALUES (?)",
                               zip(_signals(matrix[start:start + height])))
                rows = db.execute("SELECT diff_blob('s', signal, 'float64') "
                                  "FROM diff_apply_all('s')")
                for row, (raw,) in enumerate(rows, start):
                    diffused[row] = numpy.frombuffer(raw, "<f8")
                db.execute("ROLLBACK TO empty")
        return diffused


def _signals(matrix: Any) -> Iterator[bytes]:
    return Columns.numbered(matrix.shape[1]).blobs(matrix)
