"""The panel that compares a row with the training rows that are most like it."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.case import Case
from rbfstudio.gui.widgets.basic import column, label, with_properties
from rbfstudio.gui.widgets.grid import FrameModel, Grid, Index, Role
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.views.predict.similar_rows import SimilarRows


class _SimilarModel(FrameModel):
    """The row itself on a tint, and then its neighbours, whose inputs are grey where they are the same as its own."""

    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.similar: SimilarRows | None = None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column, similar, theme = index.row(), index.column(), self.similar, self._studio.theme
        assert similar
        value = self.value(row, column)
        if role == Role.BackgroundRole and row == 0:
            return QColor(theme.tint)
        if role == Role.ForegroundRole and row and column >= similar.n_targets and value == self.value(0, column):
            return QColor(theme.muted)
        if role == Role.DecorationRole and column == 0 and value in similar.classes:
            return marker_icon(similar.classes.index(value))
        return super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if self.similar and orientation == Qt.Orientation.Vertical and role == Role.DisplayRole:
            return f"row {self.similar.rows[section - 1] + 1:,}" if section else "this row"
        return super().headerData(section, orientation, role)


class SimilarRowsPanel(QFrame):
    """A table of the row and its nearest training rows. The targets come first, then the inputs by importance."""

    def __init__(self, studio: Studio, case: Case) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._case = case
        self.summary = with_properties(label(role="hint", wrap=True), minimumWidth=1)
        self.grid = with_properties(
            Grid("Most similar training rows"),
            objectName="similar",
            tabKeyNavigation=False,
            selectionMode=Grid.SelectionMode.NoSelection,
        )
        self.rows = _SimilarModel(self.grid, studio)
        self.grid.attach(self.rows)
        title = label("Most similar training rows", "title")
        title.setToolTip(
            "The nearest come first. Inputs count, and are listed, by how much they matter to the model. "
            "A grey value is the same as this row's."
        )
        self.setLayout(column(title, self.summary, self.grid, margins=(14, 8, 10, 8), spacing=4))
        case.explained.connect(self._refresh)
        studio.theme_changed.connect(self._refresh)

    def _refresh(self) -> None:
        similar = self.rows.similar = self._case.similar
        self.summary.setText(similar.summary if similar else "")
        self.rows.show(similar.frame.get_columns() if similar else [])
        self.grid.fit_to_contents()
        if similar:  # The rows' numbers have changed, and their header may need another width.
            self.rows.headerDataChanged.emit(Qt.Orientation.Vertical, 0, len(similar.rows))
            self.grid.updateGeometries()
