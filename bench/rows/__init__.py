"""Every row, under the name of its table in docs/benchmarks.md."""
from collections.abc import Sequence

from bench.harness.model import Growth, Row
from bench.rows import cells
from bench.rows import conversions
from bench.rows import directed
from bench.rows import estimators
from bench.rows import factor
from bench.rows import files
from bench.rows import functions
from bench.rows import growth
from bench.rows import learning
from bench.rows import ranking
from bench.rows import search
from bench.rows import search_cliffs
from bench.rows import shell
from bench.rows import solver_cliffs
from bench.rows import spectral_cliffs
from bench.rows import spellings
from bench.rows import targets

TABLES: dict[str, Sequence[Row | Growth]] = {
    "jobs": [
        *targets.ROWS,
        *estimators.ROWS,
        *ranking.JOBS,
        *learning.ROWS,
        *cells.ROWS,
        *files.JOBS,
        *directed.JOBS,
    ],
    "cliffs": [
        *search_cliffs.ROWS,
        *solver_cliffs.ROWS,
        *spectral_cliffs.ROWS,
        *ranking.CLIFFS,
        *directed.CLIFFS,
    ],
    "large": [*search.LARGE, *functions.LARGE, *conversions.LARGE, *shell.LARGE],
    "small": [*search.SMALL, *functions.SMALL, *conversions.SMALL, *shell.SMALL],
    "search": search.VARIANTS,
    "factor": factor.ROWS,
    "growth": [*growth.ROWS, *files.GROWTH, *spectral_cliffs.GROWTH],
    "spellings": spellings.ROWS,
}
ROWS = [row for rows in TABLES.values() for row in rows]
