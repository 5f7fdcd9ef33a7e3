"""How files are read: what the user says of them, and what was found."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from graphshape.graph.edge_roles import EdgeOptions
from graphshape.graph.ids import Columns, column_list
from graphshape.runtime.errors import check_choice

DECIMALS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first", "year-first")
EDGE_ROLES = [option.name for option in fields(EdgeOptions)]


@dataclass(frozen=True)
class ReadOptions(EdgeOptions):
    """The arguments of `read_graph` and `read_graphs`. `None` leaves a choice to the reader.

    A reader resolves these choices, and leaves the result with the graph. A model saves it.

    Attributes:
        conventions: by column, the decimal mark or date order that its cells showed. It settles
            later files that show none.
        converts_times: whether numbers such as Unix milliseconds become seconds.
        fitted: how a model's data was read. Its columns count where the new tables have them.
    """

    rates: Any = None
    bipartite: bool | None = None
    undirected: bool | None = None
    graph: Columns | None = None
    id: Columns | None = None
    label: str | None = None
    transfer_id: Columns | None = None
    features: Columns | None = None
    ignore: Columns | None = None
    id_case: str | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    date_order: str | None = None
    categories: Mapping[str, list[str]] | None = None
    conventions: Mapping[str, str] = field(default_factory=dict)
    converts_times: bool = True
    fitted: ReadOptions | None = None

    def __post_init__(self) -> None:
        choices = {"decimal": DECIMALS, "date_order": DATE_ORDERS, "id_case": ("keep", "fold")}
        for option, allowed in choices.items():
            if (value := getattr(self, option)) is not None:
                check_choice("--" + option.replace("_", "-"), value, allowed)

    @classmethod
    def given(cls, **options: Any) -> Self:
        """Build from a command's options, ignoring those left unset as `None` or `False`."""
        are_set = {
            n: value for n, value in options.items() if value is not None and value is not False
        }
        return cls(**are_set)

    def after(self, fitted: Mapping[str, Any], encoding: str | None) -> Self:
        """Return the options for a model's new data: any left open are taken from the fit."""
        before = ReadOptions.given(**fitted)
        kept = ("rates", "bipartite", "id_case", "decimal", "date_order")
        return replace(
            self,
            **{name: getattr(before, name) for name in kept if getattr(self, name) is None},
            encoding=encoding or before.encoding,
            conventions=before.conventions,
            converts_times=fitted.get("converts_times", False),
            fitted=before,
        )

    def saved(self) -> dict[str, Any]:
        """The options as a dict to save, without those that a model holds already."""
        left_out = ("categories", "fitted", "features", "ignore", "edge_features")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    @property
    def ends(self) -> list[str]:
        return [*column_list(self.source), *column_list(self.target)]

    @property
    def edge_names(self) -> list[str]:
        """The names that an edge table's header may hold, which help to find it."""
        named = wanted_names(*(getattr(self, role) for role in EDGE_ROLES), self.graph)
        return named + (self.fitted.edge_names if self.fitted else [])

    @property
    def node_names(self) -> list[str]:
        named = wanted_names(self.graph, self.id, self.label, self.features, self.ignore)
        return named + (self.fitted.node_names if self.fitted else [])


def wanted_names(*options: Columns | None) -> list[str]:
    names = (name for option in options for name in column_list(option))
    return [part for name in names for part in str(name).split(",") if part]
