"""Adds what to do in Python to errors that are worded for SQL."""
import difflib
import re
import sqlite3

from ._rows import find_table, select

_HINTS = {
    "^no such function: readfile": "only the sqlite3 shell has readfile: write ? in its place, and "
                                   "pass a pathlib.Path",
    "give the file's bytes, not its name": "in Python, write ? and pass a pathlib.Path",
    "node 0 has the value '": "for a list of nodes, pass dict.fromkeys(nodes, 1)",
    "unknown option '{": "pass options as text, such as 'alpha=2'",
    "^Binding 1 has no name": "to bind a dict as a signal, put it in a list",
}


def _for_missing_name(connection: sqlite3.Connection, name: str) -> str:
    modules, functions = ({row[0] for row in select(connection, f"PRAGMA {kind}_list")}
                          for kind in ("module", "function"))
    if "diff_version" not in functions:
        return "the extension is not loaded: use sqlite_diffusion.connect"
    if name in modules:
        return f"it gives rows: write SELECT * FROM {name}(...)"
    if name in functions:
        return f"it gives one value: write SELECT {name}(...)"
    nearest, = difflib.get_close_matches(name, sorted(modules | functions), 1, cutoff=0)
    return f"check its spelling: the nearest name is {nearest}"


def _hint(connection: sqlite3.Connection, message: str) -> str | None:
    if missing := re.match(r"no such (?:function|table|module): (diff_\w+)", message):
        return _for_missing_name(connection, missing[1].lower())
    column = re.fullmatch(r"no such column: (\w+)", message)
    if column and find_table(connection, column[1])[1]:
        return f"to pass the table's name to a function, quote it: '{column[1]}'"
    return next((hint for pattern, hint in _HINTS.items() if re.search(pattern, message)), None)


def add_hint(connection: sqlite3.Connection, error: sqlite3.Error) -> None:
    if hint := _hint(connection, str(error)):
        error.args = (f"{str(error).rstrip('.')}; {hint}",)
