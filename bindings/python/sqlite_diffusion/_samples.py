"""Reads each kind of Python data into a matrix of signals, with their ids and labels."""
import datetime
import os
from dataclasses import dataclass, replace
from typing import Any, Iterable, Mapping, Sequence

import numpy
import pandas
from scipy import sparse

from ._edges import is_anndata
from ._matrices import (as_array, as_matrix, check_keys, has_default_labels, labelled_nodes,
                        refuse_saved_index)
from ._rows import Key, key_order, plain


def sql_values(values: Iterable[Any]) -> list[Any]:
    """Values that sqlite3 can bind: None for a missing one, and text for a date, as in to_sql."""
    if getattr(values, "ndim", 1) != 1:
        raise ValueError("expected one value for each signal, got a table; pass one column, as in "
                         "frame.set_index('id')['label']")
    if isinstance(values, pandas.Index):
        values = values.to_flat_index()
    column = pandas.Series(values) if hasattr(values, "dtype") \
        else pandas.Series(list(values), dtype=object)
    listed = plain(column.astype(object).where(column.notna(), None))
    return [str(value) if isinstance(value, datetime.date) else value for value in listed]


@dataclass(frozen=True)
class Samples:
    matrix: Any  # A signal in each row.
    index: Any  # The data's own names for its rows, as a pandas index; or None.
    nodes: list[Key] | None
    ids: Any  # These two are as the caller gave them, with a column in place of its name.
    labels: Any

    @property
    def has_ids(self) -> bool:
        return self.ids is not None or self.index is not None

    def keys(self) -> Sequence[Key]:
        """The ids, or else the rows' numbers."""
        count = self.matrix.shape[0]
        if not self.has_ids:
            return range(count)
        keys = sql_values(self.index if self.ids is None else self.ids)
        check_keys(keys, "a signal")
        if len(keys) != count:
            raise ValueError(f"there are {count} signals, but {len(keys)} ids; give one for each")
        return keys

    def labels_of(self, keys: Sequence[Key]) -> list[Any]:
        """A Series goes by position only if its index cannot be meant as the ids."""
        labels = self.labels
        if isinstance(labels, pandas.Series) and len(labels) == len(keys):
            if self.index is not None:
                is_parallel = labels.index.equals(self.index)
            else:
                is_parallel = (self.ids is None or has_default_labels(labels.index) or
                               isinstance(self.ids, pandas.Series)
                               and labels.index.equals(self.ids.index))
            labels = labels.array if is_parallel else labels
        return match_labels(labels, keys)


def match_labels(labels: Any, ids: Sequence[Key]) -> list[Any]:
    """A label or None for each id. A Series or dict is looked up by id, and a list by position."""
    if labels is None or not ids:
        return [None] * len(ids)
    if isinstance(labels, (str, os.PathLike)):
        raise ValueError(f"labels is {labels!r}, but the data has no such column; pass a list with "
                         "a label for each signal, or a Series indexed by id. For a file of ids "
                         "and labels, pass pandas.read_csv(path, index_col=0)")
    if not isinstance(labels, (pandas.Series, Mapping)):
        values = sql_values(labels)
        if len(values) != len(ids):
            raise ValueError(f"there are {len(ids)} signals, but {len(values)} labels; give one "
                             "for each, or pass a Series indexed by id")
        return values
    names = sql_values(labels.keys())
    label_of: dict[object, Any] = {}
    for name, label in zip(names, sql_values(labels.values() if isinstance(labels, Mapping)
                                             else labels)):
        if (first := label_of.setdefault(key_order(name), label)) != label:
            raise ValueError(f"id {name!r} has two labels, {first!r} and {label!r}; keep one")
    wanted = list(map(key_order, ids))
    if label_of and label_of.keys().isdisjoint(wanted):
        raise ValueError(f"labels is indexed by {names[:3]}..., but the ids are {list(ids[:3])}...;"
                         " index it by id, or pass labels.to_numpy() to go by position")
    return [label_of.get(key) for key in wanted]


