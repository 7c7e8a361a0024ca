"""SQL helpers that the modules share."""
import sqlite3
from typing import Any, Iterable

Key = int | str
Signal = bytes | str


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def plain(values: Iterable[Any]) -> list[Any]:
    """Turns NumPy's scalars, which sqlite3 would bind as blobs, into Python's."""
    return [value.item() if hasattr(value, "item") else value for value in values]


def select(connection: sqlite3.Connection, sql: str, *parameters: Any) -> sqlite3.Cursor:
    """Gives tuples, whatever the connection's row_factory."""
    cursor = connection.cursor()
    cursor.row_factory = None
    return cursor.execute(sql, parameters)


def select_value(connection: sqlite3.Connection, expression: str, *parameters: Any) -> Any:
    return select(connection, f"SELECT {expression}", *parameters).fetchone()[0]
