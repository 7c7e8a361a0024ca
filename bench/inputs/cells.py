"""Point clouds like those of single-cell data, and their graphs."""
import numpy as np

from bench.inputs.dataset import Arrays, generator


def principal_components(count: int) -> Arrays:
    """Cells that mature along a trunk and then one of three branches, in 50 noisy dimensions."""
    random = generator(31)
    age, branch = random.random(count), random.integers(3, size=count)
    values = random.standard_normal((count, 50)) * np.linspace(1.5, 0.7, 50)
    values[:, 0] += 30 * np.minimum(age, 0.5)
    values[np.arange(count), 1 + branch] += (25 + 8 * branch) * np.maximum(age - 0.5, 0)
    return {"values": values.astype(np.float32), "labels": branch}


def heavy_tailed_graph(count: int) -> Arrays:
    """Gaussian weights of one width on the 8-NN graph of Student's t with 3 degrees of freedom.

    Outliers hang on by weights down to 1e-308. Those whose weights vanish are left out.
    """
    # Kept out of the processes that only read this graph.
    from scipy import sparse
    from scipy.sparse import csgraph
    from scipy.spatial import KDTree

    points = generator(32).standard_t(3, (count, 3))
    distance, nearest = (found[:, 1:] for found in KDTree(points).query(points, 9))
    weight = np.exp(-(distance / np.median(distance)) ** 2)
    weight[weight < 1e-307] = 0
    joined = sparse.csr_array((weight.ravel(), (np.arange(count).repeat(8), nearest.ravel())),
                              (count, count))
    joined = joined.maximum(joined.T)
    joined.eliminate_zeros()
    component = csgraph.connected_components(joined)[1]
    kept = np.flatnonzero(component == np.bincount(component).argmax())
    upper = sparse.triu(joined[kept][:, kept]).tocoo()
    return {"src": upper.row, "dst": upper.col, "weight": upper.data, "size": np.array(len(kept))}
