"""The scikit-learn estimators."""
from bench.harness import agreement
from bench.harness.model import Row, Target, Work
from bench.inputs.jobs import Search
from bench.ours import estimators
from bench.peers import sklearn_models
from bench.rows.common import FASHION, ours, peer

IMAGES = Search(FASHION, k=5)
# scikit-learn gives a tied vote to the first class, and we to the nearest voter's.
AGREE_BUT_FOR_TIES = agreement.close(0, share=0.97)

ROWS = [
    Row("classifier", "`DiffusionNeighborsClassifier`: fit 60,000 images and predict 10,000",
        ours(estimators.classify, IMAGES),
        (peer("NumPy + KNeighborsClassifier", sklearn_models.classify, IMAGES),),
        Work(10_000, "queries"), Target(8), AGREE_BUT_FOR_TIES),
]
