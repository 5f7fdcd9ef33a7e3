"""The receptive fields of each graph's most important nodes.

A field is a table with a row per member. Where ranks tie, rows decide among members and whole
fields among first nodes, so that any choice left open gives the same numbers.
"""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, inner_kernel
from graphshape.structure.ranking import NO_LINK, Links, Ranking
from graphshape.topology.neighbourhoods import Skeleton

# A row's columns; SPECTRAL begins the distances from the first node, and the positions follow.
NODE, HOPS, RANK, SENT, RECEIVED, SPECTRAL = range(6)
PADDING = -1
TOLERANCE = 1e-6


class Embedding(NamedTuple):
    """Nodes' coordinates, and per graph and dimension the columns that make up its eigenspace."""

    coordinates: np.ndarray
    spaces: np.ndarray
    signed: bool


@inner_kernel
def fill_fields(
    offsets: np.ndarray,
    field_offsets: np.ndarray,
    ranking: Ranking,
    skeleton: Skeleton,
    links: Links,
    embedding: Embedding,
    fields: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Fill (fields, field, columns) for each graph.

    `skeleton` is in order of rank, and `spare` has room for a field and one more row.
    """
    order, ranks, twins = ranking
    field, row = spare[:-1], spare[-1]
    for graph in range(len(offsets) - 1):
        first, kept = offsets[graph], fields[field_offsets[graph] : field_offsets[graph + 1]]
        count = repeats = 0
        for place in range(first, offsets[graph + 1]):
            centre = order[place]
            if ranks[centre] - first >= len(kept):
                break
            is_twin = place > ranks[centre] and twins[centre] == twins[order[place - 1]]
            repeats = repeats + 1 if is_twin else 0
            if repeats < len(kept):  # twins have equal fields, and only so many can be kept
                _grow(centre, graph, ranks, skeleton, links, embedding, field, row)
                count = _keep_field(kept, count, field)


@inlined_kernel
def _grow(
    centre: int,
    graph: int,
    ranks: np.ndarray,
    skeleton: Skeleton,
    links: Links,
    embedding: Embedding,
    field: np.ndarray,
    row: np.ndarray,
) -> None:
    """Fill `field` breadth-first from `centre`, ignoring direction: by hops, rank and then row."""
    for at in range(len(field)):
        for column in range(len(row)):
            field[at, column] = PADDING if column == NODE else 0.0
    _describe(field[0], centre, centre, graph, embedding)
    field[0, RANK], field[0, SENT], field[0, RECEIVED] = ranks[centre], NO_LINK, NO_LINK
    count, visited, last = 1, 0, len(field) - 1
    while visited < count <= last:
        frontier_end = count
        for parent in range(visited, frontier_end):
            node = int(field[parent, NODE])
            for entry in range(skeleton.starts[node], skeleton.starts[node + 1]):
                other = skeleton.neighbours[entry]
                if count > last and ranks[other] > field[last, RANK]:
                    break
                if _holds(field, count, other):
                    continue
                _describe(row, other, centre, graph, embedding)
                row[HOPS], row[RANK] = field[parent, HOPS] + 1, ranks[other]
                back = skeleton.positions[entry]
                row[SENT] = links.received[back] if parent == 0 else NO_LINK
                row[RECEIVED] = links.sent[back] if parent == 0 else NO_LINK
                count = _keep_row(field, count, row)
        visited = frontier_end


@inlined_kernel
def _holds(field: np.ndarray, count: int, node: int) -> bool:
    is_member = False
    for at in range(count):
        is_member |= field[at, NODE] == node
    return is_member


@inlined_kernel
def _describe(row: np.ndarray, node: int, centre: int, graph: int, embedding: Embedding) -> None:
    """Write a node's basis-free distances from `centre` and from the origin in each eigenspace."""
    coordinates, dimensions = embedding.coordinates, embedding.spaces.shape[1]
    row[NODE] = node
    for dimension in range(dimensions):
        low, high = embedding.spaces[graph, dimension, 0], embedding.spaces[graph, dimension, 1]
        apart = outward = 0.0
        for column in range(low, high):
            apart += (coordinates[node, column] - coordinates[centre, column]) ** 2
            outward += coordinates[node, column] ** 2
        position = np.sqrt(outward / max(high - low, 1))
        row[SPECTRAL + dimension] = np.sqrt(apart / max(high - low, 1))
        row[SPECTRAL + dimensions + dimension] = (
            coordinates[node, dimension] if embedding.signed else position
        )


@inlined_kernel
def _compare(first: np.ndarray, second: np.ndarray) -> float:
    """Negative if the first row comes first, 0 if they are equal within the tolerance."""
    for column in range(HOPS, len(first)):
        difference = first[column] - second[column]
        size = (
            0.0
            if column <= RANK
            else abs(first[column]) + abs(second[column]) + (column >= SPECTRAL)
        )
        if abs(difference) > TOLERANCE * size:
            return difference if column <= RANK else -difference
    return 0.0


@inlined_kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for column in range(len(source)):
        target[column] = source[column]


@inlined_kernel
def _keep_row(field: np.ndarray, count: int, row: np.ndarray) -> int:
    """Insert into the first `count` sorted rows, dropping the last if full; return their number."""
    place = count
    while _compare(row, field[place - 1]) < 0:
        place -= 1
    for at in range(min(count, len(field) - 1), place - 1, -1):
        _copy(row if at == place else field[at - 1], field[at])
    return min(count + 1, len(field))


@inlined_kernel
def _precedes(first: np.ndarray, second: np.ndarray) -> bool:
    for at in range(len(first)):
        verdict = _compare(first[at], second[at])
        if verdict != 0:
            return verdict < 0
    return False


@inlined_kernel
def _keep_field(fields: np.ndarray, count: int, field: np.ndarray) -> int:
    """Insert a whole field into the first `count` sorted `fields`, as `_keep_row` does a row."""
    place = count
    while place > 0 and _precedes(field, fields[place - 1]):
        place -= 1
    for at in range(min(count, len(fields) - 1), place - 1, -1):
        for member in range(len(field)):
            _copy(field[member] if at == place else fields[at - 1, member], fields[at, member])
    return min(count + 1, len(fields))
