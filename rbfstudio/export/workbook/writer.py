"""Exporting a model as a workbook that predicts with its own formulas. It has no macros."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from rbfstudio.data.fields import Field
from rbfstudio.data.notes import Note
from rbfstudio.data.writers.tables import MAX_CELL_LENGTH, MAX_SHEET_COLUMNS
from rbfstudio.errors import StudioError, counted, warn
from rbfstudio.export.columns import make_synthetic_rows
from rbfstudio.export.report.summary import ReportSummary, summarise
from rbfstudio.export.symbolic.computation import build_computation
from rbfstudio.export.workbook.about import Line, list_about_lines
from rbfstudio.export.workbook.answers import compute_expected_answers, compute_tolerances
from rbfstudio.export.workbook.formulas import ROW_PLACEHOLDER, CellFormula, CellRange, NetworkSheet
from rbfstudio.export.workbook.layout import LEVEL_NAME, UNIX_EPOCH_SERIAL, RowLayout, build_layout, count_columns
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import NO_INTERVALS_CODE, Model
from rbfstudio.plugin.types import Array

CHECK_ROWS = 5
"""The number of synthetic rows on the sheet Check."""
_EXAMPLE_ROWS = 3
"""How many of those rows are also shown on the sheet Predict, as examples."""
_CELL_BUDGET = 200_000
"""About this many formulas are prepared on the sheet Predict, so that the file stays quick to open."""
_MIN_ROWS, _MAX_ROWS = 20, 500
"""The limits on the number of prepared rows, whatever the budget allows."""
_MAX_CAPTION_LENGTH = 250
"""A caption on the sheet Network is cut to this length, since it may hold a column's name."""
_MAX_ABOUT_LENGTH = 2000
"""A text on the sheet About is cut to this length, since it may list the user's levels."""
_LEVEL_VALIDATION = {
    "validate": "decimal",
    "criteria": "between",
    "minimum": 0.0001,
    "maximum": 0.9999,
    "error_message": "The level must lie between 0% and 100%, such as 95%.",
}
_NO_ROOM_FOR_INTERVALS = Note(
    NO_INTERVALS_CODE,
    "This workbook has no intervals, because a sheet has too few columns for them. The other exports have them.",
)

Rows = Sequence[Sequence[Any]]

_PROSE = {"text_wrap": True, "valign": "top"}
_STYLES: dict[str, dict[str, object]] = {
    "plain": {},
    "input heading": {"bold": True, "bg_color": "#FFF3D1", "bottom": 1},
    "answer heading": {"bold": True, "bg_color": "#DCEBFA", "bottom": 1},
    "intermediate heading": {"font_color": "#6B7280", "bottom": 1},
    "intermediate": {"font_color": "#6B7280"},
    "date": {"num_format": "yyyy-mm-dd"},
    "date and time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "category": {"num_format": "@"},
    "warning": {"font_color": "#9A4A00", "text_wrap": True},
    "outside": {"font_color": "#9A4A00", "bg_color": "#FFE3C2"},
    "title": {"bold": True, "font_size": 18},
    "subtitle": {"font_color": "#6B7280"},
    "table heading": {"bold": True, "bottom": 1},
    "label": {"bold": True, **_PROSE},
    "prose": _PROSE,
    "note": {"font_color": "#6B7280", **_PROSE},
    "verdict": {"bg_color": "#EEF5FC", **_PROSE},
    "caution": {"bg_color": "#FFE3C2", **_PROSE},
    "level": {"bg_color": "#FFF3D1", "num_format": "0.0%", "align": "left"},
    "link": {"font_color": "#1763AA", "underline": 1},
}


