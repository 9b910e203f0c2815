"""Printing the steps for one row as statements of C."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from sympy.printing.c import C99CodePrinter

from rbfstudio.export.printing import (
    CODE_WIDTH,
    FullPrecisionFloats,
    PositiveTermsFirst,
)
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import (
    Distances,
    Formula,
    Gather,
    Lookup,
    Product,
    Reduce,
    SortedCumulativeSum,
    Step,
)

BYTES_PER_DOUBLE = 8


class CPrinter(FullPrecisionFloats, PositiveTermsFirst, C99CodePrinter):  # type: ignore[misc]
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


def find_largest_sizes(steps: Iterable[Step]) -> dict[str, int]:
    """Return the greatest length that each vector takes."""
    return {step.name: step.size for step in sorted(steps, key=lambda step: step.size)}


def format_body(steps: Sequence[Step], sizes: Mapping[str, int], *parameters: str) -> str:
    """Format steps as the body of a function. Each vector is declared, unless it is one of the `parameters`."""
    lines = []
    declared = set(parameters)
    largest_sizes, sizes = find_largest_sizes(steps), dict(sizes)
    for step in steps:
        lines += format_comment(step.description)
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
        return [for_i, f"    {result}[i] = {CPrinter(sizes)._print(step.operation.expression)};"]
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


def format_comment(description: str) -> list[str]:
    """Return the lines that put a step's description above it, if it has one."""
    comment = f"/* {escape_for_comment(description)} */"
    return ["", *textwrap.wrap(comment, CODE_WIDTH, subsequent_indent="   ")] if description else []


def escape_for_comment(text: str) -> str:
    """Escape each character that could open or close a C comment, or form a trigraph."""
    return re.sub(r"(?<=\*)/|/(?=\*)|(?<=\?)\?", lambda match: f"\\u{ord(match[0]):04x}", text)
