"""`graphshape explain`."""

from pathlib import Path
from typing import Any

from graphshape.features import FeatureStore
from graphshape.io.output import check_writable, publish
from graphshape.io.sources import name_of
from graphshape.io.table import FilePath, about
from graphshape.report import plot_case
from graphshape.report.style import picture
from graphshape.runtime.errors import check_choice
from graphshape.workflow.ids import id_named
from graphshape.workflow.names import DRAWING
from graphshape.workflow.predictions import class_named, only_ranks
from graphshape.workflow.saved import open_saved


def explain(
    subject: str, wanted: str | None = None, out: FilePath | None = None, **inputs: Any
) -> list[str]:
    """Lines that explain one id's prediction; its drawing goes to `out`."""
    out = Path(inputs["model"]) / DRAWING if out is None else Path(out)
    check_choice("The drawing's suffix", out.suffix.lower(), (".png", ".svg"))
    check_writable(out.parent, [out.name], "explain")
    opened = open_saved(**inputs)
    model, data, store = opened.model, opened.data, FeatureStore(opened.data)
    towards = model.positive_class_ if wanted is None else class_named(wanted, model.classes_)
    with about(name_of(inputs["edges"])):
        id = id_named(subject, data.ids)
        model.calibrate(store, **opened.options)
        explanation = model.explain(store, id, towards=towards, **opened.options)
        is_unfamiliar = model.unfamiliar(store)[data.ids.get_loc(id)]
    publish(out.parent, {out.name: picture(plot_case(explanation), out.suffix.lower()[1:])})
    caution = ["It is unlike any labelled case, so do not trust this probability."] * int(
        is_unfamiliar
    )
    caution += ["The labels had one class, so this probability is only a score."] * only_ranks(
        model
    )
    closing = f"Figures in brackets are effects on the log odds. The drawing is in {out}."
    return [*explanation.lines(), *caution, closing]
