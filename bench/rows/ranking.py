"""Ranking nodes, averaging signals, and smoothing sparse features."""
from functools import partial

from bench.harness import settings
from bench.harness.model import Row, Target
from bench.inputs import graphs, sparse
from bench.inputs.databases import Database, plain_table
from bench.inputs.dataset import Dataset
from bench.ours.sparse import documents, stored
from bench.peers import ranking
from bench.rows.common import peer, sql, vectors

RESTART, TOP = 0.3, 20
GENES = Dataset(graphs.irefindex if settings.DATA else graphs.scale_free)
SETS = Dataset(sparse.seed_sets, GENES, 446)


def rank(name: str, column: str, null: str, target: Target) -> Row:
    where = "iRefIndex" if settings.DATA else "a graph like iRefIndex"
    return Row(name, f"The top {TOP} nodes by {column} for each of 446 seed sets on {where}",
               sql(stored(GENES, SETS, "(graph=g)"),
                   f"SELECT {column} FROM diff_rank_all('s', {TOP}, "
                   f"'kernel=restart, restart={RESTART}, seeds=exclude, null={null}')"),
               (peer("scikit-sparse, NumPy", ranking.by_score if null == "none" else ranking.by_z,
                     GENES, SETS, RESTART, TOP),), target=target)


def smooth(name: str, job: str, graph: Dataset, vocabulary: int, kernel: str) -> Row:
    words = Dataset(sparse.words, graph, vocabulary)
    rows = f"FROM diff_smooth('g', 's', 'kernel={kernel}')"
    plain = Database(f"documents {words}", (partial(documents, words),), ours=False)
    return Row(name, f"`diff_smooth` of 10 words a node out of {vocabulary:,}: {job}",
               sql(stored(graph, words), f"SELECT signal {rows}",
                   check=f"SELECT diff_dot(signal, signal) {rows}"),
               (peer("SciPy", ranking.smooth, graph, words, kernel == "walk", plain),),
               target=Target(1, peak_mb=300))


def mean() -> Row:
    data = vectors(Dataset(graphs.grid, 28), 20_000)
    steps = (partial(plain_table, "v", data, "x"),)
    ours, plain = (Database(str(data), steps, is_ours, mapped=True) for is_ours in (True, False))
    return Row("mean", "`diff_mean` of 20,000 blobs of 784 values",
               sql(ours, "SELECT value FROM diff_each("
                         "(SELECT diff_mean(diff_vector(x, 'float32')) FROM v))"),
               (peer("NumPy", ranking.mean, plain),))


NEIGHBOURS = Dataset(graphs.cube_neighbours, 20_000)
SINGLES = Dataset(sparse.single_seeds, NEIGHBOURS)
JOBS = [rank("rank", "score", "none", Target(3)),
        rank("rank-z", "z", "degree", Target(5, peak_mb=300)),
        mean()]
CLIFFS = [
    Row("cliff-rank-walks", "The top 5 nodes two steps from each of 20,000 seeds, on 20,000 nodes",
        sql(stored(NEIGHBOURS, SINGLES, "(graph=g)"),
            "SELECT score FROM diff_rank_all('s', 5, 'kernel=walk, t=2')"),
        (peer("SciPy", ranking.by_two_steps, NEIGHBOURS, SINGLES, 5),), target=Target(1)),
    smooth("cliff-smooth-words", "one step on 20,000 nodes", NEIGHBOURS, 10_000, "walk"),
    smooth("cliff-smooth-more-words", "one step on 20,000 nodes", NEIGHBOURS, 100_000, "walk"),
    smooth("cliff-smooth-components", "the resolvent on 1,000 components",
           Dataset(sparse.cliques, 1000), 10_000, "resolvent"),
]
