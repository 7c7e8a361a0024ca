"""The plain way to write a query, beside the fastest way to write the same one."""
from bench.harness import agreement
from bench.harness.model import Row, Target, Work
from bench.inputs import graphs, signals
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.ours import jobs, tables
from bench.rows.common import FASHION, ours, peer, sql

WITHIN_FOUR_TIMES = Target(0.25)
BOTH_ENDS = """SELECT count(*), total(abs(a.{value} - b.{value}))
               FROM g JOIN {rows} AS a ON a.node = src JOIN {rows} AS b ON b.node = dst"""


def joined(name: str, call: str, value: str, side: int) -> Row:
    database = tables.graph_database(Dataset(graphs.weighted_grid, side))
    materialized = (f"WITH r AS MATERIALIZED (SELECT node, {value} FROM {call}) "
                    + BOTH_ENDS.format(value=value, rows="r"))
    return Row(name, f"Edges joined to `{call}` at both ends; {side * side:,} nodes",
               sql(database, BOTH_ENDS.format(value=value, rows=call)),
               (sql(database, materialized, "MATERIALIZED"),), target=WITHIN_FOUR_TIMES)


def knn_by_rank() -> Row:
    job = Search(FASHION, k=3)
    database = tables.search_database(job)
    stream = "SELECT id, distance FROM diff_knn('s', {query}) WHERE rank <= {k}"
    counted = "SELECT id, distance FROM diff_knn('s', {query}, {k})"
    return Row("rank-knn", "One warm `diff_knn … WHERE rank <= 3`: images",
               ours(jobs.each_query, job, database, stream),
               (peer("k = 3", jobs.each_query, job, database, counted),),
               Work(50, warm=True), WITHIN_FOUR_TIMES, agreement.neighbours())


def neighbors_by_rank() -> Row:
    job = Search(Dataset(signals.first, FASHION, 10_000))
    database = tables.search_database(job)
    total = "SELECT count(*), total(distance) FROM diff_neighbors"
    return Row("rank-neighbors", "`diff_neighbors … WHERE rank <= 3` of 10,000 images",
               sql(database, f"{total}('s') WHERE rank <= 3"),
               (sql(database, f"{total}('s', 3)", "k = 3"),), target=WITHIN_FOUR_TIMES)


ROWS = [joined("join-map-small", "diff_map('g', 2)", "x", 70),
        joined("join-map-large", "diff_map('g', 2)", "x", 250),
        joined("join-nodes-large", "diff_nodes('g')", "degree", 250),
        knn_by_rank(), neighbors_by_rank()]
