"""The map's tools, and the class or value that they paint with."""

from collections.abc import Iterator
from itertools import count
from string import ascii_uppercase

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QSlider, QToolBar, QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Line, having, icon, row
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.project import edits, painting

TOOLS = {
    "select": ("cursor", "Click a row or a centre; drag to move the map."),
    "brush": ("paint-brush", "Drag to spray new rows."),
    "place": ("map-pin", "Click to add one row."),
    "move": ("arrows-out-cardinal", "Drag a row, or the selected rows."),
    "lasso": ("polygon", "Draw around rows to select them."),
    "relabel": ("tag", "Drag over rows to relabel them."),
    "erase": ("eraser", "Drag over rows to delete them."),
}


class Tools(QObject):
    chosen = Signal()

    def __init__(self, studio: Studio, parent: QWidget) -> None:
        super().__init__(parent)
        self._studio = studio
        self.tool = "select"
        self.actions: dict[str, QAction] = {}
        self.menu, self.strip = QMenu("&Paint", parent), QToolBar("Map tools", orientation=Qt.Orientation.Vertical)
        self.strip.setProperty("role", "tools")
        group = QActionGroup(self)
        for number, (name, (_, help)) in enumerate(TOOLS.items(), start=1):
            action = self.actions[name] = QAction(name.capitalize(), group, checkable=True, checked=name == self.tool)
            action.setShortcut(QKeySequence(f"Ctrl+{number}"))
            action.setToolTip(f"{name.capitalize()} (Ctrl+{number}). {help}")
            action.triggered.connect(lambda _=False, name=name: self._choose(name))
        self.menu.addActions(group.actions())
        self.strip.addActions(group.actions())

        self.label = having(
            QComboBox(), editable=True, accessibleName="Class or value to paint", minimumContentsLength=9
        )
        self.label.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.label.setCompleter(None)  # type: ignore[arg-type]
        self.add_class, self.relabel, self.erase = (QPushButton(text) for text in ("Add Class", "Relabel", "Erase"))
        self.size = having(QSlider(Qt.Orientation.Horizontal), minimum=6, maximum=70, value=22, fixedWidth=90)
        having(self.size, accessibleName="Brush size", toolTip="Brush size")
        self._hint = Line("hint")
        self.options = having(QWidget(), visible=False)
        self.options.setLayout(row(self.label, self.add_class, self.size, self.relabel, self.erase, self._hint))
        self.add_class.clicked.connect(self._add_class)
        self.relabel.clicked.connect(
            lambda: studio.edit(
                "Relabel rows", lambda t: painting.relabel(t, studio.selected_rows(), self.label.currentText())
            )
        )
        self.erase.clicked.connect(self.erase_selected)
        studio.opened.connect(self._start_over)
        studio.surveyed.connect(self._list_classes)
        studio.selected.connect(self._refresh)
        studio.restyled.connect(self._restyle)

    @property
    def place(self) -> int | None:
        """The place among the classes, and so the colour, of what is painted; None for a value."""
        return max(0, self.label.findText(self.label.currentText())) if self.label.count() else None

    def erase_selected(self) -> None:
        self._studio.edit("Erase rows", lambda table: edits.delete_rows(table, self._studio.selected_rows()))

    def _choose(self, name: str) -> None:
        self.tool = name
        self.actions[name].setChecked(True)
        self._refresh()
        self.chosen.emit()

    def _start_over(self) -> None:
        self.label.clear()
        self._choose("select" if len(self._studio.state.table) or self._studio.state.model else "brush")

    def _list_classes(self) -> None:
        if not (scene := self._studio.scene):
            return
        typed, classes = self.label.currentText(), self._studio.state.task == "classification"
        self.label.clear()
        for place, name in enumerate(dict.fromkeys([*scene.classes[:1000], *[typed] * bool(typed)]) if classes else ()):
            self.label.addItem(marker_icon(place), name)
        if classes and not self.label.count():
            self._add_class()
        elif typed:
            self.label.setCurrentIndex(self.label.findText(typed))
            self.label.setEditText(typed)
        self._refresh()

    def _add_class(self) -> None:
        taken = [self.label.itemText(i) for i in range(self.label.count())]
        name = next(name for name in _names(taken) if name not in taken)
        self.label.addItem(marker_icon(len(taken)), name)
        self.label.setCurrentIndex(len(taken))

    def _refresh(self) -> None:
        tool, rows = self.tool, len(self._studio.selection.rows)
        classes, lassoed = self._studio.state.task == "classification", tool == "lasso" and rows > 0
        labels = lassoed or tool in ("brush", "place", "relabel")
        self.label.setVisible(labels)
        if editor := self.label.lineEdit():
            editor.setPlaceholderText("class" if classes else "value")
        self.add_class.setVisible(labels and classes)
        self.size.setVisible(tool in ("brush", "relabel", "erase"))
        self.relabel.setVisible(lassoed)
        self.erase.setVisible(lassoed)
        self._hint.setText(f"{counted(rows, 'row')} selected." if lassoed else TOOLS[tool][1])
        self.options.setVisible(tool != "select")
        self.options.setMinimumHeight(self.label.sizeHint().height() + 2)

    def _restyle(self) -> None:
        theme = self._studio.theme
        self.strip.setIconSize(QSize(16, 16) * theme.zoom)
        for name, action in self.actions.items():
            action.setIcon(icon(TOOLS[name][0], theme))


def _names(taken: list[str]) -> Iterator[str]:
    """Names for a new class: numbers beside numbers, and otherwise letters."""
    if not (taken and all(name.isdecimal() for name in taken)):
        yield from ascii_uppercase
    yield from map(str, count(max((int(name) + 1 for name in taken if name.isdecimal()), default=1)))
