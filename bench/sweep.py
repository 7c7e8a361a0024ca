"""The sweep for cliffs: every function on awkward inputs, beside an easy input of the same size.

Each cell is one cold statement. It is marked with ! if it takes over five times what the first
column does, for as many nodes and edges, or what the plain SciPy way does.
"""
import argparse
import json
import sqlite3
from collections.abc import Callable
from fnmatch import fnmatchcase
from time import perf_counter

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from bench.harness import settings
from bench.harness.model import Array
from bench.inputs import digraphs, graphs
from bench.inputs.dataset import Arrays, generator
from bench.peers import matrices

NODES = 20_000
SIGNALS, SIDE = 8000, 16
CLIFF = 5
NOTICEABLE_SECONDS = 0.05
LONGEST_SECONDS = 2


def weighted(graph: Arrays, decades: float) -> Arrays:
    return graph | {"weight": 10 ** generator(30).uniform(-decades, decades, len(graph["src"]))}


def chain(length: int) -> Arrays:
    """Paths of this many nodes."""
    node = np.arange(NODES).reshape(-1, length)
    return graphs.unweighted(node[:, :-1].ravel(), node[:, 1:].ravel())


GRAPHS: dict[str, Callable[[], Arrays]] = {
    "grid": lambda: graphs.grid(141),
    "path": lambda: chain(NODES),
    "star": lambda: graphs.unweighted(np.zeros(NODES, int), np.arange(NODES)),
    "hubs": graphs.scale_free,
    "mesh": lambda: graphs.mesh(27),
    "pieces": lambda: chain(4),
    "k-NN": lambda: graphs.cube_neighbours(NODES),
    "weights": lambda: weighted(graphs.grid(141), 6),
}

PAIRS = "FROM (SELECT src AS a, dst AS b FROM g WHERE rowid % 97 = 0 LIMIT 100)"
GRAPH_JOBS = {
    "apply": "diff_norm('g', :x)",
    "apply-large-alpha": "diff_norm('g', :x, 'alpha=1e4')",
    "heat": "diff_norm('g', :x, 'kernel=heat, t=5')",
    "walk": "diff_norm('g', :x, 'kernel=walk, t=50')",
    "restart": "diff_norm('g', :x, 'kernel=restart, restart=0.01')",
    "pinv": "diff_norm('g', :x, 'kernel=pinv')",
    "custom": "diff_norm('g', :x, 'kernel=custom, f=sqrt(x)*exp(-x)')",
    "explain": "count(*) FROM diff_explain('g', :x, '{}')",
    "superposition": "diff_superposition('g', :x, '{}')",
    "spread": """count(*) FROM diff_spread('g', '{"1": "a", "5000": "b", "9000": "c"}')""",
    "rank": "count(*) FROM diff_rank('g', :x, 20)",
    "rank-tiny": """count(*) FROM diff_rank('g', '{"9000": 1}', 100, 'alpha=0.001')""",
    "rank-z-walk": "count(*) FROM diff_rank('g', :x, 20, 'kernel=walk, null=degree')",
    "resistance": f"sum(diff_resistance('g', a, b)) {PAIRS}",
    "hitting-time": f"sum(diff_hitting_time('g', a, b)) {PAIRS}",
    "geodesic": "diff_geodesic('g', 1, 9000)",
    "node-distance": f"sum(diff_node_distance('g', a, b, 't=4')) {PAIRS}",
    "eigen": "count(*) FROM diff_eigen('g', 6)",
    "map": "count(*) FROM diff_map('g', 2, 'component=largest')",
    "cluster-nodes": "count(*) FROM diff_cluster('g', 5)",
    "check": "diff_check('g')",
}


def cycles(length: int, chained: bool = False) -> Arrays:
    """Cycles of this many nodes; if `chained`, each leads to the next."""
    node = np.arange(NODES).reshape(-1, length)
    links = node[:, 0] if chained else node[:0, 0]
    return digraphs.arrows(np.append(node, links[:-1]), np.append(np.roll(node, -1, 1), links[1:]))


