"""SQL helpers that the modules share."""
import re
import sqlite3
from typing import Any, Iterable

Key = int | str
Signal = bytes | str


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def key_order(key: Key) -> tuple[bool, Key]:
    """Sorts keys as the extension does, and is the same for 7, '7' and '7.0'."""
    whole = re.fullmatch(r"(0|-?[1-9][0-9]{0,18})(\.0+)?", str(key))
    if whole and -2 ** 63 <= int(whole[1]) < 2 ** 63:
        return False, int(whole[1])
    return True, key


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
