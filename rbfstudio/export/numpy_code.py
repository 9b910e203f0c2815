"""Exporting a model as one Python file that needs only NumPy."""

import inspect
import re
import textwrap
from collections.abc import Iterable
from functools import reduce
from pprint import pformat

import sympy as sp
from sympy.printing.numpy import NumPyPrinter

from rbfstudio.data.inference.kinds import MISSING_MARKERS
from rbfstudio.data.inference.labels import label_key
from rbfstudio.export.columns import list_input_columns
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
from rbfstudio.export.symbolic.ranges import list_input_warnings, list_output_warnings
from rbfstudio.export.symbolic.steps import (
    Computation,
    Distances,
    Formula,
    Gather,
    Lookup,
    Operation,
    Product,
    Reduce,
    SortedCumulativeSum,
    Step,
)
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

_SMALL_ARRAY_SIZE = 16_000
"""This many float64 values stay under 128 kB, and arrays of that size are the cheapest to allocate."""
_MAX_SMALL_WIDTH = 1000
"""With longer vectors than this, a small array has too few rows for an efficient matrix product."""
_WIDE_BATCH_SIZE = 128
"""The rows in a batch of such a wide network."""
_DISTANCE_HELPERS = {
    False: ("_make_distance_function", "distances.py.txt"),
    True: ("_make_exact_distance_function", "narrow.py.txt"),
}
"""The helper that a group of units needs, and its template, by whether the group has narrow units."""


def render(model: Model) -> bytes:
    """Return the source of a Python module that defines `predict`, and the other functions in docs/exports.md."""
    forward_pass, target = build_computation(model), model.target
    tables = [_format_table(name, values) for name, values in forward_pass.tables.items()]
    helpers = {}
    for step in forward_pass:
        operation = step.operation
        if isinstance(operation, Distances):
            maker, template = _DISTANCE_HELPERS[operation.has_narrow_units]
            helpers[maker] = fill_template(template) + "\n\n"
            tables.append(f"{_name_distance_function(operation)} = {maker}({operation.centres}, {operation.widths})")
    return fill_template(
        "model.py.txt",
        headline=format_headline(model),
        remark=_format_remark(model),
        columns=_format_columns(model),
        all_column_names=_format_list(model.encoder.offered),
        targets=_format_list(target.names),
        classes=f"np.array({_format_list(target.labels)})" if target.labels else None,
        missing_markers=_format_list(sorted(MISSING_MARKERS)),
        label_key_source=inspect.getsource(label_key),
        batch_size=_choose_batch_size(max(step.size for step in forward_pass)),
        range_warnings=_format_list(list_input_warnings(model) + list_output_warnings(model)),
        public_functions=_format_public_functions(model, forward_pass),
        input_steps=_format_body(forward_pass.input_steps),
        sum_steps=_format_body(forward_pass.sum_steps),
        link_steps=_format_body(forward_pass.link_steps),
        input_check_steps=_format_body(forward_pass.input_check_steps),
        distance_helper="".join(helpers.values()),
        tables="\n\n".join(tables),
    ).encode()


class _NumPyPrinter(FullPrecisionFloats, PositiveTermsFirst, NumPyPrinter):  # type: ignore[misc]
    """Prints an elementwise formula. SymPy calls `_print_<class>` for each node of that class."""

    def _print_Piecewise(self, piecewise: Expression) -> str:
        *cases, (default, _) = piecewise.args
        text = self._print(default)
        for value, condition in reversed(cases):
            text = f"np.where({self._print(condition)}, {self._print(value)}, {text})"
        return str(text)

    def _print_Relational(self, comparison: Expression) -> str:
        return f"{self._print(comparison.lhs)} {comparison.rel_op} {self._print(comparison.rhs)}"

    def _print_Pow(self, power: Expression) -> str:
        # NumPy turns only a square into a multiplication, and its general power is slow.
        if power.exp.is_Integer and power.exp in (3, 4):
            base = self._print(power.base)
            return f"np.square(np.square({base}))" if power.exp == 4 else f"(np.square({base}) * ({base}))"
        return str(super()._print_Pow(power))

    def _print_And(self, condition: Expression) -> str:
        operator = " & " if isinstance(condition, sp.And) else " | "
        return operator.join(f"({self._print(part)})" for part in condition.args)

    def _print_Max(self, call: Expression) -> str:
        name = "maximum" if isinstance(call, sp.Max) else "minimum"
        return str(reduce(lambda left, right: f"np.{name}({left}, {right})", map(self._print, call.args)))

    def _print_erf(self, call: Expression) -> str:
        return f"np.vectorize(math.{call.func}, otypes=[float])({self._print(call.args[0])})"

    _print_Or = _print_And
    _print_Min = _print_Max
    _print_erfc = _print_erf


