"""The jobs that take more than one statement, or bind values from Python."""
import json
import sqlite3
from functools import partial
from typing import Any

import numpy as np

from bench.harness.model import Array, Trial
from bench.inputs.databases import Database, plain_table, records, scratch_file
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import SAMPLE_STRIDE, Search, cycle, spread_columns
from bench.ours import tables


def each_query(job: Search, database: Database, sql: str) -> Trial:
    """One statement per query; `sql` has {query} and {k} in it."""
    connection, queries = database.connect(), job.signals["queries"]
    sql = sql.format(query=tables.vector(job.signals, ":query"), k=job.k)
    among = json.dumps(list(range(0, len(job.signals["labels"]), job.stride))
                       if job.stride > 1 else None)
    return Trial(lambda items: [
        connection.execute(sql, {"query": query, "among": among}).fetchall()
        for query in cycle(queries, items)])


def insert_then_query(job: Search) -> Trial:
    connection, queries = tables.search_database(job).writable_copy(), job.signals["queries"]
    signal = tables.vector(job.signals)

    def step(item: int) -> list[Any]:
        connection.execute(f"INSERT INTO s(signal) VALUES ({signal})", (queries[2 * item],))
        return connection.execute(f"SELECT id, distance FROM diff_knn('s', {signal}, {job.k})",
                                  (queries[2 * item + 1],)).fetchall()
    return Trial(lambda items: list(map(step, items)))


def load(database: Database, sql: str) -> Trial:
    """Writes a new file and commits, then runs one statement."""
    connection = database.fill(scratch_file())
    return Trial(lambda _: connection.execute(sql).fetchall())


def optimize(database: Database) -> Trial:
    connection = database.writable_copy()
    return Trial(lambda _: connection.execute("SELECT diff_optimize('s') IS NULL").fetchall())


def first_solve(database: Database, alpha: float) -> Trial:
    """The set-up loads the graph, which leaves ordering, factoring and one solve to be timed."""
    connection = database.connect()
    connection.execute("SELECT count(*) FROM diff_nodes('g')").fetchall()
    sql = (f"SELECT diff_blob('g', diff_apply('g', x, 'alpha={alpha}, solver=direct'), 'float64') "
           "FROM v")
    return Trial(lambda _: connection.execute(sql).fetchall(), float64_blobs)


def unlabelled_queries(job: Search, connection: sqlite3.Connection) -> None:
    connection.executemany(f"INSERT INTO s(signal) VALUES ({tables.vector(job.signals)})",
                           records(job.signals["queries"]))


def load_and_classify(job: Search) -> Trial:
    return load(tables.search_database(job, partial(unlabelled_queries, job)),
                f"SELECT predicted FROM diff_classify('s', {job.k}) WHERE label IS NULL "
                "ORDER BY id")


def patient_table(mutations: Dataset, alpha: float, connection: sqlite3.Connection) -> None:
    plain_table("mutations", mutations, "patient, gene", connection)
    connection.execute(f"CREATE VIRTUAL TABLE s USING diff_signals(graph=g, alpha={alpha})")
    connection.execute(f"INSERT INTO s(id, signal) SELECT patient, "
                       f"diff_signal({tables.key(True, 'gene')}, 1) FROM mutations GROUP BY 1")


def patient_neighbours(graph: Dataset, mutations: Dataset, alpha: float, k: int) -> Trial:
    steps = partial(tables.edges, graph, text_keys=True), partial(patient_table, mutations, alpha)
    trial = load(Database("patients", steps),
                 f"SELECT neighbor, distance FROM diff_neighbors('s', {k})")
    return Trial(trial.run, partial(in_lists, k))


def in_lists(k: int, rows: list[Any]) -> Array:
    return np.array(rows, dtype=float).reshape(-1, k, 2)


def magnitudes(rows: list[Any]) -> Array:
    """For eigenvectors, whose signs the peers leave open."""
    return abs(np.array(rows, dtype=float))


def float64_blobs(rows: list[tuple[bytes]]) -> Array:
    return np.array([np.frombuffer(blob) for blob, in rows])


def smooth(graph: Dataset, data: Dataset, tolerance: float) -> Trial:
    connection = tables.features_database(graph, data).connect()
    width = data["values"].shape[1]

    def run(_: range) -> dict[int, bytes]:
        rows = connection.execute(
            f"SELECT id, signal FROM diff_smooth('g', 's', 'tolerance={tolerance}')")
        return {id: signal for id, signal in rows if id % SAMPLE_STRIDE == 0}

    def answer(sample: dict[int, bytes]) -> Array:
        columns = np.zeros((width, len(sample)))
        for id, signal in sample.items():
            for node, value in connection.execute("SELECT node, value FROM diff_each(?)", [signal]):
                columns[node, id // SAMPLE_STRIDE] = value
        return columns[spread_columns(data, range(width))]
    return Trial(run, answer)
