"""Gathering what the report says, after `classify` or `evaluate`."""

from typing import Any

import numpy as np
import pandas as pd

from graphshape.evaluate import Evaluation, metrics
from graphshape.evaluate.shortcuts import find_shortcuts
from graphshape.features.typical import typical_diagrams
from graphshape.graph import Graph, GraphSet
from graphshape.models.blend.members import UNKNOWN
from graphshape.models.explain import explain_rows
from graphshape.nn.state import all_bounded
from graphshape.report.findings import Case, Findings
from graphshape.runtime.errors import quoted

Data = Graph | GraphSet
CASES_LISTED, CASES_DRAWN = 50, 5
COMMONEST = "always naming the commonest class"


def after_classifying(model: Any, data: Data, unfamiliar: np.ndarray, wanted: Any) -> Findings:
    assert data.labels is not None
    rows = data.ids.get_indexer(data.labels.index)
    truth = pd.Series(pd.Index(model.classes_).get_indexer(data.labels), rows)
    accuracy = np.mean(model.out_of_fold_[rows].argmax(axis=1) == truth)
    scores = [("the model", accuracy, "")]
    if hasattr(model, "blend_"):
        members = model.members_
        for name, row in members.sort_values("accuracy", ascending=False).iterrows():
            was_dropped = row["folds"] < members["folds"].max()
            note = "dropped early" if was_dropped else f"{row['weight']:.0%} of the blend"
            scores.append((f"{name} alone", row["accuracy"], note))
    scores.append((COMMONEST, truth.value_counts(normalize=True).max(), ""))
    others = np.setdiff1d(np.arange(len(data.ids)), rows)
    about = f"The unlabelled rows likeliest to be {quoted(wanted)}."
    if not len(others):
        about = (
            f"All rows are labelled; these are the likeliest to be {quoted(wanted)}, by the final "
            "model, which has seen their labels."
        )
    return _findings(
        data,
        truth,
        model.out_of_fold_[rows],
        model,
        unfamiliar,
        scores=pd.DataFrame(scores, columns=["model", "accuracy", "note"]),
        rival=COMMONEST,
        cases=_cases(model, data, others if len(others) else rows, wanted, unfamiliar),
        about_cases=about,
    )


def after_evaluating(result: Evaluation, data: Data) -> Findings:
    """The cases are test rows of the first split, explained by that split's model."""
    assert data.labels is not None
    model, tested = result.first_model(), result.tables["test_predictions"]
    unfamiliar, table = model.unfamiliar(data), result.tables["scores"]
    unfamiliar[data.ids.get_indexer(data.labels.index)] = False
    spreads = (
        (100 * table["accuracy_spread"]).map("± {:.1f} over splits".format, "ignore").fillna("")
    )
    rows = data.ids.get_indexer(tested.loc[tested["split"] == 1, "id"])
    wanted = result.rarest if result.rarest in model.classes_.tolist() else model.classes_[0]
    once = ~result.truth.index.duplicated()
    return _findings(
        data,
        result.truth[once],
        result.probabilities[once],
        model,
        unfamiliar,
        result.classes,
        scores=table[["model", "accuracy"]].assign(note=spreads),
        rival=result.rival["model"],
        cases=_cases(model, data, rows, wanted, unfamiliar),
        about_cases=f"The first split's test rows that are likeliest to be {quoted(wanted)}.",
    )


def _findings(
    data: Data,
    truth: pd.Series,
    probabilities: np.ndarray,
    model: Any,
    unfamiliar: np.ndarray,
    classes: Any = None,
    **parts: Any,
) -> Findings:
    """`truth` and the held-out `probabilities` are of the rows that the score comes from."""
    assert data.labels is not None
    classes = model.classes_ if classes is None else classes
    return Findings(
        job="nodes" if isinstance(data, Graph) else "graphs",
        labelled=len(data.labels),
        unlabelled=len(data.ids) - len(data.labels),
        unfamiliar=int(unfamiliar.sum()),
        interval=metrics.cross_validated_interval(parts["scores"]["accuracy"].iloc[0], len(truth)),
        confusion=metrics.confusion_table(truth.to_numpy(), probabilities, classes),
        calibration=metrics.calibration(truth.to_numpy(), probabilities),
        shortcuts=find_shortcuts(data, truth, probabilities),
        drift=model.reference_.drift_from(data, data.ids.isin(data.labels.index)),
        diagrams=typical_diagrams(data, data.labels),
        **parts,
    )


def _cases(
    model: Any, data: Data, among: np.ndarray, wanted: Any, unfamiliar: np.ndarray
) -> list[Case]:
    assert data.labels is not None
    code = model.classes_.tolist().index(wanted)
    rows = among[np.argsort(-model.probabilities_[among, code], kind="stable")[:CASES_LISTED]]
    is_one = isinstance(data, Graph)
    known = model.known_codes(data, None, False) if is_one else np.full(len(data.ids), UNKNOWN)
    with all_bounded(model.n_jobs):
        explanations = explain_rows(
            model, data, rows, known, code, CASES_DRAWN, tries_removal=False
        )
    given = data.labels.astype(object).reindex(data.ids[rows], fill_value="")
    return list(map(Case, explanations, given, unfamiliar[rows], strict=True))
