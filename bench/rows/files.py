"""Loading a CSV file of edges, beside the shell's own importer."""
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import settings
from bench.harness.model import Array, Growth, Row, Trial, numbers
from bench.harness.process import cached
from bench.harness.sql import execute
from bench.inputs.databases import Database, scratch_file
from bench.inputs.dataset import generator
from bench.rows.common import ours, peer

EDGES = 2_000_000
EMPTY = Database("empty", ())
PLAIN_TABLE = "CREATE TABLE e(src TEXT, dst TEXT, weight REAL)"


def write_edges(count: int, path: Path) -> None:
    block = 100_000
    random = generator(count)
    with path.open("w") as file:
        file.write("source,target,weight\n")
        for _ in range(count // block):
            src, dst = random.integers(count // 5, size=(2, block)).tolist()
            file.writelines(map("{},{},{:.4f}\n".format, src, dst, random.random(block).tolist()))


def edge_file(count: int) -> Path:
    return cached(settings.FOLDER / "inputs" / f"edges-{count}.csv", partial(write_edges, count))


def totals(database: Path, _: Any) -> Array:
    return numbers(EMPTY.connect(database).execute(
        "SELECT count(*), total(src), total(dst), total(weight) FROM e").fetchone())


def in_shell(command: str) -> Trial:
    database = scratch_file()
    report = database.with_name("peak")
    arguments = ["/usr/bin/time", "-f", "%M", "-o", str(report), "sqlite3", "-init", "/dev/null",
                 str(database), f'.load "{settings.EXTENSION}"', PLAIN_TABLE,
                 command.format(edge_file(EDGES))]
    return Trial(lambda _: execute(arguments), partial(totals, database),
                 peak_mb=lambda: int(report.read_text()) * 1024 / 1e6)


def in_python(count: int) -> Trial:
    path = edge_file(count)
    connection = EMPTY.connect(scratch_file())
    connection.isolation_level = None
    connection.execute(PLAIN_TABLE)
    return Trial(lambda _: connection.execute("INSERT INTO e SELECT * FROM diff_read_edges(?)",
                                              [path.read_bytes()]).rowcount)


JOBS = [
    Row("read-edges", "Read a CSV of 2,000,000 edges into an ordinary table, from the shell",
        ours(in_shell, "INSERT INTO e SELECT * FROM diff_read_edges(readfile('{}'))"),
        (peer("the shell's .import", in_shell, ".import --csv --skip 1 '{}' e"),)),
]
GROWTH = [
    Growth("growth-read-edges", "Read a CSV into an ordinary table: 2,000,000 and 20,000,000 edges",
           ours(in_python, EDGES), ours(in_python, 10 * EDGES)),
]
