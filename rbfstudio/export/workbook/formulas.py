"""Translating steps into spreadsheet formulas. A vector lies along a row, and the tables are on the sheet Network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy as sp
from xlsxwriter.utility import xl_col_to_name

from rbfstudio.export.symbolic.expressions import Expression, IsNaN
from rbfstudio.export.symbolic.steps import (
    RESULTS,
    Computation,
    Distances,
    Formula,
    Gather,
    Lookup,
    Product,
    Reduce,
    SortedCumulativeSum,
    Step,
)

ROW_PLACEHOLDER = "§"
"""Stands in a formula for the number of its own row, until the formula is written to a cell."""

_SPREADSHEET_NAMES = {sp.log: "LN", sp.floor: "INT", sp.Eq: "=", sp.Ne: "<>"}
"""The functions and comparisons whose name in a spreadsheet is not SymPy's name in capitals."""

_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-307, 1e307
"""Constants are clipped to this range: a spreadsheet has no infinity, and reads the very smallest floats as 0."""
_MAX_EXP_ARGUMENT = 709
"""EXP overflows beyond this. In a spreadsheet that is an error, even where 1/∞ should give 0."""
_LOOKUP_WIDTH = 1000
"""A table for a lookup is wrapped into rows of this length, since it may be longer than a sheet is wide."""


FormulaColumn = tuple[str, str]
"""A column's heading, and the formula of each of its cells."""


@dataclass(frozen=True)
class CellFormula:
    """A formula among plain values. Its own type keeps the user's text from ever being taken for one."""

    text: str


@dataclass(frozen=True)
class CellRange:
    """Adjacent cells in one row. `str(cells)` is the reference to all of them, and `cells[i]` to one.

    Attributes
    ----------
    first_column
        The index of the first cell's column, from 0.
    size
        The number of cells. A single cell is broadcast, so that every index refers to it.
    network_row
        The index of the row on the sheet Network, or None for cells in the formula's own row.
    """

    first_column: int
    size: int
    network_row: int | None = None

    def __getitem__(self, i: int) -> str:
        sheet = "" if self.network_row is None else "Network!"
        return sheet + self.format_address(i if self.size > 1 else 0)

    def __str__(self) -> str:
        return f"{self[0]}:{self.format_address(self.size - 1)}" if self.size > 1 else self[0]

    def format_address(self, i: int) -> str:
        """Return the address of the `i`th cell from the first, without the name of its sheet."""
        row = ROW_PLACEHOLDER if self.network_row is None else f"${self.network_row + 1}"
        return f"${xl_col_to_name(self.first_column + i)}{row}"


@dataclass
class NetworkSheet:
    """The content of the sheet Network, which holds all that is the same for every row.

    Attributes
    ----------
    rows
        The caption and the values of each row.
    table_ranges
        The cells of each of the computation's tables, with one range for each of its rows.
    """

    rows: list[tuple[str, Sequence[Any]]] = field(default_factory=list)
    table_ranges: dict[str, list[CellRange]] = field(default_factory=dict)

    @staticmethod
    def from_computation(forward_pass: Computation) -> "NetworkSheet":
        """Make a sheet that holds the tables of a computation."""
        sheet = NetworkSheet()
        # SUMPRODUCT multiplies a row by a row, so the matrix of a product is stored transposed.
        transposed = {step.operation.matrix for step in forward_pass if isinstance(step.operation, Product)}
        wrapped = {step.operation.table for step in forward_pass if isinstance(step.operation, Lookup)}
        for name, values in forward_pass.tables.items():
            if name in wrapped:
                rows = [row.tolist() for row in np.split(values, range(_LOOKUP_WIDTH, len(values), _LOOKUP_WIDTH))]
            elif values.ndim == 1:
                sheet.table_ranges[name] = [sheet.add_row(name, values.tolist())]
                continue
            elif np.isinf(values).any():  # A cell cannot hold an infinite width, but it can hold its inverse.
                name, rows = f"INVERSE_{name}", (1 / values).tolist()
            else:
                rows = (values.T if name in transposed else values).tolist()
            sheet.table_ranges[name] = [sheet.add_row(f"{name} {i + 1}", row) for i, row in enumerate(rows)]
        return sheet

    def add_row(self, caption: str, values: Sequence[Any]) -> CellRange:
        """Append a row, and return the cells of its values, which follow the caption."""
        self.rows.append((caption, values))
        return CellRange(1, len(values), network_row=len(self.rows) - 1)


def find_inlinable_steps(forward_pass: Computation) -> set[int]:
    """Return the indices of the `row_steps` that need no cells, since only the next formula reads them, and once."""
    steps, indices = forward_pass.row_steps, set()
    needed_later = set(RESULTS)
    for i in reversed(range(len(steps) - 1)):
        step, reader = steps[i : i + 2]
        needed_later.discard(reader.name)
        if isinstance(reader.operation, Formula) and step.name not in needed_later:
            reads = _format_expression(reader.operation.expression).count(f"{{{step.name}}}")
            if reads == 1 and step.size == reader.size > 1:
                indices.add(i)
        needed_later |= reader.operands
    return indices


