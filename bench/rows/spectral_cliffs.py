"""Eigenpairs and custom filters on the inputs that are hardest for them."""
from functools import partial

import numpy as np

from bench.harness.model import Array, Contender, Growth, Row, Target, Trial
from bench.inputs import cells, graphs
from bench.inputs.databases import Database, statement
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.ours import jobs, tables
from bench.peers.cells import smallest_eigenvalues
from bench.peers.cholmod import cholesky
from bench.rows.common import EACH_VECTOR, FASHION, ours, peer, sql

GRID = tables.graph_database(Dataset(graphs.grid, 150), 1)


def eigen(graph: Dataset) -> Contender:
    return sql(tables.graph_database(graph, 1), "SELECT eigenvalue FROM diff_eigen('g', 6)")


def outliers(nodes: int) -> Dataset:
    return Dataset(cells.heavy_tailed_graph, nodes)


def absolutely_close(first: Array, second: Array) -> str | None:
    """The peer's eigenvalues have only an absolute accuracy."""
    error = abs(first - second).max()
    return None if error < 1e-10 else f"eigenvalues differ by {error:.3g}"


def classify_with(f: str) -> Trial:
    job = Search(FASHION)
    options = partial(statement, f"SELECT diff_options('s', 'kernel=custom, f={f}')")
    return jobs.load(
        Database("custom", (partial(tables.search_tables, job), options,
                            partial(jobs.unlabelled_queries, job))),
        "SELECT predicted FROM diff_classify('s', 5) WHERE label IS NULL ORDER BY id")


def mostly_equal(first: Array, second: Array) -> str | None:
    """The two filters differ, so some predictions do."""
    share = np.mean(first == second)
    return None if share > 0.85 else f"only {share:.0%} of the predictions are the same"


def norm_with(options: str, name: str = "ours") -> Contender:
    return sql(GRID, f"SELECT diff_norm('g', x, '{options}') {EACH_VECTOR}", name)


ROWS = [
    Row("cliff-eigen-outliers", "6 eigenpairs of a Gaussian 8-NN graph of 20,000 heavy-tailed "
        "points", eigen(outliers(20_000)),
        (peer("SciPy eigsh, shift-invert", smallest_eigenvalues, outliers(20_000), 6, cholesky),),
        agree=absolutely_close),
    Row("cliff-custom-root", "Load 70,000 images and classify 10,000 with `f=sqrt(x)*exp(-x)`",
        ours(classify_with, "sqrt(x)*exp(-x)"),
        (peer("ours with `f=(x+0.2)*exp(-1.2*x)`", classify_with, "(x+0.2)*exp(-1.2*x)"),),
        target=Target(0.5), agree=mostly_equal),
    Row("cliff-custom-inverse", "First `diff_norm` with `f=CASE x WHEN 0 THEN 0 ELSE 1/x END`; "
        "22,500 nodes", norm_with("kernel=custom, f=CASE x WHEN 0 THEN 0 ELSE 1/x END"),
        (norm_with("kernel=pinv", "ours with `kernel=pinv`"),), target=Target(0.5)),
]
GROWTH = [
    Growth("cliff-eigen-growth", "6 eigenpairs of a Gaussian 8-NN graph of heavy-tailed points, "
           "20,000 and 200,000", eigen(outliers(20_000)), eigen(outliers(200_000))),
]
