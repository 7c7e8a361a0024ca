"""Signals on graphs for SQLite.

`load` adds the extension to a connection. `sqlite_diffusion.arrays` converts NumPy and SciPy
arrays, and `sqlite_diffusion.shards` searches several files on a Dask cluster.
"""
import sqlite3
from pathlib import Path

__all__ = ["load", "loadable_path"]


def loadable_path() -> str:
    """The absolute path of the extension, for other ways of loading it."""
    return str(Path(__file__).resolve().parent / "native" / "diffusion.so")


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
