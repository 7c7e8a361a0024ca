"""Exact search and classification over a signals table that is split across database files."""
import json
import operator
import os
from itertools import cycle
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Sequence

from distributed import Client, Future

from . import _shard
from ._rows import Key, Signal, plain
from ._shard import Address, Search, ShardError

__all__ = ["Classified", "Match", "Neighbor", "ShardError", "ShardedSignals"]

Options = str | float | None
Ids = Iterable[Key] | None

_QUERIES_PER_TASK = 512


class Match(NamedTuple):
    id: Key
    distance: float
    rank: int
    label: Any


class Neighbor(NamedTuple):
    id: Key
    neighbor: Key
    distance: float
    rank: int
    label: Any


class Classified(NamedTuple):
    id: Key
    label: Any
    predicted: Any
    confidence: float | None


def _search(function: str, k: int, options: Options, among: Ids) -> Search:
    if operator.index(k) < 0:
        raise ValueError(f"k is {k}; use 0 or more")
    return Search(function, int(k), options, None if among is None else json.dumps(_list(among)))


def _list(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, (str, bytes)):
        raise TypeError(f"expected a list, got {values[:40]!r}; put a single value in brackets")
    return plain(values)


def _batches(items: list[Any]) -> list[list[Any]]:
    return [items[at:at + _QUERIES_PER_TASK] for at in range(0, len(items), _QUERIES_PER_TASK)]


class ShardedSignals:
    """The diff_signals table `table` of several files, searched as one by the client's workers.

    Each method gives the rows of the SQL function of its name. `paths` is a list of files that
    every worker can read, or maps each file to the workers (names, hosts or addresses) that can.
    """

    def __init__(self, client: Client, paths: Iterable[Any] | Mapping[Any, Sequence[Any]],
                 table: str) -> None:
        self._client = client
        self._workers: dict[Address, Sequence[Any] | None] = {}
        for path in _list(paths):
            address = Address(os.path.abspath(path), table)
            if address in self._workers:
                raise ShardError(f"{address.path} is listed twice; list each shard once")
            self._workers[address] = paths[path] if isinstance(paths, Mapping) else None
        if not self._workers:
            raise ShardError("there are no shards; list at least one file")
        self._list_ids([])

    def knn(self, queries: Iterable[Signal], k: int, options: Options = None,
            among: Ids = None) -> list[list[Match]]:
        """For each query, its k nearest stored signals."""
        answers = self._for_new(_search("diff_knn", k, options, among), queries)
        return [[Match(*row) for row in rows] for rows in answers]

    def predict(self, queries: Iterable[Signal], k: int, options: Options = None,
                among: Ids = None) -> list[Any]:
        """For each query, the label that its k nearest labelled signals vote for."""
        answers = self._for_new(_search("diff_predict", k, options, among), queries)
        return [rows[0][0] for rows in answers]

    def neighbors(self, k: int, options: Options = None, among: Ids = None,
                  ids: Ids = None) -> list[Neighbor]:
        """The k nearest others of every stored signal, or of those in `ids`, in key order."""
        rows = self._for_stored(_search("diff_neighbors", k, options, among), ids)
        return [Neighbor(*row) for row in rows]

    def classify(self, k: int, options: Options = None, among: Ids = None,
                 ids: Ids = None) -> list[Classified]:
        """The leave-one-out vote for every stored signal, or for those in `ids`, in key order."""
        rows = self._for_stored(_search("diff_classify", k, options, among), ids)
        return [Classified(*row) for row in rows]

    def _submitter(self) -> Callable[..., Future]:
        """A shard's tasks prefer one worker, so that one worker holds its index in memory."""
        homes = dict(zip(self._workers, cycle(sorted(self._client.nthreads()))))

        def submit(task: Callable[..., Any], address: Address, *arguments: Any) -> Future:
            holders = self._workers[address]
            workers = holders or ([homes[address]] if homes else None)
            return self._client.submit(task, address, *arguments, pure=False, workers=workers,
                                       allow_other_workers=bool(homes and not holders))
        return submit

    def _list_ids(self, ids: list[Key] | None) -> list[_shard.Reply]:
        submit = self._submitter()
        replies = self._client.gather([submit(_shard.list_ids, at, ids) for at in self._workers])
        _shard.check_together(replies)
        return replies

    def _run(self, submit: Callable[..., Future], search: Search,
             batches: Iterable[tuple[Address, Any]]) -> list[Any]:
        merges = [submit(_shard.merge, home, search, queries,
                         *(submit(_shard.offer, at, search, queries) for at in self._workers))
                  for home, queries in batches]
        return [answer for answers in self._client.gather(merges) for answer in answers]

    def _for_new(self, search: Search, queries: Iterable[Signal]) -> list[Any]:
        batches = _batches([(None, signal, None) for signal in _list(queries)])
        answers = self._run(self._submitter(), search, zip(cycle(self._workers), batches))
        return [rows for _, rows in answers]

    def _for_stored(self, search: Search, ids: Ids) -> list[Any]:
        replies = self._list_ids(None if ids is None else _list(ids))
        submit = self._submitter()
        batches = ((home, submit(_shard.read, home, batch))
                   for home, reply in zip(self._workers, replies)
                   for batch in _batches(list(dict.fromkeys(key for key, in reply.rows))))
        answers = self._run(submit, search, batches)
        answers.sort(key=lambda answer: (isinstance(answer[0], str), answer[0]))
        return [row for _, rows in answers for row in rows]
