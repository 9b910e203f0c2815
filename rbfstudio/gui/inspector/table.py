"""The model and the delegate of the inspector's table."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.grid import LEFT, RIGHT, ROOT, Grid, Index, Role
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.views.inspector import (
    InspectorLine,
    apply_typed_value,
    parse_typed_number,
)
from rbfstudio.views.summary.bundles import explain_unit

_EDITABLE_PARTS = ("centre", "width", "weight")
NAME, VALUE, DETAIL = range(3)


def _is_editable(line: InspectorLine, column: int) -> bool:
    return column == VALUE and line.part in _EDITABLE_PARTS


class WholeLines(QWidget):
    """Holds a table at a whole number of lines high, so that no number is cut in half."""

    def __init__(self, table: Grid) -> None:
        super().__init__()
        self._table = table
        table.setParent(self)

    def fit_table(self) -> None:
        """Give the table the most lines that there is room for."""
        frame, line_height = 2 * self._table.frameWidth(), self._table.verticalHeader().defaultSectionSize()
        self._table.resize(self.width(), self.height() - (self.height() - frame) % line_height)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.fit_table()


class LineModel(QAbstractTableModel):
    """A Qt model of the inspector's lines, each with a name, a value and a detail."""

    def __init__(self, parent: Grid, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__(parent)
        self._view, self._studio, self._network_editor = parent, studio, network_editor
        self.lines: list[InspectorLine] = []

    def show(self, lines: list[InspectorLine]) -> None:
        """Replace the lines. If there are as many as before, the view keeps its position and any open editor."""
        if len(lines) == len(self.lines):
            self.lines = lines
            self._view.viewport().update()
        else:
            self.beginResetModel()
            self.lines = lines
            self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 3

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if _is_editable(self.lines[index.row()], index.column()) else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        line = self.lines[index.row()]
        if role == Role.ToolTipRole:
            return escape_html("Double-click to edit." if _is_editable(line, index.column()) else self._explain(line))
        if role == Role.EditRole:
            return f"{line.number:.6g}"
        return (line.name, line.value, line.detail)[index.column()] if role == Role.DisplayRole else None

    def _explain(self, line: InspectorLine) -> str:
        scene = self._studio.view_state.scene
        if line.part != "unit" or not (scene and scene.units and scene.units.summary):
            return line.name
        activity = f"{line.name} adds {line.value} to the sum: its weight times its activation, {line.detail}."
        return f"{activity}\n{explain_unit(scene.units.summary, line.index)}"

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        """Apply a typed centre, width or weight to the selected unit, and return whether it was accepted."""
        line, unit, model = self.lines[index.row()], self._studio.view_state.unit, self._studio.state.model
        if value == self.data(index, role) or unit is None or not model:
            return False

        def apply() -> None:
            number = parse_typed_number(value)
            if line.part == "weight":
                self._network_editor.set_weight(unit, line.index, number)
            else:
                self._network_editor.edit(f"Type {line.part}", lambda _: apply_typed_value(model, unit, line, number))

        return self._studio.attempt(apply)


class LineDelegate(QStyledItemDelegate):
    """Draws headings in bold, a bar under each contribution, and editable numbers in the accent colour."""

    def __init__(self, parent: Grid, studio: Studio, lines: LineModel) -> None:
        super().__init__(parent)
        self._view, self._studio, self._lines = parent, studio, lines

    def paint(self, painter: QPainter, _option: QStyleOptionViewItem, index: Index) -> None:
        """Paint one cell of an inspector line, with its bar or class marker."""
        line, column, theme = self._lines.lines[index.row()], index.column(), self._studio.theme
        box, is_heading = QRectF(self._view.visualRect(index)), line.part == "heading"
        if is_heading:
            painter.fillRect(box, QColor(theme.stripe))
        elif index == self._view.currentIndex() and self._view.hasFocus():
            painter.fillRect(box, QColor(theme.selected))
        if column == VALUE and line.bar:
            bar = QRectF(box.center().x(), box.bottom() - 3, line.bar * box.width() / 2, 3)
            painter.fillRect(bar.normalized(), with_alpha(theme.accent if line.bar > 0 else theme.muted, 0.7))
        box.adjust(6, 0, -4, 0)
        if column == NAME and line.class_index is not None:
            marker_icon(line.class_index).paint(painter, box.adjusted(-3, 1, 0, -1).toRect(), LEFT)
            box.adjust(box.height() - 4, 0, 0, 0)
        font = QFont(self._view.font())
        font.setBold(is_heading and (column == NAME or bool(line.number)))
        painter.setFont(font)
        if (column == DETAIL or is_heading) and not font.bold():
            colour = theme.muted
        elif _is_editable(line, column):
            colour = theme.accent
        else:
            colour = theme.text
        painter.setPen(QColor(colour))
        text = " ".join((line.name, line.value, line.detail)[column].split())
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(box, LEFT if column == NAME else RIGHT, text)
