"""NumPy on vectors that live in an ordinary SQLite table."""
import numpy as np

from bench.harness.model import Array, Trial
from bench.inputs.databases import Database


def squares(database: Database) -> Trial:
    connection = database.connect()

    def run(_: range) -> Array:
        blobs = [blob for blob, in connection.execute("SELECT x FROM v")]
        rows = np.frombuffer(b"".join(blobs), np.float32).reshape(len(blobs), -1)
        return np.einsum("ij,ij->i", rows, rows)[:, None]
    return Trial(run)
