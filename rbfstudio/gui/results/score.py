"""The current model's score, how it was measured, and its confusion matrix."""

from typing import Any

import polars as pl
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from rbfstudio.evaluation.score import Score
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ElidedLabel, TextTable, column, row, with_properties
from rbfstudio.gui.widgets.grid import FrameModel, Grid, Index, Role
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Run

_MAX_HEADER_CHARACTERS = 32
"""If the class names need more room than this, markers replace them, or most columns would be out of view."""
_MAX_SHORT_NAME_LENGTH = 3
"""Class names that are all this short are always shown, since markers would save little room."""


class _ConfusionModel(FrameModel):
    """The confusion matrix, with a row for each true class and a column for each predicted class."""

    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio

    def show(self, series: list[pl.Series], order: Array | None = None) -> bool:
        """Show these columns of counts, and return whether the classes differ from the previous ones."""
        lengths = [len(column.name) for column in series] or [0]
        longest = max(lengths)  # The row header is as wide as the longest name.
        self._has_long_names = longest > _MAX_SHORT_NAME_LENGTH and sum(lengths) + longest > _MAX_HEADER_CHARACTERS
        return super().show(series, order)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Tint a count by whether it lies on the diagonal, and fade a zero."""
        count, theme = self.series[index.column()][index.row()], self._studio.theme
        if role == Role.BackgroundRole and count:
            return with_alpha(theme.accent, 0.25) if index.row() == index.column() else with_alpha(theme.danger, 0.2)
        if role == Role.ForegroundRole and not count:
            return with_alpha(theme.faint, 0.7)
        return super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Head the rows and columns with the classes' markers and names. Long names leave only a marker on top."""
        has_marker = orientation == Qt.Orientation.Vertical or self._has_long_names
        if has_marker and role == Role.DecorationRole:
            return marker_icon(section)
        if orientation == Qt.Orientation.Horizontal and has_marker and role == Role.DisplayRole:
            return ""
        if orientation == Qt.Orientation.Vertical and role == Role.TextAlignmentRole:
            return None
        return super().headerData(section, Qt.Orientation.Horizontal, role)


class ScorePanel(QFrame):
    """The Results tab: the headline score and the form for the split, detailed metrics and the confusion matrix."""

    def __init__(self, studio: Studio, split_form: QWidget) -> None:
        super().__init__()
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self._run: Run | None = None
        self.setAccessibleName("Results")
        self.headline, self._caption, self.outdated = ElidedLabel("title"), ElidedLabel("hint"), OutdatedMark(self)
        self.text = with_properties(
            QPlainTextEdit(),
            readOnly=True,
            frameShape=QFrame.Shape.NoFrame,
            accessibleName="About the score",
            acceptDrops=False,
            horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff,
        )
        self.text.document().setDocumentMargin(0)
        self.details, self.matrix = TextTable("Score in detail"), Grid("Confusion matrix")
        self.details.fit_columns()
        self._confusion = _ConfusionModel(self.matrix, studio)
        self.matrix.attach(self._confusion)
        self.matrix.setAlternatingRowColors(False)
        self.matrix.setTabKeyNavigation(False)
        self.matrix.setSelectionMode(Grid.SelectionMode.SingleSelection)
        layout = row(
            column(self.outdated, self.headline, split_form, self.text),
            self.details,
            column(self._caption, self.matrix, spacing=0),
            margins=(12, 8, 4, 2),
            spacing=16,
        )
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        pictures.register_view(self.matrix, "Confusion matrix")
        self.matrix.clicked.connect(self._select_cell)
        self.matrix.activated.connect(self._select_cell)
        studio.changed.connect(self._refresh)
        studio.selection_changed.connect(self._on_selection_changed)
        studio.theme_changed.connect(self._resize_matrix)
        self._show_run(None)

    def _on_selection_changed(self) -> None:
        if not self._studio.selection.cell:
            self.matrix.clearSelection()

    def _refresh(self) -> None:
        """Show the current run's score, and whether it is out of date."""
        state, previous_mark = self._studio.state, self.outdated.text()
        self.outdated.display(state.outdated_reason)
        if state.run is not self._run:
            self._show_run(state.run)
        elif self.outdated.text() != previous_mark:
            self._update_text(state.run)

    def _update_text(self, run: Run | None) -> None:
        """Write how the score was measured, the model's notes and its recipe."""
        lines = (
            [_describe_baseline_and_split(run.score), *run.model.notes, f"Recipe: {run.model.recipe}"] if run else []
        )
        lines.append(self.outdated.text())  # The mark is repeated here, so that copied text includes it.
        self.text.setPlainText("\n".join(filter(None, lines)))
        self.text.verticalScrollBar().setValue(0)

    def _show_run(self, run: Run | None) -> None:
        """Fill in a run's headline, metrics and confusion matrix."""
        self._run = run
        score = run.score if run else None
        if score:
            self.headline.setText(score.verdict)
        else:
            self.headline.setText("Not scored" if run else "No model yet")
        self._update_text(run)
        self.details.clear()
        self._worker.start_or_run(
            lambda: score.details() if score else [("",)],
            lambda lines: self.details.fill(lines[0], lines[1:]),
            slow=bool(score and score.is_large),
        )
        self.details.setVisible(bool(score))
        counts = zip(score.target.outputs, score.confusion.T, strict=True) if score and score.target.labels else ()
        self._confusion.show([pl.Series(name, column) for name, column in counts])
        self._resize_matrix()
        self.matrix.setVisible(bool(self._confusion.series))
        self._caption.setText("Rows: true class. Columns: predicted. Click a count." if self._confusion.series else "")
        self.layout().setStretch(2, 1 if self._confusion.series else 0)  # type: ignore[union-attr]

    def _resize_matrix(self) -> None:
        """Make every column of the confusion matrix wide enough for the largest count, and for two digits."""
        maxima = [str(column.max()) for column in self._confusion.series]
        largest = max(maxima, key=len, default="").rjust(2, "0")
        self.matrix.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance(largest) + 16)
        self.matrix.fit_to_contents()

    def _select_cell(self, index: QModelIndex) -> None:
        self._studio.select(Selection(cell=(index.row(), index.column())))


def _describe_baseline_and_split(score: Score | None) -> str:
    """Say how the score compares with the baseline, and how it was measured."""
    return f"{score.baseline_text[0].upper()}{score.baseline_text[1:]}. {score.method}" if score else ""
