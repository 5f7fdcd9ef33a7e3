"""A MATPOWER case: its tables of buses and branches, after the arithmetic that follows them.

A case is a MATLAB program. Many list their loads in kW and their impedances in ohms, and convert
them in the last lines. Such arithmetic is worked out here; nothing is ever run.
"""

import ast
import operator
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from graphshape.io.typed import Columns
from graphshape.runtime.errors import InputError, quoted

# Each column's constant in MATPOWER, and its name in a case's own comments.
COLUMNS = {
    "bus": """BUS_I:id BUS_TYPE:type PD:Pd QD:Qd GS:Gs BS:Bs BUS_AREA:area VM:Vm VA:Va
        BASE_KV:baseKV ZONE:zone VMAX:Vmax VMIN:Vmin LAM_P:Lam_p LAM_Q:Lam_q MU_VMAX:Mu_vmax
        MU_VMIN:Mu_vmin""",
    "branch": """F_BUS:source T_BUS:target BR_R:r BR_X:x BR_B:b RATE_A:rateA RATE_B:rateB
        RATE_C:rateC TAP:ratio SHIFT:angle BR_STATUS:status ANGMIN:Angmin ANGMAX:Angmax PF:Pf QF:Qf
        PT:Pt QT:Qt MU_SF:Mu_sf MU_ST:Mu_st MU_ANGMIN:Mu_angmin MU_ANGMAX:Mu_angmax""",
}
NAMES = {table: dict(re.findall(r"(\w+):(\w+)", text)) for table, text in COLUMNS.items()}
CONSTANTS = {name: float(n) for names in NAMES.values() for n, name in enumerate(names, 1)}
CONSTANTS |= {"PQ": 1, "PV": 2, "REF": 3, "NONE": 4, "pi": np.pi, "Inf": np.inf, "NaN": np.nan}
FUNCTIONS = {name: getattr(np, name) for name in ("sqrt", "abs", "sin", "cos", "tan", "acos")}
OPERATORS: dict[type, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.Pow: operator.pow},
    **{ast.USub: operator.neg, ast.UAdd: operator.pos},
}
_UNSUPPORTED = (ArithmeticError, LookupError, RecursionError, SyntaxError, TypeError, ValueError)


