"""The report as one self-contained HTML page."""

import base64

from matplotlib.figure import Figure

from graphshape.report.drawings import plot_case, plot_diagrams, top_of
from graphshape.report.findings import Findings
from graphshape.report.plots import (
    plot_calibration,
    plot_confusion,
    plot_periods,
    plot_precision,
    plot_recall,
)
from graphshape.report.style import picture
from graphshape.report.templates import rendered


def page(findings: Findings) -> bytes:
    """Render the report of `classify` or `evaluate`. Its images are inert."""
    top = top_of(diagram for pair in findings.diagrams.values() for diagram in pair)
    drawn = [case.explanation for case in findings.cases if case.explanation.scene is not None]
    pictures = {
        "confusion": _image(plot_confusion(findings.confusion)),
        "calibration": _image(plot_calibration(findings.calibration)),
        "periods": None if findings.periods is None else _image(plot_periods(findings.periods)),
        "precision": None
        if findings.precision is None
        else _image(plot_precision(findings.precision)),
        "recall": None if findings.recall is None else _image(plot_recall(findings.recall)),
        "drawings": [(explanation, _image(plot_case(explanation))) for explanation in drawn],
        "diagrams": {
            name: _image(plot_diagrams(*pair, top)) for name, pair in findings.diagrams.items()
        },
    }
    return rendered("page.html", "graphshape report", findings=findings, **pictures)


def _image(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture(figure, "svg")).decode()
