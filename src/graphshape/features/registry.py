"""The registry of families of columns, and a family together with its fitted state."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from graphshape.features.attribute_summaries import AttributeSummaries
from graphshape.features.attributes import Attributes
from graphshape.features.columns import Columns
from graphshape.features.cycles import Cycles
from graphshape.features.embeddings import TextEmbeddings
from graphshape.features.family import FeatureFamily
from graphshape.features.flow_persistence import FlowPersistence
from graphshape.features.flows import Flows
from graphshape.features.graph_persistence import GraphPersistence
from graphshape.features.history import History
from graphshape.features.memos import Memos, MemoSummaries
from graphshape.features.motifs import Motifs
from graphshape.features.persistence import Persistence
from graphshape.features.rings import Rings
from graphshape.features.single_links import SingleLinks
from graphshape.features.store import FeatureStore
from graphshape.features.timing import Timing
from graphshape.features.totals import Totals
from graphshape.features.transfer_columns import TransferColumns
from graphshape.features.walks import Walks
from graphshape.runtime.errors import InputError, listed, quoted
from graphshape.runtime.state import State, digest, from_plain, to_plain
from graphshape.tasks import TASKS

FAMILIES: dict[str, FeatureFamily] = {
    family.key: family
    for family in (
        Attributes(),
        Flows(),
        Cycles(),
        Timing(),
        Motifs(),
        SingleLinks(),
        Walks(),
        Rings(),
        Memos(),
        Persistence(),
        FlowPersistence(),
        Totals(),
        GraphPersistence(),
        AttributeSummaries(),
        MemoSummaries(),
        History(),
        TransferColumns(),
    )
}


def families_for(
    task: str, chosen: Iterable[str | FeatureFamily] | None = None, shape: bool = True
) -> list[FeatureFamily]:
    """Return the families that `features=` names; by default the task's usual ones."""
    pools = not (task in TASKS and TASKS[task].is_sequential)
    offered = {key: f for key, f in FAMILIES.items() if task in f.tasks or (pools and not f.tasks)}
    if chosen is None:
        usual = (family for family in offered.values() if not family.on_request)
        return [family for family in usual if shape or family.kind != "shape"]
    families: dict[str, FeatureFamily] = {}
    for choice in chosen if isinstance(chosen, list | tuple) else [chosen]:
        family = offered.get(choice) if isinstance(choice, str) else choice
        if isinstance(choice, dict) and choice.keys() == {"model", "dimensions"}:
            family = TextEmbeddings(**choice)  # as `plain_family` saves it
        if not isinstance(family, FeatureFamily) or isinstance(family, type):
            raise InputError(
                f"features for {task} must be among {listed(offered, 20)}, or instances of a "
                f"subclass of FeatureFamily, not {quoted(choice)}."
            )
        if family.per_node and not pools:
            raise InputError(f"The family {quoted(family.key)} describes nodes, and not {task}.")
        if family.key in families or type(FAMILIES.get(family.key, family)) is not type(family):
            raise InputError(f"Two families have the key {quoted(family.key)}. Rename one.")
        families[family.key] = family
    return list(families.values())


def plain_family(family: FeatureFamily) -> str | State:
    """Return what stands for a family in a saved model's `features=`."""
    return vars(family) if isinstance(family, TextEmbeddings) else registered_family(family.key).key


def registered_family(key: str) -> FeatureFamily:
    if key == TextEmbeddings.key:  # it runs only on request, and its state names its model
        return TextEmbeddings()
    if key not in FAMILIES:
        raise InputError(
            f"The model needs the family of columns {quoted(key)}, and a saved model holds no "
            "code. Enter it in graphshape.features.FAMILIES before saving and before loading."
        )
    return FAMILIES[key]


@dataclass(frozen=True)
class FittedFamily:
    """A family, and the state that its `fit` returned."""

    family: FeatureFamily
    state: Any

    @classmethod
    def fit(cls, store: FeatureStore, family: FeatureFamily) -> Self:
        key = family.key, digest(vars(family))
        return store.get("family state", key, lambda: cls(family, family.fit(store)), keep=32)

    def transform(self, store: FeatureStore) -> pd.DataFrame | Columns:
        """Return the family's columns for all of the store's nodes, or rows."""
        key = digest(self), digest(vars(self.family))
        return store.get("family columns", key, lambda: self._checked_columns(store), keep=32)

    def _checked_columns(self, store: FeatureStore) -> pd.DataFrame | Columns:
        family, task = self.family, store.task
        count = task.graph.n_nodes if family.per_node else len(task.ids)
        table = family.transform(store, self.state, slice(0, count))
        if not isinstance(table, pd.DataFrame | Columns) or len(table) != count:
            raise InputError(
                f"The family {quoted(family.key)} must return a DataFrame with {count:,} rows, one "
                f"for each of the {'nodes' if family.per_node else task.key}, in their order."
            )
        return table

    def to_plain(self) -> State:
        family = self.family
        return {"key": family.key, "version": family.version, "state": to_plain(self.state)}

    @classmethod
    def from_plain(cls, plain: State) -> Self:
        family = registered_family(plain["key"])
        if plain["version"] != family.version:
            raise InputError(
                f"The model was fitted with version {plain['version']} of the family "
                f"{quoted(family.key)}, and this is version {family.version}. Use that one."
            )
        return cls(family, from_plain(family.state_type, plain["state"]))
