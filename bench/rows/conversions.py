"""Building, converting and housekeeping, mostly beside plain SQL and sqlite-vec."""
from collections.abc import Iterator
from functools import partial
from itertools import chain

from bench.harness import agreement
from bench.harness.model import Contender, Row, Work
from bench.inputs import graphs, signals
from bench.inputs.databases import Database, plain_table, statement
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import PIXELS, Search
from bench.ours import jobs, tables
from bench.peers import blobs, plot
from bench.rows.common import FASHION, at_size, ours, peer, sql, vectors

SIGNAL_SUM = "(SELECT total(value) FROM diff_each({}))"
VECTOR_SUM = "(SELECT total(value) FROM vec_each({}))"
JSON_SUM = "(SELECT total(value) FROM json_each({}))"
SQL_VOTE = """SELECT label FROM (
    SELECT item, label, row_number() OVER (PARTITION BY item ORDER BY count(*) DESC, min(x)) AS n
    FROM points GROUP BY item, label) WHERE n = 1 ORDER BY item"""
SQL_GRID = """WITH RECURSIVE node(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM node LIMIT {0} * {0})
    SELECT count(*), sum(src + dst) FROM (
        SELECT i AS src, i + 1 AS dst FROM node WHERE (i + 1) % {0}
        UNION ALL SELECT i, i + {0} FROM node WHERE i < {0} * ({0} - 1))"""


def producing(database: Database, select: str, total: str, name: str = "ours") -> Contender:
    """Times making the values `y`; adding up what they hold is the untimed check."""
    return sql(database, f"SELECT sum(length(y)) FROM ({select})", name,
               check=f"SELECT {total.format('y')} FROM ({select}) LIMIT 20")


def value_rows(count: int) -> Iterator[Row]:
    points = Dataset(signals.points, 100 * count)
    steps = (partial(plain_table, "v", vectors(PIXELS, count), "x"),
             partial(plain_table, "points", points, "item, label, x, y"))
    plain = Database(f"{count} values", steps, ours=False)
    database = Database(plain.name, (*steps, partial(tables.edges, PIXELS), partial(
        statement, "CREATE TABLE w AS SELECT diff_vector(x, 'float32') AS signal FROM v")))
    on_vectors, on_points = f"of {count:,} vectors of 784", f"of {100 * count:,} rows"
    as_vec = producing(plain, "SELECT vec_f32(x) AS y FROM v", VECTOR_SUM, "sqlite-vec")

    def row(function: str, what: str, mine: Contender, other: Contender,
            sqlite_bound: bool = False) -> Row:
        return Row(function, f"`diff_{function}` {what}", mine, (other,),
                   agree=agreement.close(1e-5), sqlite_bound=sqlite_bound)

    yield row("vector", on_vectors, producing(
        database, "SELECT diff_vector(x, 'float32') AS y FROM v", SIGNAL_SUM), as_vec,
        sqlite_bound=True)
    yield row("blob", on_vectors, producing(
        database, "SELECT diff_blob('g', signal) AS y FROM w",
        SIGNAL_SUM.format("diff_vector({}, 'float32')")), as_vec, sqlite_bound=True)
    yield row("json", on_vectors,
              producing(database, "SELECT diff_json(signal) AS y FROM w", JSON_SUM),
              producing(plain, "SELECT vec_to_json(x) AS y FROM v", JSON_SUM, "sqlite-vec"))
    yield row("each", on_vectors, sql(database, f"SELECT {SIGNAL_SUM.format('signal')} FROM w"),
              sql(plain, f"SELECT {VECTOR_SUM.format('x')} FROM v", "sqlite-vec"),
              sqlite_bound=True)
    yield row("dot", on_vectors, sql(database, "SELECT diff_dot(signal, signal) FROM w"),
              peer("NumPy", blobs.squares, plain), sqlite_bound=True)
    grouped = "SELECT {} AS y FROM points GROUP BY item / 5"
    yield row("signal", on_points,
              producing(database, grouped.format("diff_signal(id, x)"), SIGNAL_SUM),
              producing(plain, grouped.format("json_group_object(CAST(id AS TEXT), x)"), JSON_SUM,
                        "SQLite JSON"), sqlite_bound=True)
    yield row("vote", on_points,
              sql(database, "SELECT diff_vote(label, x) FROM points GROUP BY item"),
              sql(plain, SQL_VOTE, "plain SQL"))
    yield row("plot", on_points,
              sql(database, "SELECT instr(diff_plot(x, y, label), '</svg>') > 0 FROM points"),
              peer("Matplotlib", plot.scatter, points))


def table_rows(side: int, images: int) -> Iterator[Row]:
    graph = Dataset(graphs.weighted_grid, side)
    database, on_graph = tables.graph_database(graph), f"{side * side:,} nodes"
    plain = Database(f"indexed edges of {graph}", (
        partial(plain_table, "g", graph, "src, dst, weight"),
        partial(statement, "CREATE UNIQUE INDEX by_src ON g(src, dst)"),
        partial(statement, "CREATE INDEX by_dst ON g(dst)")), ours=False)
    total = "SELECT count(*), sum(weight) FROM g"
    yield Row("edges", f"Insert and read back a graph of {on_graph}",
              ours(jobs.load, Database("edges", (partial(tables.edges, graph),)), total),
              (peer("indexed table", jobs.load, plain, total),), sqlite_bound=True)
    yield Row("grid", f"`diff_grid` of {on_graph}",
              sql(database, f"SELECT count(*), sum(src + dst) FROM diff_grid({side}, {side})"),
              (sql(plain, SQL_GRID.format(side), "plain SQL"),))
    yield Row("check", f"`diff_check` of {on_graph}",
              sql(database, "SELECT diff_check('g') = 'ok'"),
              (sql(plain, "SELECT integrity_check = 'ok' FROM pragma_integrity_check",
                   "integrity_check"),))
    yield Row("info", f"`diff_info`, `diff_options`, `diff_config` and `diff_version`; {on_graph}",
              sql(database, "SELECT length(diff_info('g')), length(diff_options('g')), "
                            "diff_config('threads'), length(diff_version())"), ())
    stored = tables.search_database(Search(Dataset(signals.first, FASHION, images)))
    yield Row("optimize", f"`diff_optimize` of {images:,} images, warm",
              ours(jobs.optimize, stored), (), Work(warm=True))


SMALL = at_size(chain(value_rows(20), table_rows(30, 1000)), "small")
LARGE = at_size(chain(value_rows(1000), table_rows(250, 10_000)), "large")
