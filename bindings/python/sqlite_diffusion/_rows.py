"""Keys, options and SQL helpers that the modules share. They need only the standard library."""
import re
import sqlite3
from contextlib import contextmanager
from typing import Any, Iterable, Iterator, Mapping

Key = int | str
Signal = bytes | str

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0+)?")
_WHITE_SPACE = " \t\n\v\f\r\xa0"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def key_order(key: Key | float) -> tuple[bool, Key]:
    """Sorts keys as the extension does, and is the same for 7, '7' and '7.0'."""
    if type(key) is int:
        return False, key
    text = str(key).lstrip(_WHITE_SPACE + "\ufeff").rstrip(_WHITE_SPACE)
    whole = _WHOLE_NUMBER.fullmatch(text)
    if whole and -2 ** 63 <= int(whole[1]) < 2 ** 63:
        return False, int(whole[1])
    return True, text


def plain(values: Iterable[Any]) -> list[Any]:
    """Turns NumPy's scalars, which sqlite3 would bind as blobs, into Python's."""
    listed = values.tolist() if hasattr(values, "tolist") else list(values)
    if set(map(type, listed)) <= {int, float, str}:
        return listed
    return [value.item() if hasattr(value, "item") else value for value in listed]


def unquoted(value: str) -> str:
    return value[1:-1].replace("''", "'") if value.startswith("'") else value


def option_list(options: Mapping[str, Any]) -> str:
    """Writes Python values as an option list, leaving out those that are None."""
    items = []
    for name, value in options.items():
        if not name.isidentifier():
            raise ValueError(f"{name!r} is not the name of an option")
        if name == "columns" and isinstance(value, (list, tuple)):
            value = ",".join(map(str, value))
        if getattr(value, "ndim", None) == 0:
            value = value.item()
        if isinstance(value, (int, float, str)):
            text = str(int(value) if isinstance(value, bool) else value).replace("'", "''")
            items.append(f"{name}='{text}'")
        elif value is not None:
            remedy = ("store the graph with store_graph, and pass its name" if name == "graph"
                      else "check its name, and give it a number or text")
            raise TypeError(f"the option {name} is a {type(value).__name__}; {remedy}")
    return ", ".join(items)


def select(connection: sqlite3.Connection, sql: str, *parameters: Any) -> sqlite3.Cursor:
    return tuple_cursor(connection).execute(sql, parameters)


def tuple_cursor(connection: sqlite3.Connection) -> sqlite3.Cursor:
    """Gives tuples, whatever the connection's row_factory."""
    if not hasattr(connection, "cursor"):
        raise TypeError(f"the first argument is a {type(connection).__name__}; pass a connection, "
                        "as from sqlite_diffusion.connect")
    cursor = connection.cursor()
    cursor.row_factory = None
    return cursor


def select_value(connection: sqlite3.Connection, expression: str, *parameters: Any) -> Any:
    return select(connection, f"SELECT {expression}", *parameters).fetchone()[0]


def table_options(connection: sqlite3.Connection, table: str) -> dict[str, str]:
    """What diff_options prints, by name. Quoted values keep their quotes."""
    text = select_value(connection, "diff_options(?)", table) or ""
    return dict(re.findall(r"(\w+)=('(?:[^']|'')*'|[^,]*)", text))


def find_table(connection: sqlite3.Connection, name: str) -> tuple[str, bool]:
    """The name as SQL, and whether the table exists. 'aux.path' is path in the schema aux."""
    def exists(table: str, schema: str | None) -> bool:
        pragma = f"PRAGMA {quoted(schema) + '.' if schema else ''}table_info({quoted(table)})"
        return bool(connection.execute(pragma).fetchall())

    if not isinstance(name, str):
        raise TypeError(f"the table's name is a {type(name).__name__}; give it as text, right "
                        "after the connection")
    schema, _, table = name.partition(".")
    schemas = {"temp", *(row[1].lower() for row in select(connection, "PRAGMA database_list"))}
    if exists(name, None) or not table or schema.lower() not in schemas:
        return quoted(name), exists(name, None)
    return f"{quoted(schema)}.{quoted(table)}", exists(table, schema)


@contextmanager
def atomic(connection: sqlite3.Connection) -> Iterator[None]:
    """Keeps all of the block's writes or none. Outside a transaction, it commits them."""
    is_outermost = not connection.in_transaction
    connection.execute("SAVEPOINT sqlite_diffusion")
    try:
        yield
        connection.execute("RELEASE sqlite_diffusion")
    except BaseException:
        # Some errors end the transaction themselves.
        if connection.in_transaction and is_outermost:
            connection.execute("ROLLBACK")
        elif connection.in_transaction:
            connection.execute("ROLLBACK TO sqlite_diffusion")
            connection.execute("RELEASE sqlite_diffusion")
        raise
