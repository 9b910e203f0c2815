"""A model as one C99 file, with no allocation and no state."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from sympy.printing.c import C99CodePrinter

from rbfstudio.export.columns import input_columns
from rbfstudio.export.printing import Floats, filled, headline, number_lines
from rbfstudio.export.symbolic.computation import computation
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import (
    VALUES,
    Computation,
    Distances,
    Formula,
    Leading,
    Pick,
    Product,
    Reduce,
    Step,
)
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array


def write(model: Model) -> bytes:
    found, target = computation(model), model.target
    tables = _laid_out(found)
    sizes = {VALUES: len(model.encoder.fields)} | {name: len(values) for name, values in tables.items()}
    sizes |= {step.name: step.size for step in found}
    functions = {
        "steps": _body(found.steps, sizes, "outputs"),
        "decision": _body(found.decision, sizes),
        "chances": _body(found.chances, sizes, "probabilities"),
    }
    return filled(
        "model.c.txt",
        headline=headline(model),
        legend="\n".join(f" * {line}".rstrip() for line in _legend(model)),
        stack=f"{8 * sum({step.name: step.size for step in found}.values()):,}",
        inputs=sizes[VALUES],
        outputs=len(target.names),
        classes=len(target.labels),
        tables="\n".join(_table(name, values) for name, values in tables.items()),
        steps=functions["steps"],
        answers=filled("classes.c.txt" if target.labels else "numbers.c.txt", **functions),
    ).encode()


class _Printer(Floats, C99CodePrinter):  # type: ignore[misc]
    def __init__(self, sizes: Mapping[str, int]) -> None:
        super().__init__({"math_macros": {}})  # M_PI and its like are not C99.
        self._sizes = sizes

    def _print_Symbol(self, symbol: Expression) -> str:
        return f"{symbol.name}[{'i' if self._sizes[symbol.name] > 1 else 0}]"

    def _print_Piecewise(self, cases: Expression) -> str:
        gap = "\n        " if len(cases.args) > 2 else " "
        tests = "".join(f"{self._print(test)} ? {self._print(value)} :{gap}" for value, test in cases.args[:-1])
        return f"({tests}{self._print(cases.args[-1].expr)})"

    def _print_Or(self, test: Expression) -> str:
        return " || ".join(f"({self._print(part)})" for part in test.args)

    def _print_Gap(self, gap: Expression) -> str:
        return f"isnan({self._print(gap.args[0])})"

    _print_Integer = _print_Zero = Floats._print_Float


def _body(steps: Iterable[Step], sizes: Mapping[str, int], *declared: str) -> str:
    lines, known = [], set(declared)
    for step in steps:
        if step.about:
            lines += ["", *textwrap.wrap(f"/* {_harmless(step.about)} */", 116, subsequent_indent="   ")]
        if step.name not in known:
            lines.append(f"double {step.name}[{step.size}];")
        lines += _code(step, sizes)
        known.add(step.name)
    return textwrap.indent("\n".join(lines).strip(), "    ")


def _code(step: Step, sizes: Mapping[str, int]) -> list[str]:
    name, each = step.name, f"for (int i = 0; i < {step.size}; i++)"
    if isinstance(step.operation, Formula):
        return [each, f"    {name}[i] = {_Printer(sizes)._print(step.operation.expression)};"]
    of = step.operation.of
    over, cleared = f"for (int j = 0; j < {sizes[of]}; j++)", [each, f"    {name}[i] = 0;"]
    match step.operation:
        case Pick(_, places):
            return [each, f"    {name}[i] = {of}[{places}[i]];"]
        case Product(_, matrix):
            return [*cleared, over, f"    {each}", f"        {name}[i] += {of}[j] * {matrix}[j][i];"]
        case Distances(_, centres, widths):
            inverse = f"INVERSE_{widths}[{'j' if sizes[f'INVERSE_{widths}'] > 1 else 0}][i]"
            offset = f"        double d = ({of}[j] - {centres}[j][i]) * {inverse};"
            return [*cleared, over, f"    {each} {{", offset, f"        {name}[i] += d * d;", "    }"]
        case Reduce(_, "sum"):
            return [f"{name}[0] = 0;", over, f"    {name}[0] += {of}[j];"]
        case Reduce(_, "max"):
            return [f"{name}[0] = {of}[0];", over, f"    {name}[0] = fmax({name}[0], {of}[j]);"]
        case Reduce(_, how):
            beats = f"{of}[j] {'>' if how == 'argmax' else '<'} {of}[(int){name}[0]]"
            return [f"{name}[0] = 0;", over, f"    if ({beats}) {name}[0] = j;"]
        case Leading():
            return [
                f"{each} {{",
                "    int j = i;",
                f"    for (; j > 0 && {name}[j - 1] < {of}[i]; j--) {name}[j] = {name}[j - 1];",
                f"    {name}[j] = {of}[i];",
                "}",
                f"for (int i = 1; i < {step.size}; i++)",
                f"    {name}[i] += {name}[i - 1];",
            ]


def _laid_out(found: Computation) -> dict[str, Array]:
    """The tables, with the units last and no division left, so that a compiler can take several units at a time."""
    tables = dict(found.tables)
    for step in found:
        if isinstance(layer := step.operation, Distances):
            tables[layer.centres] = tables[layer.centres].T
            tables[f"INVERSE_{layer.widths}"] = 1 / tables.pop(layer.widths).T
    return tables


def _table(name: str, values: Array) -> str:
    kind, shape = "double" if values.dtype.kind == "f" else "int", "".join(f"[{n}]" for n in values.shape)
    rows = [number_lines(row, ", ", " " * (3 + values.ndim)) for row in np.atleast_2d(values).tolist()]
    cells = rows[0] if values.ndim == 1 else ",\n".join(f"    {{{row.lstrip()}}}" for row in rows)
    return f"static const {kind} {name}{shape} = {{\n{cells}\n}};"


def _legend(model: Model) -> Iterator[str]:
    used = {field.name for field in model.encoder.used}
    meanings = {"number": "a number", "date": "a date, as days since 1970-01-01", "category": "the code of a category:"}
    for i, column in enumerate(input_columns(model.encoder)):
        yield f"inputs[{i}]  {_quoted(column.name)}, {meanings[column.kind] if column.name in used else 'not used'}"
        yield from _codes(column.levels)
    yield ""
    for i, name in enumerate(model.target.names):
        yield f"outputs[{i}]  {_quoted(name)}, {'the code of a class:' if model.target.labels else 'a number'}"
    yield from _codes(model.target.outputs if model.target.labels else ())


def _codes(levels: Iterable[str]) -> list[str]:
    return [f"    {code} = {_quoted(level)}" for code, level in enumerate(levels)]


def _quoted(text: str) -> str:
    """As a JSON string, in which only what a reader can see is left unescaped."""
    seen = (c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(text, ensure_ascii=False))
    return _harmless("".join(seen))


def _harmless(text: str) -> str:
    """With nothing that could open or close a comment, or make a trigraph."""
    return re.sub(r"(?<=\*)/|/(?=\*)|(?<=\?)\?", lambda found: f"\\u{ord(found[0]):04x}", text)
