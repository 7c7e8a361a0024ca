"""Graphs on nodes 0 to size - 1, as arrays `src`, `dst`, `weight` and `size`; each edge once."""
import numpy as np

from bench.harness import settings
from bench.harness.model import Array
from bench.inputs.dataset import Arrays, Dataset, generator


def size(graph: Dataset) -> int:
    return graph["size"].item()


def unweighted(a: Array, b: Array) -> Arrays:
    """Drops loops and repeats, and numbers the nodes that are left without gaps."""
    nodes, ends = np.unique(np.stack([a, b])[:, a != b], return_inverse=True)
    ends = ends.reshape(2, -1)
    src, dst = np.divmod(np.unique(ends.min(axis=0) * len(nodes) + ends.max(axis=0)), len(nodes))
    return {"src": src, "dst": dst, "weight": np.ones(len(src)), "size": np.array(len(nodes))}


def grid(side: int) -> Arrays:
    node = np.arange(side * side).reshape(side, side)
    return unweighted(np.append(node[:, :-1], node[:-1]), np.append(node[:, 1:], node[1:]))


def mesh(side: int) -> Arrays:
    node = np.arange(side**3).reshape(side, side, side)
    return unweighted(np.concatenate([node[:-1], node[:, :-1], node[:, :, :-1]], axis=None),
                      np.concatenate([node[1:], node[:, 1:], node[:, :, 1:]], axis=None))


def weighted_grid(side: int) -> Arrays:
    edges = grid(side)
    return edges | {"weight": generator(1).uniform(0.1, 1, len(edges["src"]))}


def perturbed(graph: Dataset) -> Arrays:
    weight = graph["weight"] * generator(2).uniform(0.95, 1.05, len(graph["weight"]))
    return {field: graph[field] for field in ("src", "dst", "size")} | {"weight": weight}


def random_graph(nodes: int) -> Arrays:
    return unweighted(*generator(3).integers(nodes, size=(2, 10 * nodes)))


def neighbour_graph(signals: Dataset) -> Arrays:
    """Joins each signal to its 10 nearest."""
    import faiss  # Kept out of the processes that only read this graph.

    values = signals["values"].astype(np.float32)
    nearest = faiss.knn(values, values, 11)[1]
    return unweighted(np.arange(len(values)).repeat(11), nearest.ravel())


def cube_neighbours(count: int) -> Arrays:
    """Joins each of `count` random points in a cube to its 10 nearest."""
    from scipy.spatial import KDTree  # Kept out of the processes that only read this graph.

    points = generator(13).random((count, 3))
    return unweighted(np.arange(count).repeat(11), KDTree(points).query(points, 11)[1].ravel())


def irefindex() -> Arrays:
    assert settings.DATA
    genes = np.loadtxt(settings.DATA / "ucec/network_irefindex.csv.gz", str, delimiter=",")[1:]
    return unweighted(*genes.T)


def scale_free() -> Arrays:
    """Stands in for iRefIndex: about as many nodes and edges, and as uneven degrees."""
    nodes = 15_200
    chance = np.arange(1, nodes + 1) ** -0.85
    return unweighted(*generator(4).choice(nodes, size=(2, 165_000), p=chance / chance.sum()))


def node_pairs(graph: Dataset) -> Arrays:
    a, b = generator(5).integers(size(graph), size=(2, 10_000))
    return {"a": a, "b": b}


def seeds(graph: Dataset) -> Arrays:
    """One of ten labels on every 20th node."""
    node = np.arange(0, size(graph), 20)
    return {"node": node, "label": generator(6).integers(10, size=len(node))}
