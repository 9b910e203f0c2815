"""Predicting one row from the text that is typed for each input."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, format_number
from rbfstudio.data.inference.kinds import convert_cells, is_missing_marker
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.gui.widgets.grid import format_cell
from rbfstudio.model.model import Model
from rbfstudio.views.current_row import Cell, CurrentRow

_MAX_LISTED_CLASSES = 4
"""Only the most probable classes are listed under the prediction."""


@dataclass(frozen=True)
class RowPrediction:
    """The answer for one row.

    Attributes
    ----------
    lines
        Each target's name with its predicted value.
    probabilities
        The index, the name and the probability of the most probable classes, in that order.
    warning
        The reasons to doubt the prediction, or an empty text.
    cells
        The inputs as they were understood.
    """

    lines: list[str]
    probabilities: list[tuple[int, str, float]]
    warning: str
    cells: dict[str, Cell]


def format_input(field: Field, cell: Cell, exact: bool) -> str:
    """Write an input so that typing it gives the same value. With `exact`, a number keeps every digit."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if field.kind == "date":
        return field.format_value(cell)
    return format_cell(cell, exact).replace(".", field.column_format.decimal or ".")


def predict_row(model: Model, typed: Mapping[str, str]) -> RowPrediction:
    """Predict one row from the text for each input. Raise a `StudioError` if a text is not of its column's kind."""
    cells = pl.DataFrame([pl.Series(name, [text.strip() or None], pl.String) for name, text in typed.items()])
    for field in model.encoder.used_fields:
        text = typed[field.name].strip()
        if field.levels or is_missing_marker(text):
            continue
        if not convert_cells(cells[field.name], field.kind, field.column_format).count():
            raise StudioError(f"'{field.name}' must be a {field.kind}, but '{text}' is not one.")
    with collecting_warnings():
        outputs = model.annotate(cells).row(0)[cells.width :]
        understood = CurrentRow(model.encoder.fields, model.encoder.read(cells)[0], "user").cells
    target = model.target
    if target.labels:
        lines = [f"{target.names[0]}: {outputs[0]}"]
        shares, warning = outputs[1 : 1 + len(target.labels)], outputs[1 + len(target.labels) :]
        order = np.argsort(-np.array(shares), kind="stable")[:_MAX_LISTED_CLASSES].tolist()
        probabilities = [(i, target.outputs[i], shares[i]) for i in order]
    else:
        lines = [f"{name}: {format_number(value)}" for name, value in zip(target.names, outputs, strict=False)]
        probabilities, warning = [], outputs[len(lines) :]
    return RowPrediction(lines, probabilities, f"Doubtful: {warning[0]}." if warning else "", understood)
