"""Saving or copying any view as a picture."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from rbfstudio.data.writers.atomic import replacing
from rbfstudio.data.writers.overwriting import refuse_protected
from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.shell.file_dialogs import Files
from rbfstudio.gui.widgets.outdated import mark_of
from rbfstudio.gui.widgets.rendering import image, png, svg

_FORMATS = {"PNG picture (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}


def offer(widget: QWidget, name: str) -> None:
    """Put `widget` in the View menu's pictures, and give it a right-click menu: its own actions, then those."""

    def pop(at: QPoint) -> None:
        owner: QObject | None = widget
        while owner and not (pictures := owner.findChild(Pictures)):
            owner = owner.parent()
        if owner and pictures:
            pictures.menu(widget, widget.actions()).popup(widget.mapToGlobal(at))

    widget.setProperty("picture", name)
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    widget.customContextMenuRequested.connect(pop)


class Pictures(QObject):
    def __init__(self, window: QWidget, studio: Studio, files: Files) -> None:
        super().__init__(window)
        self._window, self._studio, self._files = window, studio, files
        self._popup = QMenu(window)

    def on_show(self) -> dict[str, QWidget]:
        views = (widget for widget in self._window.findChildren(QWidget) if widget.property("picture"))
        return {view.property("picture"): view for view in views if not view.visibleRegion().isEmpty()}

    def menu(self, view: QWidget, first: Sequence[QAction]) -> QMenu:
        self._popup.clear()
        self._popup.addActions(first)
        self._popup.addSeparator()
        self._popup.addAction("Copy Picture", partial(self.copy, view))
        self._popup.addAction("Save Picture As…", partial(self.save, view))
        return self._popup

    def copy(self, view: QWidget) -> None:
        QApplication.clipboard().setImage(image(view, self._studio.theme.surface, mark_of(view)))
        self._studio.told.emit(f"Copied the {view.property('picture').lower()} as a picture.")

    def save(self, view: QWidget) -> None:
        name = f"{self._files.stem}-{view.property('picture')}".replace(" ", "-").lower()

        def write(path: Path) -> None:
            self._studio.attempt(lambda: self._write(view, path))

        self._files.write("Save the picture", _FORMATS, name, write)

    def _write(self, view: QWidget, path: Path) -> None:
        if not (draw := {".png": png, ".svg": svg}.get(path.suffix.lower())):
            raise StudioError(f"A picture is saved as .png or .svg, not as '{path.suffix}'.")
        content = draw(view, self._studio.theme.surface, mark_of(view))
        refuse_protected(path)
        with replacing(path) as file:
            file.write(content)
        self._studio.told.emit(f"Saved {path}.")
