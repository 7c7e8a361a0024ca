"""Diffusion in NumPy, followed by scikit-learn's own estimators."""
from sklearn.neighbors import KNeighborsClassifier

from bench.harness.model import Trial
from bench.inputs.jobs import Search
from bench.peers.search import diffuser


def classify(job: Search) -> Trial:
    diffuse = diffuser(job.graph, job.alpha)
    model = KNeighborsClassifier(job.k).fit(diffuse(job.signals["values"]), job.signals["labels"])
    return Trial(lambda items: model.predict(diffuse(job.signals["queries"][:len(items)])))
