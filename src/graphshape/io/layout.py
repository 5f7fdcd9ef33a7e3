"""Where the table is in a text file or a sheet: its separator, header and titles."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Container
from dataclasses import dataclass

import pandas as pd

from graphshape.graph.headers import EXPORTS, USUAL_NAMES, known_export, plain_name
from graphshape.io.table import check_width
from graphshape.io.typed import text_of
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note

SEPARATORS = ("\t", ";", "|", ",", " ")  # a tie goes to the one least likely to be plain text
LINES_FOR_LAYOUT, SAMPLED_LINES = 1000, 100
COMMENT = re.compile(r"[#%]+(\s+|$)")
_USUAL = {name for names in USUAL_NAMES.values() for name in names}
_USUAL |= {plain_name(name) for roles in EXPORTS for names in roles.values() for name in names}
_USUAL -= {"an", "von"}  # as likely to be a name in a list without a header
_NUMBER_OR_DATE = re.compile(r"[-+(]?\d[\d.,:/ T-]*\)?")


@dataclass(frozen=True)
class Layout:
    """Rows start after `skipped` lines. Without a header, columns are named 1, 2, ..."""

    separator: str
    names: list[str]
    has_header: bool
    skipped: int
    titles: list[str]


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def find_layout(
    lines: list[str], wanted: Collection[str], ids: Container[str], separators: Collection[str]
) -> Layout:
    """Infer the layout from the first lines. A header has `wanted` or usual names, and no `ids`."""
    filled = {number: line for number, line in enumerate(lines) if line.strip(' \t;,|"')}
    plain = [line for line in filled.values() if not COMMENT.match(line)]
    if not plain:
        raise InputError("The table is empty.")
    separator, width = _separator(plain[:SAMPLED_LINES], separators)
    rows = {
        n: split_line(COMMENT.sub("", line, count=1) if COMMENT.match(line) else line, separator)
        for n, line in list(filled.items())[: len(filled) - len(plain) + SAMPLED_LINES]
    }
    known = _USUAL | {plain_name(name) for name in wanted if not name.isdigit()}
    first = _first_row(rows, filled, known, width, separator)
    titles = [filled[n] for n in rows if n < first and not COMMENT.match(filled[n])]
    below = [cells for n, cells in rows.items() if n > first and len(cells) == len(rows[first])]
    check_width(len(rows[first]))
    if _is_header(rows[first], below, known, ids):
        _check_one_header_row(first, rows[first], rows.get(first + 1, []), known)
        return Layout(separator, _column_names(rows[first]), True, first + 1, titles)
    # Without a header, a short first row is a damaged row, and not a title.
    damaged = [n for n in rows if filled[n] in titles and n < first and _is_data(rows[n], below)]
    names = [str(number + 1) for number in range(width)]
    return Layout(separator, names, False, min([first, *damaged]), titles)


def _separator(lines: list[str], separators: Collection[str]) -> tuple[str, int]:
    """The separator that splits the most lines into one number of cells, and that number."""
    best = usual = "," if "," in separators else "\t"
    best_width, best_count = 1, 0
    for separator in separators:
        if separator == " " and 2 * best_count >= len(lines):
            break
        if separator != " " and not any(separator in line for line in lines):
            continue
        widths = Counter(len(split_line(line, separator)) for line in reversed(lines))
        widths.pop(1, None)
        for width, count in widths.most_common(1):
            if count > best_count:
                best, best_width, best_count = separator, width, count
    return (best, best_width) if 5 * best_count >= len(lines) else (usual, 1)


def _first_row(
    rows: dict[int, list[str]], lines: dict[int, str], known: set[str], width: int, separator: str
) -> int:
    """The table's first row: an early one with two known names, else the first complete one."""
    complete = [
        number
        for number, cells in rows.items()
        if len(cells) == width
        and sum(map(bool, cells)) >= min(width, max(2, width / 2))
        and not COMMENT.match(lines[number])
    ]
    for number, cells in rows.items():
        if len(complete) > 5 and number > complete[5]:
            break
        may_be_prose = separator == " " or COMMENT.match(lines[number])
        named = known.intersection(map(plain_name, cells))
        above = [rows[n] for n in complete if n < number]
        if (
            len(named) >= 2
            and (len(cells) == width or not may_be_prose)
            and not any(known.issuperset(map(plain_name, row)) for row in above)
        ):
            return number
    return complete[0] if complete else next(n for n in rows if not COMMENT.match(lines[n]))


