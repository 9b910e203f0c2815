"""The current model's score, how it was measured, and its confusion matrix."""

from typing import Any

import polars as pl
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from rbfstudio.evaluation.score import Score
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import Line, Listing, column, having, row
from rbfstudio.gui.widgets.grid import FrameModel, Grid, Index, Role
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.gui.widgets.theme import faded
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Run


class _Confusion(FrameModel):
    """A row for each true class, and a column for each predicted one."""

    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio

    def show(self, series: list[pl.Series], order: Array | None = None) -> bool:
        lengths = [len(column.name) for column in series] or [0]
        self.crowded = max(lengths) > 3 and sum(lengths) + max(lengths) > 32
        return super().show(series, order)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        count, theme = self.series[index.column()][index.row()], self._studio.theme
        if role == Role.BackgroundRole and count:
            return faded(theme.accent, 0.25) if index.row() == index.column() else faded(theme.danger, 0.2)
        if role == Role.ForegroundRole and not count:
            return faded(theme.faint, 0.7)
        return super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        # Long names would push most of the columns out of sight, so then the markers alone head them.
        marked = orientation == Qt.Orientation.Vertical or self.crowded
        if marked and role == Role.DecorationRole:
            return marker_icon(section)
        if orientation == Qt.Orientation.Horizontal and marked and role == Role.DisplayRole:
            return ""
        if orientation == Qt.Orientation.Vertical and role == Role.TextAlignmentRole:
            return None
        return super().headerData(section, Qt.Orientation.Horizontal, role)


class Results(QFrame):
    def __init__(self, studio: Studio, split: QWidget) -> None:
        super().__init__()
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self._run: Run | None = None
        self.setAccessibleName("Results")
        self.headline, self._caption, self.outdated = Line("title"), Line("hint"), OutdatedMark(self)
        self.text = having(
            QPlainTextEdit(),
            readOnly=True,
            frameShape=QFrame.Shape.NoFrame,
            accessibleName="About the score",
            acceptDrops=False,
            horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff,
        )
        self.text.document().setDocumentMargin(0)
        self.details, self.matrix = Listing("Score in detail"), Grid("Confusion matrix")
        self.details.hug()
        self._confusion = _Confusion(self.matrix, studio)
        self.matrix.attach(self._confusion)
        self.matrix.setAlternatingRowColors(False)
        self.matrix.setTabKeyNavigation(False)
        self.matrix.setSelectionMode(Grid.SelectionMode.SingleSelection)
        layout = row(
            column(self.outdated, self.headline, split, self.text),
            self.details,
            column(self._caption, self.matrix, spacing=0),
            margins=(12, 8, 4, 2),
            spacing=16,
        )
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        pictures.offer(self.matrix, "Confusion matrix")
        self.matrix.clicked.connect(self._on_cell)
        self.matrix.activated.connect(self._on_cell)
        studio.changed.connect(self._refresh)
        studio.selected.connect(lambda: None if studio.selection.cell else self.matrix.clearSelection())
        studio.restyled.connect(self._fit)
        self._show(None)

    def _refresh(self) -> None:
        state, marked = self._studio.state, self.outdated.text()
        self.outdated.display(state.outdated)
        if state.run is not self._run:
            self._show(state.run)
        elif self.outdated.text() != marked:
            self._describe(state.run)

    def _describe(self, run: Run | None) -> None:
        lines = [_method(run.score), *run.model.notes, f"Recipe: {run.model.recipe}"] if run else []
        lines.append(self.outdated.text())  # So that it is part of the text when that is copied.
        self.text.setPlainText("\n".join(filter(None, lines)))
        self.text.verticalScrollBar().setValue(0)

    def _show(self, run: Run | None) -> None:
        self._run, score = run, run.score if run else None
        self.headline.setText(score.verdict if score else "Not scored" if run else "No model yet")
        self._describe(run)
        self.details.clear()
        self._worker.get(
            lambda: score.details() if score else [("",)],
            lambda lines: self.details.fill(lines[0], lines[1:]),
            slow=bool(score and score.large),
        )
        self.details.setVisible(bool(score))
        counts = zip(score.target.outputs, score.confusion.T, strict=True) if score and score.target.labels else ()
        self._confusion.show([pl.Series(name, column) for name, column in counts])
        self._fit()
        self.matrix.setVisible(bool(self._confusion.series))
        self._caption.setText("True class down, predicted across. Click a count." if self._confusion.series else "")
        self.layout().setStretch(2, 1 if self._confusion.series else 0)  # type: ignore[union-attr]

    def _fit(self) -> None:
        largest = max((str(column.max()) for column in self._confusion.series), key=len, default="").rjust(2, "0")
        self.matrix.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance(largest) + 16)
        self.matrix.fit()

    def _on_cell(self, index: QModelIndex) -> None:
        self._studio.select(Selection(cell=(index.row(), index.column())))


def _method(score: Score | None) -> str:
    return f"{score.comparison[0].upper()}{score.comparison[1:]}. {score.method}" if score else ""
