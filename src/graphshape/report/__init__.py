"""Plots, and the HTML page. Each plot returns a Matplotlib figure."""

from graphshape.report.drawings import plot_case, plot_diagrams
from graphshape.report.plots import (
    plot_calibration,
    plot_confusion,
    plot_curves,
    plot_distances,
    plot_scores,
)

__all__ = [
    "plot_calibration",
    "plot_case",
    "plot_confusion",
    "plot_curves",
    "plot_diagrams",
    "plot_distances",
    "plot_scores",
]
