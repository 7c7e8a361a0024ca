"""What a worker does with one shard.

A search has two steps. Each shard offers its k nearest rows and all that might tie with them, with
their signals. One worker then puts the offers in a temporary table and runs the query there. That
table holds every row that bears on the answer, so the extension gives what it would on the whole.
Merging the shards' distances would not: tied rows report their group's distance, and a nearer row
in another shard can split the group.
"""
import hashlib
import json
import os
import re
import sqlite3
import threading
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

from . import load
from ._rows import Key, Signal, key_order, quoted, table_options, unquoted

# Far wider than a tie (1e-9) and the error of a reported distance (at most 1e-8).
MARGIN = 1e-6

_FOR_NEW_SIGNAL = {"diff_knn": "SELECT * FROM diff_knn(?, ?, ?, ?, ?)",
                   "diff_predict": "SELECT diff_predict(?, ?, ?, ?, ?)"}

Row = tuple[Key, Signal, Any]  # id, signal, label


class ShardError(Exception):
    """The files are not shards of one table, or no worker is left that can read one."""


@dataclass(frozen=True)
class Address:
    path: str
    table: str


@dataclass(frozen=True)
class Search:
    function: str
    k: int
    options: str | float | None
    among: str | None

    @property
    def votes(self) -> bool:
        return self.function in ("diff_predict", "diff_classify")


@dataclass(frozen=True)
class Reply:
    """Rows from one snapshot of a shard, and what gave them their meaning."""
    path: str
    layout: dict[str, str]
    rows: list[Any]


def check_together(replies: Sequence[Reply]) -> None:
    first = replies[0]
    owners: dict[object, str] = {}
    for reply in replies:
        for part, value in first.layout.items():
            if reply.layout[part] != value:
                raise ShardError(f"{first.path} and {reply.path} differ in their {part} ({value!r} "
                                 f"and {reply.layout[part]!r}); give every shard the same")
        for key, *_ in reply.rows:
            if (owner := owners.setdefault(key_order(key), reply.path)) != reply.path:
                raise ShardError(f"id {key!r} is in both {owner} and {reply.path}; "
                                 "keep each id in one shard")


