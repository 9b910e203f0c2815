"""Exporting a model as a workbook that predicts with its own formulas. It has no macros."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from rbfstudio.core.network import OUTPUT_TOLERANCE
from rbfstudio.data.fields import Field
from rbfstudio.data.writers.tables import MAX_CELL_LENGTH, MAX_SHEET_COLUMNS
from rbfstudio.errors import StudioError, counted
from rbfstudio.export.columns import compute_error_scale, make_synthetic_rows
from rbfstudio.export.printing import fill_template, format_headline
from rbfstudio.export.symbolic.computation import build_computation
from rbfstudio.export.workbook.formulas import ROW_PLACEHOLDER, CellRange, NetworkSheet
from rbfstudio.export.workbook.layout import UNIX_EPOCH_SERIAL, RowLayout, build_layout, count_columns
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

CHECK_ROWS = 5
"""The number of synthetic rows on the sheet Check."""
_EXAMPLE_ROWS = 3
"""How many of those rows are also shown on the sheet Predict, as examples."""
_CELL_BUDGET = 200_000
"""About this many formulas are prepared on the sheet Predict, so that the file stays quick to open."""
_MIN_ROWS, _MAX_ROWS = 20, 500
"""The limits on the number of prepared rows, whatever the budget allows."""
_PROBABILITY_TOLERANCE = 10 * OUTPUT_TOLERANCE
"""How far a probability on the sheet Check may be from the model's own."""
_MAX_CAPTION_LENGTH = 250
"""A caption on the sheet Network is cut to this length, since it may hold a column's name."""

Rows = Sequence[Sequence[Any]]

_STYLES: dict[str, dict[str, object]] = {
    "plain": {},
    "input heading": {"bold": True, "bg_color": "#FFF3D1", "bottom": 1},
    "answer heading": {"bold": True, "bg_color": "#DCEBFA", "bottom": 1},
    "intermediate heading": {"font_color": "#6B7280", "bottom": 1},
    "intermediate": {"font_color": "#6B7280"},
    "date": {"num_format": "yyyy-mm-dd"},
    "date and time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "category": {"num_format": "@"},
    "prose": {"text_wrap": True, "valign": "top"},
}


