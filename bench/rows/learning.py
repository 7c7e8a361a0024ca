"""Tuning and clustering, beside scikit-learn."""
from dataclasses import replace

from bench.harness import agreement
from bench.harness.model import Row, Target
from bench.inputs import signals
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.ours import tables
from bench.peers import learning
from bench.rows.common import FASHION, MNIST, NEEDS_MNIST, peer, sql


def tune(name: str, what: str, job: Search, target: Target) -> Row:
    """Five-fold accuracy is a little below leave-one-out, since a fifth of the voters are gone."""
    return Row(name, f"`diff_tune` of {what}: 22 candidates and 5 values of k",
               sql(tables.search_database(job), "SELECT max(accuracy) FROM diff_tune('s')"),
               (peer("scikit-learn GridSearchCV", learning.grid_search, job),),
               target=target, agree=agreement.close(0.02))


def cluster(name: str, what: str, job: Search, target: Target) -> Row:
    text = f"SELECT total(distance * distance) FROM diff_cluster('s', {job.k})"
    return Row(name, f"`diff_cluster` of {what}, k = {job.k}, with 10 starts",
               sql(tables.search_database(job), text),
               (peer("scikit-learn KMeans", learning.kmeans, job),),
               target=target, agree=agreement.close(0.01))


def images(source: Dataset, count: int) -> Search:
    return Search(Dataset(signals.first, source, count))


ROWS = [
    # Both sides get only a part of MNIST: the grid search takes 20 s on it, and grows as n².
    replace(tune("tune", "the first 2,000 MNIST images", images(MNIST, 2000), Target(10)),
            skip=NEEDS_MNIST),
    cluster("cluster", "30,000 images", images(FASHION, 30_000), Target(3)),
    cluster("cluster-small", "1,000 images", images(FASHION, 1000), Target()),
]
