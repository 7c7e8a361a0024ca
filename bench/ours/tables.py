"""Loads graphs and signals as a user would: executemany in one transaction."""
import sqlite3
from functools import partial

import numpy as np

from bench.inputs import graphs, signals
from bench.inputs.databases import Database, Step, plain_table, records
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search

VECTORS = 32


def key(text: bool, value: str = "?") -> str:
    """Text keys are padded, so that their order is that of the numbers."""
    return f"printf('key%07d', {value})" if text else value


def key_number(text: bool, column: str) -> str:
    return f"substr({column}, 4)" if text else column


def vector(data: Dataset, value: str = "?") -> str:
    return f"diff_vector({value}, '{data['values'].dtype}')"


def edges(graph: Dataset, connection: sqlite3.Connection, name: str = "g",
          text_keys: bool = False) -> None:
    connection.execute(f"CREATE VIRTUAL TABLE {name} USING diff_edges(dense=key_order)")
    connection.executemany(f"INSERT INTO {name} VALUES ({key(text_keys)}, {key(text_keys)}, ?)",
                           records(graph["src"], graph["dst"], graph["weight"]))


def labelled_signals(data: Dataset, options: str, connection: sqlite3.Connection,
                     text_keys: bool = False) -> None:
    connection.execute(f"CREATE VIRTUAL TABLE s USING diff_signals{options}")
    connection.executemany(f"INSERT INTO s VALUES ({key(text_keys)}, {vector(data)}, ?)",
                           records(np.arange(len(data["values"])), data["values"], data["labels"]))


def search_tables(job: Search, connection: sqlite3.Connection) -> None:
    edges(job.graph, connection, text_keys=job.text_keys)
    labelled_signals(job.signals, f"(graph=g, alpha={job.alpha}, norm={job.norm})", connection,
                     job.text_keys)


def search_database(job: Search, *more: Step, suffix: str = "", large: bool = False) -> Database:
    name = f"{job.signals} alpha={job.alpha} norm={job.norm} text={job.text_keys}{suffix}"
    return Database(name, (partial(search_tables, job), *more), large=large)


def features_database(graph: Dataset, data: Dataset) -> Database:
    """One signal in s for each node of g."""
    return Database(f"features on {graph}",
                    (partial(edges, graph), partial(labelled_signals, data, "")))


def graph_database(graph: Dataset, vectors: int = VECTORS, large: bool = False) -> Database:
    """The graph g, and ordinary tables of float32 vectors, node pairs and labelled nodes."""
    return Database(f"{graph} {vectors} vectors", (
        partial(edges, graph),
        partial(plain_table, "v", Dataset(signals.vectors, graph, vectors), "x"),
        partial(plain_table, "pairs", Dataset(graphs.node_pairs, graph), "a, b"),
        partial(plain_table, "seeds", Dataset(graphs.seeds, graph), "node, label")), large=large)
