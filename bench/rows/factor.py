"""The first direct solve, beside CHOLMOD with each of its two main orderings."""
from dataclasses import replace
from functools import partial

from bench.harness import settings
from bench.harness.model import Row, Target, Work
from bench.inputs import graphs
from bench.inputs.dataset import Dataset
from bench.ours import jobs, tables
from bench.peers import distances
from bench.peers.cholmod import cholesky
from bench.rows.common import ours, peer, vectors

ALPHA = 15


def factor(name: str, where: str, graph: Dataset) -> Row:
    peers = tuple(peer(f"CHOLMOD with {order.upper()}", distances.first_solve, graph,
                       vectors(graph, 1), ALPHA, partial(cholesky, order=order))
                  for order in ("amd", "metis"))
    return Row(f"factor-{name}", f"First direct solve on {where}",
               ours(jobs.first_solve, tables.graph_database(graph, 1), ALPHA), peers,
               Work(prepared=True), Target(1))


ROWS = [
    replace(factor("irefindex", "iRefIndex", Dataset(graphs.irefindex)),
            skip=None if settings.DATA else "needs iRefIndex: pass DATA=dir"),
    factor("grid", "a 700 × 700 grid", Dataset(graphs.grid, 700)),
    factor("mesh", "a 50 × 50 × 50 mesh", Dataset(graphs.mesh, 50)),
    factor("knn", "the 10-NN graph of 200,000 random points in a cube",
           Dataset(graphs.cube_neighbours, 200_000)),
]
