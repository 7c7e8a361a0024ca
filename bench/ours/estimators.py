"""The Python package's estimators, on the extension that is being measured."""
from typing import Any

import sqlite_diffusion
from sqlite_diffusion.estimators import DiffusionNeighborsClassifier

from bench.harness import settings
from bench.harness.model import Trial
from bench.inputs.jobs import Search
from bench.peers.matrices import adjacency


def parameters(job: Search) -> dict[str, Any]:
    sqlite_diffusion.loadable_path = lambda: str(settings.EXTENSION)
    return {"graph": adjacency(job.graph), "alpha": job.alpha}


def classify(job: Search) -> Trial:
    model = DiffusionNeighborsClassifier(n_neighbors=job.k, **parameters(job))
    model.fit(job.signals["values"], job.signals["labels"])
    return Trial(lambda items: model.predict(job.signals["queries"][:len(items)]))
