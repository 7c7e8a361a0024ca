"""sqlite-vec over diffused float32 vectors."""
import sqlite3
from functools import partial
from typing import Any

from bench.harness.model import Trial
from bench.inputs import signals
from bench.inputs.databases import Database, plain_table
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.peers.search import prediffused

NEAREST = "SELECT rowid, distance FROM s WHERE x MATCH {query} AND k = {k}"
INSERT = "INSERT INTO s(rowid, x) VALUES (?, ?)"


def vector_table(data: Dataset, connection: sqlite3.Connection) -> None:
    width = data["values"].shape[1]
    connection.execute(f"CREATE VIRTUAL TABLE s USING vec0(x float[{width}], chunk_size=256)")
    connection.executemany(INSERT, enumerate(data["values"]))


def database(job: Search) -> Database:
    queries = prediffused(Search(Dataset(signals.first, job.signals, 10)))
    return Database(f"vec0 of {prediffused(job)}", (
        partial(vector_table, prediffused(job)), partial(plain_table, "q", queries, "queries")),
        ours=False)


def insert_then_query(job: Search) -> Trial:
    connection, data = database(job).writable_copy(), prediffused(job)
    queries, sql = data["queries"], NEAREST.format(query="?", k=job.k)

    def step(item: int) -> list[Any]:
        connection.execute(INSERT, (None, queries[2 * item]))
        return connection.execute(sql, (queries[2 * item + 1],)).fetchall()
    return Trial(lambda items: list(map(step, items)))
