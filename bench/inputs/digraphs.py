"""Directed graphs, in the form of graphs.py; each edge runs from `src` to `dst`."""
import numpy as np

from bench.harness.model import Array
from bench.inputs import graphs
from bench.inputs.dataset import Arrays, Dataset, generator


def arrows(a: Array, b: Array) -> Arrays:
    """Drops loops and repeats, and numbers the nodes that are left without gaps."""
    nodes, ends = np.unique(np.stack([a, b])[:, a != b], return_inverse=True)
    ends = ends.reshape(2, -1)
    src, dst = np.divmod(np.unique(ends[0] * len(nodes) + ends[1]), len(nodes))
    return {"src": src, "dst": dst, "weight": np.ones(len(src)), "size": np.array(len(nodes))}


def random_digraph(nodes: int) -> Arrays:
    return arrows(*generator(21).integers(nodes, size=(2, 8 * nodes)))


def hubs(nodes: int) -> Arrays:
    """Degrees follow a power law, and many nodes are sinks."""
    chance = np.arange(1, nodes + 1) ** -0.9
    ends = generator(22).choice(nodes, size=(2, 8 * nodes), p=chance / chance.sum())
    return arrows(generator(23).permutation(nodes)[ends[0]], ends[1])


def citations(nodes: int) -> Arrays:
    """No cycles: each node cites eight earlier ones."""
    src = np.arange(nodes).repeat(8)
    return arrows(src, (src * generator(24).random(len(src)) ** 0.3).astype(int))


def streets(side: int) -> Arrays:
    """A grid in which a fifth of the directions are closed."""
    grid = graphs.grid(side)
    ends = np.stack([np.append(grid["src"], grid["dst"]), np.append(grid["dst"], grid["src"])])
    return arrows(*ends[:, generator(25).random(ends.shape[1]) > 0.2])


def far_apart(nodes: int) -> Arrays:
    """Weights that spread over twelve orders of magnitude."""
    edges = random_digraph(nodes)
    return edges | {"weight": 10 ** generator(26).uniform(-6, 6, len(edges["src"]))}


def seed_sets(graph: Dataset) -> Arrays:
    return {"nodes": np.array([generator(27, item).choice(graphs.size(graph), 20, replace=False)
                               for item in range(64)])}