def format_step(step: Step, vectors: Mapping[str, CellRange | list[str]], network_sheet: NetworkSheet) -> Iterator[str]:
    """Yield one formula for each element of a step.

    `vectors` has the cells of the earlier steps' results, or the formulas of one that is inlined.
    """
    table_ranges = network_sheet.table_ranges
    if isinstance(step.operation, Formula):
        ranges = {name: vectors[name] if name in vectors else table_ranges[name][0] for name in step.operands}
        template = _format_expression(step.operation.expression)
        for i in range(step.size):
            yield template.format_map({name: cells[i] for name, cells in ranges.items()})
        return
    operand = vectors[step.operation.operand]
    match step.operation:
        case Gather(_, indices):
            for i in range(step.size):
                yield f"INDEX({operand},1,{table_ranges[indices][0][i]}+1)"
        case Lookup(_, table):
            first, last = table_ranges[table][0], table_ranges[table][-1]
            block = f"{first[0]}:{last.format_address(first.size - 1)}"
            for i in range(step.size):
                yield f"INDEX({block},INT({operand[i]}/{_LOOKUP_WIDTH})+1,MOD({operand[i]},{_LOOKUP_WIDTH})+1)"
        case Product(_, matrix):
            for row in table_ranges[matrix]:
                yield f"SUMPRODUCT({operand},{row})"
        case Distances(_, centres, widths):
            sign, widths = ("/", widths) if widths in table_ranges else ("*", f"INVERSE_{widths}")
            for centre, width in zip(table_ranges[centres], table_ranges[widths], strict=True):
                yield f"SUMPRODUCT((({operand}-{centre}){sign}{width})^2)"
        case Reduce(_, "sum" | "min" | "max" as reduction):
            yield f"{reduction.upper()}({operand})"
        case Reduce(_, reduction):
            extreme = "MAX" if reduction == "argmax" else "MIN"
            yield f"MATCH({extreme}({operand}),{operand},0)-1"
        case SortedCumulativeSum():
            for count in range(1, step.size + 1):
                ranks = f"COLUMN({CellRange(0, count, network_row=0)})"  # This gives the array 1, 2, …, count.
                yield f"SUMPRODUCT(LARGE({operand},{ranks}))"


def _format_expression(expression: Expression) -> str:
    """Format an expression as a formula with `{name}` for each symbol. It needs no further brackets as an operand."""
    if expression.is_number:
        return _format_number(expression)
    if expression.is_Symbol:
        return f"{{{expression.name}}}"
    if isinstance(expression, sp.Piecewise):
        *cases, (default, _) = expression.args
        text = _format_expression(default)
        for value, condition in reversed(cases):
            text = f"IF({_format_expression(condition)},{_format_expression(value)},{text})"
        return text
    if expression.is_Pow and expression.base.is_number and expression.base > 0:
        return _format_expression(sp.exp(float(sp.log(expression.base)) * expression.exp))
    if expression.is_Mul or expression.is_Pow:
        return _format_product(expression)

    operands = list(map(_format_expression, expression.args))
    if expression.is_Add:
        return f"({'+'.join(operands)})"
    if expression.is_Relational:
        return f"({operands[0]}{_SPREADSHEET_NAMES.get(expression.func, expression.rel_op)}{operands[1]})"
    if isinstance(expression, IsNaN):
        return f"NOT(ISNUMBER({operands[0]}))"
    if isinstance(expression, sp.exp | sp.cosh | sp.sinh) and not expression.args[0].is_nonpositive:
        operands = [_clip_exp_argument(operands[0])]
    function = _SPREADSHEET_NAMES.get(expression.func, str(expression.func).upper())
    return f"{function}({','.join(operands)})"


def _format_number(number: Expression) -> str:
    """Write a number for a formula, clipped to the magnitudes that a spreadsheet can hold."""
    if not number:
        return "0"
    magnitude = min(max(abs(float(number)), _MIN_MAGNITUDE), _MAX_MAGNITUDE)
    digits = repr(magnitude).upper().removesuffix(".0")
    return f"(-{digits})" if number < 0 else digits


def _format_product(product: Expression) -> str:
    """Format a product of powers. Factors with a negative exponent come last, as divisions."""
    text = ""
    for factor in sorted(sp.Mul.make_args(product), key=_is_divisor):
        if factor.is_Pow and not factor.base.is_number:
            base, exponent = factor.args
        else:
            base, exponent = factor, 1
        if _is_divisor(factor):
            operator, exponent = "/", -exponent
            text = f"{text or 1}/"
        else:
            operator = "*"
            text = f"{text}*" if text else ""
        if exponent == 1:
            text += _format_expression(base)
        elif exponent == 2:  # LibreOffice's POWER treats an underflow as an error.
            text += f"{_format_expression(base)}{operator}{_format_expression(base)}"
        else:
            text += _format_power(base, exponent)
    return f"({text})"


def _format_power(base: Expression, exponent: Expression) -> str:
    """Format a power so that a result beyond the range of floats is clipped, and is not an error."""
    base_text, exponent_text = _format_expression(base), _format_expression(exponent)
    power = f"POWER({base_text},{exponent_text})"
    if exponent.is_number and abs(exponent) < 1:  # A root cannot overflow.
        return power
    logarithm = f"{exponent_text}*LN({base_text})"
    return f"IFERROR({power},EXP({_clip_exp_argument(logarithm)}))"


def _clip_exp_argument(formula: str) -> str:
    return f"MEDIAN(-{_MAX_EXP_ARGUMENT},{formula},{_MAX_EXP_ARGUMENT})"


def _is_divisor(factor: Expression) -> bool:
    return bool(factor.is_Pow and not factor.is_number and factor.exp.is_number and factor.exp < 0)