def render(model: Model, rows: int | None = None) -> bytes:
    """Return an .xlsx file with the sheets Predict, Check, Network and About.

    Parameters
    ----------
    model
        A trained model.
    rows
        How many rows of the sheet Predict get formulas. By default, as many as keep the file quick to open.
    """
    forward_pass = build_computation(model)
    column_count = count_columns(model, forward_pass)
    if column_count > MAX_SHEET_COLUMNS:
        raise StudioError(
            f"A spreadsheet has {MAX_SHEET_COLUMNS:,} columns, and a row of this network needs {column_count:,}, for "
            f"{counted(model.network.units, 'unit')} and {counted(len(model.encoder.sources), 'input')}. "
            "Train a smaller one, or export to .py, .c or .onnx."
        )
    rows = rows or int(np.clip(_CELL_BUDGET // column_count, _MIN_ROWS, _MAX_ROWS))
    network_sheet = NetworkSheet.from_computation(forward_pass)
    layout = build_layout(model, forward_pass, network_sheet)
    values, outputs = make_synthetic_rows(model, CHECK_ROWS)
    expected = _compute_expected_answers(model, outputs)

    content = BytesIO()
    with Workbook(content, {"in_memory": True}) as workbook:
        writer = _SheetWriter(workbook, layout)
        predict, check, network, about = map(workbook.add_worksheet, ("Predict", "Check", "Network", "About"))
        writer.write_predictions(predict, values[:_EXAMPLE_ROWS], rows, cached_answers=expected[:_EXAMPLE_ROWS])
        # No answer is cached on Check, so that a check is always calculated.
        writer.write_predictions(check, values, CHECK_ROWS)
        writer.write_checks(check, model, expected, network_sheet)
        # Only Check uses the columns that are reserved for the expected answers.
        first_reserved = len(layout.inputs) + len(layout.answers)
        predict.set_column(first_reserved, layout.first_intermediate - 2, options={"hidden": True})
        writer.write_network(network, network_sheet)
        writer.write_paragraphs(about, fill_template("about.txt", headline=format_headline(model), rows=rows))
    return content.getvalue()


def _compute_expected_answers(model: Model, outputs: Array) -> Rows:
    """Convert the network's outputs to each row's answers: the numbers, or the label and the probabilities."""
    labels = model.target.labels
    if not labels:
        return list(outputs.tolist())
    probabilities = model.network.probabilities(outputs).tolist()
    return [[labels[best], *row] for best, row in zip(outputs.argmax(axis=1), probabilities, strict=True)]


def _compute_tolerances(model: Model, expected: Rows) -> Array:
    """Compute how far each probability or number on the sheet Check may be from the `expected` one."""
    if model.target.labels:
        return np.full(len(model.target.labels), _PROBABILITY_TOLERANCE)
    tolerances = OUTPUT_TOLERANCE * compute_error_scale(model)
    if link := model.network.link:  # An exponential multiplies the error of a sum by its own value.
        tolerances *= np.where(link.is_exponential, np.max(expected, axis=0) + link.shift, 1)
    return tolerances


class _SheetWriter:
    """Writes the cells of a workbook's sheets. Rows and columns count from 0, and row 0 holds the headings."""

    def __init__(self, workbook: Workbook, layout: RowLayout) -> None:
        self._styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}
        self._layout = layout

    def write_predictions(self, sheet: Any, values: Array, rows: int, cached_answers: Rows = ()) -> None:
        """Write `rows` rows of formulas, the first of which have `values` as their inputs.

        The `cached_answers` of those first rows are stored for previews and other readers that calculate nothing.
        """
        layout = self._layout
        sheet.freeze_panes(1, 0)
        self._write_inputs(sheet, values, rows)
        for column, (heading, formula) in enumerate(layout.answers, len(layout.inputs)):
            width = 42 if heading.startswith("warning") else _fit_column_width(heading, min_width=18)
            sheet.set_column(column, column, width)
            self._write_formula_column(sheet, column, heading, formula, rows, "answer heading")
        for row, answers in enumerate(cached_answers[:rows], 1):
            for i, answer in enumerate(answers):
                _, formula = layout.answers[i]
                # LibreOffice trusts a cached answer even if a script has changed the inputs. TODAY() makes the
                # formula volatile, so that it is always recalculated.
                volatile = f"IF(TODAY(),{formula.replace(ROW_PLACEHOLDER, str(row + 1))})"
                sheet.write_formula(row, len(layout.inputs) + i, volatile, None, _to_cacheable(answer))
        for column, (heading, formula) in enumerate(layout.intermediates, layout.first_intermediate):
            self._write_formula_column(sheet, column, heading, formula, rows, "intermediate heading", "intermediate")

    def write_checks(self, sheet: Any, model: Model, expected: Rows, network_sheet: NetworkSheet) -> None:
        """Write the model's own answers beside those of the formulas, and a column that says whether they agree."""
        layout, labels = self._layout, model.target.labels
        first_actual = len(layout.inputs)
        first_expected = first_actual + len(layout.answers)
        tolerances = _compute_tolerances(model, expected)
        tolerance_cells = network_sheet.add_row("Tolerance of the checks", tolerances.tolist())
        label_columns = 1 if labels else 0
        actual_numbers = CellRange(first_actual + label_columns, len(tolerances))
        expected_numbers = CellRange(first_expected + label_columns, len(tolerances))
        agrees = f"SUMPRODUCT(--(ABS({actual_numbers}-{expected_numbers})>{tolerance_cells}))=0"
        if labels:
            agrees = f"AND({agrees},EXACT({CellRange(first_actual, 1)},{CellRange(first_expected, 1)}))"

        headings = [f"expected {heading}" for heading, _ in layout.answers[:-1]]  # The last answer is the warning.
        check_column = first_expected + len(headings)
        sheet.set_column(first_expected, check_column, 22)
        self._write_cells(sheet, 0, first_expected, headings, "input heading")
        for row, answers in enumerate(expected, 1):
            self._write_cells(sheet, row, first_expected, answers)
        check = f'IF({agrees},"ok","DIFFERS")'
        self._write_formula_column(sheet, check_column, "check", check, len(expected), "answer heading")

    def write_network(self, sheet: Any, network_sheet: NetworkSheet) -> None:
        """Write the constants that the formulas read."""
        sheet.set_column(0, 0, 28)
        for row, (caption, cells) in enumerate(network_sheet.rows):
            self._write_cells(sheet, row, 0, [caption[:_MAX_CAPTION_LENGTH], *cells])

    def write_paragraphs(self, sheet: Any, text: str) -> None:
        """Write each paragraph of a text in one cell, with an empty row between them."""
        sheet.set_column(0, 0, 110)
        for i, paragraph in enumerate(text.split("\n\n")):
            self._write_cells(sheet, 2 * i, 0, [" ".join(paragraph.split())], "prose")

    def _write_inputs(self, sheet: Any, values: Array, rows: int) -> None:
        """Write each input column: its heading, its example values and, for a category, a drop-down list."""
        layout = self._layout
        for i, column in enumerate(layout.inputs):
            style, min_width = ("date and time", 20) if column.has_time else (column.kind, 12)
            sheet.set_column(i, i, _fit_column_width(column.name, min_width), self._styles.get(style))
            self._write_cells(sheet, 0, i, [column.name], "input heading")
            for row, value in enumerate(values[:, i].tolist(), 1):
                if not np.isnan(value):
                    self._write_cells(sheet, row, i, [_to_input_cell(column, value)], style)
            if i in layout.level_ranges:
                drop_down = {"validate": "list", "source": f"={layout.level_ranges[i]}", "show_error": False}
                sheet.data_validation(1, i, rows, i, drop_down)

    def _write_cells(self, sheet: Any, row: int, first_column: int, cells: Sequence[Any], style: str = "") -> None:
        """Write values along a row. Text always stays text, even if it looks like a formula."""
        cell_format = self._styles.get(style)
        for column, cell in enumerate(cells, first_column):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell, cell_format)
            elif not isinstance(cell, str):
                sheet.write_number(row, column, cell, cell_format)
            elif len(cell) > MAX_CELL_LENGTH:
                raise StudioError(
                    f"A workbook's cell holds {MAX_CELL_LENGTH:,} characters, and '{cell[:30]}…' has more."
                )
            elif cell.startswith("<r>"):  # XlsxWriter would pass this on as markup.
                sheet.write_rich_string(row, column, cell[:1], self._styles["plain"], cell[1:])
            else:
                sheet.write_string(row, column, cell, cell_format)

    def _write_formula_column(
        self, sheet: Any, column: int, heading: str, formula: str, rows: int, heading_style: str, style: str = ""
    ) -> None:
        """Write a heading, and the same formula in each of the `rows` below it."""
        self._write_cells(sheet, 0, column, [heading], heading_style)
        cell_format = self._styles.get(style)
        for row in range(1, rows + 1):
            # The cached value is empty, so that every spreadsheet program has to calculate it.
            sheet.write_formula(row, column, formula.replace(ROW_PLACEHOLDER, str(row + 1)), cell_format, "")


def _fit_column_width(heading: str, min_width: int) -> int:
    return min(max(len(heading) + 3, min_width), 40)


def _to_input_cell(column: Field, value: float) -> str | float:
    """Convert a level's code to its text, and days since 1970 to a spreadsheet's date."""
    if column.levels:
        return column.levels[int(value)]
    return value + UNIX_EPOCH_SERIAL if column.kind == "date" else value


def _to_cacheable(answer: object) -> object:
    """Return an answer, or "" if it is a label that XlsxWriter cannot store as a formula's cached value.

    It would store `#N/A` as an error, and its older versions do not escape control characters.
    """
    if isinstance(answer, str) and (answer.startswith("#") or not answer.isprintable()):
        return ""
    return answer
