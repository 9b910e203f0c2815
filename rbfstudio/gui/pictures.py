"""Any view as a picture: PNG, SVG, or on the clipboard."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QImage, QPainter
from PySide6.QtWidgets import QApplication, QGraphicsView, QMenu, QWidget

from rbfstudio.data.atomic import replacing
from rbfstudio.errors import StudioError
from rbfstudio.gui.files import Files
from rbfstudio.gui.studio import Studio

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
        QApplication.clipboard().setImage(self._image(view))
        self._studio.told.emit(f"Copied the {view.property('picture').lower()} as a picture.")

    def save(self, view: QWidget) -> None:
        name = f"{self._files.stem}-{view.property('picture')}".replace(" ", "-").lower()

        def write(path: Path) -> None:
            self._studio.attempt(lambda: self._write(view, path))

        self._files.write("Save the picture", _FORMATS, name, write)

    def _write(self, view: QWidget, path: Path) -> None:
        from PySide6.QtSvg import QSvgGenerator

        buffer = QBuffer()
        if path.suffix.lower() == ".png":
            self._image(view).save(buffer, "PNG")  # type: ignore[call-overload]
        elif path.suffix.lower() == ".svg":
            drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
            drawing.setOutputDevice(buffer)
            drawing.setResolution(view.logicalDpiX())
            drawing.setSize(view.size())
            drawing.setViewBox(view.rect())
            drawing.setTitle(view.property("picture"))
            with QPainter(drawing) as painter:
                self._paint(view, painter)
        else:
            raise StudioError(f"A picture is saved as .png or .svg, not as '{path.suffix}'.")
        with replacing(path) as file:
            file.write(bytes(buffer.data().data()))
        self._studio.told.emit(f"Saved {path}.")

    def _image(self, view: QWidget) -> QImage:
        """At twice the screen's size, to stay sharp in a slide."""
        image = QImage(view.size() * 2, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(2)
        with QPainter(image) as painter:
            self._paint(view, painter)
        return image

    def _paint(self, view: QWidget, painter: QPainter) -> None:
        painter.fillRect(view.rect(), self._studio.theme.surface)
        with _as_shapes(view):
            view.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)


@contextmanager
def _as_shapes(view: QWidget) -> Iterator[None]:
    """On the screen, pyqtgraph stamps its markers from small bitmaps."""
    items = [
        item for plot in view.findChildren(QGraphicsView) for item in plot.items() if hasattr(item, "setExportMode")
    ]
    for item in items:
        item.setExportMode(True, {"antialias": True})
    try:
        yield
    finally:
        for item in items:
            item.setExportMode(False)