def _format_public_functions(model: Model, forward_pass: Computation) -> str:
    """Format the functions that depend on what the model predicts."""
    if model.target.labels:
        return fill_template(
            "classes.py.txt",
            decision_steps=_format_body(forward_pass.steps_from_outputs_to_best),
            probability_steps=_format_body(forward_pass.probability_steps),
        )
    intervals = fill_template(
        "intervals.py.txt" if model.intervals else "no_intervals.py.txt",
        level=DEFAULT_LEVEL,
        reason=repr(str(model.no_intervals_reason)),
        level_steps=_format_body(forward_pass.level_steps),
        interval_steps=_format_body(forward_pass.interval_steps),
    )
    checks = _format_body(forward_pass.output_check_steps)
    return fill_template("numbers.py.txt", intervals=intervals, output_check_steps=checks)


def _choose_batch_size(longest_vector: int) -> int:
    """Choose how many rows the exported code predicts at once."""
    if longest_vector <= _MAX_SMALL_WIDTH:
        return _SMALL_ARRAY_SIZE // longest_vector
    return _WIDE_BATCH_SIZE


def _format_remark(model: Model) -> str:
    """Format the remark on costs or missing intervals as a comment. `repr` keeps a label from ending the line."""
    remark = repr(str(format_remark(model)))[1:-1]
    return "".join(f"# {line}\n" for line in textwrap.wrap(remark, CODE_WIDTH))


def _format_columns(model: Model) -> str:
    """Format the items of `COLUMNS`: a line with the name, kind and levels of each input column."""
    used_names = {field.name for field in model.encoder.used_fields}
    lines = []
    for column in list_input_columns(model.encoder):
        kind = column.kind if column.name in used_names else "unused"
        lines.append(f"    {(column.name, kind, list(column.levels))!r},\n")
    return "".join(lines)


def _format_body(steps: Iterable[Step]) -> str:
    """Format steps as the body of a function: an assignment for each, under its comment."""
    lines = []
    for step in steps:
        lines += textwrap.wrap(step.description, CODE_WIDTH, initial_indent="# ", subsequent_indent="# ")
        line = f"{step.name} = {_format_operation(step.operation)}"
        if len(line) >= CODE_WIDTH:
            line = line.replace(", np.where(", ",\n    np.where(")
        lines.append(line)
    return textwrap.indent("\n".join(lines), "    ")


def _format_operation(operation: Operation) -> str:
    """Format an operation as a NumPy expression on arrays of shape (rows, elements)."""
    match operation:
        case Formula(expression):
            text = re.sub(r"\bnumpy\.", "np.", _NumPyPrinter().doprint(expression))
            # Only a basis can be constant, and it still needs a value for each row and unit.
            return text if expression.free_symbols else f"np.full_like(r2, {text})"
        case Gather(operand, indices):
            return f"{operand}[:, {indices}]"
        case Lookup(operand, table):
            return f"{table}[{operand}.astype(int)]"
        case Product(operand, matrix):
            return f"{operand} @ {matrix}"
        case Distances(operand):
            return f"{_name_distance_function(operation)}({operand})"
        case Reduce(operand, reduction):
            return f"{operand}.{reduction}(axis=1, keepdims=True)"
        case SortedCumulativeSum(operand):
            return f"np.cumsum(-np.sort(-{operand}), axis=1)"


def _name_distance_function(distances: Distances) -> str:
    """Return `squared_distances`, with any prefix and number that its table of centres has."""
    return distances.centres.lower().replace("centres", "squared_distances")


def _format_table(name: str, values: Array) -> str:
    """Format an array as a string of numbers, which Python loads many times faster than a list of literals."""
    dtype = "float" if values.dtype.kind == "f" else "int"
    lines = "\n".join(format_numbers(row, " ") for row in values.reshape(-1, values.shape[-1]).tolist())
    return f'{name} = _parse_table({values.shape}, {dtype}, """\n{lines}\n""")'


def _format_list(values: Iterable[object]) -> str:
    return pformat(list(values), compact=True, width=100)
