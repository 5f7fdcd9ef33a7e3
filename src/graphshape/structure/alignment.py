"""Graphs of any size as tables of one shape: the normalisation of SA-GCN."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphshape.graph import Graph, GraphSet
from graphshape.graph.tables import as_floats, as_numbers, is_category
from graphshape.runtime.errors import InputError, check_choice, check_count
from graphshape.runtime.parallel import bounded, map_chunks
from graphshape.runtime.ragged import offsets_of
from graphshape.structure.centrality import degree_centrality, pagerank
from graphshape.structure.fields import (
    HOPS,
    NODE,
    PADDING,
    RECEIVED,
    SENT,
    SPECTRAL,
    Embedding,
    fill_fields,
)
from graphshape.structure.flows import flow_statistics
from graphshape.structure.ranking import add_to_digests, links_of, rank_nodes
from graphshape.structure.spectral import spectra
from graphshape.topology.neighbourhoods import skeleton_of

CHANNELS = ("pagerank", "degree", "spectral", "attributes", "flow", "statistics")
LIGHTEST_NODE = 1e-6  # as a share of all weight; dividing by less would magnify rounding errors
MOST_FIELD_ROWS = 100_000_000
Channels = dict[str, np.ndarray]


class Settings(NamedTuple):
    width: int
    field: int
    channels: tuple[str, ...]
    dimensions: int
    signed: bool
    teleport: float


@dataclass(frozen=True)
class Alignment:
    """The receptive fields of a set of graphs, stored without the fields that would be padding.

    Attributes:
        offsets: (graphs + 1,) where each graph's fields begin.
        members: (fields, field) nodes, as positions in the set's `union`; -1 is padding.
        node_channels: a row per node of the union.
        attributes: likewise, the nodes' own columns.
        member_channels: by name, (fields, field) values that depend on the field.
    """

    width: int
    offsets: np.ndarray
    members: np.ndarray
    node_channels: pd.DataFrame
    attributes: pd.DataFrame
    member_channels: dict[str, np.ndarray]

    @property
    def nodes(self) -> np.ndarray:
        """(graphs, width, field) positions within each set's `union`; -1 is padding."""
        return self._padded(self.members - PADDING) + PADDING

    @property
    def mask(self) -> np.ndarray:
        """(graphs, width, field) true where there is a node."""
        return self.nodes != PADDING

    @property
    def channels(self) -> list[str]:
        """The names along the last axis of `tensor()`."""
        return [*map(str, self._numeric_nodes()), *self.member_channels]

    def tensor(self) -> np.ndarray:
        """(graphs, width, field, channels) unscaled values, 0 for padding, NaN for gaps.

        An attribute that is a category takes a channel for each value in the set.
        """
        by_node = self._numeric_nodes().to_numpy(dtype=np.float64)[self.members]
        values = np.dstack([by_node, *self.member_channels.values()])
        values[self.members == PADDING] = 0
        return self._padded(values)

    def _numeric_nodes(self) -> pd.DataFrame:
        return pd.concat([self.node_channels, as_numbers(self.attributes)], axis=1)

    def _padded(self, values: np.ndarray) -> np.ndarray:
        counts = np.diff(self.offsets)
        padded = np.zeros((len(counts), self.width, *values.shape[1:]), dtype=values.dtype)
        padded[np.arange(self.width) < counts[:, None]] = values
        return padded


def align(
    graphs: Iterable[Graph],
    width: int = 100,
    field: int = 5,
    channels: Collection[str] = CHANNELS[:-1],
    *,
    dimensions: int = 3,
    signed: bool = False,
    teleport: float = 0.15,
    extra: pd.DataFrame | None = None,
    n_jobs: int | None = None,
) -> Alignment:
    """Take each graph's `width` most important nodes, each with a field of `field` nodes.

    Nodes rank by PageRank, then degree centrality, then attributes and colour refinement, then
    the contents of their fields. Renumbering a graph's nodes changes no value.

    Args:
        channels: any of "pagerank"; "degree"; "spectral", a member's distance from the origin and
            from the field's first node in each eigenspace; "attributes"; "flow", a member's
            inflow and outflow, its hops from the first node, and the direction and amount
            between the two; and "statistics", the rest of `flow_statistics`.
        dimensions: of the Laplacian eigenmap, which is scaled to a mean square of 1.
        signed: give the paper's signed coordinates in place of distances from the origin. These
            do depend on how nodes are numbered.
        extra: further numeric channels, with a row per node of the set's `union`.

    >>> star = Graph(np.array([[0, 0, 0], [5, 0, 0], [2, 0, 0]]))
    >>> aligned = align([star], width=4, field=2, channels=["degree"])
    >>> aligned.tensor()[0, :, :, 0].tolist()
    [[0.0, 2.5], [2.5, 0.0], [1.0, 0.0], [0.0, 0.0]]
    """
    graphs = GraphSet.of(graphs)
    check_count("width", width, 1)
    check_count("field", field, 1)
    channels = [channels] if isinstance(channels, str) else channels
    for name in channels:
        check_choice("A channel", name, CHANNELS)
    union, offsets = graphs.union, offsets_of(np.minimum(graphs.sizes, width))
    if offsets[-1] * field > MOST_FIELD_ROWS:
        raise InputError(
            f"The fields would have over {MOST_FIELD_ROWS:,} members. Lower width or field."
        )
    attributes = pd.DataFrame(union.features if "attributes" in channels else None, index=union.ids)
    settings = Settings(width, field, tuple(channels), dimensions, signed, teleport)
    shared = graphs, _digests(attributes, union.n_nodes), extra
    with bounded(n_jobs):
        parts = map_chunks(partial(_align_span, settings), len(graphs), n_jobs, 512, shared, 256)
    members, by_node, by_member = zip(*parts, strict=True)
    nodes = pd.DataFrame(_joined(by_node), union.ids, copy=False)
    return Alignment(width, offsets, np.concatenate(members), nodes, attributes, _joined(by_member))


