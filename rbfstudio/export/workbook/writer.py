"""A model as a workbook whose own formulas predict. It has no macros."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from rbfstudio.core.network import TOLERANCE
from rbfstudio.data.writers.tables import CELL_LENGTH, SHEET_COLUMNS
from rbfstudio.errors import StudioError, counted
from rbfstudio.export.columns import made_up_rows, spread_of
from rbfstudio.export.printing import filled, headline
from rbfstudio.export.symbolic.computation import computation
from rbfstudio.export.workbook.formulas import ROW, Shelf, Span
from rbfstudio.export.workbook.layout import EPOCH, Layout, lay_out, width
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

CHECKS, _EXAMPLES = 5, 3

Cells = Sequence[Sequence[Any]]

_STYLES: dict[str, dict[str, object]] = {
    "plain": {},
    "input": {"bold": True, "bg_color": "#FFF3D1", "bottom": 1},
    "answer": {"bold": True, "bg_color": "#DCEBFA", "bottom": 1},
    "work": {"font_color": "#6B7280", "bottom": 1},
    "faint": {"font_color": "#6B7280"},
    "date": {"num_format": "yyyy-mm-dd"},
    "category": {"num_format": "@"},
    "prose": {"text_wrap": True, "valign": "top"},
}


def write(model: Model, rows: int | None = None) -> bytes:
    """`rows` are ready to be filled in; by default, as many as keep the file quick to open."""
    found = computation(model)
    if (needed := width(model, found)) > SHEET_COLUMNS:
        raise StudioError(
            f"A spreadsheet has {SHEET_COLUMNS:,} columns, and a row of this network needs {needed:,}, for "
            f"{counted(model.network.units, 'unit')} and {counted(len(model.encoder.sources), 'input')}. "
            "Train a smaller one, or export to .py, .c or .onnx."
        )
    rows = rows or int(np.clip(200_000 // needed, 20, 500))
    shelf, (values, outputs) = Shelf.of(found), made_up_rows(model, CHECKS)
    with Workbook(content := BytesIO(), {"in_memory": True}) as workbook:
        book = _Book(workbook)
        predict, check, network, about = map(workbook.add_worksheet, ("Predict", "Check", "Network", "About"))
        layout = lay_out(model, found, shelf)
        answers = _answers(model, outputs)
        book.predictions(predict, layout, values[:_EXAMPLES], rows, stored=answers[:_EXAMPLES])
        book.predictions(check, layout, values, CHECKS)  # Nothing is stored, so a check is always worked out.
        book.checks(check, layout, model, answers, shelf)
        first = len(layout.columns) + len(layout.answers)
        predict.set_column(first, layout.start - 2, options={"hidden": True})
        network.set_column(0, 0, 28)
        for row, (caption, cells) in enumerate(shelf.rows):
            book.put(network, row, 0, [caption[:250], *cells])
        about.set_column(0, 0, 110)
        for row, line in enumerate(filled("about.txt", headline=headline(model), rows=rows).split("\n\n")):
            book.put(about, 2 * row, 0, [" ".join(line.split())], "prose")
    return content.getvalue()


def _answers(model: Model, outputs: Array) -> Cells:
    """For each row, the numbers, or else the label and the probabilities."""
    if not (labels := model.target.labels):
        return list(outputs.tolist())
    chances = model.network.probabilities(outputs).tolist()
    return [[labels[best], *row] for best, row in zip(outputs.argmax(axis=1), chances, strict=True)]


class _Book:
    def __init__(self, workbook: Workbook) -> None:
        self._styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}

    def predictions(self, sheet: Any, layout: Layout, values: Array, rows: int, stored: Cells = ()) -> None:
        """The `stored` answers are for previews and other readers, which work nothing out."""
        sheet.freeze_panes(1, 0)
        for i, column in enumerate(layout.columns):
            sheet.set_column(i, i, min(max(len(column.name) + 3, 12), 40), self._styles.get(column.kind))
            self.put(sheet, 0, i, [column.name], "input")
            for row, value in enumerate(values[:, i].tolist(), 1):
                if not np.isnan(value):
                    cell = column.levels[int(value)] if column.levels else value + EPOCH * (column.kind == "date")
                    self.put(sheet, row, i, [cell], column.kind)
            if i in layout.levels:
                choice = {"validate": "list", "source": f"={layout.levels[i]}", "show_error": False}
                sheet.data_validation(1, i, rows, i, choice)
        for i, (name, text) in enumerate(layout.answers, len(layout.columns)):
            sheet.set_column(i, i, 42 if name.startswith("warning") else min(max(len(name) + 3, 18), 40))
            self._formulas(sheet, i, name, text, rows, "answer")
        for row, answers in enumerate(stored[:rows], 1):
            for i, ((_, text), answer) in enumerate(zip(layout.answers, answers, strict=False), len(layout.columns)):
                # LibreOffice trusts a stored answer unless it is volatile, though a script may have changed the inputs.
                volatile = f"IF(TODAY(),{text.replace(ROW, str(row + 1))})"
                sheet.write_formula(row, i, volatile, None, _storable(answer))
        for i, (name, text) in enumerate(layout.work, layout.start):
            self._formulas(sheet, i, name, text, rows, "work", "faint")

    def checks(self, sheet: Any, layout: Layout, model: Model, answers: Cells, shelf: Shelf) -> None:
        """Beside the formulas' answers, those of the model itself, and whether they agree."""
        labels, names = model.target.labels, [f"expected {name}" for name, _ in layout.answers[:-1]]
        answered, first = len(layout.columns), len(layout.columns) + len(layout.answers)
        slack = np.full(len(labels), 10 * TOLERANCE) if labels else TOLERANCE * spread_of(model)
        got, wanted = (Span(start + bool(labels), len(slack)) for start in (answered, first))
        test = f"SUMPRODUCT(--(ABS({got}-{wanted})>{shelf.put('Tolerance of the checks', slack.tolist())}))=0"
        if labels:
            test = f"AND({test},EXACT({Span(answered, 1)},{Span(first, 1)}))"
        sheet.set_column(first, first + len(names), 22)
        self.put(sheet, 0, first, names, "input")
        for row, line in enumerate(answers, 1):
            self.put(sheet, row, first, line)
        self._formulas(sheet, first + len(names), "check", f'IF({test},"ok","DIFFERS")', len(answers), "answer")

    def put(self, sheet: Any, row: int, first: int, cells: Sequence[Any], style: str = "") -> None:
        form = self._styles.get(style)
        for column, cell in enumerate(cells, first):
            if not isinstance(cell, str):
                (sheet.write_boolean if isinstance(cell, bool) else sheet.write_number)(row, column, cell, form)
            elif len(cell) > CELL_LENGTH:
                raise StudioError(f"A workbook's cell holds {CELL_LENGTH:,} characters, and '{cell[:30]}…' has more.")
            elif cell.startswith("<r>"):  # XlsxWriter would pass this on as markup.
                sheet.write_rich_string(row, column, cell[:1], self._styles["plain"], cell[1:])
            else:
                sheet.write_string(row, column, cell, form)

    def _formulas(self, sheet: Any, column: int, name: str, text: str, rows: int, top: str, style: str = "") -> None:
        self.put(sheet, 0, column, [name], top)
        for row in range(1, rows + 1):
            # With no value stored, every program has to work it out.
            sheet.write_formula(row, column, text.replace(ROW, str(row + 1)), self._styles.get(style), "")


def _storable(answer: object) -> object:
    """XlsxWriter would store `#N/A` as an error, and its older versions do not escape a control character."""
    return "" if isinstance(answer, str) and (answer.startswith("#") or not answer.isprintable()) else answer
