"""Time and memory at ten times the signals, and at ten times the nodes."""
from bench.harness.model import Contender, Growth, Work
from bench.inputs import graphs
from bench.inputs.dataset import Dataset
from bench.ours import jobs, tables
from bench.peers import matrices
from bench.rows.common import DISTANCE, EACH_PAIR, ours, patches, peer, random_graph_distance, sql
from bench.rows.search import our_queries


def loading(count: int) -> Contender:
    return ours(jobs.load, tables.search_database(patches(count)),
                "SELECT distance FROM diff_knn('s', '{}', 1)")


def product(nodes: int) -> Contender:
    return peer("one SciPy product", matrices.one_product, Dataset(graphs.random_graph, nodes))


def on_grids(text: str) -> tuple[Contender, Contender]:
    small, large = (sql(tables.graph_database(Dataset(graphs.weighted_grid, side)), text)
                    for side in (158, 500))
    return small, large


ROWS = [
    Growth("growth-signals-load", "Load and search once: 30,000 and 300,000 patches",
           loading(30_000), loading(300_000)),
    Growth("growth-signals-knn", "One warm 10-NN query: 100,000 and 1,000,000 patches",
           our_queries(patches(100_000)), our_queries(patches(1_000_000), large=True),
           Work(50, warm=True)),
    Growth("growth-nodes-random", "First `diff_distance`: random graphs of 100,000 and 1,000,000",
           random_graph_distance(100_000), random_graph_distance(1_000_000),
           yardstick=(product(100_000), product(1_000_000))),
    Growth("growth-nodes-grid", "First `diff_distance`: grids of 25,000 and 250,000",
           *on_grids(DISTANCE)),
    # Factoring a planar graph takes n^1.5 operations.
    Growth("growth-nodes-factor", "100 resistances: grids of 25,000 and 250,000",
           *on_grids(f"SELECT diff_resistance('g', a, b) {EACH_PAIR}"), Work(100), 1.5),
]