def parse_matpower(text: str) -> tuple[Columns, Columns]:
    """Parse a case, and return the columns of its branches and of its buses."""
    values: dict[str, Any] = dict(CONSTANTS)
    depth = 0
    for line, statement in _statements(text):
        depth += bool(re.match(r"(if|for|while|switch|try)\b", statement)) - (statement == "end")
        assignment = re.search(r"\b(mpc\.\w+|\w+)\s*(\(.*?\))?\s*=(?!=)(.*)", statement, re.DOTALL)
        if assignment is None or statement.startswith("function"):
            continue
        name, place, expression = assignment.groups()
        try:
            if depth > 0 or name == "mpc":
                raise ValueError
            value = _matrix(expression, values) if "[" in expression[:3] else None
            value = _value(expression, values) if value is None else value
            if place is None:
                values[name] = value
            else:
                values[name][_cells(_parsed(f"_{place}").args, values)] = value
        except _UNSUPPORTED:
            if name in ("mpc.bus", "mpc.branch") or (name == "mpc" and "mpc.bus" in values):
                raise InputError(
                    f"Line {line:,}: {quoted(' '.join(statement.split()))} is neither a whole "
                    "table nor plain arithmetic. Load the case in MATPOWER, and write it anew "
                    "with savecase."
                ) from None
            values.pop(name, None)
    return _columns("branch", values), _columns("bus", values)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Yield each statement, without comments, and the number of its first line."""
    text = re.sub(r"\r\n?", "\n", text)
    blocks = r"(?ms)^[ \t]*%\{[ \t]*$.*?(^[ \t]*%\}[ \t]*$|\Z)"
    text = re.sub(blocks, lambda block: "\n" * block[0].count("\n"), text)
    text = re.sub(r"'[^'\n]*'|[%#].*", lambda match: "''" * match[0].startswith("'"), text)
    text = re.sub(r"\.\.\..*\n", "\v", text)  # a line that goes on still counts as one
    line = 1
    for piece in re.finditer(r"(?:[^;\n\[{]|\[[^\]]*+\]?|\{[^}]*+\}?)*+[;\n]?", text):
        if statement := piece[0].replace("\v", " ").strip("; \t\n"):
            yield line, statement
        line += piece[0].count("\n") + piece[0].count("\v")


def _matrix(expression: str, values: dict[str, Any]) -> np.ndarray | None:
    if not (match := re.fullmatch(r"\s*\[([^\]]*)\]", expression)):
        return None
    rows = [row.replace(",", " ").split() for row in re.split(r"[;\n]", match[1])]
    rows = [row for row in rows if row]
    try:
        return np.array(rows, dtype=np.float64)
    except ValueError:
        return np.array([[float(_value(cell, values)) for cell in row] for row in rows])


def _parsed(expression: str) -> Any:
    """Parse a MATLAB expression as Python, after translating its powers, its lists and its `:`."""
    expression = re.sub(r"\.(?=[*/^])", "", expression.strip()).replace("^", "**")
    expression = re.sub(r"(?<=\w)\s+(?=\w)", ",", expression)
    expression = re.sub(r"(\w+)\s*:\s*(\w+)", r"_span(\1,\2)", expression).replace(":", "...")
    return ast.parse(expression, mode="eval").body


def _value(expression: str, values: dict[str, Any]) -> Any:
    with np.errstate(all="raise"):
        return _worked_out(_parsed(expression), values)


def _worked_out(node: Any, values: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(int() | float() as number):
            return np.float64(number)
        case ast.Name() | ast.Attribute():
            return np.copy(values[ast.unparse(node)])
        case ast.List(items):
            return np.array([float(_worked_out(item, values)) for item in items])
        case ast.UnaryOp(sign, operand):
            return OPERATORS[type(sign)](_worked_out(operand, values))
        case ast.BinOp(left, sign, right):
            first, second = _worked_out(left, values), _worked_out(right, values)
            if min(np.size(first), np.size(second)) == 1 or np.shape(first) == np.shape(second):
                return OPERATORS[type(sign)](first, second)
        case ast.Call(ast.Name(name), [argument]) if name in FUNCTIONS:
            return FUNCTIONS[name](_worked_out(argument, values))
        case ast.Call(ast.Name("_span"), [first, last]):
            start, stop = (float(_worked_out(end, values)) for end in (first, last))
            if stop - start < 1e7:
                return np.arange(start, stop + 1)
        case ast.Call(table, indices):
            selected = values[ast.unparse(table)][_cells(indices, values)]
            return selected.flat[0] if selected.size == 1 else selected
    raise ValueError


def _cells(indices: list[Any], values: dict[str, Any]) -> tuple[Any, Any]:
    """Convert MATLAB's row and column subscripts, counted from 1, to a NumPy index."""
    parts: list[Any] = []
    for node in indices:
        if isinstance(node, ast.Constant) and node.value is ...:
            parts.append(slice(None))
        elif ((index := np.ravel(_worked_out(node, values))) < 1).any() or (index % 1).any():
            raise ValueError
        else:
            parts.append(index.astype(int) - 1)
    rows, columns = parts
    return (rows, columns) if slice in map(type, parts) else (rows[:, None], columns)


def _columns(name: str, values: dict[str, Any]) -> Columns:
    table = np.asarray(values.get(f"mpc.{name}", []))
    if table.ndim != 2 or table.shape[1] < 2:
        raise InputError(f"The case lacks a whole table mpc.{name}.")
    return list(zip(NAMES[name].values(), map(pa.array, table.T), strict=False))
