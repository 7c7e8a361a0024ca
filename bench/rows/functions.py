"""The functions on graphs, each on a small and a large one, from Python and from the shell."""
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from bench.harness import agreement
from bench.harness.model import Contender, Row, Work
from bench.inputs import graphs
from bench.inputs.dataset import Dataset
from bench.ours import jobs, tables
from bench.peers import distances, filters, geometry, networkx_paths, pygsp_filters, superposition
from bench.peers.cholmod import cholesky
from bench.peers.matrices import Solver, jacobi_cg
from bench.rows.common import (DISTANCE, EACH_DIFFERENCE, EACH_PAIR, EACH_VECTOR, FEW_IMAGES,
                               at_size, ours, peer, sql, vectors)

SOLVERS: dict[str, Solver] = {"scikit-sparse": cholesky, "SciPy cg": jacobi_cg}
FIRST_TWO = "(SELECT x FROM v WHERE id = 0), (SELECT x FROM v WHERE id = 1)"
SIGNALS = Work(8, "signals")


def smooth(name: str, count: str, images: Dataset, part: int) -> Row:
    graph, tolerance = Dataset(graphs.neighbour_graph, images), 1e-6
    return Row(name, f"`diff_smooth` of {count} images over their 10-NN graph, tolerance 1e-6",
               ours(jobs.smooth, graph, images, tolerance),
               (peer("SciPy cg", distances.smooth, graph, images,
                     partial(jacobi_cg, tolerance=tolerance), part=part),),
               Work(784, "columns"), agree=agreement.close(1e-4))


def eigen(name: str, where: str, graph: Dataset, solver: Solver | None) -> Row:
    return Row(name, f"16 eigenpairs of the normalized Laplacian of {where}",
               sql(tables.graph_database(graph),
                   "SELECT eigenvalue FROM diff_eigen('g', 16, 'laplacian=normalized') "
                   "WHERE length(signal)"),
               (peer("SciPy eigsh, shift-invert" if solver else "SciPy eigsh", geometry.eigen,
                     graph, 16, solver),), agree=agreement.close(1e-5))


def solving(start: Callable[..., Any], *arguments: Any) -> tuple[Contender, ...]:
    return tuple(peer(name, start, *arguments, solver) for name, solver in SOLVERS.items())