def _is_header(
    cells: list[str], below: list[list[str]], known: set[str], ids: Container[str]
) -> bool:
    named = known.intersection(map(plain_name, cells))
    if len(named) >= 2:
        return True
    if named and not any(_NUMBER_OR_DATE.fullmatch(cell) for cell in cells):
        return True
    return not _is_data(cells, below) and not any(
        cell in ids or cell.lower() in ids for cell in cells[:1]
    )


def _is_data(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row holds numbers, recurs below, or is patterned like the ids below it."""
    if len(cells) < 2 and below and len(below[0]) > 1:
        return False
    if len(cells) > 8 or cells[:1] == [""]:  # wide tables number their columns, as pandas does
        cells = [cell for cell in cells[:2] if cells[0]]
    ids = {cell for row in below for cell in row[:2]}
    patterns = {_pattern(cell) for cell in ids if re.search(r"\d", cell)}
    return any(_NUMBER_OR_DATE.fullmatch(cell) for cell in cells) or any(
        cell and (cell in ids or _pattern(cell) in patterns) for cell in cells[:2]
    )


def _pattern(cell: str) -> str:
    return re.sub(r"(0x)?[0-9a-fA-F]{8,}|\d+", "0", cell)


def _check_one_header_row(
    number: int, header: list[str], below: list[str], known: set[str]
) -> None:
    """Refuse a header of two rows, which merged cells betray by blanks in the first."""
    blanks = [n for n, cell in enumerate(header[: len(below)]) if not cell and any(header[:n])]
    are_words = not any(_NUMBER_OR_DATE.fullmatch(cell) for cell in below)
    if are_words and any(plain_name(below[n]) in known for n in blanks):
        raise InputError(
            f"The header spans lines {number + 1:,} and {number + 2:,}. Give each column one name, "
            "in one row."
        )


def _column_names(cells: list[str]) -> list[str]:
    names = [cell or f"Unnamed: {number}" for number, cell in enumerate(cells)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            # AMLworld has two columns called Account, which pandas would number so.
            numbered = [
                f"{title}.1" if title in names[:n] else title for n, title in enumerate(names)
            ]
            export = known_export(numbered).get("target", [])
            if len(set(numbered)) < len(names) or f"{name}.1" not in export:
                raise InputError(f"Several columns are named {name!r}. Rename all but one.")
            return numbered
    return names


def without_remarks(
    name: str, cells: pd.DataFrame, layout: Layout, may_have_comments: bool = True
) -> pd.DataFrame:
    """Drop comments and repeated headers, and report the comments and any titles skipped."""
    if layout.titles:
        note(f"{name}: Skipped above the table: {listed(layout.titles, 3)}.")
    if cells.empty:
        return cells
    first = text_of(cells.iloc[:, 0])
    is_remark = pd.Series(False, cells.index)
    if may_have_comments:
        is_remark = first.str.match(COMMENT.pattern, na=False)
        if comments := first[is_remark].tolist():
            note(f"{name}: Skipped as comments: {listed(comments, 3)}.")
    if layout.has_header and (like_header := first == cells.columns[0]).any():
        names = [name.removesuffix(".1") for name in cells.columns]
        is_remark[like_header] = (cells[like_header].apply(text_of) == names).all(axis=1)
    return cells[~is_remark] if is_remark.any() else cells