def _format_options(options: dict[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())


class Shard:
    def __init__(self, address: Address, identity: object) -> None:
        self.address = address
        self.identity = identity
        self.lock = threading.Lock()
        self.table = f"main.{address.table}"
        self.source = f"main.{quoted(address.table)}"
        self.db = sqlite3.connect(Path(address.path).absolute().as_uri() + "?mode=ro", uri=True,
                                  isolation_level=None, check_same_thread=False)
        load(self.db)
        self.db.execute("SELECT diff_config('progress', 0)")
        self.db.execute("PRAGMA temp_store = MEMORY")
        self.version = None

    def refresh(self) -> None:
        self.db.execute("SELECT 1 FROM main.sqlite_schema LIMIT 1").fetchall()
        version = self.db.execute("PRAGMA main.data_version").fetchone()[0]
        if version == self.version:
            return
        self.options = table_options(self.db, self.table)
        graph = self.options.pop("graph", "")
        self.graph = unquoted(graph).removeprefix("main.")
        self.graph_options = table_options(self.db, f"main.{self.graph}") if graph else {}
        self.layout = {"graph": self._graph_digest() if graph else "none",
                       "graph's options": _format_options(self.graph_options),
                       "table's options": _format_options(self.options)}
        # Stored signals may name nodes that have left the graph, and those count as isolated.
        ignores = (self.graph_options | self.options).get("unknown") == "ignore"
        self.unknown = "ignore" if ignores else "isolated"
        self.has_merge_table = False
        self.version = version

    def _graph_digest(self) -> str:
        """The same for the same graph, however its rows were written."""
        digest = hashlib.sha256()
        nodes = "SELECT '' || node FROM diff_nodes(?)"
        ends = "'' || src, '' || dst"
        if self.graph_options.get("directed") != "1":
            ends = f"min({ends}), max({ends})"
        edges = f"""SELECT {ends}, weight FROM main.{quoted(self.graph)}
                    WHERE dst IS NOT NULL AND weight > 0 ORDER BY 1, 2"""
        for rows in (self.db.execute(nodes, [f"main.{self.graph}"]), self.db.execute(edges)):
            for row in rows:
                digest.update(json.dumps(row).encode())
        return digest.hexdigest()[:32]

    def reply(self, rows: list[Any]) -> Reply:
        return Reply(self.address.path, self.layout, rows)

    def look_up(self, columns: str, ids: Sequence[Key]) -> list[Any]:
        sql = f"SELECT {columns} FROM {self.source} WHERE id = ?"
        return [row for key in ids for row in self.db.execute(sql, [key])]

    def nearest(self, search: Search, queries: Sequence[tuple[Key | None, Signal]]) -> set[Key]:
        """Ids that bear on the queries, each given as (its id if it is stored, its signal)."""
        options = search.options
        if queries[0][0] is not None and not re.search(r"(?i)\bunknown\s*=", str(options)):
            options = f"{'' if options is None else options}, unknown={self.unknown}"
        among = self._voters(search) if search.votes else search.among
        found = set()
        for own_id, signal in queries:
            count, limit = 0, float("inf")
            rows = self.db.execute("SELECT id, distance, label FROM diff_knn(?, ?, NULL, ?, ?)",
                                   [self.table, signal, options, among])
            for key, distance, label in rows:
                if distance > limit or search.k == 0:
                    break
                if key == own_id or (search.votes and label is None):
                    continue
                found.add(key)
                count += 1
                if count == search.k:
                    limit = distance * (1 + MARGIN)
            rows.close()
        return found

    def _voters(self, search: Search) -> str | None:
        """Where few rows have labels, listing them is quicker than streaming past the others."""
        few = 256
        labelled = self.db.execute(
            f"SELECT id FROM {self.source} WHERE label IS NOT NULL LIMIT {few}").fetchall()
        if search.among is not None or len(labelled) == few:
            return search.among
        return json.dumps([key for key, in labelled])

    @contextmanager
    def merged(self, rows: Sequence[Row]) -> Iterator[str]:
        """Names a table like the shard's that holds just these rows."""
        if not self.has_merge_table:
            self._create_merge_table()
        self.db.execute("SAVEPOINT merge")
        try:
            self.db.executemany("INSERT INTO temp.offers(id, signal, label) VALUES (?, ?, ?)", rows)
            yield "temp.offers"
        finally:
            self.db.execute("ROLLBACK TO merge")

    def _create_merge_table(self) -> None:
        options = self.options | {"unknown": self.unknown}
        self.db.execute("DROP TABLE IF EXISTS temp.offers")
        self.db.execute("DROP TABLE IF EXISTS temp.network")
        if self.graph:
            options["graph"] = "network"
            self.db.execute("CREATE VIRTUAL TABLE temp.network "
                            f"USING diff_edges({_format_options(self.graph_options)})")
            self.db.execute("INSERT INTO temp.network(src, dst, weight) "
                            f"SELECT src, dst, weight FROM main.{quoted(self.graph)}")
        self.db.execute(
            f"CREATE VIRTUAL TABLE temp.offers USING diff_signals({_format_options(options)})")
        self.has_merge_table = True


# Connections stay open in the worker, since they hold the factor and the search index.
_shards: dict[Address, Shard] = {}
_shards_lock = threading.Lock()


@contextmanager
def snapshot(address: Address) -> Iterator[Shard]:
    """The shard, to one thread at a time and within one read transaction."""
    status = os.stat(address.path)
    identity = (status.st_dev, status.st_ino, os.getpid())
    try:
        with _shards_lock:
            if address not in _shards or _shards[address].identity != identity:
                _shards[address] = Shard(address, identity)
            shard = _shards[address]
        with shard.lock:
            shard.db.execute("BEGIN")
            try:
                shard.refresh()
                yield shard
            except BaseException:
                shard.version = None  # The rollback may take the temporary tables with it.
                shard.db.rollback()
                raise
            shard.db.commit()
    except sqlite3.Error as error:
        raise type(error)(f"{address.path}: {error}") from error


def list_ids(address: Address, ids: Sequence[Key] | None) -> Reply:
    with snapshot(address) as shard:
        if ids is not None:
            return shard.reply(shard.look_up("id", ids))
        return shard.reply(shard.db.execute(f"SELECT id FROM {shard.source}").fetchall())


def read(address: Address, ids: Sequence[Key]) -> list[Row]:
    with snapshot(address) as shard:
        return shard.look_up("id, signal, label", ids)


def offer(address: Address, search: Search, queries: Sequence[Any]) -> Reply:
    """Queries are rows, with the id None where the signal is not a stored one."""
    with snapshot(address) as shard:
        ids = shard.nearest(search, [row[:2] for row in queries]) if queries else set()
        return shard.reply(shard.look_up("id, signal, label", list(ids)))


def merge(address: Address, search: Search, queries: Sequence[Any], *offers: Reply) -> list[Any]:
    """For each query its id and the rows that the search's function gives for it."""
    rows = {row[0]: row for offered in offers for row in offered.rows}
    rows |= {row[0]: row for row in queries if row[0] is not None}
    rest = [search.k, search.options, search.among]
    with snapshot(address) as shard:
        check_together([shard.reply([]), *offers])
        with shard.merged(list(rows.values())) as table:
            if search.function not in _FOR_NEW_SIGNAL:
                return _by_id(shard.db, search.function, [table, *rest], [q[0] for q in queries])
            sql = _FOR_NEW_SIGNAL[search.function]
            return [(None, shard.db.execute(sql, [table, signal, *rest]).fetchall())
                    for _, signal, _ in queries]


def _by_id(db: sqlite3.Connection, function: str, arguments: list[Any],
           ids: list[Key]) -> list[Any]:
    marks = ", ".join("?" * len(ids))
    found = defaultdict(list)
    for row in db.execute(f"SELECT * FROM {function}(?, ?, ?, ?) WHERE id IN ({marks})",
                          arguments + ids):
        found[row[0]].append(row)
    return [(key, found[key]) for key in ids]
