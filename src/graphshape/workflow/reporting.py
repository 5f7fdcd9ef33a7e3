"""Gathering what the report says, after `classify` or `evaluate`."""

from typing import Any

import numpy as np
import pandas as pd

from graphshape.evaluate import Evaluation, metrics
from graphshape.evaluate.shortcuts import find_shortcuts
from graphshape.features import FeatureStore
from graphshape.features.typical import typical_diagrams
from graphshape.report.findings import Case, Findings
from graphshape.runtime.errors import quoted
from graphshape.runtime.torch_state import all_bounded

CASES_LISTED, CASES_DRAWN = 50, 5
COMMONEST = "always naming the commonest class"


def after_classifying(
    model: Any, store: FeatureStore, unfamiliar: np.ndarray, wanted: Any
) -> Findings:
    data = store.task.data
    rows = data.ids.get_indexer(data.labels.index)
    truth = pd.Series(pd.Index(model.classes_).get_indexer(data.labels), rows)
    accuracy = np.mean(model.out_of_fold_[rows].argmax(axis=1) == truth)
    scores = [("the model", accuracy, "")]
    if hasattr(model, "members_"):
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
        store,
        truth,
        model.out_of_fold_[rows],
        model,
        unfamiliar,
        scores=pd.DataFrame(scores, columns=["model", "accuracy", "note"]),
        rival=COMMONEST,
        cases=_cases(model, store, others if len(others) else rows, wanted, unfamiliar),
        about_cases=about,
    )


def after_evaluating(result: Evaluation, store: FeatureStore) -> Findings:
    """The cases are test rows of the first split, explained by that split's model."""
    data = store.task.data
    model, tested = result.first_model(), result.tables["test_predictions"]
    unfamiliar, table = model.unfamiliar(store), result.tables["scores"]
    unfamiliar[data.ids.get_indexer(data.labels.index)] = False
    spreads = (
        (100 * table["accuracy_spread"]).map("± {:.1f} over splits".format, "ignore").fillna("")
    )
    rows = data.ids.get_indexer(tested.loc[tested["split"] == 1, "id"])
    wanted = result.rarest if result.rarest in model.classes_.tolist() else model.classes_[0]
    once = ~result.truth.index.duplicated()
    return _findings(
        store,
        result.truth[once],
        result.probabilities[once],
        model,
        unfamiliar,
        result.classes,
        scores=table[["model", "accuracy"]].assign(note=spreads),
        rival=result.rival["model"],
        cases=_cases(model, store, rows, wanted, unfamiliar),
        about_cases=f"The first split's test rows that are likeliest to be {quoted(wanted)}.",
    )


def _findings(
    store: FeatureStore,
    truth: pd.Series,
    probabilities: np.ndarray,
    model: Any,
    unfamiliar: np.ndarray,
    classes: Any = None,
    **parts: Any,
) -> Findings:
    """`truth` and the held-out `probabilities` are of the rows that the score comes from."""
    data = store.task.data
    classes = model.classes_ if classes is None else classes
    return Findings(
        job=store.task.key,
        labelled=len(data.labels),
        unlabelled=len(data.ids) - len(data.labels),
        unfamiliar=int(unfamiliar.sum()),
        interval=metrics.cross_validated_interval(parts["scores"]["accuracy"].iloc[0], len(truth)),
        confusion=metrics.confusion_table(truth.to_numpy(), probabilities, classes),
        calibration=metrics.calibration(truth.to_numpy(), probabilities),
        shortcuts=find_shortcuts(store, truth, probabilities),
        drift=model.reference_.drift(store, data.ids.isin(data.labels.index)),
        diagrams=typical_diagrams(store.task, data.labels),
        **parts,
    )


def _cases(
    model: Any, store: FeatureStore, among: np.ndarray, wanted: Any, unfamiliar: np.ndarray
) -> list[Case]:
    data = store.task.data
    code = model.classes_.tolist().index(wanted)
    rows = among[np.argsort(-model.probabilities_[among, code], kind="stable")[:CASES_LISTED]]
    explainer = model.explainer(store, model.known_codes(store))
    with all_bounded(model.n_jobs):
        explanations = explainer.explain(rows, code, CASES_DRAWN, tries_removal=False)
    given = data.labels.astype(object).reindex(data.ids[rows], fill_value="")
    return list(map(Case, explanations, given, unfamiliar[rows], strict=True))
