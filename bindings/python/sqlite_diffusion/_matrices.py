"""Checks arrays and their labels, and brings them to one form."""
from collections import Counter
from typing import Any, Iterable

import numpy
from scipy import sparse

from ._rows import Key, key_order, plain


def is_labelled(values: Any) -> bool:
    """Whether it is a pandas Series or DataFrame, told without importing pandas."""
    return hasattr(values, "iloc")


def has_default_labels(labels: Any) -> bool:
    """Whether a pandas index is the 0, 1, 2, ... that pandas gives to unlabelled data."""
    return type(labels).__name__ == "RangeIndex" and (labels.start, labels.step) == (0, 1)


def refuse_saved_index(frame: Any) -> None:
    if "Unnamed: 0" in frame.columns:
        raise ValueError("the frame's column 'Unnamed: 0' is an index that to_csv saved; "
                         "read the file with index_col=0")


def as_array(values: Any) -> Any:
    if is_labelled(values):
        types = set(values.dtypes) if values.ndim == 2 else {values.dtype}
        is_one_plain_type = len(types) == 1 and isinstance(next(iter(types)), numpy.dtype)
        # Nullable types, or a mixture, would come as objects.
        if not is_one_plain_type and all(dtype.kind in "biuf" for dtype in types):
            return values.to_numpy(numpy.float64, na_value=numpy.nan)
    if numpy.ma.isMaskedArray(values):
        return values.astype(numpy.float64).filled(numpy.nan)
    return values if sparse.issparse(values) else numpy.asarray(values)


def as_matrix(values: Any) -> Any:
    matrix = as_array(values)
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"the array holds {matrix.dtype}; convert it to real numbers")
    if matrix.ndim != 2:
        raise ValueError(f"expected a matrix, got shape {matrix.shape}")
    return matrix


def labelled_nodes(labels: Any, nodes: Iterable[Key] | None) -> list[Key]:
    """pandas' default labels give way to `nodes`. Others must be those nodes."""
    own = plain(labels)
    if nodes is None:
        return own
    given = plain(nodes)
    if has_default_labels(labels):
        return given
    if sorted(map(key_order, own)) != sorted(map(key_order, given)):
        raise ValueError(f"the data is labelled {own[:3]}..., which are not the nodes "
                         f"{given[:3]}...; leave out nodes, or pass .to_numpy() to rename them")
    return own


def check_keys(keys: Iterable[Any], role: str) -> None:
    """Refuses what SQLite could not bind as a key, or would take for a missing one."""
    for key in keys:
        if isinstance(key, str):
            is_key = "\0" not in key and key.strip() != ""
        else:
            is_key = isinstance(key, (int, float)) and abs(key) <= 2 ** 63 and key % 1 == 0
        if not is_key:
            raise ValueError(f"{role} is named {key!r}; use integers or text")


def column_nodes(nodes: Iterable[Key], count: int) -> list[Key]:
    """The nodes that `count` columns stand for, checked."""
    names = plain(nodes)
    check_keys(names, "a node")
    uses = Counter(map(key_order, names))
    if len(names) != count:
        raise ValueError(f"the array has {count} columns, but nodes has {len(names)} names; "
                         "give one for each column")
    if len(uses) != count:
        raise ValueError(f"the columns have {count} names, {len(uses)} of them distinct; merge or "
                         f"rename those that repeat, such as {uses.most_common(1)[0][0][1]!r}")
    return names
