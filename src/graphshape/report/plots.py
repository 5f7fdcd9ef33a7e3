"""An evaluation's tables as pictures."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphshape.report.style import COLOURS, short, styled

MOST_CLASSES_DRAWN = 20


@styled
def plot_scores(table: pd.DataFrame) -> Figure:
    """Each model's mean and standard deviation over the splits."""
    figure = Figure(figsize=(9, 1.2 + 0.35 * len(table)))
    names = {"accuracy": "Accuracy", "macro_f1": "Macro F1", "roc_auc": "ROC AUC"}
    for axes, (metric, name) in zip(figure.subplots(1, 3, sharey=True), names.items(), strict=True):
        spread = table[f"{metric}_spread"].fillna(0)
        axes.errorbar(table[metric], range(len(table)), xerr=spread, fmt="o", color=COLOURS[0])
        axes.set_yticks(range(len(table)), table["model"])
        axes.set(xlabel=name, ylim=(len(table) - 0.5, -0.5))
        axes.grid(alpha=0.25)
    return figure


@styled
def plot_curves(table: pd.DataFrame) -> Figure:
    """Accuracy against each setting that was varied."""
    settings = table.groupby("setting", sort=False)
    figure = Figure(figsize=(1 + 3.4 * len(settings), 3.4))
    panels = figure.subplots(1, len(settings), sharey=True, squeeze=False)[0]
    for axes, (setting, rows) in zip(panels, settings, strict=True):
        for colour, (model, line) in zip(COLOURS, rows.groupby("model", sort=False), strict=False):
            spread = line["accuracy_spread"].fillna(0)
            axes.errorbar(
                line["value"],
                line["accuracy"],
                spread,
                fmt="o-",
                color=colour,
                label=model,
                capsize=2,
            )
        axes.set_xlabel(setting)
        if (rows["value"] % 1 == 0).all():
            axes.set_xticks(rows["value"].unique())
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("Accuracy")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    return figure


@styled
def plot_periods(table: pd.DataFrame) -> Figure:
    """Each model's scores in each period of a back-test."""
    figure = Figure(figsize=(9, 3.8))
    names = {"average_precision": "Average precision", "accuracy": "Accuracy"}
    ends = table.drop_duplicates("split").set_index("split")["end"]
    ticks = ends.dt.strftime("%Y-%m-%d") if ends.dtype.kind == "M" else ends.map("{:g}".format)
    for axes, (metric, name) in zip(figure.subplots(1, 2), names.items(), strict=True):
        for number, (model, line) in enumerate(table.groupby("model", sort=False)):
            look = (
                {"color": COLOURS[0], "lw": 2.5, "zorder": 3}
                if not number
                else {"lw": 1, "color": f"C{number}"}
            )
            axes.plot(line["split"], line[metric], "o-", ms=4, label=short(model), **look)
        step = 1 + len(ticks) // 9
        axes.set_xticks(ticks.index[::step], ticks.iloc[::step], rotation=30, ha="right")
        axes.set(xlabel="End of the test period", ylabel=name, ylim=(0, 1.03))
        axes.grid(alpha=0.25)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )
    return figure


@styled
def plot_precision(table: pd.DataFrame) -> Figure:
    """A ranking's expected precision by its `depth`, with the 90% interval, and its recall."""
    figure = Figure(figsize=(5, 4.2))
    axes, depths = figure.subplots(), table["depth"]
    axes.fill_between(
        depths, table["precision_low"], table["precision_high"], color=COLOURS[0], alpha=0.18, lw=0
    )
    axes.plot(
        depths,
        table["expected_precision"],
        color=COLOURS[0],
        label="Share of the alerts that are right",
    )
    axes.plot(
        depths, table["recall"], "--", color=COLOURS[1], label="Share of the class that is found"
    )
    axes.set(xlabel="Number of alerts", ylim=(0, 1.03))
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", frameon=False)
    return figure


@styled
def plot_recall(table: pd.DataFrame) -> Figure:
    """The share of held-out cases that a ranking reaches by its `depth`, with the 90% interval."""
    figure = Figure(figsize=(5, 4.2))
    axes, depths = figure.subplots(), table["depth"]
    axes.fill_between(
        depths, table["recall_low"], table["recall_high"], color=COLOURS[0], alpha=0.18, lw=0
    )
    axes.plot(depths, table["expected_recall"], color=COLOURS[0], label="The model")
    axes.plot(depths, table["chance"], "--", color=COLOURS[2], label="Chance")
    axes.set(xlabel="Number of alerts", ylabel="Share of such cases found", ylim=(0, 1.03))
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", frameon=False, ncols=2)
    return figure


@styled
def plot_confusion(table: pd.DataFrame) -> Figure:
    """Counts for the commonest classes, shaded by their share of the given class."""
    counts = table.pivot(index="given", columns="predicted", values="rows")
    totals = counts.sum(axis=1).nlargest(MOST_CLASSES_DRAWN)
    counts = counts.loc[totals.index, totals.index].to_numpy()
    shares = counts / np.maximum(totals.to_numpy(), 1)[:, None]
    figure = Figure(figsize=(3.5 + 0.45 * len(counts), 2.8 + 0.45 * len(counts)))
    axes, names = figure.subplots(), list(map(short, totals.index))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, size=9)
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="Given")
    return figure


@styled
def plot_calibration(table: pd.DataFrame) -> Figure:
    """On the diagonal, confidence is as often right as it says."""
    figure = Figure(figsize=(4.4, 4.2))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color=COLOURS[2])
    areas = 10 + 300 * table["rows"] / table["rows"].sum()
    axes.scatter(table["confidence"], table["accuracy"], areas, color=COLOURS[0])
    axes.set(xlabel="Confidence (a dot's area shows its rows)", ylabel="Share right")
    return figure


@styled
def plot_distances(table: pd.DataFrame) -> Figure:
    """The histogram of distances in shape that TIMR's quantiles come from."""
    figure = Figure(figsize=(5.5, 3.4))
    axes = figure.subplots()
    axes.stairs(table["pairs"], [*table["from"], table["to"].iloc[-1]], fill=True, color=COLOURS[0])
    axes.set(xlabel="Wasserstein distance between two nodes' diagrams", ylabel="Sampled pairs")
    return figure


PLOTS: dict[str, Callable[[pd.DataFrame], Figure]] = {
    "scores": plot_scores,
    "confusion": plot_confusion,
    "calibration": plot_calibration,
    "periods": plot_periods,
    "ablation": plot_scores,
    "sweep": plot_curves,
    "distances": plot_distances,
    "robustness": plot_curves,
}
