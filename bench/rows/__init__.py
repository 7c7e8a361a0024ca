"""Every row, under the name of its table in docs/benchmarks.md."""
from collections.abc import Sequence

from bench.harness.model import Growth, Row
from bench.rows import (conversions, estimators, factor, functions, growth, search, shell,
                        spectral_cliffs, spellings, targets)

TABLES: dict[str, Sequence[Row | Growth]] = {
    "jobs": [*targets.ROWS, *estimators.ROWS, *spectral_cliffs.ROWS],
    "large": [*search.LARGE, *functions.LARGE, *conversions.LARGE, *shell.LARGE],
    "small": [*search.SMALL, *functions.SMALL, *conversions.SMALL, *shell.SMALL],
    "search": search.VARIANTS,
    "factor": factor.ROWS,
    "growth": [*growth.ROWS, *spectral_cliffs.GROWTH],
    "spellings": spellings.ROWS,
}
ROWS = [row for rows in TABLES.values() for row in rows]
