"""Single columns that predict the label almost as well as the model does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from graphshape.evaluate.metrics import balanced_accuracy
from graphshape.features import FeatureStore
from graphshape.features.attributes import attribute_encoder, text_names
from graphshape.features.summary import attribute_summary, describe_summary, flow_summary
from graphshape.graph.tables import is_category
from graphshape.tasks.folds import round_robin, shuffled_by_class

MOST_ROWS, MOST_COLUMNS, FOLDS, FEWEST_PER_CLASS = 4000, 160, 3, 5
NEARLY = 0.75  # of the model's lead over chance
LEAST_LEAD, STANDARD_ERRORS = 0.15, 4.0


@dataclass(frozen=True)
class Shortcut:
    """`kind` is "column", "flow", "size", "date" or "id". Scores are balanced accuracies."""

    kind: str
    name: str
    score: float
    model_score: float


def find_shortcuts(
    store: FeatureStore, truth: pd.Series, probabilities: np.ndarray
) -> list[Shortcut]:
    """Return the best of each kind that comes near the model, best first.

    `truth` holds class numbers by position, and `probabilities` the model's held-out ones for it.
    """
    counts = np.bincount(truth, minlength=probabilities.shape[1])
    guesses = (probabilities / np.where(counts >= FEWEST_PER_CLASS, counts, np.inf)).argmax(axis=1)
    kept = _sample(truth.to_numpy(), counts)
    rows, codes = truth.index[kept], truth.to_numpy()[kept]
    if len(sizes := np.unique(codes, return_counts=True)[1]) < 2:
        return []
    chance, model_score = 1 / len(sizes), balanced_accuracy(codes, guesses[kept])
    error = np.sqrt(np.sum(chance * (1 - chance) / sizes)) / len(sizes)
    needed = chance + max(NEARLY * (model_score - chance), LEAST_LEAD, STANDARD_ERRORS * error)
    shortcuts = []
    for kind, table in _candidates(store, rows.to_numpy()).items():
        table = table.iloc[:, :MOST_COLUMNS]
        scores = pd.Series(
            {name: _alone(values, codes) for name, values in table.items()}, dtype=float
        )
        if scores.max() >= needed:
            shortcuts.append(Shortcut(kind, scores.idxmax(), float(scores.max()), model_score))
    return sorted(shortcuts, key=lambda shortcut: -shortcut.score)


def _sample(codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rare classes keep all their rows, unless they are too few to judge."""
    order = shuffled_by_class(np.arange(len(codes)), codes, np.random.RandomState(0))
    places = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    most = max(FEWEST_PER_CLASS, MOST_ROWS // np.count_nonzero(counts))
    return order[(places < most) & (counts[codes[order]] >= FEWEST_PER_CLASS)]


def _candidates(store: FeatureStore, rows: np.ndarray) -> dict[str, pd.DataFrame]:
    """Return, by kind, these rows of the columns to try, under their names in words."""
    task, features, flows = store.task, store.task.row_columns, flow_summary(store).iloc[rows]
    columns = attribute_summary(task, attribute_encoder(store)).iloc[rows]
    if features is not None:
        if not task.rows_are_nodes:
            numbers = features.iloc[rows].select_dtypes("number").add_prefix("attribute:")
            columns = numbers.set_axis(columns.index).combine_first(columns)
        # A column of several categories can give away what none of its flags does.
        texts = {
            f"attribute:{n}": pd.factorize(v)[0]
            for n, v in features.iloc[rows].items()
            if is_category(v) and n not in text_names(store)
        }
        others = [name for name in columns if not name.startswith(tuple(f"{n} is " for n in texts))]
        columns = pd.concat([pd.DataFrame(texts, columns.index), columns[others]], axis=1)
    sizes, times = task.sizes().columns, task.times()
    distinct = flows.loc[:, ~flows.apply(lambda values: values.to_numpy().tobytes()).duplicated()]
    ours = {"size": flows[sizes], "flow": distinct.drop(columns=sizes, errors="ignore")}
    dates = pd.DataFrame() if times is None else times.iloc[rows]
    return {
        "column": columns.rename(columns=lambda name: f"the column {describe_summary(name)}"),
        **{
            k: table.rename(columns=lambda n: f"the {describe_summary(n)}")
            for k, table in ours.items()
        },
        "date": dates.rename(columns="the date of the {} transfer".format),
        "id": _id_patterns(task.ids[rows], rows),
    }


def _id_patterns(ids: pd.Index, places: np.ndarray) -> pd.DataFrame:
    patterns = {"the order of the ids": places}
    digits = ids.astype(str).str.extract(r"(\d{1,15})\D*$", expand=False)
    if digits.notna().all():
        numbers = digits.astype(np.int64).to_numpy()
        patterns |= {"the number in the id": numbers, "whether the id is odd": numbers % 2}
    return pd.DataFrame(patterns)


def _alone(values: pd.Series, codes: np.ndarray) -> float:
    """Return the cross-validated score of a small tree. The rows are in order of class."""
    ranks = values.rank(method="dense", na_option="top").to_numpy(np.float32)[:, None]
    weights, guesses = 1 / np.bincount(codes)[codes], np.empty_like(codes)
    tree = DecisionTreeClassifier(max_leaf_nodes=max(4, 2 * len(np.unique(codes))), random_state=0)
    for fold in round_robin(np.arange(len(codes)), FOLDS):
        tree.fit(
            np.delete(ranks, fold, 0),
            np.delete(codes, fold),
            np.delete(weights, fold),
            check_input=False,
        )
        guesses[fold] = tree.predict(ranks[fold], check_input=False)
    return balanced_accuracy(codes, guesses)
