"""The Python package's estimators, on the extension that is being measured."""
import sqlite_diffusion
from sqlite_diffusion.estimators import DiffusionNeighborsClassifier, DiffusionTransformer

from bench.harness import settings
from bench.harness.model import Trial
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.peers.matrices import adjacency

sqlite_diffusion.loadable_path = lambda: str(settings.EXTENSION)


def classify(job: Search) -> Trial:
    model = DiffusionNeighborsClassifier(adjacency(job.graph), job.k, alpha=job.alpha)
    model.fit(job.signals["values"], job.signals["labels"])
    return Trial(lambda items: model.predict(job.signals["queries"][:len(items)]))


def transform(graph: Dataset, vectors: Dataset) -> Trial:
    model = DiffusionTransformer(adjacency(graph))
    return Trial(lambda items: model.fit_transform(vectors["x"][:len(items)]))
