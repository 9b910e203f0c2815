"""Steps as a spreadsheet's formulas: a vector lies along a row, and the tables lie on a sheet of their own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from xlsxwriter.utility import xl_col_to_name

from rbfstudio.export.symbolic.expressions import Expression, Gap
from rbfstudio.export.symbolic.steps import Computation, Distances, Formula, Leading, Pick, Product, Reduce, Step

ROW = "§"
"""Stands in a formula for the number of its own row."""

_NAMES = {sp.log: "LN", sp.floor: "INT", sp.Eq: "=", sp.Ne: "<>"}


@dataclass(frozen=True)
class Span:
    """Cells side by side: in the formula's own row, unless a row of the sheet `Network` is given."""

    first: int
    size: int
    row: int | None = None

    def __getitem__(self, i: int) -> str:
        return self._sheet + self._cell(i if self.size > 1 else 0)

    def __str__(self) -> str:
        return f"{self[0]}:{self._cell(self.size - 1)}" if self.size > 1 else self[0]

    @property
    def _sheet(self) -> str:
        return "" if self.row is None else "Network!"

    def _cell(self, i: int) -> str:
        return f"${xl_col_to_name(self.first + i)}{ROW if self.row is None else f'${self.row + 1}'}"


@dataclass
class Shelf:
    """The sheet `Network`: each row is a caption and its values. `spans` has the rows of each table."""

    rows: list[tuple[str, Sequence[Any]]] = field(default_factory=list)
    spans: dict[str, list[Span]] = field(default_factory=dict)

    @staticmethod
    def of(found: Computation) -> "Shelf":
        shelf = Shelf()
        # SUMPRODUCT pairs a row with a row.
        turned = {step.operation.matrix for step in found if isinstance(step.operation, Product)}
        for name, values in found.tables.items():
            rows = (values.T if name in turned else values).reshape(-1, values.shape[0 if name in turned else -1])
            captions = [name] if values.ndim == 1 else [f"{name} {i + 1}" for i in range(len(rows))]
            shelf.spans[name] = [shelf.put(caption, row) for caption, row in zip(captions, rows.tolist(), strict=True)]
        return shelf

    def put(self, caption: str, values: Sequence[Any]) -> Span:
        self.rows.append((caption, values))
        return Span(1, len(values), len(self.rows) - 1)


def formulas(step: Step, vectors: Mapping[str, Span], shelf: Shelf) -> Iterator[str]:
    """One for each element of the step. `vectors` says where the earlier ones lie."""
    each = range(step.size)
    if isinstance(step.operation, Formula):
        spans = {name: rows[0] for name, rows in shelf.spans.items()} | dict(vectors)
        text, names = _text(step.operation.expression), [s.name for s in step.operation.expression.free_symbols]
        yield from (text.format_map({name: spans[name][i] for name in names}) for i in each)
        return
    of = vectors[step.operation.of]
    match step.operation:
        case Pick(_, places):
            yield from (f"INDEX({of},1,{shelf.spans[places][0][i]}+1)" for i in each)
        case Product(_, matrix):
            yield from (f"SUMPRODUCT({of},{row})" for row in shelf.spans[matrix])
        case Distances(_, centres, widths):
            units = zip(shelf.spans[centres], shelf.spans[widths], strict=True)
            yield from (f"SUMPRODUCT((({of}-{centre})/{width})^2)" for centre, width in units)
        case Reduce(_, "sum" | "max" as how):
            yield f"{how.upper()}({of})"
        case Reduce(_, how):
            yield f"MATCH({how.removeprefix('arg').upper()}({of}),{of},0)-1"
        case Leading():
            yield from (f"SUMPRODUCT(LARGE({of},COLUMN({Span(0, i + 1, 0)})))" for i in each)


def _text(node: Expression) -> str:
    """The expression with each symbol as `{name}`, fit to be an operand."""
    if node.is_number:
        # A spreadsheet has no infinity, and takes the very smallest floats for 0.
        size = min(max(abs(float(node)), 1e-307), 1e307) if node else 0
        digits = repr(size).upper().removesuffix(".0")
        return f"(-{digits})" if node < 0 else digits
    if node.is_Symbol:
        return f"{{{node.name}}}"
    if isinstance(node, sp.Piecewise):
        *cases, (last, _) = node.args
        return "".join(f"IF({_text(test)},{_text(value)}," for value, test in cases) + _text(last) + ")" * len(cases)
    if node.is_Pow and node.base.is_number and node.base > 0:
        return _text(sp.exp(float(sp.log(node.base)) * node.exp))
    if node.is_Mul or node.is_Pow:
        return _product(node)
    parts = list(map(_text, node.args))
    if node.is_Add:
        return f"({'+'.join(parts)})"
    if node.is_Relational:
        return f"({parts[0]}{_NAMES.get(node.func, node.rel_op)}{parts[1]})"
    if isinstance(node, Gap):
        return f"NOT(ISNUMBER({parts[0]}))"
    if isinstance(node, sp.exp | sp.cosh | sp.sinh) and not node.args[0].is_nonpositive:
        parts = [f"MEDIAN(-709,{parts[0]},709)"]  # An overflow is an error here, where 1/∞ should be 0.
    return f"{_NAMES.get(node.func, str(node.func).upper())}({','.join(parts)})"


def _product(node: Expression) -> str:
    text = ""
    for factor in sorted(sp.Mul.make_args(node), key=_divides):
        base, exponent = factor.args if factor.is_Pow and not factor.base.is_number else (factor, 1)
        if _divides(factor):
            text, exponent = f"{text or 1}/", -exponent
        elif text:
            text += "*"
        if exponent == 2:  # LibreOffice's POWER takes an underflow for an error.
            text += f"{_text(base)}{'/' if _divides(factor) else '*'}{_text(base)}"
        else:
            text += _text(base) if exponent == 1 else _power(base, exponent)
    return f"({text})"


def _power(base: Expression, exponent: Expression) -> str:
    text = f"POWER({_text(base)},{_text(exponent)})"
    if exponent.is_number and abs(exponent) < 1:
        return text
    # As with EXP, a result beyond the range of floats would be an error.
    return f"IFERROR({text},EXP(MEDIAN(-709,{_text(exponent)}*LN({_text(base)}),709)))"


def _divides(factor: Expression) -> bool:
    return bool(factor.is_Pow and not factor.is_number and factor.exp.is_number and factor.exp < 0)
