"""From single cells' principal components to a diffusion map."""
import numpy as np

from bench.harness.model import Array, Row, Target, Trial, Work
from bench.inputs import cells
from bench.inputs.databases import Database, scratch_file
from bench.inputs.dataset import Dataset
from bench.ours import tables
from bench.peers.cells import scanpy_map
from bench.rows.common import ours, peer

CELLS = Dataset(cells.principal_components, 20_000)
NEIGHBOURS = COORDINATES = 14  # scanpy's defaults.


def load_and_map(data: Dataset) -> Trial:
    """Each run loads a new file, so that it pays for the search index too."""
    def run(_: range) -> list[tuple[float, ...]]:
        with Database("cells", ()).connect(scratch_file()) as connection:
            connection.execute("BEGIN")
            tables.labelled_signals(data, "", connection)
            connection.execute("CREATE VIRTUAL TABLE g USING diff_edges")
            connection.execute(f"INSERT INTO g SELECT * FROM diff_affinity('s', {NEIGHBOURS})")
            return connection.execute(
                f"SELECT x, y, z FROM diff_map('g', {COORDINATES})").fetchall()
    return Trial(run)


def correlated(first: Array, second: Array) -> str | None:
    """scanpy weighs edges in another way and scales by the degrees, so the maps are only alike."""
    least = min(abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(first.T, second.T))
    return None if least > 0.95 else f"a coordinate's correlation is only {least:.3f}"


ROWS = [
    Row("cells-map", "Load 50 principal components of 20,000 generated cells, then "
        "`diff_affinity` and `diff_map`, warm", ours(load_and_map, CELLS),
        (peer("scanpy neighbors + diffmap", scanpy_map, CELLS, NEIGHBOURS, COORDINATES),),
        Work(warm=True), Target(5), correlated),
]
