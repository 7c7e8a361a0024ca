"""Personalised PageRank on directed graphs of several shapes."""
import json
import sqlite3
from functools import partial

import numpy as np

from bench.harness.model import Row, Trial, Work
from bench.inputs import digraphs
from bench.inputs.databases import Database, records
from bench.inputs.dataset import Dataset
from bench.peers import pagerank
from bench.rows.common import ours, peer

RESTART = 0.15
SCORES = f"""SELECT diff_blob('g', diff_normalize(
    diff_apply('g', ?, 'kernel=restart, restart={RESTART}')), 'float64')"""


def load(graph: Dataset, connection: sqlite3.Connection) -> None:
    connection.execute("CREATE VIRTUAL TABLE g USING diff_edges(directed=1)")
    connection.executemany("INSERT INTO g VALUES (?, ?, ?)",
                           records(graph["src"], graph["dst"], graph["weight"]))


def each_seed_set(graph: Dataset) -> Trial:
    connection = Database(str(graph), (partial(load, graph),), large=True).connect()
    seeds = [json.dumps(dict.fromkeys(nodes, 1))
             for nodes in Dataset(digraphs.seed_sets, graph)["nodes"].tolist()]
    return Trial(lambda items: [
        np.frombuffer(connection.execute(SCORES, (seeds[item],)).fetchone()[0]) for item in items])


def row(name: str, where: str, graph: Dataset) -> Row:
    return Row(name, f"Personalised PageRank from 20 seeds; {where}", ours(each_seed_set, graph),
               (peer("SciPy bicgstab", pagerank.by_bicgstab, graph, RESTART),),
               Work(4, "seed sets", warm=True))


JOBS = [
    row("pagerank", "300,000 nodes and 2.4 million random edges",
        Dataset(digraphs.random_digraph, 300_000)),
]
CLIFFS = [
    row("cliff-pagerank-hubs", "100,000 nodes with hubs and sinks",
        Dataset(digraphs.hubs, 100_000)),
    row("cliff-pagerank-acyclic", "100,000 nodes without cycles",
        Dataset(digraphs.citations, 100_000)),
    row("cliff-pagerank-streets", "a 300 × 300 grid with one-way edges",
        Dataset(digraphs.streets, 300)),
    row("cliff-pagerank-weights", "100,000 nodes with weights over 12 orders of magnitude",
        Dataset(digraphs.far_apart, 100_000)),
]
