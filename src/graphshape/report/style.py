"""How all figures look, and how they are saved."""

import io
import warnings
from collections.abc import Callable
from functools import wraps

import matplotlib
from matplotlib.figure import Figure

from graphshape.runtime.errors import printable

STYLE = {
    "text.parse_math": False,  # users' labels are text, dollar signs and all
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.1,
    "svg.fonttype": "none",  # the browser has more glyphs than Matplotlib
    "svg.hashsalt": "graphshape",
}
COLOURS = ("#0072b2", "#d55e00", "#777777")


def styled[**Arguments](plot: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(plot)
    def within_style(*arguments: Arguments.args, **named: Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
            return plot(*arguments, **named)

    return within_style


def short(name: object, most: int = 32) -> str:
    return text if len(text := printable(name)) <= most else text[: most - 3] + "..."


def picture(figure: Figure, format: str = "png") -> bytes:
    saved = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            saved, format=format, dpi=130, metadata={"Date": None} if format == "svg" else None
        )
    return saved.getvalue()
