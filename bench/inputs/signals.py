"""Signals. A searchable set has `values` with `labels`, and `queries` that are not among them."""
import gzip
from pathlib import Path

import numpy as np

from bench.harness import settings
from bench.harness.model import Array
from bench.inputs import graphs
from bench.inputs.dataset import Arrays, Dataset, generator


def read_idx(folder: Path) -> Arrays:
    def read(name: str, header: int) -> Array:
        return np.frombuffer(gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes()),
                             np.uint8, offset=header)
    return {"values": read("train-images-idx3", 16).reshape(-1, 784),
            "labels": read("train-labels-idx1", 8),
            "queries": read("t10k-images-idx3", 16).reshape(-1, 784)}


def fashion() -> Arrays:
    return read_idx(Path("/usr/share/datasets/fashion-mnist"))


def mnist() -> Arrays:
    assert settings.DATA
    return read_idx(settings.DATA / "mnist")


def first(signals: Dataset, count: int) -> Arrays:
    return {field: signals[field][:count] for field in ("values", "labels", "queries")}


def as_floats(signals: Dataset, dtype: str) -> Arrays:
    """Dithered and scaled to [0, 1), so that no narrower type holds the values."""
    random = generator(7)
    return {field: ((signals[field] + random.random(signals[field].shape)) / 256).astype(dtype)
            for field in ("values", "queries")} | {"labels": signals["labels"]}


def searchable(rows: Array, count: int) -> Arrays:
    return {"values": rows[:count], "labels": np.arange(count) % 10, "queries": rows[count:]}


def white_noise(count: int) -> Arrays:
    return searchable(generator(8).standard_normal((count + 2000, 784), np.float32), count)


def patches(images: Dataset, count: int) -> Arrays:
    """8 × 8 pieces of the images, with a little noise so that blank ones do not tie."""
    random, total = generator(9), count + 2000
    pixels = images["values"].reshape(-1, 28, 28)
    windows = np.lib.stride_tricks.sliding_window_view(pixels, (1, 8, 8))
    pieces = windows[tuple(random.integers(n, size=total) for n in windows.shape[:3])]
    noise = random.integers(32, size=(total, 64), dtype=np.uint8)
    return searchable(pieces.reshape(total, 64) // 8 * 7 + noise, count)


def vectors(graph: Dataset, count: int) -> Arrays:
    return {"x": generator(10).random((count, graphs.size(graph)), np.float32)}


def mutations(graph: Dataset, patients: int) -> Arrays:
    """About 50 genes for each patient, in order of patient."""
    random, genes = generator(11), graphs.size(graph)
    owner = np.arange(patients).repeat(random.poisson(50, patients))
    cells = np.unique(owner * genes + random.integers(genes, size=len(owner)))
    return dict(zip(("patient", "gene"), np.divmod(cells, genes)))


def cohort(signals: Dataset, stride: int) -> Arrays:
    return {"chosen": np.arange(len(signals["labels"])) % stride == 0}


def points(count: int) -> Arrays:
    """Labelled points, in groups of ten."""
    random = generator(12)
    return {"item": np.arange(count) // 10, "label": random.integers(10, size=count),
            "x": random.random(count), "y": random.random(count)}
