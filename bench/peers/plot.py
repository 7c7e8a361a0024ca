"""Matplotlib's SVG scatter plot."""
import io

import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from bench.harness.model import Trial
from bench.inputs.dataset import Dataset


def scatter(points: Dataset) -> Trial:
    def run(_: range) -> list[list[bool]]:
        figure, svg = Figure(), io.StringIO()
        axes = figure.subplots()
        for label in np.unique(points["label"]):
            chosen = points["label"] == label
            axes.plot(points["x"][chosen], points["y"][chosen], ".", label=str(label))
        axes.legend(loc="upper right")
        FigureCanvasSVG(figure).print_svg(svg)
        return [["</svg>" in svg.getvalue()]]
    return Trial(run)
