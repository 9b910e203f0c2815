"""Exporting a model as one C99 file, with no allocation and no state."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sympy.printing.c import C99CodePrinter

from rbfstudio.data.fields import Field
from rbfstudio.data.ranges import Ranges
from rbfstudio.export.columns import format_training_range, list_input_columns
from rbfstudio.export.printing import (
    CODE_WIDTH,
    FullPrecisionFloats,
    PositiveTermsFirst,
    fill_template,
    format_headline,
    format_numbers,
    format_remark,
)
from rbfstudio.export.symbolic.computation import build_computation
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import (
    LEVEL,
    VALUES,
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
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

_BYTES_PER_DOUBLE = 8
_KIND_DESCRIPTIONS = {
    "number": "a number",
    "date": "a date, as days since 1970-01-01",
    "category": "the code of a category:",
}


def render(model: Model) -> bytes:
    """Return the source of a C file that defines `rbf_predict`, and the other functions in docs/exports.md."""
    forward_pass, target = build_computation(model), model.target
    tables = _arrange_tables(forward_pass)
    table_sizes = {name: len(values) for name, values in tables.items()}
    vector_sizes = _find_largest_sizes(forward_pass)
    sizes = {VALUES: len(model.encoder.fields), LEVEL: 1} | table_sizes | vector_sizes
    return fill_template(
        "model.c.txt",
        headline=format_headline(model),
        legend="\n".join(f" * {line}".rstrip() for line in _format_legend(model)),
        stack_bytes=f"{_BYTES_PER_DOUBLE * sum(vector_sizes.values()):,}",
        inputs=sizes[VALUES],
        outputs=len(target.names),
        classes=len(target.labels),
        tables="\n".join(_format_table(name, values) for name, values in tables.items()),
        has_intervals=int(bool(model.intervals)),
        encoded=sizes["x"],
        sums=sizes["sums"],
        input_steps=_format_body(forward_pass.input_steps, sizes, "x"),
        sum_steps=_format_body(forward_pass.sum_steps, sizes, "sums"),
        link_steps=_format_body(forward_pass.link_steps, sizes, "outputs"),
        input_check_steps=_format_body(forward_pass.input_check_steps, sizes),
        public_functions=_format_public_functions(model, forward_pass, sizes),
    ).encode()


class _CPrinter(FullPrecisionFloats, PositiveTermsFirst, C99CodePrinter):  # type: ignore[misc]
    """Prints element `i` of an elementwise formula. SymPy calls `_print_<class>` for each node of that class."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        super().__init__({"math_macros": {}})  # Macros such as M_PI are not part of C99.
        self._sizes = sizes

    def _print_Symbol(self, symbol: Expression) -> str:
        index = "i" if self._sizes[symbol.name] > 1 else "0"
        return f"{symbol.name}[{index}]"

    def _print_Piecewise(self, piecewise: Expression) -> str:
        *cases, (default, _) = piecewise.args
        separator = "\n        " if len(cases) > 1 else " "
        branches = [f"{self._print(condition)} ? {self._print(value)} :" for value, condition in cases]
        return f"({separator.join([*branches, self._print(default)])})"

    def _print_Or(self, condition: Expression) -> str:
        return " || ".join(f"({self._print(part)})" for part in condition.args)

    def _print_IsNaN(self, condition: Expression) -> str:
        return f"isnan({self._print(condition.args[0])})"

    _print_Integer = _print_Zero = FullPrecisionFloats._print_Float


def _format_public_functions(model: Model, forward_pass: Computation, sizes: Mapping[str, int]) -> str:
    """Format the functions that depend on what the model predicts."""
    if model.target.labels:
        return fill_template(
            "classes.c.txt",
            decision_steps=_format_body(forward_pass.steps_from_outputs_to_best, sizes),
            probability_steps=_format_body(forward_pass.probability_steps, sizes, "probabilities"),
        )
    intervals = fill_template(
        "intervals.c.txt" if model.intervals else "no_intervals.c.txt",
        encoded=sizes["x"],
        interval_steps=_format_body(forward_pass.level_steps + forward_pass.interval_steps, sizes, "low", "high"),
    )
    checks = _format_body(forward_pass.output_check_steps, sizes)
    return fill_template("numbers.c.txt", intervals=intervals, output_check_steps=checks)


def _find_largest_sizes(steps: Iterable[Step]) -> dict[str, int]:
    """Return the greatest length that each vector takes."""
    return {step.name: step.size for step in sorted(steps, key=lambda step: step.size)}


def _format_body(steps: Sequence[Step], sizes: Mapping[str, int], *parameters: str) -> str:
    """Format steps as the body of a function. Each vector is declared, unless it is one of the `parameters`."""
    lines = []
    declared = set(parameters)
    largest_sizes, sizes = _find_largest_sizes(steps), dict(sizes)
    for step in steps:
        if step.description:
            comment = f"/* {_escape_for_comment(step.description)} */"
            lines += ["", *textwrap.wrap(comment, CODE_WIDTH, subsequent_indent="   ")]
        if step.name not in declared:
            lines.append(f"double {step.name}[{largest_sizes[step.name]}];")
            declared.add(step.name)
        lines += _format_step(step, sizes)
        sizes[step.name] = step.size
    return textwrap.indent("\n".join(lines).strip(), "    ")


