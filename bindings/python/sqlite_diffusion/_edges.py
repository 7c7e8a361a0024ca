"""Reads each kind of Python graph into one list of edges, and inserts that into a table."""
import sqlite3
from dataclasses import dataclass, replace
from typing import Any, Iterable, Iterator, Sequence

import numpy
from scipy import sparse

from ._matrices import (as_array, as_matrix, column_nodes, has_default_labels, is_labelled,
                        labelled_nodes, refuse_saved_index)
from ._rows import Key, key_order, plain

EdgeRow = tuple[Key, Key | None, float]

_END_COLUMNS = (("src", "dst"), ("source", "target"), ("from", "to"))
_ROWS_PER_BLOCK = 1 << 16


@dataclass(frozen=True)
class Edges:
    nodes: list[Any]
    src: Any  # Places in `nodes`.
    dst: Any
    weight: Any
    is_matrix: bool = False  # Then an undirected edge may be there in both directions.
    is_named: bool = True  # Otherwise the nodes are just the rows of a matrix.
    is_directed: bool | None = None  # These two are known only for NetworkX graphs.
    is_multigraph: bool = False

    def __post_init__(self) -> None:
        for edge in numpy.flatnonzero(~(numpy.isfinite(self.weight) & (self.weight >= 0)))[:1]:
            weight = "NaN" if numpy.isnan(self.weight[edge]) else self.weight[edge]
            raise ValueError(f"{self._describe(edge)} holds {weight} as its weight; use a finite "
                             "number >= 0, and 0 where there is no edge")

    def _describe(self, edge: int) -> str:
        return f"the edge {self.nodes[self.src[edge]]!r} - {self.nodes[self.dst[edge]]!r}"

    def table_options(self, **given: Any) -> dict[str, Any]:
        """The options that the graph implies, unless `given` says otherwise."""
        implied = {"directed": self.is_directed or None,
                   "duplicates": "sum" if self.is_multigraph else None}
        return implied | {name: value for name, value in given.items() if value is not None}

    def rows(self, keys: Sequence[Key]) -> Iterator[EdgeRow]:
        """A row for each edge, then for each lone node. Node i is written as `keys[i]`."""
        key_at = numpy.array(keys, object)
        for start in range(0, len(self.src), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            yield from zip(key_at[self.src[block]].tolist(), key_at[self.dst[block]].tolist(),
                           self.weight[block].tolist())
        is_lone = numpy.ones(len(keys), bool)
        is_lone[self.src] = is_lone[self.dst] = False
        for key in key_at[is_lone]:
            yield key, None, 0.0

    def _without_mirror_images(self) -> "Edges":
        """Halves a symmetric matrix, since inserting an edge again costs as much as at first."""
        matrix = sparse.csr_array((self.weight, (self.src, self.dst)), (len(self.nodes),) * 2)
        if (matrix != matrix.T).nnz:
            return self
        kept = self.src <= self.dst
        return replace(self, src=self.src[kept], dst=self.dst[kept], weight=self.weight[kept])

    def _with_mirror_images(self) -> "Edges":
        others = self.src != self.dst
        return replace(self, src=numpy.r_[self.src, self.dst[others]],
                       dst=numpy.r_[self.dst, self.src[others]],
                       weight=numpy.r_[self.weight, self.weight[others]])

    def insert(self, connection: sqlite3.Connection, table: str, keys: Sequence[Key],
               options: dict[str, str]) -> None:
        """`table` is a diff_edges table's name as SQL, and `options` are that table's."""
        edges = self
        if options.get("directed") == "1":
            edges = self._with_mirror_images() if self.is_directed is False else self
        elif self.is_matrix and options.get("duplicates") != "sum":
            edges = self._without_mirror_images()
        rows = edges.rows(keys)
        try:
            connection.executemany(f"INSERT INTO {table}(src, dst, weight) VALUES (?, ?, ?)", rows)
        except sqlite3.IntegrityError as error:
            unwritten = sum(dst is not None for _, dst, _ in rows)
            raise ValueError(
                f"{edges._describe(len(edges.src) - unwritten - 1)} is given twice, with different "
                "weights; combine them with duplicates='sum' or 'max', or, if direction matters, "
                "pass directed=True") from error


def _columns_in_row_order(frame: Any) -> Any:
    """read_csv makes text of the same numbers in the header that it leaves numbers in the index."""
    if not _is_adjacency(frame):
        raise ValueError("the frame's index and columns must name the same nodes, each once; set "
                         "its index, or pass .to_numpy() and nodes")
    places = {key_order(label): place for place, label in enumerate(plain(frame.columns))}
    return frame.iloc[:, [places[key_order(label)] for label in plain(frame.index)]]


def _is_adjacency(frame: Any) -> bool:
    if frame.shape[0] != frame.shape[1]:
        return False
    rows, columns = ({*map(key_order, plain(axis))} for axis in frame.axes)
    return rows == columns and len(rows) == frame.shape[0]


def from_matrix(matrix: Any, nodes: Iterable[Key] | None = None) -> Edges:
    is_named = nodes is not None
    if is_labelled(matrix) and matrix.ndim == 2:
        is_named |= not has_default_labels(matrix.index)
        matrix = _columns_in_row_order(matrix)
        nodes = labelled_nodes(matrix.index, nodes)
    entries = sparse.csr_array(as_matrix(matrix).astype(numpy.float64))
    entries.sum_duplicates()
    entries = entries.tocoo()
    count = entries.shape[0]
    if entries.shape[1] != count:
        raise ValueError(f"an adjacency matrix must be square, not {entries.shape}; pass a list of "
                         "edges as a DataFrame")
    names: list[Any] = list(range(count)) if nodes is None else column_nodes(nodes, count)
    return Edges(names, entries.row, entries.col, entries.data, is_matrix=True, is_named=is_named)


def _edge_columns(frame: Any) -> tuple[int, int, int | None]:
    """The places of the columns that hold each edge's two ends and its weight."""
    refuse_saved_index(frame)
    headings = [str(label).lower() for label in frame.columns]
    others = [place for place, heading in enumerate(headings) if heading != "weight"]
    named = [pair for pair in _END_COLUMNS if set(pair) <= set(headings)]
    ends = [headings.index(end) for end in named[0]] if named else others[:2]
    if len(ends) < 2:
        raise ValueError(f"the frame has only the columns {list(frame.columns)}; a frame of edges "
                         "needs one for each end")
    if "weight" in headings:
        return ends[0], ends[1], headings.index("weight")
    if len(headings) > 3:
        raise ValueError(f"the frame has {len(headings)} columns and none is named weight; select "
                         "the edges' two ends and any weight, as in frame[['a', 'b', 'score']]. "
                         "An adjacency frame needs its nodes as its index")
    return ends[0], ends[1], next((place for place in others if place not in ends), None)


def _from_edge_frame(frame: Any) -> Edges:
    import pandas

    first, second, third = _edge_columns(frame)
    weight = numpy.ones(len(frame))
    if third is not None:
        try:
            weight = as_array(pandas.to_numeric(frame.iloc[:, third])).astype(numpy.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"the column {frame.columns[third]!r} is taken for the weights, but "
                             f"does not hold numbers ({error}); correct it or drop it") from None
    # Each column is numbered alone, since joining integers to floats could round them.
    (src, sources), (dst, targets) = (pandas.factorize(frame.iloc[:, at]) for at in (first, second))
    for row in numpy.flatnonzero(src < 0)[:1]:
        raise ValueError(f"row {plain(frame.index)[row]!r} has no {frame.columns[first]!r}; give "
                         "it a node, or drop it with dropna")
    place, nodes = pandas.factorize(
        pandas.Series(plain(sources) + plain(targets), dtype=object).to_numpy())
    is_edge = dst >= 0  # As in the table, a row without a second end is a lone node.
    return Edges(list(nodes), place[src[is_edge]], place[len(sources) + dst[is_edge]],
                 weight[is_edge])


def _from_networkx(graph: Any) -> Edges:
    place = {node: at for at, node in enumerate(graph)}
    # Reading `edges` caches it on the graph, which scikit-learn takes for a changed parameter.
    listed = graph.copy(as_view=True).edges(data="weight", default=1)
    try:
        edges = numpy.fromiter(
            ((place[a], place[b], weight) for a, b, weight in listed),
            [("src", numpy.intp), ("dst", numpy.intp), ("weight", numpy.float64)])
    except (TypeError, ValueError) as error:
        raise ValueError(f"an edge's attribute 'weight' is not a number ({error})") from None
    return Edges(plain(place), edges["src"], edges["dst"], edges["weight"],
                 is_directed=graph.is_directed(), is_multigraph=graph.is_multigraph())


def is_anndata(data: Any) -> bool:
    return not is_labelled(data) and hasattr(data, "obs_names")


def from_any(graph: Any, nodes: Iterable[Key] | None = None) -> Edges:
    """`nodes` names the rows of a matrix. The other kinds of graph name their own nodes."""
    if is_anndata(graph):
        if "connectivities" not in graph.obsp:
            raise ValueError("the AnnData has no obsp['connectivities']; run scanpy.pp.neighbors, "
                             "or pass a matrix with nodes=adata.obs_names")
        return from_matrix(graph.obsp["connectivities"], labelled_nodes(graph.obs_names, nodes))
    is_frame = is_labelled(graph) and graph.ndim == 2
    if is_frame and _is_adjacency(graph):
        if len(graph) in (2, 3) and has_default_labels(graph.index) and nodes is None:
            raise ValueError("this frame could be an adjacency matrix or a list of edges; name its "
                             "columns src and dst, or pass .to_numpy() for a matrix")
    elif is_frame or hasattr(graph, "is_multigraph"):
        if nodes is not None:
            raise ValueError("this graph names its own nodes; leave out nodes")
        return _from_edge_frame(graph) if is_frame else _from_networkx(graph)
    elif is_labelled(graph) or not hasattr(graph, "shape"):
        raise TypeError(f"the graph is a {type(graph).__name__}; use a NetworkX graph, a DataFrame "
                        "of edges, or an adjacency matrix as a NumPy or SciPy array")
    return from_matrix(graph, nodes)
