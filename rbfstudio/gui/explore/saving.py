"""The button that saves a view of the Explore page, as a picture or as a table."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QWidget

from rbfstudio.gui.widgets.pictures import find_pictures


def make_save_button(view: QWidget, save_table: Callable[[], None]) -> QPushButton:
    """Add the table's action to the context menu of a view that is registered for pictures, and make its button."""

    def show_menu() -> None:
        if pictures := find_pictures(view):
            pictures.menu(view, view.actions()).popup(button.mapToGlobal(button.rect().bottomLeft()))

    table_action = QAction("Save Table As…", view)
    table_action.triggered.connect(lambda: save_table())
    view.addAction(table_action)
    button = QPushButton("Save ▾")
    button.setAccessibleName(f"Save the {view.property('picture').lower()}")
    button.clicked.connect(show_menu)
    return button
