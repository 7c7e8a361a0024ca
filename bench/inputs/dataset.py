"""Named arrays, computed once and kept on disk."""
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.harness import settings
from bench.harness.model import Array
from bench.harness.process import cached

Arrays = dict[str, Array]


class Dataset:
    """The arrays that make(*arguments) returns. The name says how they were made."""

    def __init__(self, make: Callable[..., Arrays], *arguments: Any) -> None:
        self.make = make
        self.arguments = arguments

    def __str__(self) -> str:
        return f"{self.make.__name__}({','.join(map(str, self.arguments))})"

    def __getitem__(self, field: str) -> Array:
        """Mapped, so that a process is charged only for what it reads."""
        folder = cached(settings.FOLDER / "inputs" / str(self), self.write)
        return np.asarray(np.load(folder / f"{field}.npy", mmap_mode="r"))

    def write(self, folder: Path) -> None:
        folder.mkdir()
        for field, array in self.make(*self.arguments).items():
            np.save(folder / field, np.ascontiguousarray(array))


def generator(*seed: int) -> np.random.Generator:
    return np.random.default_rng(seed)
