"""Paths, which bench.mk passes to every process through the environment."""
import os
from pathlib import Path

FOLDER = Path(os.environ.get("BENCH_DIR", "build/bench")).resolve()
EXTENSION = Path(os.environ.get("EXTENSION", "build/diffusion.so")).resolve()
DATA = Path(os.environ["DATA"]).resolve() if os.environ.get("DATA") else None
CORES = len(os.sched_getaffinity(0))

SCRATCH = FOLDER / "scratch"


def sqlite_vec() -> Path:
    return next(FOLDER.glob("npm/node_modules/sqlite-vec-*/vec0.so"))
