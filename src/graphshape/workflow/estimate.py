"""What to expect of a fitted model on the unlabelled rows, in figures and in a sentence."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.ensemble.precision import PrecisionCurve
from graphshape.evaluate import metrics
from graphshape.runtime.errors import quoted
from graphshape.workflow.alerts import RECALL, about_recall

COMMONEST = "always naming the commonest class"
DEPTHS_PLOTTED = 60


@dataclass(frozen=True)
class Estimate:
    """The scores of held-out labels, reweighted where the unlabelled rows' classes differ.

    Attributes:
        truth, probabilities: the held-out rows' class numbers by position, and their predictions.
        figures: the `estimate` of metrics.json.
        majority: the accuracy of always naming the commonest class.
        curve: the precision of ranking the unlabelled rows for the wanted class, if it is known.
        is_rare: whether the ranking, and not accuracy, is the headline.
        recall: after labels of one class, `Estimator.recall` by `depth`, and that of `chance`.
    """

    truth: pd.Series
    probabilities: np.ndarray
    figures: dict[str, Any]
    majority: float
    curve: PrecisionCurve | None
    is_rare: bool
    headline: str
    recall: pd.DataFrame | None = None

    @property
    def states_alerts(self) -> bool:
        """Whether the headline already says what to expect of the alerts."""
        return self.recall is not None or (self.is_rare and self.curve is not None)

    @classmethod
    def of_one_class(cls, model: Any, job: str, codes: pd.Series, top: int | None) -> Self:
        """Only the recall of held-out cases can be told, and with a prevalence precision too."""
        truth, wanted = codes[model.held_out_], model.positive_class_
        cases = codes.index[model.is_given(codes)]
        unlabelled = np.delete(model.probabilities_, cases, axis=0)
        depth, curve = min(top or len(cases), len(unlabelled)), model.precision(unlabelled, wanted)
        deepest = min(len(unlabelled), max(3 * depth, 5 * len(cases)))
        depths = np.union1d(np.linspace(1, deepest, DEPTHS_PLOTTED).astype(int), [depth])
        recall = model.recall(unlabelled, depths).assign(
            depth=depths, chance=depths / len(unlabelled)
        )
        row = recall[depths == depth].iloc[0]
        figures = {"top": depth, "recall": row["expected_recall"]} | row[RECALL[1:]].to_dict()
        headline = about_recall(f"{depth:,} unlabelled {job}", wanted, row, row["chance"])
        if curve is not None:
            figures = expected_ranking(curve, depth) | figures
            headline = about_ranking(f"unlabelled {job}", wanted, figures)
        held_out = model.out_of_fold_[truth.index]
        return cls(truth, held_out, {"ranking": figures}, np.nan, curve, True, headline, recall)

    @classmethod
    def of(cls, model: Any, job: str, codes: pd.Series, wanted: Any, top: int | None) -> Self:
        """`codes` are the class numbers of all labelled rows, by position."""
        if model.positive_class_ is not None:
            return cls.of_one_class(model, job, codes, top)
        truth, code = codes[model.held_out_], model.classes_.tolist().index(wanted)
        held_out, unlabelled = (
            model.out_of_fold_[truth.index],
            np.delete(model.probabilities_, codes.index, axis=0),
        )
        sample, count = (truth.to_numpy(), held_out), float(len(truth))
        if is_shifted := bool(model.calibration_.classes):
            rows, count = metrics.resampled(sample[0], unlabelled.mean(axis=0))
            sample = sample[0][rows], model.calibration_(held_out)[rows]
        counts, curve = (
            np.bincount(sample[0], minlength=len(model.classes_)),
            model.precision(unlabelled, wanted),
        )
        figures: dict[str, Any] = metrics.scores(*sample, int(counts.argmin()))
        figures["interval"] = metrics.cross_validated_interval(
            figures["accuracy"], min(count, model.held_out_groups_)
        )
        figures["confusion"] = metrics.confusion(truth.to_numpy(), held_out).tolist()
        figures["reweighted"] = is_shifted
        majority, which = (
            counts.max() / counts.sum(),
            f"{job} like the {len(codes):,} labelled ones",
        )
        if is_shifted:
            which = f"the unlabelled {job}, whose classes have other shares than the labelled ones"
        headline = about_accuracy(
            which, figures["accuracy"], figures["interval"], majority, COMMONEST
        )
        is_rare = metrics.is_lopsided(counts) and code != counts.argmax()
        if is_rare and curve is not None:
            figures["ranking"] = expected_ranking(curve, top)
            headline = about_ranking(f"unlabelled {job}", wanted, figures["ranking"])
        elif is_rare:
            figures["ranking"] = held_out_ranking(truth.to_numpy() == code, held_out[:, code], top)
            headline = about_ranking(f"held-out {job}", wanted, figures["ranking"])
        if is_shifted and curve is not None and len(counts) == 2 and code == counts.argmin():
            expected = expected_ranking(curve, None)
            figures |= {
                "average_precision": curve.average_precision,
                "precision_at_top": expected["precision"],
            }
        return cls(truth, held_out, figures, float(majority), curve, is_rare, headline)


def expected_ranking(curve: PrecisionCurve, top: int | None) -> dict[str, float]:
    """Return the figures of the unlabelled rows' ranking; by default as deep as the class."""
    depth = int(np.clip(top or round(curve.prevalence * curve.edges[-1]), 1, curve.edges[-1]))
    at_depth = curve.at(np.array([depth])).rename(columns={"expected_precision": "precision"})
    whole = {"average_precision": curve.average_precision, "prevalence": curve.prevalence}
    return {"top": depth} | at_depth.iloc[0].to_dict() | whole


def held_out_ranking(
    is_wanted: np.ndarray, scores: np.ndarray, top: int | None
) -> dict[str, float]:
    """Return the same figures, without an interval, as measured on held-out labels."""
    depth = max(1, min(top or int(is_wanted.sum()), len(scores)))
    precision = metrics.precision_at_top(is_wanted, scores, depth)
    return {
        "top": depth,
        "precision": precision,
        "recall": precision * depth / max(is_wanted.sum(), 1),
        "average_precision": metrics.average_precision(is_wanted, scores),
        "prevalence": float(is_wanted.mean()),
    }


def about_ranking(rows: str, wanted: Any, figures: dict[str, float]) -> str:
    precision = f"{figures['precision']:.0%} are right"
    if "precision_low" in figures:
        interval = f"{figures['precision_low']:.0%} to {figures['precision_high']:.0%}"
        precision = f"about {precision} (90% interval {interval})"
    return (
        f"Of the top {figures['top']:,} {rows} for {quoted(wanted)}, {precision}, and they hold "
        f"{figures['recall']:.0%} of that class. Average precision is "
        f"{figures['average_precision']:.0%}, against {figures['prevalence']:.1%} by chance."
    )


def about_accuracy(
    rows: str, accuracy: float, interval: list[float], other: float, rival: str
) -> str:
    return (
        f"On {rows}, the model is right {accuracy:.1%} of the time (95% interval {interval[0]:.1%} "
        f"to {interval[1]:.1%}), against {other:.1%} for {rival}."
    )
