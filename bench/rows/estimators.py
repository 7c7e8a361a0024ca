"""The scikit-learn estimators."""
from functools import partial

from bench.harness import agreement, settings
from bench.harness.model import Row, Target, Work
from bench.inputs.jobs import Search
from bench.ours import estimators
from bench.peers import distances, filters, sklearn_models
from bench.peers.cholmod import cholesky
from bench.rows.common import FASHION, ours, peer, vectors
from bench.rows.targets import GENES

IMAGES = Search(FASHION, k=5)
# scikit-learn gives a tied vote to the first class, and we to the nearest voter's.
AGREE_BUT_FOR_TIES = agreement.close(0, share=0.97)

ROWS = [
    Row("classifier", "`DiffusionNeighborsClassifier`: fit 60,000 images and predict 10,000",
        ours(estimators.classify, IMAGES),
        (peer("NumPy + KNeighborsClassifier", sklearn_models.classify, IMAGES, part=2000),),
        Work(10_000, "queries"), Target(8), AGREE_BUT_FOR_TIES),
    Row("transformer", "`DiffusionTransformer`: fit and transform 1,000 signals on the network of "
        "`patients`", ours(estimators.transform, GENES, vectors(GENES, 1000)),
        (peer("scikit-sparse" if settings.DATA else "scikit-sparse (stand-in)", distances.filtered,
              GENES, vectors(GENES, 1000), distances.signal,
              partial(filters.resolvent, cholesky)),),
        Work(1000, "signals")),
]
