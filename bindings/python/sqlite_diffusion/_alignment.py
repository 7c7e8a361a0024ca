"""Matches the columns of an estimator's X to the nodes of its graph."""
from dataclasses import replace
from typing import Any, Hashable

import numpy

from ._edges import Edges
from ._rows import key_order, plain


def _identity(node: Any) -> Hashable:
    """7 and '7' are one node, as in SQL. NetworkX's nodes may also be tuples or other objects."""
    return key_order(node) if isinstance(node, (int, float, str)) else (None, node)


def nodes_of_columns(edges: Edges, width: int, labels: list[Any] | None, nodes: Any) -> list[Any]:
    """The node that each column stands for. `labels` are a DataFrame's, and `nodes` the user's."""
    if nodes is not None:
        nodes = plain(nodes)
        if len(nodes) != width:
            raise ValueError(f"X has {width} feature(s), but nodes has {len(nodes)} names; give "
                             "one for each column")
        if edges.is_named and labels and [*map(_identity, labels)] != [*map(_identity, nodes)]:
            raise ValueError("the columns of X name their nodes, and nodes differs from them; "
                             "leave out nodes, or pass X.to_numpy()")
        return list(nodes)
    if edges.is_named and labels:
        return labels
    if not edges.is_named and len(edges.nodes) != width:
        raise ValueError(f"X has {width} feature(s), but the graph has {len(edges.nodes)} nodes; "
                         "give a column for each node, or list the columns' node numbers in nodes")
    numbers = set(map(_identity, range(width)))
    for node in edges.nodes:
        if _identity(node) not in numbers:
            raise ValueError(
                f"X has {width} feature(s) without names, so none stands for the graph's node "
                f"{node!r}; pass nodes, with the node of each column, or make X a DataFrame (in a "
                "Pipeline, with set_output(transform='pandas'))")
    return list(range(width))


def columns_first(edges: Edges, columns: list[Any], unknown: str) -> tuple[Edges, Any]:
    """Renumbers the graph so that column j is node j, and its other nodes come last.

    Also returns the columns that count, or None if all do.
    """
    if len(set(map(_identity, columns))) < len(columns):
        raise ValueError("two columns of X stand for one node; merge or rename them")
    identities = list(map(_identity, edges.nodes))
    known = set(identities)
    is_known = [_identity(node) in known for node in columns]
    if not any(is_known):
        raise ValueError(f"no column of X is a node of the graph: the columns are {columns[:3]}... "
                         f"and the nodes {edges.nodes[:3]}...; name them alike")
    if unknown == "error" and not all(is_known):
        raise ValueError(f"column {columns[is_known.index(False)]!r} of X is not a node of the "
                         "graph; add it, or set unknown='ignore' or unknown='isolated'")
    kept = numpy.flatnonzero(is_known) if unknown == "ignore" and not all(is_known) else None
    if kept is not None:
        columns = [columns[column] for column in kept]
    nodes = {_identity(node): node for node in columns}
    for identity, node in zip(identities, edges.nodes):
        nodes.setdefault(identity, node)
    place_of = {identity: place for place, identity in enumerate(nodes)}
    places = numpy.array([place_of[identity] for identity in identities], numpy.intp)
    return replace(edges, nodes=list(nodes.values()), src=places[edges.src],
                   dst=places[edges.dst]), kept