DIGRAPHS: dict[str, Callable[[], Arrays]] = {
    "random": lambda: digraphs.random_digraph(NODES),
    "streets": lambda: digraphs.streets(141),
    "path": GRAPHS["path"],
    "cycle": lambda: cycles(NODES),
    "pieces": lambda: cycles(4),
    "chained": lambda: cycles(100, chained=True),
    "hubs": lambda: digraphs.hubs(NODES),
    "acyclic": lambda: digraphs.citations(NODES),
    "weights": lambda: digraphs.far_apart(NODES),
}

DIRECTED_JOBS = {f"directed-{name}": job for name, job in {
    **{name: GRAPH_JOBS[name] for name in (
        "apply", "apply-large-alpha", "heat", "walk", "restart", "spread", "rank", "geodesic")},
    "backward": "diff_norm('g', :x, 'alpha=1e4, laplacian=backward')",
    "rank-far": """count(*) FROM diff_rank('g', '{"9000": 1}', NULL, 'kernel=restart')""",
}.items()}


def resolvent(alpha: float) -> Callable[[matrices.Matrix, Array], object]:
    return lambda weights, x: linalg.cg(matrices.shifted(weights, alpha), x, rtol=1e-8,
                                        maxiter=5000)


SCIPY: dict[str, Callable[[matrices.Matrix, Array], object]] = {
    "apply": resolvent(1),
    "apply-large-alpha": resolvent(1e4),
    "geodesic": lambda weights, _: csgraph.dijkstra(weights, indices=1),
}


def smooth_signals() -> Array:
    """Random mixtures of a few waves, on the SIDE × SIDE grid."""
    waves = np.cos(np.outer(np.arange(5), np.linspace(0, np.pi, SIDE)))
    random = generator(31)
    return (random.standard_normal((SIGNALS, 25)) @ np.kron(waves, waves)
            + random.standard_normal((SIGNALS, SIDE * SIDE)))


def sometimes(values: Array, shape: tuple[int, ...], fill: float) -> Array:
    return np.where(generator(32).random(shape) < 0.01, fill, values)


SIGNAL_KINDS: dict[str, Callable[[Array], Array]] = {
    "smooth": lambda x: x,
    "sparse": lambda x: np.where(x >= np.sort(x)[:, -3:-2], x, 0),
    "tied": lambda x: x[np.arange(len(x)) % 50] > 0,
    "binary": lambda x: x > 0,
    "offset": lambda x: x + 1e9,
    "huge": lambda x: x * 1e150,
    "scales": lambda x: x * 10 ** generator(33).uniform(-6, 6, (len(x), 1)),
    "fill-rows": lambda x: sometimes(x, (len(x), 1), 1e30),
    "fill-values": lambda x: sometimes(x, x.shape, 1e30),
}

QUERIES = "FROM (SELECT signal AS q FROM s WHERE id % 40 = 0)"
SIGNAL_JOBS = {
    "knn": f"count(*) {QUERIES}, diff_knn('s', q, 10)",
    "knn-l1": f"count(*) {QUERIES}, diff_knn('s', q, 10, 'norm=1')",
    "knn-cosine": f"count(*) {QUERIES}, diff_knn('s', q, 10, 'norm=cosine')",
    "knn-plain": f"count(*) {QUERIES}, diff_knn('s', q, 10, 'alpha=0')",
    "classify": "count(*) FROM diff_classify('s', 5)",
    "tune": """count(*) FROM diff_tune('s', '["alpha=0", "alpha=3"]')""",
    "cluster": "count(*) FROM diff_cluster('s', 10)",
    "affinity": "count(*) FROM diff_affinity('s', 10)",
    "rank-all": "count(*) FROM diff_rank_all('s', 5)",
    "mean": "length(diff_mean(signal)) FROM s",
    "distance": f"sum(diff_distance('s', q, signal)) {QUERIES}, s WHERE id IN (1, 2, 3, 4, 5)",
}


def connect(image: bytes | None = None) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    if image:
        connection.deserialize(image)
    connection.enable_load_extension(True)
    connection.load_extension(str(settings.EXTENSION))
    return connection


