"""Gives every core to a peer that would use one."""
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from bench.harness import settings
from bench.harness.model import Array

Outcome = TypeVar("Outcome")
libraries = cache(ThreadpoolController)


def single_threaded() -> None:
    """OpenMP, which BLAS and FAISS run on, keeps this limit for the calling thread alone."""
    libraries().limit(limits=1, user_api="openmp")


POOL = ThreadPoolExecutor(settings.CORES, initializer=single_threaded)


def on_all_cores(function: Callable[[Array], Outcome], rows: Array) -> list[Outcome]:
    """Calls the function on an equal share of the rows in each thread."""
    return list(POOL.map(function, np.array_split(rows, min(settings.CORES, len(rows)))))
