"""A contender that is one SQL statement, run from Python or by a new sqlite3 shell."""
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bench.harness.model import Array, Contender, Row, Trial, numbers
from bench.inputs.databases import Database, scratch_file


@dataclass(frozen=True)
class Query:
    database: Database
    sql: str  # May use {first} and {last}, the range of items.
    answer: Callable[[Any], Array] = numbers
    check: str | None = None  # Gives the answer, untimed, where `sql` only measures its size.
    shell: bool = False
    writes: bool = False  # The shell is given a copy of the file.

    def __call__(self) -> Trial:
        return self.in_shell() if self.shell else self.in_python()

    def text(self, items: range) -> str:
        return self.sql.format(first=items[0], last=items[-1])

    def checked(self, rows: Any) -> Array:
        return self.answer(self.database.connect().execute(self.check).fetchall()
                           if self.check else rows)

    def in_python(self) -> Trial:
        connection = self.database.connect()
        return Trial(lambda items: connection.execute(self.text(items)).fetchall(), self.checked)

    def shell_command(self) -> list[str]:
        path = self.database.path()
        file = [shutil.copy(path, scratch_file())] if self.writes else ["-readonly", path]
        return ["sqlite3", "-init", "/dev/null", "-nullvalue", "nan",
                "-mmap", str(self.database.mmap_size()), *map(str, file),
                f'.load "{self.database.extension()}"']

    def in_shell(self) -> Trial:
        command = self.shell_command()
        statements = []

        def run(items: range) -> str:
            statements.append(self.text(items))
            return execute([*command, statements[-1]]).stdout

        def peak_mb() -> float:
            measured = execute(["/usr/bin/time", "-f", "%M", *self.shell_command(), statements[0]])
            return int(measured.stderr.split()[-1]) * 1024 / 1e6

        return Trial(run, lambda text: self.checked([line.split("|") for line in text.split()]),
                     self.database.path(), peak_mb)


def execute(command: list[str]) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(" ".join(done.stderr.split()) or f"sqlite3 ended with {done.returncode}")
    return done


def also_in_shell(row: Row) -> Row:
    """Adds our time from a new shell, if the job is one statement and was timed from Python."""
    query = row.ours.start
    if not isinstance(query, Query) or query.shell:
        return row
    return replace(row, shell=Contender("the shell", replace(query, shell=True)))