def _with_columns(given: Samples, frame: Any) -> Samples:
    """Replaces the names of columns, given for ids or labels, by those columns."""
    def column(role: str, name: Any) -> Any:
        if not isinstance(name, str):
            return name
        if name not in frame.columns:
            raise ValueError(f"{role} is {name!r}, but the data has no such column; its first are "
                             f"{list(frame.columns[:8])}")
        return frame[name].array

    return replace(given, ids=column("ids", given.ids), labels=column("labels", given.labels))


def _from_frame(frame: Any, given: Samples) -> Samples:
    samples = _with_columns(given, frame)
    named = [name for name in (given.ids, given.labels) if isinstance(name, str)]
    frame = frame.drop(columns=named) if named else frame
    refuse_saved_index(frame)
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "biuf":
            raise TypeError(
                f"the column {name!r} holds {dtype}, not numbers; drop it, or name it as ids or "
                "labels. For rows of (id, node) pass frame.value_counts(), and for rows of (id, "
                "node, value), frame.set_index([id, node])[value]")
    return replace(samples, matrix=as_matrix(frame), index=frame.index,
                   nodes=labelled_nodes(frame.columns, given.nodes))


def _from_anndata(data: Any, given: Samples) -> Samples:
    data = data.to_memory() if data.isbacked else data
    if data.X is None:
        raise ValueError("the AnnData has no X; set it, as in adata.X = adata.layers['counts']")
    return replace(_with_columns(given, data.obs), matrix=as_matrix(data.X), index=data.obs_names,
                   nodes=labelled_nodes(data.var_names, given.nodes))


def _from_series(series: Any, given: Samples) -> Samples:
    ids, labels = ([value] if numpy.isscalar(value) else value
                   for value in (given.ids, given.labels))
    index = None if series.name is None else pandas.Index([series.name])
    return Samples(as_matrix(series.to_frame()).T, index, labelled_nodes(series.index, given.nodes),
                   ids, labels)


def _from_pairs(series: Any, given: Samples) -> Samples:
    """A Series indexed by (id, node), as groupby gives."""
    if series.index.nlevels != 2:
        raise ValueError(f"the Series' index has {series.index.nlevels} levels; use (id, node)")
    entries = pandas.DataFrame({"value": as_matrix(series.to_frame()).ravel()})
    entries["row"], index = series.index.get_level_values(0).factorize()
    entries["column"], nodes = series.index.get_level_values(1).factorize()
    entries = entries.drop_duplicates()
    for is_faulty, fault in (((entries.row < 0) | (entries.column < 0), "lacks its id or node"),
                             (entries.duplicated(["row", "column"]), "has two values")):
        if is_faulty.any():
            raise ValueError(f"the entry {plain(series.index)[is_faulty.idxmax()]} {fault}; drop "
                             "it, or combine the entries first with groupby")
    matrix = sparse.csr_array((entries.value, (entries.row, entries.column)),
                              (len(index), len(nodes)))
    return replace(given, matrix=matrix, index=index, nodes=labelled_nodes(nodes, given.nodes))


def samples_of(data: Any, nodes: Any, ids: Any, labels: Any) -> Samples:
    given = Samples(None, None, None if nodes is None else plain(nodes), ids, labels)
    if isinstance(data, pandas.DataFrame):
        return _from_frame(data, given)
    if is_anndata(data):
        return _from_anndata(data, given)
    if isinstance(data, pandas.Series) and data.index.nlevels == 1:
        return _from_series(data, given)
    if isinstance(ids, str):
        raise ValueError(f"ids is {ids!r}, but the data has no such column; pass a list")
    if isinstance(data, pandas.Series):
        return _from_pairs(data, given)
    if isinstance(data, Mapping):
        raise TypeError("the data is a dict; pass pandas.Series(data) for one signal, or "
                        "pandas.DataFrame(data).T.fillna(0) for a dict of signals by id")
    array = as_array(data)
    if array.ndim == 1:
        raise ValueError("the data has one dimension, but needs a row for each signal; pass "
                         "data.reshape(1, -1) for one signal")
    if array.ndim > 2:  # Images, each read row by row.
        array = array.reshape(array.shape[0], numpy.prod(array.shape[1:]))
    return replace(given, matrix=as_matrix(array))
