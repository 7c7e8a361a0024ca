"""Resistances on graphs where it is easy to choose the wrong solver."""
from functools import partial

import numpy as np

from bench.harness import agreement
from bench.harness.model import Contender, Row, Target
from bench.inputs import graphs
from bench.inputs.databases import Database, statement
from bench.inputs.dataset import Arrays, Dataset
from bench.ours.tables import edges, graph_database
from bench.peers import geometry
from bench.peers.multigrid import smoothed_aggregation
from bench.rows.common import EACH_PAIR, peer, sql


def triangles(count: int) -> Arrays:
    node = np.arange(3 * count).reshape(-1, 3)
    return graphs.unweighted(node.ravel(), np.roll(node, 1, axis=1).ravel())


def star(leaves: int) -> Arrays:
    return graphs.unweighted(np.zeros(leaves, int), 1 + np.arange(leaves))


def one_resistance(name: str, where: str, graph: Dataset) -> Row:
    database = graph_database(graph, 1, large=True)
    return Row(f"cliff-resistance-{name}", f"First `diff_resistance` on {where}",
               sql(database, f"SELECT diff_resistance('g', a, b) {EACH_PAIR}"),
               (peer("PyAMG", geometry.electrical, graph, "resistance", smoothed_aggregation),),
               target=Target(3), agree=agreement.close(1e-7))


def every_edge(name: str, where: str, graph: Dataset) -> Row:
    def with_solver(solver: str, contender: str) -> Contender:
        options = partial(statement, f"SELECT diff_options('g', 'solver={solver}')")
        database = Database(f"{graph} solver={solver}", (partial(edges, graph), options))
        return sql(database, "SELECT sum(diff_resistance('g', src, dst)) FROM g", contender)
    return Row(f"cliff-resistance-{name}", f"`diff_resistance` of every edge of {where}",
               with_solver("auto", "ours"), (with_solver("direct", "ours with `solver=direct`"),),
               target=Target(0.5))


ROWS = [
    one_resistance("mesh", "a 100 × 100 × 100 mesh", Dataset(graphs.mesh, 100)),
    one_resistance("knn", "the 10-NN graph of 400,000 random points in a cube",
                   Dataset(graphs.cube_neighbours, 400_000)),
    every_edge("pieces", "100,000 separate triangles", Dataset(triangles, 100_000)),
    every_edge("star", "a star with 300,000 leaves", Dataset(star, 300_000)),
]
