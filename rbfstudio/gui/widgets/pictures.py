"""Saving or copying any view as a picture."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.data.writers.overwriting import check_not_protected
from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.outdated import find_outdated_text
from rbfstudio.gui.widgets.rendering import encode_png, render_image, render_svg
from rbfstudio.gui.widgets.slide import Slide, lay_out_slide

AskAndWrite = Callable[[str, dict[str, str], str, Callable[[Path], None]], None]
"""Shows a save dialog, given its title, its name filters, a suggested name, and a function that writes the file."""

_FILTERS = {"PNG picture (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}


def register_view(widget: QWidget, name: str) -> None:
    """Let the user copy or save `widget` as a picture.

    The View menu lists it under `name`. It also gets a context menu, with its own actions and then those for pictures.
    It can choose the picture's title, and redraw for it, by having the members of `slide.Pictured`.
    """

    def show_context_menu(position: QPoint) -> None:
        if pictures := find_pictures(widget):
            pictures.menu(widget, widget.actions()).popup(widget.mapToGlobal(position))

    widget.setProperty("picture", name)
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    widget.customContextMenuRequested.connect(show_context_menu)


class Pictures(QObject):
    """Copies and saves pictures of the views in `window`."""

    def __init__(self, window: QWidget, studio: Studio, ask_and_write: AskAndWrite) -> None:
        super().__init__(window)
        self._window, self._studio, self._ask_and_write = window, studio, ask_and_write
        self._context_menu = QMenu(window)

    def visible_views(self) -> dict[str, QWidget]:
        """Return the views that can be saved as pictures and are visible now, by name."""
        views = (widget for widget in self._window.findChildren(QWidget) if widget.property("picture"))
        return {view.property("picture"): view for view in views if not view.visibleRegion().isEmpty()}

    def menu(self, view: QWidget, own_actions: Sequence[QAction]) -> QMenu:
        """Return the context menu for `view`: its own actions, and then those that copy and save its picture."""
        menu = self._context_menu
        menu.clear()
        menu.addActions(own_actions)
        menu.addSeparator()
        menu.addAction("Copy Picture", partial(self.copy, view))
        menu.addAction("Save Picture As…", partial(self.save, view))
        return menu

    def copy(self, view: QWidget) -> None:
        """Copy a picture of `view` to the clipboard."""
        with self._lay_out(view) as slide:
            QApplication.clipboard().setImage(render_image(slide))
        self._studio.notified.emit(f"Copied the {view.property('picture').lower()} as a picture.")

    def save(self, view: QWidget) -> None:
        """Ask for a PNG or SVG file, and save a picture of `view` to it."""
        project_stem = Path(self._studio.project.name).stem
        name = f"{project_stem}-{view.property('picture')}".replace(" ", "-").lower()

        def write(path: Path) -> None:
            self._studio.attempt(lambda: self._write(view, path))

        self._ask_and_write("Save the picture", _FILTERS, name, write)

    def _lay_out(self, view: QWidget) -> AbstractContextManager[Slide]:
        return lay_out_slide(view, self._studio.theme, find_outdated_text(view))

    def _write(self, view: QWidget, path: Path) -> None:
        """Save a picture of `view`, in the format that the path's suffix names."""
        if path.suffix.lower() not in _FILTERS.values():
            raise StudioError(f"A picture is saved as .png or .svg, not as '{path.suffix}'.")
        check_not_protected(path)
        with self._lay_out(view) as slide:
            picture = render_svg(slide) if path.suffix.lower() == ".svg" else render_image(slide)

        def write() -> None:
            with atomic_write(path) as file:
                file.write(picture if isinstance(picture, bytes) else encode_png(picture))

        writer = self._studio.writer
        writer.finish()
        writer.start(write, lambda _: self._studio.notified.emit(f"Saved {path}."))


def find_pictures(widget: QWidget) -> Pictures | None:
    """Return the `Pictures` of the window that holds `widget`."""
    ancestor: QObject | None = widget
    while ancestor:
        if pictures := ancestor.findChild(Pictures):
            return pictures
        ancestor = ancestor.parent()
    return None
