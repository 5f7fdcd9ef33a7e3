"""Gathering what the report says, after `classify` or `evaluate`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.ensemble.precision import PrecisionCurve
from graphshape.evaluate import Evaluation, metrics
from graphshape.evaluate.shortcuts import find_shortcuts
from graphshape.features import FeatureStore
from graphshape.features.typical import typical_diagrams
from graphshape.report.findings import Case, Findings
from graphshape.runtime.errors import quoted
from graphshape.runtime.torch_state import all_bounded
from graphshape.workflow.estimate import (
    COMMONEST,
    DEPTHS_PLOTTED,
    Estimate,
    about_accuracy,
    about_ranking,
    held_out_ranking,
)

CASES_LISTED, CASES_DRAWN = 50, 5


def after_classifying(
    model: Any, store: FeatureStore, unfamiliar: np.ndarray, wanted: Any, estimate: Estimate
) -> Findings:
    data, truth, code = store.task.data, estimate.truth, model.classes_.tolist().index(wanted)
    rows = data.ids.get_indexer(data.labels.index)
    if estimate.is_rare:
        scores = [
            (
                "the model",
                metrics.average_precision(truth == code, estimate.probabilities[:, code]),
                "",
            )
        ]
        floor = "chance", np.mean(truth == code), ""
    else:
        scores = [("the model", np.mean(estimate.probabilities.argmax(axis=1) == truth), "")]
        floor = COMMONEST, truth.value_counts(normalize=True).max(), ""
    if hasattr(model, "members_"):
        scores += _members(model, code if estimate.is_rare else None)
    others = np.delete(np.arange(len(data.ids)), rows)
    about = f"The unlabelled rows likeliest to be {quoted(wanted)}."
    if not len(others):
        about = (
            f"All rows are labelled; these are the likeliest to be {quoted(wanted)}, by the final "
            "model, which has seen their labels."
        )
    return _findings(
        store,
        truth,
        estimate.probabilities,
        model,
        unfamiliar,
        headline=estimate.headline,
        metric="average precision" if estimate.is_rare else "accuracy",
        recall=estimate.recall,
        scores=pd.DataFrame([*scores, floor], columns=["model", "score", "note"]),
        precision=_by_depth(estimate.curve) if estimate.is_rare and estimate.curve else None,
        cases=_cases(
            model, store, others if len(others) else rows, wanted, unfamiliar, data.labels
        ),
        about_cases=about,
    )


def _members(model: Any, code: int | None) -> list[tuple[str, float, str]]:
    """Return each member's accuracy or, given a class number, its average precision."""
    members, scores, holdout = model.members_, model.members_["accuracy"], model.judged_
    if code is not None:
        chances = softmax(holdout.opinions, axis=2)[..., code]
        scores = pd.Series(
            [metrics.average_precision(holdout.truth == code, p) for p in chances], holdout.names
        )
    notes = members["weight"].map("{:.0%} of the blend".format)
    notes[members["folds"] < members["folds"].max()] = "dropped early"
    return [
        (f"{name} alone", score, notes[name])
        for name, score in scores.sort_values(ascending=False).items()
    ]


def _by_depth(curve: PrecisionCurve) -> pd.DataFrame:
    deepest = min(curve.edges[-1], max(200, 3 * curve.prevalence * curve.edges[-1]))
    depths = np.unique(np.linspace(1, deepest, DEPTHS_PLOTTED).round())
    return curve.at(depths).assign(depth=depths)


def after_evaluating(result: Evaluation, store: FeatureStore, top: int | None = None) -> Findings:
    """The cases are test rows of the first split, explained by that split's model."""
    data = store.task.data
    model, tested = result.first_model(), result.tables["test_predictions"]
    unfamiliar, table = model.unfamiliar(store), result.tables["scores"]
    unfamiliar[data.ids.get_indexer(data.labels.index)] = False
    spreads = [
        f"± {s:.1f} over splits" if s == s else "" for s in 100 * table[f"{result.headline}_spread"]
    ]
    seen = result.first_store
    rows = seen.task.ids.get_indexer(tested.loc[tested["split"] == 1, "id"])
    wanted = result.rarest if result.rarest in model.classes_.tolist() else model.classes_[0]
    once, ours, rival = ~result.truth.index.duplicated(), table.iloc[0], result.rival
    if result.headline == "accuracy":
        interval = metrics.cross_validated_interval(ours["accuracy"], once.sum())
        which = f"{store.task.key} like the {len(data.labels):,} labelled ones"
        headline = about_accuracy(
            which, ours["accuracy"], interval, rival["accuracy"], rival["model"]
        )
    else:
        code = result.classes.get_loc(result.rarest)
        figures = held_out_ranking(
            result.truth[once].to_numpy() == code, result.probabilities[once, code], top
        )
        headline = about_ranking(f"held-out {store.task.key}", result.rarest, figures)
    return _findings(
        store,
        result.truth[once],
        result.probabilities[once],
        model,
        unfamiliar,
        result.classes,
        headline=headline,
        metric=result.headline.replace("_", " "),
        scores=table[["model"]].assign(score=table[result.headline], note=spreads),
        periods=result.tables.get("periods"),
        cases=_cases(model, seen, rows, wanted, np.zeros(len(seen.task.ids), bool), data.labels),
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
        confusion=metrics.confusion_table(truth.to_numpy(), probabilities, classes),
        calibration=metrics.calibration(truth.to_numpy(), probabilities),
        shortcuts=find_shortcuts(store, truth, probabilities),
        drift=model.reference_.drift(store, data.ids.isin(data.labels.index)),
        diagrams=typical_diagrams(store.task, data.labels),
        **parts,
    )


def _cases(
    model: Any,
    store: FeatureStore,
    among: np.ndarray,
    wanted: Any,
    unfamiliar: np.ndarray,
    labels: pd.Series,
) -> list[Case]:
    data = store.task.data
    code = model.classes_.tolist().index(wanted)
    rows = among[np.argsort(-model.probabilities_[among, code], kind="stable")[:CASES_LISTED]]
    explainer = model.explainer(store, model.known_codes(store))
    with all_bounded(model.n_jobs):
        explanations = explainer.explain(rows, code, CASES_DRAWN, tries_removal=False)
    given = (
        labels[labels.index.isin(data.ids[rows])]
        .astype(object)
        .reindex(data.ids[rows], fill_value="")
    )
    return list(map(Case, explanations, given, unfamiliar[rows], strict=True))
