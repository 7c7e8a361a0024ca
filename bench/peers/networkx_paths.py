"""NetworkX, whose searches cost only what they visit."""
import networkx
import numpy as np

from bench.harness.model import Trial
from bench.inputs.databases import records
from bench.inputs.dataset import Dataset


def paths(graph: Dataset, threshold: float) -> Trial:
    def run(_: range) -> list[list[float]]:
        network = networkx.Graph()
        network.add_weighted_edges_from(
            records(graph["src"], graph["dst"], -np.log(graph["weight"])))
        searches = networkx.all_pairs_dijkstra_path_length(network, -np.log(threshold))
        lengths = [length for a, reach in searches for b, length in reach.items() if a < b]
        return [[len(lengths), np.exp(-np.array(lengths)).sum()]]
    return Trial(run)
