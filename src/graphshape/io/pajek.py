"""Pajek's network format. NetworkX reads only one section of edges, and no two-mode matrix."""

import re
from typing import Any

from graphshape.runtime.errors import InputError, quoted

MOST_UNLISTED_NODES = 10_000_000
Edge = tuple[int, int, float, bool]  # both ends from 0, the weight, and whether it is directed
_WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)')


def parse_pajek(text: str) -> tuple[list[Any], list[Edge]]:
    """Parse a network, and return each node's label (or `None`) and the edges."""
    labels: list[Any] = []
    edges: list[Edge] = []
    section, first_mode, row = "", 0, 0
    for number, line in enumerate(text.splitlines(), 1):
        words = [match[2] or match[1] for match in _WORD.finditer(line)]
        if not words or line.lstrip().startswith("%"):
            continue
        try:
            if line.lstrip().startswith("*"):
                section, row = words[0][1:].lower(), 0
                if section == "vertices":
                    if labels or int(words[1]) > len(text) + MOST_UNLISTED_NODES:
                        raise ValueError
                    labels, first_mode = [None] * int(words[1]), int([*words, "0"][2])
                elif section not in ("network", "arcs", "edges", "arcslist", "edgeslist", "matrix"):
                    raise ValueError
            elif section == "vertices":
                labels[_node(words[0], labels)] = [*words, None][1]
            elif section in ("arcs", "edges"):
                weight = float(words[2]) if len(words) > 2 and not words[2].isalpha() else 1.0
                edges.append(
                    (_node(words[0], labels), _node(words[1], labels), weight, section == "arcs")
                )
            elif section.endswith("list"):
                first, *others = (_node(word, labels) for word in words)
                edges += [(first, other, 1.0, section == "arcslist") for other in others]
            elif (
                section == "matrix"
                and len(words) == len(labels) - first_mode
                and row < (first_mode or len(labels))
            ):
                cells = enumerate(map(float, words), first_mode)
                edges += [
                    (row, column, weight, not first_mode) for column, weight in cells if weight
                ]
                row += 1
            else:
                raise ValueError
        except ValueError, IndexError:
            raise InputError(
                f"Line {number:,}: {quoted(line.strip())} is not what a Pajek network has here. "
                "Correct or remove it."
            ) from None
    if section == "matrix" and row < (first_mode or len(labels)):
        raise InputError(f"The matrix ends after {row:,} rows. Export the file again.")
    return labels, edges


def _node(word: str, labels: list[Any]) -> int:
    if not 1 <= int(word) <= len(labels):
        raise ValueError
    return int(word) - 1
