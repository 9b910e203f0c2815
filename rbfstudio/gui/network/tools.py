"""The map's tools, and the class or value that they paint with."""

from collections.abc import Iterator
from itertools import count
from string import ascii_uppercase

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QSlider, QToolBar, QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, icon, row, with_properties
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.project import edits, painting

TOOLS = {
    "select": ("cursor", "Click a row or a centre. Drag a centre to move it, or drag anywhere else to move the map."),
    "brush": ("paint-brush", "Drag to spray new rows."),
    "place": ("map-pin", "Click to add one row."),
    "move": ("arrows-out-cardinal", "Drag a row, or the selected rows."),
    "lasso": ("polygon", "Draw around rows to select them."),
    "relabel": ("tag", "Drag over rows to relabel them."),
    "erase": ("eraser", "Drag over rows to delete them."),
}
"""The icon and the hint of each tool."""
_MAX_LISTED_CLASSES = 1000
"""Only this many classes are offered in the drop-down list."""


class MapTools(QObject):
    """The toolbar and the menu of the painting tools, and the options of the current one.

    Attributes
    ----------
    chosen
        Emitted when a tool is chosen.
    tool
        The current tool, as a key of `TOOLS`.
    label_box
        The editable list that holds the class or the target value to paint with.
    options
        The row of controls under the map.
    """

    chosen = Signal()

    def __init__(self, studio: Studio, parent: QWidget) -> None:
        super().__init__(parent)
        self._studio = studio
        self.tool = "select"
        self.actions: dict[str, QAction] = {}
        self.menu = QMenu("&Paint", parent)
        self.toolbar = QToolBar("Map tools", orientation=Qt.Orientation.Vertical)
        self.toolbar.setProperty("role", "tools")
        group = QActionGroup(self)
        for number, (name, (_, hint)) in enumerate(TOOLS.items(), start=1):
            action = self.actions[name] = QAction(name.capitalize(), group, checkable=True, checked=name == self.tool)
            action.setShortcut(QKeySequence(f"Ctrl+{number}"))
            action.setToolTip(f"{name.capitalize()} (Ctrl+{number}). {hint}")
            action.triggered.connect(lambda _=False, name=name: self._set_tool(name))
        self.menu.addActions(group.actions())
        self.toolbar.addActions(group.actions())

        self.label_box = with_properties(
            QComboBox(), editable=True, accessibleName="Class or value to paint", minimumContentsLength=9
        )
        self.label_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.label_box.setCompleter(None)  # type: ignore[arg-type]
        self.add_class_button = QPushButton("Add Class")
        self.relabel_button = QPushButton("Relabel")
        self.erase_button = QPushButton("Erase")
        self.brush_size = with_properties(
            QSlider(Qt.Orientation.Horizontal), minimum=6, maximum=70, value=22, fixedWidth=90
        )
        with_properties(self.brush_size, accessibleName="Brush size", toolTip="Brush size")
        self._hint = ElidedLabel("hint")
        self.options = with_properties(QWidget(), visible=False)
        self.options.setLayout(
            row(
                self.label_box,
                self.add_class_button,
                self.brush_size,
                self.relabel_button,
                self.erase_button,
                self._hint,
            )
        )
        self.add_class_button.clicked.connect(self._add_class)
        self.relabel_button.clicked.connect(self._relabel_selected)
        self.erase_button.clicked.connect(self.erase_selected)
        studio.opened.connect(self._reset)
        studio.scene_changed.connect(self._list_classes)
        studio.selection_changed.connect(self._refresh)
        studio.theme_changed.connect(self._update_icons)

    @property
    def class_index(self) -> int | None:
        """The index of the class that is being painted, which decides its colour, or None for a numeric target."""
        if not self.label_box.count():
            return None
        return max(0, self.label_box.findText(self.label_box.currentText()))

    def erase_selected(self) -> None:
        """Delete the selected rows from the table."""
        self._studio.edit("Erase rows", lambda table: edits.delete_rows(table, self._studio.selected_rows()))

    def _relabel_selected(self) -> None:
        studio, label = self._studio, self.label_box.currentText()
        studio.edit("Relabel rows", lambda table: painting.relabel(table, studio.selected_rows(), label))

    def _set_tool(self, name: str) -> None:
        self.tool = name
        self.actions[name].setChecked(True)
        self._refresh()
        self.chosen.emit()

    def _reset(self) -> None:
        """Start with the brush in an empty project, and with the Select tool in any other."""
        self.label_box.clear()
        self._set_tool("select" if len(self._studio.state.table) or self._studio.state.model else "brush")

    def _list_classes(self) -> None:
        """Fill the list with the table's classes, keeping whatever the user has typed or chosen."""
        scene = self._studio.scene
        if not scene:
            return
        typed = self.label_box.currentText()
        is_classification = self._studio.state.task == "classification"
        self.label_box.clear()
        if is_classification:
            names = list(scene.classes[:_MAX_LISTED_CLASSES])
            if typed and typed not in names:
                names.append(typed)
            for index, name in enumerate(names):
                self.label_box.addItem(marker_icon(index), name)
        if is_classification and not self.label_box.count():
            self._add_class()
        elif typed:
            self.label_box.setCurrentIndex(self.label_box.findText(typed))
            self.label_box.setEditText(typed)
        self._refresh()

    def _add_class(self) -> None:
        """Add a class with an unused name to the list, and paint with it."""
        existing = [self.label_box.itemText(i) for i in range(self.label_box.count())]
        name = next(name for name in _generate_class_names(existing) if name not in existing)
        self.label_box.addItem(marker_icon(len(existing)), name)
        self.label_box.setCurrentIndex(len(existing))

    def _refresh(self) -> None:
        """Show the options that the current tool uses."""
        tool, rows = self.tool, len(self._studio.selection.rows)
        is_classification = self._studio.state.task == "classification"
        has_lassoed_rows = tool == "lasso" and rows > 0
        needs_label = has_lassoed_rows or tool in ("brush", "place", "relabel")
        self.label_box.setVisible(needs_label)
        if editor := self.label_box.lineEdit():
            editor.setPlaceholderText("class" if is_classification else "value")
        self.add_class_button.setVisible(needs_label and is_classification)
        self.brush_size.setVisible(tool in ("brush", "relabel", "erase"))
        self.relabel_button.setVisible(has_lassoed_rows)
        self.erase_button.setVisible(has_lassoed_rows)
        self._hint.setText(f"{counted(rows, 'row')} selected." if has_lassoed_rows else TOOLS[tool][1])
        self.options.setVisible(tool != "select")
        self.options.setMinimumHeight(self.label_box.sizeHint().height() + 2)

    def _update_icons(self) -> None:
        theme = self._studio.theme
        self.toolbar.setIconSize(QSize(16, 16) * theme.zoom)
        for name, action in self.actions.items():
            action.setIcon(icon(TOOLS[name][0], theme))


def _generate_class_names(existing: list[str]) -> Iterator[str]:
    """Yield names for a new class: the next numbers if all the classes are numbers, and otherwise letters first."""
    if not (existing and all(name.isdecimal() for name in existing)):
        yield from ascii_uppercase
    numbers = [int(name) for name in existing if name.isdecimal()]
    yield from map(str, count(max(numbers, default=0) + 1))
