"""The selected unit or row, or the point under the mouse, in numbers."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QFrame, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import Choice, Line, column, having, label, plain, row
from rbfstudio.gui.widgets.grid import LEFT, RIGHT, ROOT, Grid, Index, Role
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.gui.widgets.theme import faded
from rbfstudio.project.selection import Selection
from rbfstudio.views.inspector import InspectorLine, of_reading, of_unit, retyped, typed_number

_TYPED = ("centre", "width", "weight")


class _Lines(QAbstractTableModel):
    def __init__(self, parent: Grid, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__(parent)
        self._view, self._studio, self._network_editor = parent, studio, network_editor
        self.lines: list[InspectorLine] = []

    def show(self, lines: list[InspectorLine]) -> None:
        if len(lines) == len(self.lines):  # The view keeps its place, and any editor that is open.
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
        typed = index.column() == 1 and self.lines[index.row()].part in _TYPED
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable if typed else super().flags(index)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        line = self.lines[index.row()]
        if role == Role.ToolTipRole:
            return plain("Double-click to type it." if index.column() == 1 and line.part in _TYPED else line.name)
        if role == Role.EditRole:
            return f"{line.number:.6g}"
        return (line.name, line.value, line.beside)[index.column()] if role == Role.DisplayRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        line, unit, model = self.lines[index.row()], self._studio.view_state.unit, self._studio.state.model
        if value == self.data(index, role) or unit is None or not model:
            return False

        def take() -> None:
            number = typed_number(value)
            if line.part == "weight":
                self._network_editor.type_weight(unit, line.index, number)
            else:
                self._network_editor.edit(f"Type {line.part}", lambda _: retyped(model, unit, line, number))

        return self._studio.attempt(take)


class _Painter(QStyledItemDelegate):
    """Headings in bold, a bar under each share, and the numbers that can be typed over in the accent colour."""

    def __init__(self, parent: Grid, studio: Studio, lines: _Lines) -> None:
        super().__init__(parent)
        self._view, self._studio, self._lines = parent, studio, lines

    def paint(self, painter: QPainter, _option: QStyleOptionViewItem, index: Index) -> None:
        line, column, theme = self._lines.lines[index.row()], index.column(), self._studio.theme
        box, heading = QRectF(self._view.visualRect(index)), line.part == "heading"
        if heading or (index == self._view.currentIndex() and self._view.hasFocus()):
            painter.fillRect(box, QColor(theme.stripe if heading else theme.selected))
        if column == 1 and line.bar:
            bar = QRectF(box.center().x(), box.bottom() - 3, line.bar * box.width() / 2, 3)
            painter.fillRect(bar.normalized(), faded(theme.accent if line.bar > 0 else theme.muted, 0.7))
        box.adjust(6, 0, -4, 0)
        if column == 0 and line.place is not None:
            marker_icon(line.place).paint(painter, box.adjusted(-3, 1, 0, -1).toRect(), LEFT)
            box.adjust(box.height() - 4, 0, 0, 0)
        font = QFont(self._view.font())
        font.setBold(heading and (column == 0 or bool(line.number)))
        painter.setFont(font)
        quiet = (column == 2 or (heading and column == 1)) and not font.bold()
        painter.setPen(
            QColor(theme.muted if quiet else theme.accent if column == 1 and line.part in _TYPED else theme.text)
        )
        text = " ".join((line.name, line.value, line.beside)[column].split())
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(box, RIGHT if column else LEFT, text)


class Inspector(QFrame):
    def __init__(self, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__()
        self._studio = studio
        self.title, self.output, self._hint = Line(), Choice("Output to explain"), label(role="hint", wrap=True)
        self.table = having(Grid("Inspector"), alternatingRowColors=False, tabKeyNavigation=False)
        self._model = _Lines(self.table, studio, network_editor)
        self.table.attach(self._model)
        self.table.setItemDelegate(_Painter(self.table, studio, self._model))
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().hide()
        self.table.verticalHeader().hide()
        self._hint.setContentsMargins(6, 2, 6, 2)
        self.output.setMinimumContentsLength(11)
        self.setProperty("role", "card")
        heading = row(self.title, self.output, margins=(6, 0, 8, 0))
        layout = column(heading, self.table, self._hint, None, margins=(4, 0, 0, 2), spacing=2)
        layout.setStretchFactor(self.table, 100)
        self.setLayout(layout)
        pictures.offer(self.table, "Inspector")
        self._asked: int | None = None
        self._pace = QTimer(self, singleShot=True, interval=60)
        self._pace.timeout.connect(self._refresh)

        self.table.clicked.connect(self._follow)
        self.table.activated.connect(self._follow)
        self.output.activated.connect(self._on_output)
        studio.selected.connect(self._on_selection)
        studio.view_state.changed.connect(lambda: self._soon() if studio.view_state.passing else self._refresh())
        studio.view_state.pointed.connect(lambda: self._soon() if studio.selection == Selection() else None)
        studio.restyled.connect(self._fit)
        self._refresh()

    @property
    def lines(self) -> list[InspectorLine]:
        return self._model.lines

    @property
    def busy(self) -> bool:
        return self._pace.isActive()

    def _soon(self) -> None:
        if not self.busy:
            self._pace.start()

    def _on_selection(self) -> None:
        self._asked = None
        self.table.scrollToTop()
        self._refresh()

    def _on_output(self) -> None:
        self._asked = self.output.currentIndex()
        self._refresh()

    def _follow(self, index: QModelIndex) -> None:
        line = self.lines[index.row()]
        if line.part in ("row", "unit"):
            self._studio.select(Selection(rows=(line.index,)) if line.part == "row" else Selection(unit=line.index))

    def _refresh(self) -> None:
        studio, view_state, selection = self._studio, self._studio.view_state, self._studio.selection
        scene, title, lines, names = view_state.scene, "", [], tuple[str, ...]()
        reading = view_state.read(selection.row) if selection.rows else view_state.reading
        if scene and view_state.unit is not None:
            lines = of_unit(scene, view_state.unit, view_state.readout)
        elif scene and scene.units and scene.weighted and reading and not selection.cell:
            names = view_state.readout.names(scene.units.model.target)
            likeliest = int(reading.outputs.argmax()) if scene.classes and len(names) > 1 else 0
            output = likeliest if self._asked is None or self._asked >= len(names) else self._asked
            self.output.offer(zip(names, range(len(names)), strict=True), output)
            title = "Under the pointer" if selection.row is None else f"Row {selection.row + 1:,}"
            title += f": {names[0]}" * (len(names) == 1)
            lines = of_reading(scene.units, reading, view_state.readout, output)
        elif selection.cell and studio.state.run:
            true, predicted = (studio.state.run.model.target.outputs[place] for place in selection.cell)
            title = counted(len(studio.selected_rows()), "scored row")
            lines = [InspectorLine("class", true), InspectorLine("taken for", predicted)]
        elif selection.rows:
            title = f"Row {selection.rows[0] + 1:,}" if selection.row is not None else f"{len(selection.rows):,} rows"
        self._model.show(lines)
        self._fit()
        self.title.setText(title)
        self._hint.setText("Click a unit or a row, in any view, to see its numbers here.")
        for widget, shown in (
            (self.title, title),
            (self.output, names[1:]),
            (self.table, lines),
            (self._hint, not lines),
        ):
            widget.setVisible(bool(shown))

    def _fit(self) -> None:
        """Each column of numbers is as wide as its first few need, and a heading with none takes their room."""
        metrics, first = self.fontMetrics(), self.lines[:60]
        self.table.verticalHeader().setMinimumSectionSize(0)
        self.table.verticalHeader().setDefaultSectionSize(metrics.height() + 4)
        for place, texts, least in (
            (1, [line.value for line in first], "−0.00000"),
            (2, [line.beside for line in first], ""),
        ):
            widest = max(map(metrics.horizontalAdvance, [least, *texts]))
            self.table.setColumnWidth(place, min(round(1.1 * widest) + 11, round(0.34 * self.width())))
        self.table.clearSpans()
        for place, line in enumerate(self.lines[:600]):
            if line.part == "heading" and not line.value:
                self.table.setSpan(place, 0, 1, 3)
