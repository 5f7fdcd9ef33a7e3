"""`graphshape predict`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape.explain.reference import coverage
from graphshape.features import FeatureStore
from graphshape.io.exports import GRAPH_SUFFIXES, table_bytes
from graphshape.io.files import suffix_of
from graphshape.io.output import ONE_FILE, check_writable, publish
from graphshape.io.table import FilePath
from graphshape.runtime.errors import check_prevalence
from graphshape.workflow.alerts import alerts_of
from graphshape.workflow.predictions import predictions_table, wanted_class
from graphshape.workflow.saved import open_saved, saved_inputs


@dataclass(frozen=True)
class Scored:
    predictions: pd.DataFrame
    drift: pd.DataFrame
    summary: list[str]


def predict(
    out: FilePath,
    top: int | None = None,
    wanted: str | None = None,
    prevalence: float | None = None,
    **inputs: Any,
) -> Scored:
    """Score new data with a saved model. `inputs` go to `open_saved`."""
    out = Path(out)
    check_prevalence(prevalence)
    stem, dot, suffixes = out.name.partition(".")
    suffixes = "csv" if suffix_of(out) in GRAPH_SUFFIXES else suffixes
    names = [out.name, f"{stem}-alerts{dot}{suffixes}"]
    read = saved_inputs(inputs)
    check_writable(out.parent, names[: 1 + (top is not None)], ONE_FILE, read)
    opened = open_saved(**inputs)
    model, data = opened.model, opened.data
    counts = pd.Series(np.bincount(model.labels_, minlength=len(model.classes_)), model.classes_)
    ranked_for = wanted_class(wanted, top, counts[model.is_given(np.arange(len(counts)))])
    given = opened.known
    store, options = FeatureStore(data), opened.options
    if prevalence is not None:
        model.set_params(prevalence={ranked_for: prevalence})
    probabilities = model.calibrate(store, **options)
    unfamiliar, drift = model.unfamiliar(store), model.drift(store)
    store.clear()
    codes = pd.Series(
        model.known_codes(store, options.get("known"), options.get("same_ids")), data.ids
    )
    if len(used := codes[model.is_given(codes)].map(dict(enumerate(model.classes_)))):
        given = used if given is None else used.combine_first(given)
    tables = [predictions_table(model, data.ids, probabilities, given, unfamiliar)]
    job = store.task.key
    summary = [f"Scored {len(data.ids):,} {job}, in {out}."]
    summary.append(coverage(job, int(unfamiliar.sum()), len(unfamiliar), "scored"))
    if top is not None:
        curve = model.precision(probabilities[tables[0]["given"].isna()], ranked_for)
        alerts = alerts_of(model, tables[0], ranked_for, top, curve)
        tables.append(alerts.table)
        summary += [f"{alerts.promise} They are in {out.parent / names[1]}.", *alerts.cautions]
    files = {
        name: table_bytes(name, table, "%.6g", data)
        for name, table in zip(names, tables, strict=False)
    }
    is_input = (out.parent / names[1]).resolve() in map(Path.resolve, read)
    publish(out.parent, files, [] if is_input else names, ONE_FILE)
    return Scored(tables[0], drift, summary)
