"""Exact search and classification over a signals table that is split across database files."""
import json
import operator
import os
import time
from itertools import cycle
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Sequence

from distributed import Client, Future, wait

from . import _shard
from ._rows import Key, Signal, key_order, plain
from ._shard import Address, Search, ShardError

__all__ = ["Classified", "Match", "Neighbor", "ShardError", "ShardedSignals"]

Options = str | float | None
Ids = Iterable[Key] | None

_QUERIES_PER_TASK = 512
_SECONDS_BETWEEN_CHECKS = 1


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


class _Job:
    """The tasks of one call. A shard's prefer one worker, which then holds its index in memory."""

    def __init__(self, client: Client, workers: Mapping[Address, Sequence[Any] | None],
                 patience: float) -> None:
        self._client = client
        self._workers = workers
        self._patience = patience
        self._homes = dict(zip(workers, cycle(sorted(client.nthreads()))))
        self._paths: dict[object, str] = {}

    def submit(self, task: Callable[..., Any], address: Address, *arguments: Any) -> Future:
        holders = self._workers[address]
        workers = holders or ([self._homes[address]] if self._homes else None)
        future = self._client.submit(task, address, *arguments, pure=False, workers=workers,
                                     allow_other_workers=bool(self._homes and not holders))
        self._paths[future.key] = address.path
        return future

    def gather(self, futures: list[Future]) -> list[Any]:
        """Dask itself would wait for ever for a worker that a task is tied to."""
        served_at = time.monotonic()
        pending = set(futures)
        while pending:
            try:
                done, pending = wait(pending, _SECONDS_BETWEEN_CHECKS, "FIRST_COMPLETED")
                self._client.gather([future for future in done if future.status != "finished"])
            except TimeoutError:
                stranded = self._stranded_paths()
                if not stranded:
                    served_at = time.monotonic()
                elif time.monotonic() - served_at > self._patience:
                    self._client.cancel(futures)
                    raise ShardError(f"no worker that can read {min(stranded)} has been there for "
                                     f"{self._patience} s; start one, or raise patience") from None
        return list(self._client.gather(futures))

    def _stranded_paths(self) -> set[str]:
        def stranded_keys(dask_scheduler: Any) -> list[object]:
            has_workers = bool(dask_scheduler.workers)
            return [task.key for task in
                    (dask_scheduler.unrunnable if has_workers else dask_scheduler.tasks.values())]
        keys = self._client.run_on_scheduler(stranded_keys)
        return {self._paths[key] for key in keys if key in self._paths}


class ShardedSignals:
    """The diff_signals table `table` of several files, searched as one by the client's workers.

    Each method gives the rows of the SQL function of its name. `paths` is a list of files that
    every worker can read, or maps each file to the workers (names, hosts or addresses) that can.
    A call fails once a file has had no such worker for `patience` seconds.
    """

    def __init__(self, client: Client, paths: Iterable[Any] | Mapping[Any, Sequence[Any]],
                 table: str, patience: float = 15) -> None:
        self._client = client
        self._patience = patience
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

    def _new_job(self) -> _Job:
        return _Job(self._client, self._workers, self._patience)

    def _list_ids(self, ids: list[Key] | None) -> list[_shard.Reply]:
        job = self._new_job()
        replies = job.gather([job.submit(_shard.list_ids, at, ids) for at in self._workers])
        _shard.check_together(replies)
        return replies

    def _run(self, job: _Job, search: Search, batches: Iterable[tuple[Address, Any]]) -> list[Any]:
        merges = [job.submit(_shard.merge, home, search, queries,
                             *(job.submit(_shard.offer, at, search, queries)
                               for at in self._workers))
                  for home, queries in batches]
        return [answer for answers in job.gather(merges) for answer in answers]

    def _for_new(self, search: Search, queries: Iterable[Signal]) -> list[Any]:
        batches = _batches([(None, signal, None) for signal in _list(queries)])
        answers = self._run(self._new_job(), search, zip(cycle(self._workers), batches))
        return [rows for _, rows in answers]

    def _for_stored(self, search: Search, ids: Ids) -> list[Any]:
        replies = self._list_ids(None if ids is None else _list(ids))
        job = self._new_job()
        batches = ((home, job.submit(_shard.read, home, batch))
                   for home, reply in zip(self._workers, replies)
                   for batch in _batches(list(dict.fromkeys(key for key, in reply.rows))))
        answers = self._run(job, search, batches)
        answers.sort(key=lambda answer: key_order(answer[0]))
        return [row for _, rows in answers for row in rows]
