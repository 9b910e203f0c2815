"""The confusion matrix, shaded so that it can be read at a glance with few classes or many."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QPushButton, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ElidedLabel, column, escape_html, label, row, with_properties
from rbfstudio.gui.widgets.grid import RIGHT, ROOT, Grid, Index, Role
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection

_MIN_ALPHA, _MAX_ALPHA = 0.12, 0.5
"""The shading of a single row, and of the largest count. Text stays readable on both, in either theme."""

_MIN_ROW_PIXELS, _MIN_FONT_PIXELS = 12, 10
"""Below these sizes, counts cannot be read, so the matrix scrolls instead."""

_MAX_FONT_SCALE, _FONT_SHARE_OF_ROW = 1.5, 0.8
_MAX_NAME_SHARE = 0.3
"""The names of the rows take at most this share of the width."""

_MIN_LINES_FOR_SHARE = 4
"""A cell that is this many lines of text high also gives its count as a share of the actual class."""

_MAX_ROW_LINES = 11
"""Higher rows would look like slabs."""

_ELIDE = Qt.TextElideMode.ElideMiddle
_PADDING = 6
_MANY_CLASSES = 10
"""A matrix with more classes needs the width of two plots."""


class _ConfusionModel(QAbstractTableModel):
    """The counts, with a row for each actual class and a column for each predicted class.

    Attributes
    ----------
    headers
        The names as they fit, for each orientation. An empty one leaves only the class's marker.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.counts: Array = np.empty((0, 0), int)
        self.names: tuple[str, ...] = ()
        self.headers: dict[Qt.Orientation, list[str]] = {}
        self.has_markers = False

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.counts)

    columnCount = rowCount

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        actual, predicted = index.row(), index.column()
        count = int(self.counts[actual, predicted])
        if role == Role.DisplayRole:
            return f"{count:,}"
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            text = f"{counted(count, 'row')} of {self.names[actual]}, predicted as {self.names[predicted]}"
            if count:
                text += f": {count / self.counts[actual].sum():.0%} of that class"
            return escape_html(text) if role == Role.ToolTipRole else text
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if section >= len(self.headers.get(orientation, ())):
            return None
        if role == Role.DisplayRole:
            return self.headers[orientation][section]
        if role == Role.ToolTipRole:
            return escape_html(self.names[section])
        if role == Role.DecorationRole and self.has_markers:
            return marker_icon(section)
        return RIGHT if role == Role.TextAlignmentRole and orientation == Qt.Orientation.Vertical else None