def graph_rows(side: int) -> Iterator[Row]:
    graph = Dataset(graphs.weighted_grid, side)
    database, inputs = tables.graph_database(graph), vectors(graph)

    def row(name: str, job: str, text: str, *peers: Contender, **options: Any) -> Row:
        return Row(name, job, sql(database, text), peers, **options)

    def filtering(use: distances.Use, name: str, kernel: filters.Filter) -> Contender:
        return peer(name, distances.filtered, graph, inputs, use, kernel)

    def by_solvers(use: distances.Use, *kernel: Any) -> Iterator[Contender]:
        return (filtering(use, name, partial(*kernel, solver)) for name, solver in SOLVERS.items())

    def applying(kernel: str, parameter: str, *peers: Contender) -> Row:
        return row(f"apply-{kernel}", f"`diff_apply` of 8 signals, `kernel={kernel}{parameter}`",
                   f"SELECT diff_dot(diff_apply('g', x, 'kernel={kernel}{parameter}'), "
                   f"diff_vector(x, 'float32')) {EACH_VECTOR}", *peers, work=SIGNALS)

    def on_pairs(function: str, count: int, contender: Contender, options: str = "") -> Row:
        return row(function.replace("_", "-"), f"`diff_{function}` of {count:,} pairs",
                   f"SELECT diff_{function}('g', a, b{options}) {EACH_PAIR}", contender,
                   work=Work(count, "pairs"))

    form = distances.quadratic_form
    yield row("distance", "`diff_distance` of 8 pairs", DISTANCE,
              *by_solvers(distances.distance, filters.resolvent), work=SIGNALS)
    yield row("norm", "`diff_norm` of 8 signals", f"SELECT diff_norm('g', x) {EACH_VECTOR}",
              *by_solvers(distances.norm, filters.resolvent), work=SIGNALS)
    yield applying("resolvent", "", *by_solvers(form, filters.resolvent))
    yield applying("heat", ", t=5", filtering(form, "SciPy", partial(filters.heat, 5)),
                   filtering(form, "PyGSP", partial(pygsp_filters.exponential, 5, 1)))
    yield applying("walk", ", t=20", filtering(form, "SciPy", partial(filters.walk, 20)))
    yield applying("restart", "", *by_solvers(form, filters.restart, 0.15))
    yield applying("pinv", "", filtering(form, "scikit-sparse", partial(filters.pinv, cholesky)))
    yield applying("custom", ", f=exp(-x*x)",
                   filtering(form, "PyGSP", partial(pygsp_filters.exponential, 1, 2)))
    yield row("explain", "The first 10 rows of `diff_explain`",
              f"SELECT node, share FROM diff_explain('g', {FIRST_TWO}) LIMIT 10",
              *by_solvers(distances.largest_shares, filters.resolvent),
              agree=agreement.neighbours(1, 1e-5))
    yield row("superposition", "One `diff_superposition`",
              f"SELECT diff_superposition('g', r.x, s.x) {EACH_DIFFERENCE}",
              peer("SciPy solve_ivp", superposition.integrate, graph, inputs),
              agree=agreement.close(1e-5))
    perturbed = partial(tables.edges, Dataset(graphs.perturbed, graph), name="h")
    yield Row("stability", "One `diff_stability`",
              sql(replace(database, name=f"{graph} perturbed", steps=(*database.steps, perturbed)),
                  f"SELECT * FROM diff_stability('g', 'h', {FIRST_TWO})"),
              solving(distances.stability, graph, inputs))
    yield row("spread", "`diff_spread` of 10 labels from 5% of the nodes",
              "SELECT label FROM diff_spread('g', (SELECT json_group_object(CAST(node AS TEXT), "
              "label) FROM seeds)) ORDER BY node", *solving(distances.spread, graph),
              agree=agreement.close(0, share=0.995))
    yield row("nodes", "`diff_nodes`", "SELECT degree, component, stationary FROM diff_nodes('g')",
              peer("SciPy", geometry.nodes, graph), sqlite_bound=True)
    for function in ("resistance", "commute_time", "hitting_time"):
        yield on_pairs(function, 200, peer("scikit-sparse", geometry.electrical, graph, function,
                                           cholesky, part=50))
    yield on_pairs("geodesic", 40, peer("SciPy", geometry.geodesic, graph))
    for function in ("kernel", "node_distance"):
        yield on_pairs(function, 1000, peer("SciPy", geometry.walk_geometry, graph, 4, function),
                       ", 'kernel=walk, t=4'")
    yield replace(eigen("eigen", "", graph, cholesky), job="`diff_eigen`, 16 pairs")
    yield Row("map", "`diff_map`, 3 coordinates",
              sql(database, "SELECT x, y, z FROM diff_map('g', 3)", answer=jobs.magnitudes),
              (peer("SciPy eigsh, shift-invert", geometry.diffusion_map, graph, cholesky),),
              agree=agreement.close(1e-3))
    yield row("paths", "`diff_paths` down to 0.3",
              "SELECT count(*), sum(weight) FROM diff_paths('g', 0.3)",
              peer("SciPy", geometry.paths, graph, 0.3) if side < 100
              else peer("NetworkX", networkx_paths.paths, graph, 0.3))


SMALL_SMOOTH = smooth("smooth-small", "1,000", FEW_IMAGES, part=100)
SMALL = [
    replace(SMALL_SMOOTH, peers=(*SMALL_SMOOTH.peers, peer(
        "scikit-sparse", distances.smooth, Dataset(graphs.neighbour_graph, FEW_IMAGES), FEW_IMAGES,
        cholesky))),
    *at_size(graph_rows(30), "small", "; 900 nodes"),
]
LARGE = at_size(graph_rows(250), "large", "; 62,500 nodes")