def _format_step(step: Step, sizes: Mapping[str, int]) -> list[str]:
    """Return the lines of C for one step. The index `i` runs over its result, and `j` over its operand."""
    result = step.name
    for_i = f"for (int i = 0; i < {step.size}; i++)"
    if isinstance(step.operation, Formula):
        return [for_i, f"    {result}[i] = {_CPrinter(sizes)._print(step.operation.expression)};"]
    operand = step.operation.operand
    for_j = f"for (int j = 0; j < {sizes[operand]}; j++)"
    set_to_zero = [for_i, f"    {result}[i] = 0;"]
    match step.operation:
        case Gather(_, indices):
            return [for_i, f"    {result}[i] = {operand}[{indices}[i]];"]
        case Lookup(_, table):
            return [for_i, f"    {result}[i] = {table}[(int){operand}[i]];"]
        case Product(_, matrix):
            return [*set_to_zero, for_j, f"    {for_i}", f"        {result}[i] += {operand}[j] * {matrix}[j][i];"]
        case Distances(_, centres, widths):
            inverse_widths = f"INVERSE_{widths}"
            row = "j" if sizes[inverse_widths] > 1 else "0"
            return [
                *set_to_zero,
                for_j,
                f"    {for_i} {{",
                f"        double d = ({operand}[j] - {centres}[j][i]) * {inverse_widths}[{row}][i];",
                f"        {result}[i] += d * d;",
                "    }",
            ]
        case Reduce(_, "sum"):
            return [f"{result}[0] = 0;", for_j, f"    {result}[0] += {operand}[j];"]
        case Reduce(_, "min" | "max" as reduction):
            extreme = f"f{reduction}({result}[0], {operand}[j])"
            return [f"{result}[0] = {operand}[0];", for_j, f"    {result}[0] = {extreme};"]
        case Reduce(_, reduction):
            comparison = ">" if reduction == "argmax" else "<"
            is_better = f"{operand}[j] {comparison} {operand}[(int){result}[0]]"
            return [f"{result}[0] = 0;", for_j, f"    if ({is_better}) {result}[0] = j;"]
        case SortedCumulativeSum():
            # An insertion sort, largest first, is followed by a cumulative sum.
            return [
                f"{for_i} {{",
                "    int j = i;",
                f"    for (; j > 0 && {result}[j - 1] < {operand}[i]; j--) {result}[j] = {result}[j - 1];",
                f"    {result}[j] = {operand}[i];",
                "}",
                f"for (int i = 1; i < {step.size}; i++)",
                f"    {result}[i] += {result}[i - 1];",
            ]


def _arrange_tables(forward_pass: Computation) -> dict[str, Array]:
    """Return the tables with units on the last axis and the widths inverted, so that a compiler can vectorise."""
    tables = dict(forward_pass.tables)
    for step in forward_pass:
        operation = step.operation
        if isinstance(operation, Distances):
            tables[operation.centres] = tables[operation.centres].T
            tables[f"INVERSE_{operation.widths}"] = 1 / tables.pop(operation.widths).T
    return tables


def _format_table(name: str, values: Array) -> str:
    """Format a vector or a matrix as the definition of a constant array."""
    c_type = "double" if values.dtype.kind == "f" else "int"
    shape = "".join(f"[{size}]" for size in values.shape)
    if values.ndim == 1:
        cells = format_numbers(values.tolist(), ", ")
    else:
        rows = (format_numbers(row, ", ", indent="     ").lstrip() for row in values.tolist())
        cells = ",\n".join(f"    {{{row}}}" for row in rows)
    return f"static const {c_type} {name}{shape} = {{\n{cells}\n}};"


def _format_legend(model: Model) -> Iterator[str]:
    """Yield the lines of the opening comment: each input and output with its range or its codes, and any remark."""
    used_names = {field.name for field in model.encoder.used_fields}
    for i, column in enumerate(list_input_columns(model.encoder)):
        meaning = _KIND_DESCRIPTIONS[column.kind] if column.name in used_names else "not used"
        yield f"inputs[{i}]  {_quote(column.name)}, {meaning}{_format_range(column, model.input_ranges, i)}"
        yield from _format_codes(column.levels)
    yield ""
    if model.target.labels:
        yield f"outputs[0]  {_quote(model.target.names[0])}, the code of a class:"
        yield from _format_codes(model.target.outputs)
    else:
        for i, field in enumerate(model.target.fields):
            yield f"outputs[{i}]  {_quote(field.name)}, a number{_format_range(field, model.target_ranges, i)}"
    if remark := format_remark(model):
        yield ""
        yield from textwrap.wrap(_quote(remark)[1:-1], CODE_WIDTH)


def _format_range(field: Field, ranges: Ranges, index: int) -> str:
    span = format_training_range(field, ranges, index)
    return span and f"; trained on {span}"


def _format_codes(levels: Iterable[str]) -> list[str]:
    return [f"    {code} = {_quote(level)}" for code, level in enumerate(levels)]


def _quote(text: str) -> str:
    """Format text as a JSON string that is safe in a comment. Characters that cannot be seen are escaped."""
    as_json = json.dumps(text, ensure_ascii=False)
    characters = (character if character.isprintable() else json.dumps(character)[1:-1] for character in as_json)
    return _escape_for_comment("".join(characters))


def _escape_for_comment(text: str) -> str:
    """Escape each character that could open or close a C comment, or form a trigraph."""
    return re.sub(r"(?<=\*)/|/(?=\*)|(?<=\?)\?", lambda match: f"\\u{ord(match[0]):04x}", text)
