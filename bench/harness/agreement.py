"""Checks that two contenders gave the same answer. Each returns the difference, or None."""
from collections.abc import Callable

import numpy as np

Check = Callable[[np.ndarray, np.ndarray], str | None]


def close(tolerance: float, share: float = 1) -> Check:
    """At least `share` of the numbers are within `tolerance` of the largest magnitude."""
    def check(first: np.ndarray, second: np.ndarray) -> str | None:
        error = abs(first - second)
        within = error <= tolerance * np.nanmax(abs(second))
        if within.mean() >= share:
            return None
        return f"{(~within).sum()} of {within.size} numbers differ, by up to {error.max():.3g}"
    return check


def recall(first: np.ndarray, second: np.ndarray) -> float:
    """The share of ids that the lists have in common, item by item."""
    return float(np.mean([np.isin(a, b).mean() for a, b in zip(first, second)]))


def neighbours(least_recall: float = 0.99, tolerance: float = 1e-3) -> Check:
    """For (id, distance) lists. The defaults allow for the rounding of float32 peers."""
    def check(first: np.ndarray, second: np.ndarray) -> str | None:
        found = recall(first[..., 0], second[..., 0])
        if found < least_recall:
            return f"only {found:.1%} of the neighbours are the same"
        return close(tolerance)(first[..., 1], second[..., 1])
    return check


def compare(check: Check, whole: np.ndarray, other: np.ndarray, is_part: bool) -> str | None:
    if is_part:
        whole = whole[:len(other)]
    if whole.shape != other.shape or not whole.size:
        return f"the answers have shapes {whole.shape} and {other.shape}"
    return check(whole, other)
