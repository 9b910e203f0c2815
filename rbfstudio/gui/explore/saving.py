"""The button that saves a view of the Explore page, as a picture or as a table."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from rbfstudio.gui.widgets.pictures import find_pictures


def make_save_button(view: QWidget, save_table: Callable[[], None]) -> QPushButton:
    """Make the button for a view that is registered for pictures. Its context menu gets the table's action too."""
    table_action = QAction("Save Table As…", view)
    table_action.triggered.connect(lambda: save_table())
    view.addAction(table_action)
    button = QPushButton("Save ▾")
    button.setAccessibleName(f"Save the {view.property('picture').lower()}")
    menu = QMenu(button)
    menu.addAction("Copy Picture", lambda: (pictures := find_pictures(view)) and pictures.copy(view))
    menu.addAction("Save Picture As…", lambda: (pictures := find_pictures(view)) and pictures.save(view))
    menu.addAction(table_action)
    button.setMenu(menu)
    return button
