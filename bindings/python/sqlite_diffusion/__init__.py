"""Signals on graphs for SQLite.

`connect` opens a database with the extension loaded, and `load` adds it to an open connection.
These modules need other packages, so each is imported only when it is used:

frames      stores files, DataFrames, NetworkX graphs and AnnData, and returns DataFrames
estimators  a transformer and a classifier for scikit-learn
arrays      converts NumPy and SciPy arrays, to bind in your own SQL
shards      searches several files on a Dask cluster
"""
import importlib
import sqlite3
import sys
from pathlib import Path
from typing import Any

__all__ = ["connect", "load", "loadable_path"]

_MODULES = ("frames", "estimators", "arrays", "shards")
_OPCODES_BETWEEN_SIGNAL_CHECKS = 20_000


def loadable_path() -> str:
    """The absolute path of the extension, for other ways of loading it."""
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    return str(Path(__file__).resolve().parent / "native" / f"diffusion.{suffix}")


def load(connection: sqlite3.Connection) -> None:
    """Adds the diff_ tables and functions, and leaves extension loading turned off."""
    if not hasattr(connection, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            "this connection cannot load SQLite extensions. If it comes from sqlite3.connect, this "
            "Python was built without them: use Debian's or conda-forge's, or rebuild it with "
            "--enable-loadable-sqlite-extensions (for pyenv, in PYTHON_CONFIGURE_OPTS)")
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        connection.enable_load_extension(False)


def connect(database: str | Path = ":memory:", **arguments: Any) -> sqlite3.Connection:
    """sqlite3.connect, then `load`. On this connection Ctrl-C stops a long query."""
    connection = sqlite3.connect(database, **arguments)
    try:
        load(connection)
    except BaseException:
        connection.close()
        raise
    # Python handles signals only while it runs Python code, so have SQLite call some.
    connection.set_progress_handler(lambda: None, _OPCODES_BETWEEN_SIGNAL_CHECKS)
    return connection


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}; beside "
                         f"{', '.join(__all__)}, it has the modules {', '.join(_MODULES)}")
