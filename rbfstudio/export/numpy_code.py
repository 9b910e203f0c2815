"""A model as one Python file that needs only NumPy."""

import inspect
import re
import textwrap
from collections.abc import Iterable
from functools import reduce
from pprint import pformat

import sympy as sp
from sympy.printing.numpy import NumPyPrinter

from rbfstudio.data.inference.kinds import GAPS
from rbfstudio.data.inference.labels import label_key
from rbfstudio.export.columns import input_columns
from rbfstudio.export.printing import Floats, filled, headline, number_lines
from rbfstudio.export.symbolic.computation import computation
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import Distances, Formula, Leading, Operation, Pick, Product, Reduce, Step
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array


def write(model: Model) -> bytes:
    found, target = computation(model), model.target
    used = {field.name for field in model.encoder.used}
    columns = [(c.name, c.kind if c.name in used else "unused", list(c.levels)) for c in input_columns(model.encoder)]
    parts = ["classes.py.txt" if target.labels else "numbers.py.txt"]
    tables = [_table(name, values) for name, values in found.tables.items()]
    for step in found:
        if isinstance(layer := step.operation, Distances):
            parts.append("narrow.py.txt" if layer.narrow else "distances.py.txt")
            tables.append(f"squared_distances = _distances({layer.centres}, {layer.widths})")
    answers, *helpers = (filled(part, decision=_body(found.decision), chances=_body(found.chances)) for part in parts)
    return filled(
        "model.py.txt",
        headline=headline(model),
        columns="".join(f"    {column!r},\n" for column in columns),
        offered=_literal(model.encoder.offered),
        targets=_literal(target.names),
        classes=f"np.array({_literal(target.labels)})" if target.labels else None,
        gaps=_literal(sorted(GAPS)),
        label_key=inspect.getsource(label_key),
        block=_block(max(step.size for step in found)),
        answers=answers,
        steps=_body(found.steps),
        helpers="".join(f"{helper}\n\n" for helper in helpers),
        tables="\n\n".join(tables),
    ).encode()


class _Printer(Floats, NumPyPrinter):  # type: ignore[misc]
    def _print_Piecewise(self, cases: Expression) -> str:
        text = self._print(cases.args[-1].expr)
        for value, test in reversed(cases.args[:-1]):
            text = f"np.where({self._print(test)}, {self._print(value)}, {text})"
        return str(text)

    def _print_Relational(self, test: Expression) -> str:
        return f"{self._print(test.lhs)} {test.rel_op} {self._print(test.rhs)}"

    def _print_Pow(self, power: Expression) -> str:
        if power.exp.is_Integer and power.exp in (3, 4):  # NumPy multiplies out only squares, and pow is slow.
            base = self._print(power.base)
            return f"np.square(np.square({base}))" if power.exp == 4 else f"(np.square({base}) * ({base}))"
        return str(super()._print_Pow(power))

    def _print_And(self, test: Expression) -> str:
        return (" & " if isinstance(test, sp.And) else " | ").join(f"({self._print(part)})" for part in test.args)

    def _print_Max(self, most: Expression) -> str:
        name = "maximum" if isinstance(most, sp.Max) else "minimum"
        return str(reduce(lambda a, b: f"np.{name}({a}, {b})", map(self._print, most.args)))

    def _print_erf(self, call: Expression) -> str:
        return f"np.vectorize(math.{call.func}, otypes=[float])({self._print(call.args[0])})"

    _print_Or, _print_Min, _print_erfc = _print_And, _print_Max, _print_erf


def _block(widest: int) -> int:
    """How many rows to take at once. Arrays under 128 kB are the cheapest to make; a large product needs more rows."""
    return 16_000 // widest if widest <= 1000 else 128


def _body(steps: Iterable[Step]) -> str:
    lines = []
    for step in steps:
        lines += textwrap.wrap(step.about, 116, initial_indent="# ", subsequent_indent="# ")
        line = f"{step.name} = {_code(step.operation)}"
        lines.append(line if len(line) < 116 else line.replace(", np.where(", ",\n    np.where("))
    return textwrap.indent("\n".join(lines), "    ")


def _code(operation: Operation) -> str:
    match operation:
        case Formula(expression):
            text = re.sub(r"\bnumpy\.", "np.", _Printer().doprint(expression))
            return text if expression.free_symbols else f"np.full_like(r2, {text})"
        case Pick(of, places):
            return f"{of}[:, {places}]"
        case Product(of, matrix):
            return f"{of} @ {matrix}"
        case Distances(of):
            return f"squared_distances({of})"
        case Reduce(of, how):
            return f"{of}.{how}(axis=1, keepdims=True)"
        case Leading(of):
            return f"np.cumsum(-np.sort(-{of}), axis=1)"


def _table(name: str, values: Array) -> str:
    """As text, which Python reads many times faster than a list of literals."""
    kind = "float" if values.dtype.kind == "f" else "int"
    lines = "\n".join(number_lines(row, " ") for row in values.reshape(-1, values.shape[-1]).tolist())
    return f'{name} = _table({values.shape}, {kind}, """\n{lines}\n""")'


def _literal(values: Iterable[object]) -> str:
    return pformat(list(values), compact=True, width=100)