def database(graph: Arrays, signals: Array | None = None, directed: bool = False) -> bytes:
    rows = np.empty(0) if signals is None else signals
    with connect() as connection:
        connection.execute(f"CREATE VIRTUAL TABLE g USING diff_edges(directed={directed:d})")
        connection.executemany("INSERT INTO g VALUES (?, ?, ?)", zip(
            *(graph[field].tolist() for field in ("src", "dst", "weight"))))
        connection.execute("CREATE VIRTUAL TABLE s USING diff_signals(graph=g)")
        connection.executemany("INSERT INTO s VALUES (?, diff_vector(?, 'float64'), ?)", (
            (id, row, id % 3) for id, row in enumerate(rows)))
    return connection.serialize()


def timed(image: bytes, job: str, x: Array | None = None) -> float:
    """Infinite if it runs out of time. Reading the graph is not counted."""
    connection = connect(image)
    connection.execute("SELECT count(*) FROM diff_nodes('g')").fetchall()
    values = {"x": None if x is None else json.dumps(x.tolist())}
    began = perf_counter()
    connection.set_progress_handler(lambda: perf_counter() > began + LONGEST_SECONDS, 10_000)
    try:
        connection.execute(f"SELECT {job}", values).fetchall()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            print(f"  {error}")
            return np.nan
        return np.inf
    return perf_counter() - began


def show(job: str, seconds: list[float], needed: list[float]) -> int:
    """Prints a line of milliseconds, and counts its cliffs."""
    cliffs = [not mine <= max(CLIFF * enough, NOTICEABLE_SECONDS)
              for mine, enough in zip(seconds, needed)]
    print(f"{job:26}", *(f"{1000 * mine:10.0f}{'!' if cliff else ' '}"
                         for mine, cliff in zip(seconds, cliffs)), flush=True)
    return sum(cliffs)


def scipy_seconds(job: str, graph: Arrays, x: Array) -> float:
    if job not in SCIPY:
        return np.inf
    weights = sparse.csr_array(matrices.symmetric(
        graph["src"], graph["dst"], graph["weight"], len(x)))
    began = perf_counter()
    SCIPY[job](weights, x)
    return perf_counter() - began


def sweep_graphs(jobs: list[str], directed: bool = False) -> int:
    shapes, statements = (DIGRAPHS, DIRECTED_JOBS) if directed else (GRAPHS, GRAPH_JOBS)
    made = [make() for make in shapes.values()]
    images = [database(graph, directed=directed) for graph in made]
    inputs = [generator(34).integers(100, size=graph["size"].item()) * 1.0 for graph in made]
    sizes = [len(graph["src"]) + len(x) for graph, x in zip(made, inputs)]
    print(" " * 26, *(f"{name:>10} " for name in shapes))
    cliffs = 0
    for job in jobs:
        seconds = [timed(image, statements[job], x) for image, x in zip(images, inputs)]
        cliffs += show(job, seconds, [
            min(seconds[0] * size / sizes[0], scipy_seconds(job, graph, x))
            for size, graph, x in zip(sizes, made, inputs)])
    return cliffs


def sweep_digraphs(jobs: list[str]) -> int:
    return sweep_graphs(jobs, directed=True)


def sweep_signals(jobs: list[str]) -> int:
    easy = smooth_signals()
    images = [database(graphs.grid(SIDE), alter(easy).astype(float))
              for alter in SIGNAL_KINDS.values()]
    print(" " * 26, *(f"{name:>10} " for name in SIGNAL_KINDS))
    cliffs = 0
    for job in jobs:
        seconds = [timed(image, SIGNAL_JOBS[job]) for image in images]
        cliffs += show(job, seconds, seconds[:1] * len(seconds))
    return cliffs


def main() -> None:
    parser = argparse.ArgumentParser(prog="sweep")
    parser.add_argument("patterns", nargs="*", default=["*"], help="job names or globs")
    patterns = parser.parse_args().patterns
    cliffs = 0
    sweeps: list[tuple[Callable[[list[str]], int], dict[str, str]]] = [
        (sweep_graphs, GRAPH_JOBS), (sweep_digraphs, DIRECTED_JOBS), (sweep_signals, SIGNAL_JOBS)]
    for sweep, jobs in sweeps:
        chosen = [job for job in jobs if any(fnmatchcase(job, p) for p in patterns)]
        cliffs += sweep(chosen) if chosen else 0
    print(f"Times are in milliseconds; {cliffs} are marked as cliffs")


main()
