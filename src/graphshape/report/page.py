"""The report as one self-contained HTML page."""

import base64
import hashlib
from importlib.resources import files

import jinja2
from matplotlib.figure import Figure

from graphshape.explain.facts import number
from graphshape.report.drawings import plot_case, plot_diagrams, top_of
from graphshape.report.findings import Findings
from graphshape.report.plots import plot_calibration, plot_confusion, plot_periods, plot_precision
from graphshape.report.style import picture
from graphshape.runtime.errors import printable
from graphshape.runtime.version import __version__

LONGEST_TEXT = 600


def page(findings: Findings) -> bytes:
    """Render the report. Users' text is escaped, images are inert, and only our script may run."""
    folder = files("graphshape.report")
    template, script, style = (
        (folder / f"page.{kind}").read_text("utf-8") for kind in ("html", "js", "css")
    )
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_as_text
    )
    environment.filters |= {
        "percent": "{:.1%}".format,
        "number": lambda v: number(v) if v == v else "none",
    }
    top = top_of(diagram for pair in findings.diagrams.values() for diagram in pair)
    drawn = [case.explanation for case in findings.cases if case.explanation.scene is not None]
    pictures = {
        "confusion": _image(plot_confusion(findings.confusion)),
        "calibration": _image(plot_calibration(findings.calibration)),
        "periods": None if findings.periods is None else _image(plot_periods(findings.periods)),
        "precision": None
        if findings.precision is None
        else _image(plot_precision(findings.precision)),
        "drawings": [(explanation, _image(plot_case(explanation))) for explanation in drawn],
        "diagrams": {
            name: _image(plot_diagrams(*pair, top)) for name, pair in findings.diagrams.items()
        },
    }
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assets = {"script": script, "digest": digest, "style": style, "version": __version__}
    return (
        environment.from_string(template).render(findings=findings, **pictures, **assets).encode()
    )


def _as_text(value: object) -> object:
    is_markup = hasattr(value, "__html__")
    return value if is_markup else printable(str(value)[:LONGEST_TEXT])


def _image(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture(figure, "svg")).decode()