class ConfusionMatrix(Grid):
    """A table whose cells and text are sized to fill it. Right and wrong counts are shaded on scales of their own."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Confusion matrix")
        self._studio = studio
        self.setStyleSheet("QTableCornerButton::section { border: none; }")
        self._model = _ConfusionModel(self)
        self._largest_right = self._largest_wrong = self._font_pixels = 1
        self.attach(self._model)
        self.setItemDelegate(_CountDelegate(self))
        with_properties(self, alternatingRowColors=False, tabKeyNavigation=False, cornerButtonEnabled=False)
        self.setSelectionMode(Grid.SelectionMode.SingleSelection)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            with_properties(header, minimumSectionSize=1, sectionsClickable=False, highlightSections=False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def display(self, counts: Array, names: tuple[str, ...]) -> None:
        """Show the (actual, predicted) `counts` of the classes with these names."""
        self._model.beginResetModel()
        self._model.counts, self._model.names, self._model.headers = counts, names, {}
        self._model.endResetModel()
        self._largest_right = max(1, int(counts.diagonal().max()))
        self._largest_wrong = max(1, int((counts - np.diag(counts.diagonal())).max()))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def paint_count(self, painter: QPainter, option: Any, index: Index) -> None:
        """Paint one cell. Among many classes a zero is left out, so that the mistakes stand out."""
        theme, counts = self._studio.theme, self._model.counts
        count, is_right = int(counts[index.row(), index.column()]), index.row() == index.column()
        has_many = len(counts) > _MANY_CLASSES
        gap = 1 if has_many else 3
        box = option.rect.adjusted(0, 0, -gap, -gap)
        colour = QColor(theme.stripe)
        if count:
            # With few classes one scale is fair. With many, the mistakes would all be too faint on it.
            largest = (
                self._largest_wrong if has_many and not is_right else max(self._largest_right, self._largest_wrong)
            )
            alpha = _MIN_ALPHA + (_MAX_ALPHA - _MIN_ALPHA) * count / largest
            colour = with_alpha(theme.accent if is_right else theme.danger, alpha)
        painter.fillRect(box, colour)
        font = self.font()
        font.setPixelSize(self._font_pixels)
        painter.setFont(font)
        painter.setPen(theme.text if count else theme.faint)
        line_height = self.fontMetrics().height()
        total = counts[index.row()].sum()
        if total and min(box.width(), box.height()) >= _MIN_LINES_FOR_SHARE * line_height:
            painter.drawText(box.translated(0, -line_height // 2), Qt.AlignmentFlag.AlignCenter, f"{count:,}")
            painter.setFont(self.font())
            painter.drawText(box.translated(0, line_height), Qt.AlignmentFlag.AlignCenter, f"{count / total:.0%}")
        elif count or not has_many:
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{count:,}")
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(theme.text)
            painter.drawRect(box.adjusted(0, 0, -1, -1))

    def _fit(self) -> None:
        """Size the cells, their text and the headers to the available space. Scroll only if that is too little."""
        n_classes, line_height = len(self._model.names), self.fontMetrics().height() + _PADDING
        if not n_classes:
            return
        row_height = max(_MIN_ROW_PIXELS, (self.height() - line_height) // n_classes)
        row_height = min(row_height, _MAX_ROW_LINES * line_height)
        normal_pixels = self.fontInfo().pixelSize()
        header_pixels = max(_MIN_FONT_PIXELS, int(min(_FONT_SHARE_OF_ROW * row_height, normal_pixels)))
        metrics = self._style_headers(header_pixels)
        left_width = self._name_headers(metrics)

        is_too_high = row_height * n_classes > self.height() - line_height
        width = self.width() - left_width - is_too_high * self.verticalScrollBar().sizeHint().width()
        count_width = metrics.horizontalAdvance(f"{self._model.counts.max():,}") + _PADDING
        column_width = max(count_width, width // n_classes)
        fitting = min(_FONT_SHARE_OF_ROW * row_height, header_pixels * column_width / count_width)
        self._font_pixels = max(header_pixels, int(min(fitting, _MAX_FONT_SCALE * normal_pixels)))

        with_properties(self.horizontalHeader(), fixedHeight=line_height, defaultSectionSize=column_width)
        with_properties(self.verticalHeader(), fixedWidth=left_width, defaultSectionSize=row_height)
        can_scroll = is_too_high or column_width * n_classes > width
        policy = Qt.ScrollBarPolicy.ScrollBarAsNeeded if can_scroll else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        with_properties(self, verticalScrollBarPolicy=policy, horizontalScrollBarPolicy=policy)
        self.updateGeometries()

    def _style_headers(self, pixels: int) -> QFontMetrics:
        """Set the size of the headers' text, and return its metrics."""
        sheet = f"QHeaderView {{ font-size: {pixels}px; }} QHeaderView::section {{ padding: 0 4px; border: none; }}"
        for header in (self.horizontalHeader(), self.verticalHeader()):
            if header.styleSheet() != sheet:
                header.setStyleSheet(sheet)
        return self.verticalHeader().fontMetrics()

    def _name_headers(self, metrics: QFontMetrics) -> int:
        """Choose the fullest names that fit, and return the width that those of the rows need."""
        model, n_classes = self._model, len(self._model.names)
        tops = lefts = [" ".join(name.split()) for name in model.names]
        longest = max(tops, key=metrics.horizontalAdvance)
        if (metrics.horizontalAdvance(f"predicted {longest}") + 2 * _PADDING) * (n_classes + 1) <= self.width():
            tops, lefts = [f"predicted {name}" for name in tops], [f"actually {name}" for name in lefts]
        name_width = min(max(map(metrics.horizontalAdvance, lefts)) + 1, int(_MAX_NAME_SHARE * self.width()))
        left_width = name_width + 2 * _PADDING
        room = (self.width() - left_width) // n_classes - _PADDING
        # If the names do not fit above their columns, the classes' markers tie the columns to the rows.
        model.has_markers = max(map(metrics.horizontalAdvance, tops)) > room
        model.headers = {
            Qt.Orientation.Horizontal: [""] * n_classes if model.has_markers else tops,
            Qt.Orientation.Vertical: [metrics.elidedText(name, _ELIDE, name_width) for name in lefts],
        }
        return left_width + model.has_markers * (self.fontMetrics().height() + _PADDING)


class _CountDelegate(QStyledItemDelegate):
    """Lets the matrix paint its own cells, with no padding."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        matrix = self.parent()
        assert isinstance(matrix, ConfusionMatrix)
        matrix.paint_count(painter, option, index)


class ConfusionCard(QWidget):
    """The matrix under its heading. A click on a count selects those rows, and a button leads to them."""

    def __init__(self, studio: Studio, navigator: Navigator) -> None:
        super().__init__()
        self._studio = studio
        self.matrix = ConfusionMatrix(studio)
        self.title, self.caption = ElidedLabel("title"), label(role="hint", wrap=True)
        self.title.setText("Which classes get confused")
        self.rows_button = with_properties(QPushButton(), visible=False)
        self.rows_button.setProperty("role", "link")
        layout = column(row(self.title, self.rows_button), self.caption, self.matrix, spacing=2)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        pictures.register_view(self, "Confusion matrix")
        self.matrix.clicked.connect(self._select_cell)
        self.matrix.activated.connect(self._select_cell)
        self.rows_button.clicked.connect(lambda: navigator.show("data"))
        studio.selection_changed.connect(self._show_selection)
        studio.changed.connect(self._show_selection)

    @property
    def is_wide(self) -> bool:
        """Whether there are so many classes that the matrix needs the width of two plots."""
        return self.matrix.model().rowCount() > _MANY_CLASSES

    def display(self, counts: Array, names: tuple[str, ...], which_rows: str) -> None:
        """Show the counts. `which_rows` says which rows were scored, such as "held-out rows"."""
        total, wrong = int(counts.sum()), int(counts.sum() - counts.trace())
        self.caption.setText(
            f"{wrong:,} of {total:,} {which_rows} wrong. The actual class is at the left, and the predicted one on top."
        )
        self.matrix.display(counts, names)

    def _select_cell(self, index: QModelIndex) -> None:
        self._studio.select(Selection(cell=(index.row(), index.column())))

    def _show_selection(self) -> None:
        """Offer the rows of the selected count, if they are rows of the table as it is now."""
        has_cell = self._studio.selection.cell is not None
        n_rows = len(self._studio.selected_rows()) if has_cell else 0
        self.rows_button.setText(f"Show {counted(n_rows, 'row')} in the table")
        self.rows_button.setVisible(n_rows > 0)
        if not has_cell:
            self.matrix.clearSelection()
