"""The workbook's answers: their headings and formulas, and the model's own values for them.

In order, they are the predictions, any probabilities, the warning, and the ends of any intervals.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rbfstudio.core.network import OUTPUT_TOLERANCE
from rbfstudio.export.columns import compute_error_scale
from rbfstudio.export.symbolic.ranges import list_input_warnings, list_output_warnings
from rbfstudio.export.symbolic.steps import VALUES
from rbfstudio.export.workbook.formulas import CellRange, FormulaColumn, NetworkSheet
from rbfstudio.model.annotation import name_bounds, name_predictions
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

_DERIVED_TOLERANCE = 10 * OUTPUT_TOLERANCE
"""How far a probability, or an interval's end as a share of its width, may be from the model's own."""
_WARNINGS_PER_FORMULA = 100
"""So many tests fit in a formula with room to spare."""
_MAX_WARNING_LENGTH = 2000
"""A row's warnings are cut to this many characters, since a cell's text is limited."""


def find_warning_index(model: Model) -> int:
    """Return the index of the warning among the answers. For classes, the label comes before the probabilities."""
    return len(model.target.outputs) + bool(model.target.labels)


def count_answers(model: Model) -> int:
    """Count the columns of answers."""
    return find_warning_index(model) + 1 + (2 * len(model.target.names) if model.intervals else 0)


def count_warning_columns(model: Model) -> int:
    """Count the intermediate columns that `build_warning_columns` makes."""
    return len(_split_warnings(model))


def build_warning_columns(
    model: Model, vectors: Mapping[str, CellRange], network_sheet: NetworkSheet, first_column: int
) -> Iterator[FormulaColumn]:
    """Yield intermediate columns that each add some range warnings to the last one's text, each after a semicolon."""
    has_unread_cell = f"COUNTA({CellRange(0, vectors[VALUES].size)})>COUNT({vectors[VALUES]})"
    earlier = f'IF({has_unread_cell},"; a cell is not understood, and counts as missing","")'
    for number, warnings in enumerate(_split_warnings(model), 1):
        texts = network_sheet.add_row(f"Warnings {number}", [text for _, _, text in warnings])
        terms = [f'IF({vectors[marks][i]},"; "&{texts[j]},"")' for j, (marks, i, _) in enumerate(warnings)]
        yield f"warnings {number}", f"LEFT({'&'.join([earlier, *terms])},{_MAX_WARNING_LENGTH})"
        earlier = CellRange(first_column + number - 1, 1)[0]


def build_answers(
    model: Model, vectors: Mapping[str, CellRange], network_sheet: NetworkSheet, warnings: CellRange
) -> list[FormulaColumn]:
    """Build the columns of answers. `warnings` is the last of the cells that `build_warning_columns` fills."""
    target = model.target
    if target.labels:
        labels = network_sheet.add_row("Classes", target.labels)
        answers = [("prediction", f"INDEX({labels},1,{vectors['best']}+1)")]
        answers += [(f"probability_{name}", vectors["probabilities"][i]) for i, name in enumerate(target.outputs)]
    else:
        answers = [(heading, vectors["outputs"][i]) for i, heading in enumerate(name_predictions(target))]
    answers.append(("warning", f"MID({warnings},3,{_MAX_WARNING_LENGTH})"))
    if model.intervals:
        for i, (low, high) in enumerate(name_bounds(target)):
            answers += [(low, vectors["low"][i]), (high, vectors["high"][i])]
    return answers


def compute_expected_answers(model: Model, values: Array) -> list[list[Any]]:
    """Compute the model's own answers but the warning, for rows that its encoder has read."""
    outputs, labels = model.compute_outputs_from_values(values), model.target.labels
    if labels:
        probabilities = model.network.probabilities(outputs).tolist()
        return [[labels[best], *row] for best, row in zip(model.decide(outputs), probabilities, strict=True)]
    if model.intervals:
        outputs = np.hstack([outputs, model.compute_bounds_from_values(values).reshape(len(values), -1)])
    return list(outputs.tolist())


def compute_tolerances(model: Model, expected: list[list[Any]]) -> Array:
    """Compute how far each of the `expected` answers that is a number may be from the workbook's."""
    if model.target.labels:
        return np.full(len(model.target.labels), _DERIVED_TOLERANCE)
    predictions, bounds = np.hsplit(np.array(expected), [len(model.target.names)])
    tolerances = OUTPUT_TOLERANCE * compute_error_scale(model)
    if link := model.network.link:  # An exponential multiplies the error of a sum by its own value.
        tolerances *= np.where(link.is_exponential, predictions.max(axis=0) + link.shift, 1)
    if not model.intervals:
        return tolerances
    widths = (bounds[:, 1::2] - bounds[:, ::2]).max(axis=0)
    return np.concatenate([tolerances, np.repeat(tolerances + _DERIVED_TOLERANCE * widths, 2)])


def _split_warnings(model: Model) -> list[list[tuple[str, int, str]]]:
    """List each range warning's vector of marks, its index there and its text, in at least one part."""
    texts = {"inputs_outside": list_input_warnings(model), "outputs_outside": list_output_warnings(model)}
    warnings = [(marks, i, text) for marks in texts for i, text in enumerate(texts[marks]) if text]
    starts = range(0, len(warnings) or 1, _WARNINGS_PER_FORMULA)
    return [warnings[start : start + _WARNINGS_PER_FORMULA] for start in starts]
