"""Exporting a model as one C99 file, with no allocation and no state."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from rbfstudio.data.fields import Field
from rbfstudio.data.ranges import Ranges
from rbfstudio.export.c.batch import format_batch
from rbfstudio.export.c.statements import BYTES_PER_DOUBLE, escape_for_comment, find_largest_sizes, format_body
from rbfstudio.export.columns import format_training_range, list_input_columns
from rbfstudio.export.printing import (
    CODE_WIDTH,
    fill_template,
    format_headline,
    format_numbers,
    format_remark,
)
from rbfstudio.export.symbolic.computation import build_computation
from rbfstudio.export.symbolic.steps import (
    LEVEL,
    VALUES,
    Computation,
    Distances,
)
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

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
    vector_sizes = find_largest_sizes(forward_pass)
    sizes = {VALUES: len(model.encoder.fields), LEVEL: 1} | table_sizes | vector_sizes
    return fill_template(
        "model.c.txt",
        headline=format_headline(model),
        legend="\n".join(f" * {line}".rstrip() for line in _format_legend(model)),
        stack_bytes=f"{BYTES_PER_DOUBLE * sum(vector_sizes.values()):,}",
        inputs=sizes[VALUES],
        outputs=len(target.names),
        classes=len(target.labels),
        tables="\n".join(_format_table(name, values) for name, values in tables.items()),
        has_intervals=int(bool(model.intervals)),
        encoded=sizes["x"],
        sums=sizes["sums"],
        input_steps=format_body(forward_pass.input_steps, sizes, "x"),
        sum_steps=format_body(forward_pass.sum_steps, sizes, "sums"),
        link_steps=format_body(forward_pass.link_steps, sizes, "outputs"),
        input_check_steps=format_body(forward_pass.input_check_steps, sizes),
        public_functions=_format_public_functions(model, forward_pass, sizes),
        batch=format_batch(forward_pass.sum_steps, sizes),
    ).encode()


def _format_public_functions(model: Model, forward_pass: Computation, sizes: Mapping[str, int]) -> str:
    """Format the functions that depend on what the model predicts."""
    if model.target.labels:
        return fill_template(
            "classes.c.txt",
            decision_steps=format_body(forward_pass.steps_from_outputs_to_best, sizes),
            probability_steps=format_body(forward_pass.probability_steps, sizes, "probabilities"),
        )
    intervals = fill_template(
        "intervals.c.txt" if model.intervals else "no_intervals.c.txt",
        encoded=sizes["x"],
        interval_steps=format_body(forward_pass.level_steps + forward_pass.interval_steps, sizes, "low", "high"),
    )
    checks = format_body(forward_pass.output_check_steps, sizes)
    return fill_template("numbers.c.txt", intervals=intervals, output_check_steps=checks)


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
    return escape_for_comment("".join(characters))
