"""Database files, made once by a list of steps, and connections to them."""
import hashlib
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.harness import settings
from bench.harness.model import Array
from bench.harness.process import cached
from bench.inputs.dataset import Dataset

Step = Callable[[sqlite3.Connection], None]
FOLDER = settings.FOLDER / "databases"


@dataclass(frozen=True)
class Database:
    name: str
    steps: tuple[Step, ...]
    ours: bool = True  # Otherwise it is plain SQLite, with sqlite-vec loaded.
    large: bool = False  # Too slow to remake whenever the extension changes.
    mapped: bool = False  # Read with the peers' mmap_size, though it is ours.

    def extension(self) -> Path:
        return settings.EXTENSION if self.ours else settings.sqlite_vec()

    def mmap_size(self) -> int:
        """Mapping the file speeds up the peers' scans; our side keeps SQLite's default."""
        return 0 if self.ours and not self.mapped else 2_000_000_000

    def path(self) -> Path:
        kind = "peers" if not self.ours else "ours-large" if self.large else "ours"
        return cached(FOLDER / kind / f"{self.name}.db", self.write)

    def connect(self, path: Path | None = None) -> sqlite3.Connection:
        connection = sqlite3.connect(path or self.path())
        connection.enable_load_extension(True)
        connection.load_extension(str(self.extension()))
        connection.execute(f"PRAGMA mmap_size = {self.mmap_size()}")
        return connection

    def fill(self, path: Path) -> sqlite3.Connection:
        with self.connect(path) as connection:
            connection.execute("BEGIN")
            for step in self.steps:
                step(connection)
        return connection

    def write(self, path: Path) -> None:
        self.fill(path).close()

    def writable_copy(self) -> sqlite3.Connection:
        """Commits each statement, with the usual settings for many small writes."""
        connection = self.connect(Path(shutil.copy(self.path(), scratch_file())))
        connection.isolation_level = None
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        return connection


def scratch_file() -> Path:
    return Path(tempfile.mkdtemp(dir=settings.SCRATCH), "new.db")


def discard_stale(large_too: bool) -> None:
    """Removes the databases that another build of the extension wrote."""
    stamp = FOLDER / "ours" / hashlib.sha256(settings.EXTENSION.read_bytes()).hexdigest()
    if large_too:
        shutil.rmtree(FOLDER / "ours-large", ignore_errors=True)
    if not stamp.exists():
        shutil.rmtree(stamp.parent, ignore_errors=True)
        stamp.parent.mkdir(parents=True)
        stamp.touch()


def records(*columns: Array) -> Iterator[tuple[Any, ...]]:
    """Rows of Python values, a block at a time. A matrix's rows become blobs."""
    block = 4096
    for at in range(0, len(columns[0]), block):
        pieces = (column[at:at + block] for column in columns)
        yield from zip(*(piece if piece.ndim > 1 else piece.tolist() for piece in pieces))


def plain_table(name: str, data: Dataset, columns: str, connection: sqlite3.Connection) -> None:
    """An ordinary table of the named arrays, with an `id` from 0."""
    fields = columns.split(", ")
    connection.execute(f"CREATE TABLE {name}(id INTEGER PRIMARY KEY, {columns})")
    connection.executemany(
        f"INSERT INTO {name} VALUES (?{', ?' * len(fields)})",
        ((id, *row) for id, row in enumerate(records(*(data[field] for field in fields)))))


def statement(sql: str, connection: sqlite3.Connection) -> None:
    connection.execute(sql)
