"""The inputs and contenders that several groups of rows use."""
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from bench.harness import settings
from bench.harness.model import Contender, Row, Trial
from bench.harness.sql import Query, also_in_shell
from bench.inputs import graphs, signals
from bench.inputs.databases import Database
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.ours import tables

FASHION = Dataset(signals.fashion)
MNIST = Dataset(signals.mnist)
NOISE = Dataset(signals.white_noise, 60_000)
FEW_IMAGES = Dataset(signals.first, FASHION, 1000)
IMAGE_GRAPH = Dataset(graphs.neighbour_graph, FASHION)
NEEDS_MNIST = None if settings.DATA else "needs MNIST: pass DATA=dir"

EACH_VECTOR = "FROM v WHERE id BETWEEN {first} AND {last}"
EACH_DIFFERENCE = ("FROM v AS r JOIN v AS s ON s.id = r.id + 1 "
                   "WHERE r.id BETWEEN {first} AND {last}")
EACH_PAIR = "FROM pairs WHERE id BETWEEN {first} AND {last}"
DISTANCE = f"SELECT diff_distance('g', r.x, s.x) {EACH_DIFFERENCE}"


def ours(start: Callable[..., Trial], *arguments: Any) -> Contender:
    return Contender("ours", partial(start, *arguments))


def peer(name: str, start: Callable[..., Trial], *arguments: Any,
         part: int | None = None) -> Contender:
    return Contender(name, partial(start, *arguments), part)


def sql(database: Database, text: str, name: str = "ours", **options: Any) -> Contender:
    return Contender(name, Query(database, text, **options))


def vectors(graph: Dataset, count: int = tables.VECTORS) -> Dataset:
    return Dataset(signals.vectors, graph, count)


def patches(count: int) -> Search:
    return Search(Dataset(signals.patches, FASHION, count), Dataset(graphs.grid, 8))


@cache  # One contender, so that the rows that share it measure it once.
def random_graph_distance(nodes: int) -> Contender:
    graph = Dataset(graphs.random_graph, nodes)
    return sql(tables.graph_database(graph, 2, large=True), DISTANCE)


def at_size(rows: Iterator[Row], size: str, what: str = "") -> list[Row]:
    return [also_in_shell(replace(row, name=f"{row.name}-{size}", job=row.job + what))
            for row in rows]
