"""Every row, those with a target of their own first."""
from bench.harness.model import Growth, Row
from bench.rows import conversions, factor, functions, growth, search, spellings, targets

ROWS: list[Row | Growth] = [*targets.ROWS, *growth.ROWS, *search.ROWS, *functions.ROWS,
                            *spellings.ROWS, *conversions.ROWS, *factor.ROWS]
