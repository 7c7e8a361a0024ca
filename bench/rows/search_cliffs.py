"""Searches on awkward data and in awkward orders, each beside the same job on easy terms."""
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from bench.harness.model import Array, Contender, Row, Target, Trial, Work
from bench.harness.sql import Query
from bench.inputs import graphs, signals
from bench.inputs.databases import Database
from bench.inputs.dataset import Arrays, Dataset, generator
from bench.inputs.jobs import Search, cycle
from bench.ours import jobs, tables
from bench.rows.common import FASHION, ours, peer
from bench.rows.search import our_queries

WITHIN_TWICE = Target(0.5)
CLEAN = Dataset(signals.as_floats, Dataset(signals.first, FASHION, 20_000), "float64")
WINDOW = Search(Dataset(signals.first, FASHION, 3000))
NEAREST = "SELECT id, distance FROM diff_knn('s', diff_vector(?, 'uint8'), 10)"
GENES = Dataset(graphs.scale_free)


def moved(data: Dataset, scale: float, offset: float) -> Arrays:
    return {field: data[field] * scale + offset for field in ("values", "queries")} | {
        "labels": data["labels"]}


def with_fill_values(data: Dataset) -> Arrays:
    """One row in a hundred has 1e30 at some node."""
    values = np.array(data["values"])
    rows = np.arange(37, len(values), 100)
    values[rows, generator(21).integers(values.shape[1], size=len(rows))] = 1e30
    return {"values": values, "labels": data["labels"], "queries": data["queries"]}


def same_ids(first: Array, second: Array) -> str | None:
    found = np.mean([np.isin(a, b).mean() for a, b in zip(first[..., 0], second[..., 0])])
    return None if found > 0.97 else f"only {found:.1%} of the neighbours are the same"


def beside_clean(name: str, what: str, data: Dataset) -> Row:
    return Row(f"cliff-{name}", f"One warm 10-NN query in 20,000 images {what}",
               our_queries(Search(data)), (replace(our_queries(Search(CLEAN)), name="clean data"),),
               Work(200, warm=True), WITHIN_TWICE, same_ids)


def changing(job: Search, *changes: str) -> Trial:
    """Each item makes the changes, in a transaction, and then searches."""
    connection, queries = tables.search_database(job).writable_copy(), job.signals["queries"]
    steps = count()

    def step(query: Array) -> list[Any]:
        values = {"step": next(steps), "signal": query[::-1].copy()}
        for change in ("BEGIN", *changes, "COMMIT"):
            connection.execute(change, values)
        return connection.execute(NEAREST, (query,)).fetchall()
    return Trial(lambda items: [step(query) for query in cycle(queries, items)],
                 lambda lists: np.array([len(rows) for rows in lists]))


def first_query(patients: int, sql: str) -> Contender:
    steps = (partial(tables.edges, GENES, text_keys=True),
             partial(jobs.patient_table, Dataset(signals.mutations, GENES, patients), 1))
    return Contender("ours", Query(Database(f"{patients} patients", steps, large=True), sql,
                                   shell=True))


INSERT = "INSERT INTO s(signal) VALUES (diff_vector(:signal, 'uint8'))"
ROWS = [
    beside_clean("offset", "with 1e9 added", Dataset(moved, CLEAN, 1, 1e9)),
    beside_clean("scale", "times 1e150", Dataset(moved, CLEAN, 1e150, 0)),
    beside_clean("fill", "of which 1% hold 1e30", Dataset(with_fill_values, CLEAN)),
    Row("cliff-window", "6,000 steps of a window of 3,000 images: insert, delete the oldest, query",
        ours(changing, WINDOW, INSERT, "DELETE FROM s WHERE id = :step"),
        (peer("no deletes", changing, WINDOW, INSERT),), Work(6000, "steps"), WITHIN_TWICE),
    Row("cliff-same-weight", "An UPDATE that leaves a weight as it was, then one 10-NN query",
        ours(changing, WINDOW, "UPDATE g SET weight = weight WHERE rowid = 1"),
        (peer("an UPDATE of no row", changing, WINDOW, "UPDATE g SET weight = 2 WHERE rowid = 0"),),
        Work(200, warm=True), WITHIN_TWICE),
    Row("cliff-new-process", "The first 10-NN query of a new shell: 50,000 patients",
        first_query(50_000,
                    "SELECT count(*) FROM diff_knn('s', '{{\"key0000007\": 1}}', 10)"),
        ()),
]
