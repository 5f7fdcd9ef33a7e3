"""Single columns that predict the label almost as well as the model does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from graphshape.evaluate.metrics import balanced_accuracy
from graphshape.features.encoding import fit_encoder
from graphshape.features.glossary import in_words
from graphshape.features.traits import attribute_traits, flow_traits
from graphshape.graph import Graph, GraphSet
from graphshape.graph.tables import is_category
from graphshape.models.folds import class_by_class, deal
from graphshape.structure.centrality import side_by_side

MOST_ROWS, MOST_COLUMNS, FOLDS, FEWEST_PER_CLASS = 4000, 160, 3, 5
NEARLY = 0.75  # of the model's lead over chance
LEAST_LEAD, STANDARD_ERRORS = 0.15, 4.0
SIZES = ("degree", "nodes", "edges")


@dataclass(frozen=True)
class Shortcut:
    """`kind` is "column", "flow", "size", "date" or "id". Scores are balanced accuracies."""

    kind: str
    name: str
    score: float
    model_score: float


def find_shortcuts(
    data: Graph | GraphSet, truth: pd.Series, probabilities: np.ndarray
) -> list[Shortcut]:
    """The best of each kind that comes near the model, best first.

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
    found = []
    for kind, table in _candidates(data, rows.to_numpy()).items():
        table = table.iloc[:, :MOST_COLUMNS]
        scores = pd.Series(
            {name: _alone(values, codes) for name, values in table.items()}, dtype=float
        )
        if scores.max() >= needed:
            found.append(Shortcut(kind, scores.idxmax(), float(scores.max()), model_score))
    return sorted(found, key=lambda shortcut: -shortcut.score)


def _sample(codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rare classes keep all their rows, unless they are too few to judge."""
    order = class_by_class(np.arange(len(codes)), codes, np.random.RandomState(0))
    places = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    most = max(FEWEST_PER_CLASS, MOST_ROWS // np.count_nonzero(counts))
    return order[(places < most) & (counts[codes[order]] >= FEWEST_PER_CLASS)]


def _candidates(data: Graph | GraphSet, rows: np.ndarray) -> dict[str, pd.DataFrame]:
    """By kind, the chosen rows of the columns to try."""
    features, flows = side_by_side(data)[0].features, flow_traits(data).iloc[rows]
    columns = attribute_traits(data, fit_encoder(features)).iloc[rows]
    if isinstance(data, Graph) and isinstance(features, pd.DataFrame):
        # A column of several categories can give away what none of its flags does.
        texts = {
            n: pd.factorize(own)[0] for n, own in features.iloc[rows].items() if is_category(own)
        }
        others = [name for name in columns if not name.startswith(tuple(f"{n} is " for n in texts))]
        columns = pd.concat([pd.DataFrame(texts, columns.index), columns[others]], axis=1)
    sizes = [name for name in flows if name in SIZES]
    distinct = flows.loc[:, ~flows.apply(lambda own: own.to_numpy().tobytes()).duplicated()]
    ours = {"size": flows[sizes], "flow": distinct.drop(columns=sizes, errors="ignore")}
    return {
        "column": columns.rename(columns=lambda name: f"the column '{name}'"),
        **{kind: own.rename(columns=lambda n: f"the {in_words(n)}") for kind, own in ours.items()},
        "date": _dates(data).iloc[rows],
        "id": _id_patterns(data.ids[rows], rows),
    }


def _dates(data: Graph | GraphSet) -> pd.DataFrame:
    graph, offsets = side_by_side(data)
    if (rows := graph.transfers).time is None:
        return pd.DataFrame(index=data.ids)
    ends = np.concatenate([rows.source, rows.target])
    ends = ends if isinstance(data, Graph) else np.searchsorted(offsets, ends, side="right") - 1
    times = pd.Series(np.tile(rows.time, 2)).groupby(ends)
    found = {
        "the date of the first transfer": times.min(),
        "the date of the last transfer": times.max(),
    }
    return pd.DataFrame(found).reindex(range(len(data.ids)))


def _id_patterns(ids: pd.Index, places: np.ndarray) -> pd.DataFrame:
    found = {"the order of the ids": places}
    digits = ids.astype(str).str.extract(r"(\d{1,15})\D*$", expand=False)
    if digits.notna().all():
        numbers = digits.astype(np.int64).to_numpy()
        found |= {"the number in the id": numbers, "whether the id is odd": numbers % 2}
    return pd.DataFrame(found)


def _alone(values: pd.Series, codes: np.ndarray) -> float:
    """The cross-validated score of a small tree. The rows are in order of class."""
    ranks = values.rank(method="dense", na_option="top").to_numpy(np.float32)[:, None]
    weights, guesses = 1 / np.bincount(codes)[codes], np.empty_like(codes)
    tree = DecisionTreeClassifier(max_leaf_nodes=max(4, 2 * len(np.unique(codes))), random_state=0)
    for hand in deal(np.arange(len(codes)), FOLDS):
        tree.fit(
            np.delete(ranks, hand, 0),
            np.delete(codes, hand),
            np.delete(weights, hand),
            check_input=False,
        )
        guesses[hand] = tree.predict(ranks[hand], check_input=False)
    return balanced_accuracy(codes, guesses)