def render(model: Model, summary: ReportSummary | None = None, rows: int | None = None) -> bytes:
    """Return an .xlsx file with the sheets About, Predict, Check and Network.

    Parameters
    ----------
    model
        A trained model.
    summary
        Its verdict and score, if they are known.
    rows
        How many rows of the sheet Predict get formulas. By default, as many as keep the file quick to open.
    """
    forward_pass = build_computation(model)
    column_count = count_columns(model, forward_pass)
    if column_count > MAX_SHEET_COLUMNS and model.intervals:
        without = render(replace(model, intervals=None, notes=(_NO_ROOM_FOR_INTERVALS,)), summary, rows)
        warn(_NO_ROOM_FOR_INTERVALS)
        return without
    if column_count > MAX_SHEET_COLUMNS:
        raise StudioError(
            f"A spreadsheet has {MAX_SHEET_COLUMNS:,} columns, and a row of this network needs {column_count:,}, for "
            f"{counted(model.network.units, 'unit')} and {counted(len(model.encoder.sources), 'input')}. "
            "Train a smaller one, or export to .py, .c or .onnx."
        )
    rows = rows or int(np.clip(_CELL_BUDGET // column_count, _MIN_ROWS, _MAX_ROWS))
    network_sheet = NetworkSheet.from_computation(forward_pass)
    layout = build_layout(model, forward_pass, network_sheet)
    values, model_values = make_synthetic_rows(model, CHECK_ROWS)
    expected = compute_expected_answers(model, model_values)

    content = BytesIO()
    with Workbook(content, {"in_memory": True}) as workbook:
        writer = _SheetWriter(workbook, layout)
        about, predict, check, network = map(workbook.add_worksheet, ("About", "Predict", "Check", "Network"))
        writer.write_about(about, list_about_lines(model, summary or summarise(model), rows))
        writer.write_predictions(predict, values[:_EXAMPLE_ROWS], rows, cached_answers=expected[:_EXAMPLE_ROWS])
        # No answer is cached on Check, so that a check is always calculated.
        writer.write_predictions(check, values, CHECK_ROWS)
        writer.write_checks(check, model, expected, network_sheet)
        # Only Check uses the columns that are reserved for the expected answers.
        first_reserved = len(layout.inputs) + len(layout.answers)
        predict.set_column(first_reserved, layout.first_intermediate - 2, options={"hidden": True})
        writer.write_network(network, network_sheet)
    return content.getvalue()


class _SheetWriter:
    """Writes the cells of a workbook's sheets. Rows and columns count from 0, and row 0 holds the headings."""

    def __init__(self, workbook: Workbook, layout: RowLayout) -> None:
        self._styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}
        self._workbook, self._layout = workbook, layout

    def write_predictions(self, sheet: Any, values: Array, rows: int, cached_answers: Rows = ()) -> None:
        """Write `rows` rows of formulas, the first of which have `values` as their inputs.

        The `cached_answers` of those first rows are stored for previews and other readers that calculate nothing.
        """
        layout = self._layout
        sheet.freeze_panes(1, 0)
        self._write_inputs(sheet, values, rows)
        for i, (heading, formula) in enumerate(layout.answers):
            column = len(layout.inputs) + i
            style, width = ("warning", 48) if i == layout.warning_index else ("", _fit_column_width(heading, 14))
            sheet.set_column(column, column, width)
            self._write_formula_column(sheet, column, heading, formula, rows, "answer heading", style)
        for row, answers in enumerate(cached_answers[:rows], 1):
            for i, answer in zip(self._list_checked_answers(), answers, strict=True):
                _, formula = layout.answers[i]
                # LibreOffice trusts a cached answer even if a script has changed the inputs. TODAY() makes the
                # formula volatile, so that it is always recalculated.
                volatile = f"IF(TODAY(),{formula.replace(ROW_PLACEHOLDER, str(row + 1))})"
                sheet.write_formula(row, len(layout.inputs) + i, volatile, None, _to_cacheable(answer))
        for column, (heading, formula) in enumerate(layout.intermediates, layout.first_intermediate):
            self._write_formula_column(sheet, column, heading, formula, rows, "intermediate heading", "intermediate")

    def write_checks(self, sheet: Any, model: Model, expected: list[list[Any]], network_sheet: NetworkSheet) -> None:
        """Write the model's own answers beside those of the formulas, and a column that says whether they agree."""
        layout, labels = self._layout, model.target.labels
        first_actual = len(layout.inputs)
        first_expected = first_actual + len(layout.answers)
        tolerances = compute_tolerances(model, expected).tolist()

        def format_agreement(caption: str, actual: int, expected: int, tolerances: list[float]) -> str:
            cells, size = network_sheet.add_row(caption, tolerances), len(tolerances)
            return f"SUMPRODUCT(--(ABS({CellRange(actual, size)}-{CellRange(expected, size)})>{cells}))=0"

        skip, count = int(bool(labels)), len(model.target.outputs)  # A label comes before the numbers.
        agrees = format_agreement(
            "Tolerance of the checks", first_actual + skip, first_expected + skip, tolerances[:count]
        )
        if labels:
            agrees = f"AND({agrees},EXACT({CellRange(first_actual, 1)},{CellRange(first_expected, 1)}))"
        if model.intervals:  # The expected intervals are those of the default level, and cannot check any other.
            first_bounds = first_actual + count + 1, first_expected + count
            bounds_agree = format_agreement("Tolerance of the intervals", *first_bounds, tolerances[count:])
            agrees = f"AND({agrees},IF({LEVEL_NAME}={DEFAULT_LEVEL},{bounds_agree},TRUE))"

        headings = [f"expected {layout.answers[i][0]}" for i in self._list_checked_answers()]
        check_column = first_expected + len(headings)
        sheet.set_column(first_expected, check_column, 26)
        self._write_cells(sheet, 0, first_expected, headings, "input heading")
        for row, answers in enumerate(expected, 1):
            self._write_cells(sheet, row, first_expected, answers)
        check = f'IF({agrees},"ok","DIFFERS")'
        self._write_formula_column(sheet, check_column, "check", check, len(expected), "answer heading")

    def write_network(self, sheet: Any, network_sheet: NetworkSheet) -> None:
        """Write the rows that the formulas read."""
        sheet.set_column(0, 0, 28)
        for row, (caption, cells) in enumerate(network_sheet.rows):
            self._write_cells(sheet, row, 0, [caption[:_MAX_CAPTION_LENGTH], *cells])

    def write_about(self, sheet: Any, lines: Iterable[Line]) -> None:
        """Write labelled lines, among which may be the link to the sheet Predict and the level of the intervals."""
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, 30)
        sheet.set_column(1, 1, 105)
        sheet.fit_to_pages(1, 0)
        for row, (label, value, label_style, value_style) in enumerate(lines):
            if value_style == "link":
                sheet.write_url(row, 1, "internal:Predict!A2")
            elif value_style == "level":
                self._workbook.define_name(LEVEL_NAME, f"=About!$B${row + 1}")
                sheet.data_validation(row, 1, row, 1, _LEVEL_VALIDATION)
            for column, (cell, style) in enumerate([(label, label_style), (value, value_style)]):
                if cell:
                    self._write_cells(
                        sheet, row, column, [cell[:_MAX_ABOUT_LENGTH] if isinstance(cell, str) else cell], style
                    )

    def _list_checked_answers(self) -> list[int]:
        """Return the indices of the answers that the model's own are stored for, which are all but the warning."""
        return [i for i in range(len(self._layout.answers)) if i != self._layout.warning_index]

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
        # The reference is relative, so that each input cell is tinted by its own mark.
        is_outside = f"={xl_rowcol_to_cell(1, layout.input_marks.first_column)}=1"
        tint = {"type": "formula", "criteria": is_outside, "format": self._styles["outside"]}
        sheet.conditional_format(1, 0, rows, len(layout.inputs) - 1, tint)

    def _write_cells(self, sheet: Any, row: int, first_column: int, cells: Sequence[Any], style: str = "") -> None:
        """Write values along a row. Text always stays text, even if it looks like a formula."""
        cell_format = self._styles.get(style)
        for column, cell in enumerate(cells, first_column):
            if isinstance(cell, CellFormula):
                sheet.write_formula(row, column, cell.text, cell_format, "")
            elif isinstance(cell, bool):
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