def _joined(parts: tuple[Channels, ...]) -> Channels:
    """Concatenate each channel, emptying the parts as it goes so that nothing is held twice."""
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def _align_span(
    settings: Settings,
    whole: GraphSet,
    kinds: np.ndarray,
    extra: pd.DataFrame | None,
    start: int,
    stop: int,
) -> tuple[np.ndarray, Channels, Channels]:
    """Align graphs `start` to `stop`; return their members, node channels and member channels."""
    width, field, channels, dimensions, signed, teleport = settings
    graphs, nodes = whole.span(start, stop), slice(whole.offsets[start], whole.offsets[stop])
    union, offsets = graphs.union, offsets_of(np.minimum(graphs.sizes, width))
    importance = {"pagerank": pagerank(graphs, teleport), "degree": degree_centrality(graphs)}
    others = _flow_columns(union, channels)
    if extra is not None:
        others |= {name: values.to_numpy() for name, values in extra.iloc[nodes].items()}
    links, contents = links_of(union), _digests(others, union.n_nodes)
    keys = importance["pagerank"], importance["degree"], kinds[nodes], contents
    ranking = rank_nodes(graphs.offsets, links, *keys)
    dimensions = dimensions if "spectral" in channels else 0
    known = (
        ranking,
        skeleton_of(union, ranking.order),
        links,
        _embedding(graphs, dimensions, signed),
    )
    rows = np.empty((offsets[-1], field, SPECTRAL + 2 * dimensions))
    fill_fields(graphs.offsets, offsets, *known, rows, np.empty((field + 1, rows.shape[2])))

    members = rows[..., NODE].astype(np.int32)
    members[members != PADDING] += nodes.start
    names = product(("spectral_distance", "spectral_position"), range(1, dimensions + 1))
    by_member = {
        f"{name}_{number}": rows[..., column]
        for column, (name, number) in enumerate(names, SPECTRAL)
    }
    if "flow" in channels:
        by_member["hops"] = rows[..., HOPS]
        for name, column in (("from_first", SENT), ("to_first", RECEIVED)):
            by_member[f"link_{name}"] = (rows[..., column] >= 0) & (members != PADDING)
            by_member[f"amount_{name}"] = np.maximum(rows[..., column], 0)
    by_node = {name: values for name, values in importance.items() if name in channels} | others
    return members, by_node, {name: values.copy() for name, values in by_member.items()}


def _flow_columns(union: Graph, channels: Collection[str]) -> dict[str, np.ndarray]:
    columns = {}
    if "flow" in channels:
        columns = {"inflow": union.adjacency.sum(axis=0), "outflow": union.adjacency.sum(axis=1)}
    if "statistics" in channels:
        table = flow_statistics(union).drop(columns=["in_amount", "out_amount"])
        table = table.rename(columns={"degree": "neighbours"})
        columns |= {name: values.to_numpy() for name, values in table.items()}
    return columns


def _digests(columns: pd.DataFrame | dict[str, np.ndarray], n_nodes: int) -> np.ndarray:
    """A digest per row that depends on neither the other rows nor the order of columns."""
    digests = np.zeros(n_nodes, dtype=np.int64)
    for name in sorted(columns, key=str):
        values = pd.Series(columns[name], copy=False)
        if is_category(values):
            codes, categories = pd.factorize(values)
            hashes = pd.util.hash_array(categories.astype(str).to_numpy(dtype=object))
            numbers = np.append(hashes >> 36, -1.0)[codes]
        else:
            numbers = np.nan_to_num(as_floats(values), nan=np.inf)
        add_to_digests(digests, numbers)
    return digests


def _embedding(graphs: GraphSet, dimensions: int, signed: bool) -> Embedding:
    if dimensions == 0:
        return Embedding(np.empty((0, 0)), np.empty((len(graphs), 0, 2), dtype=np.int64), False)
    spectrum = spectra(graphs, dimensions, signed, None)
    volumes = np.repeat(np.add.reduceat(spectrum.degrees, graphs.offsets[:-1]), graphs.sizes)
    shares = np.maximum(spectrum.degrees / np.where(volumes > 0, volumes, 1), LIGHTEST_NODE)
    coordinates = np.divide(spectrum.vectors, np.sqrt(shares)[:, None], out=spectrum.vectors)
    if signed:  # the heavier tail points up
        skew = np.add.reduceat(coordinates**3, graphs.offsets[:-1])
        coordinates *= np.repeat(np.where(skew < 0, -1, 1), graphs.sizes, axis=0)
    return Embedding(coordinates, spectrum.spaces, bool(signed))
