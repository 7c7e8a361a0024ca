"""Descriptions of jobs, which our side and the peers both read."""
from dataclasses import dataclass

from bench.harness.model import Array
from bench.inputs import graphs
from bench.inputs.dataset import Dataset

PIXELS = Dataset(graphs.grid, 28)
SAMPLE_STRIDE = 500  # Of the smoothed signals, every 500th is compared.


@dataclass(frozen=True)
class Search:
    signals: Dataset
    graph: Dataset = PIXELS
    alpha: float = 1
    norm: str = "2"
    k: int = 10
    stride: int = 1  # Only every stride-th signal is a candidate.
    text_keys: bool = False


def cycle(pool: Array, items: range) -> Array:
    return pool.take(items, axis=0, mode="wrap")


def spread_columns(signals: Dataset, items: range) -> list[int]:
    """An order of the columns in which any first part is typical, not one blank corner."""
    return [item * 97 % signals["values"].shape[1] for item in items]
