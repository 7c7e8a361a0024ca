"""What a row of the benchmark is made of."""
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from bench.harness import agreement

Array: TypeAlias = np.ndarray


def numbers(result: Any) -> Array:
    return np.array(result, dtype=float)


@dataclass(frozen=True)
class Trial:
    """A contender that has been set up."""

    run: Callable[[range], Any]  # Does these items of the job: queries, pairs, columns.
    answer: Callable[[Any], Array] = numbers  # Untimed: run's result, in order of item.
    file: Path | None = None  # The database, where its size matters.
    peak_mb: Callable[[], float] | None = None  # Where another process does the work.


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    start: Callable[[], Trial]  # Pickled, then called in a new process.
    part: int | None = None  # Does only this many items, and its time is scaled up.


@dataclass(frozen=True)
class Work:
    """Warm: the time of one item, after set-up and a first round. Otherwise: of everything."""

    count: int = 1
    unit: str = "items"
    warm: bool = False
    prepared: bool = False  # Each round is set up afresh, and the set-up is not timed.


@dataclass(frozen=True)
class Target:
    speedup: float = 2  # Over the fastest peer.
    peak_mb: float | None = None
    memory_share: float | None = None  # Of that peer's peak.
    file_share: float | None = None  # Of that peer's file.


@dataclass(frozen=True)
class Row:
    name: str
    job: str
    ours: Contender
    peers: tuple[Contender, ...]
    work: Work = Work()
    target: Target = Target()
    agree: agreement.Check = agreement.close(1e-6)
    shell: Contender | None = None  # Ours again, from a new shell: checked, but given no ratio.
    skip: str | None = None
    sqlite_bound: bool = False  # SQLite's own work sets the time, so the target does not apply.


@dataclass(frozen=True)
class Growth:
    """One job at two sizes, ten times apart."""

    name: str
    job: str
    small: Contender
    large: Contender
    work: Work = Work()
    time_exponent: float = 1  # What the job needs.
    # A warm step of linear work at both sizes, whose exponent shows what the caches add.
    yardstick: tuple[Contender, Contender] | None = None


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float
    idle_mb: float
    file_mb: float | None
    answer: Array
