"""Laying a view out as a slide: a title, the view without its controls, and any footnote."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QMargins, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPen, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QGraphicsView,
    QLabel,
    QLayout,
    QLineEdit,
    QWidget,
)

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.theme import Theme

SLIDE_SIZE = QSize(800, 450)
"""The size at which a picture is laid out. When it fills a slide, the window's text is about 15 points high."""
_MARGINS = QMargins(18, 12, 18, 12)
_TITLE_SCALE, _TITLE_GAP = 1.35, 8
_CONTROLS = QAbstractButton | QAbstractSlider | QComboBox | QLineEdit


@runtime_checkable
class Pictured(Protocol):
    """A view that has a say in its picture. Any other view is only resized, and titled by its name."""

    @property
    def picture_title(self) -> str:
        """The title of the picture."""

    def prepare_picture(self, is_picture: bool) -> None:
        """Redraw at once for the view's present size: for a picture, or for the screen again."""


@dataclass(frozen=True)
class Slide:
    """A view that is ready to be painted, and the texts around it, each with its font and its rectangle."""

    view: QWidget
    theme: Theme
    title: str
    size: QSize
    origin: QPoint
    texts: list[tuple[str, QFont, QRect]]

    def paint(self, painter: QPainter) -> None:
        """Paint the background, the texts, the ordinary widgets, and then each pyqtgraph plot in export mode."""
        view = self.view
        painter.fillRect(QRect(QPoint(), self.size), self.theme.surface)
        painter.setPen(QColor(self.theme.text))
        for text, font, box in self.texts:
            painter.setFont(font)
            painter.drawText(box, Qt.TextFlag.TextWordWrap, text)
        painter.setFont(view.font())
        plots = {plot: QRect(plot.mapTo(view, QPoint()), plot.size()) for plot in _find_plots(view)}
        outside_plots = QRegion(view.rect())
        for box in plots.values():
            outside_plots -= box
        if not outside_plots.isEmpty():
            corner = self.origin + outside_plots.boundingRect().topLeft()
            view.render(painter, corner, outside_plots, QWidget.RenderFlag.DrawChildren)
        for plot, box in plots.items():
            _paint_plot(plot, painter, box.translated(self.origin))


@contextmanager
def lay_out_slide(view: QWidget, theme: Theme, footnote: str = "") -> Iterator[Slide]:
    """Hide a view's controls and resize it to fill a slide, and then put it back. The screen never shows the change.

    A table keeps its size, since a larger one would only have more blank space.
    """
    heading = _find_heading(view)
    title = (
        view.picture_title if isinstance(view, Pictured) else heading.text() if heading else view.property("picture")
    )
    title = " ".join(title.split())
    is_table = isinstance(view, QAbstractItemView)
    width = view.width() if is_table else SLIDE_SIZE.shrunkBy(_MARGINS).width()
    title_font = QFont(view.font())
    title_font.setBold(True)
    title_font.setPointSizeF(_TITLE_SCALE * title_font.pointSizeF())
    title_box = _measure_text(title, title_font, width).translated(_MARGINS.left(), _MARGINS.top())
    footnote_box = _measure_text(footnote, view.font(), width)
    origin = title_box.bottomLeft() + QPoint(0, _TITLE_GAP)
    below = footnote_box.height() + _MARGINS.bottom()

    with ExitStack() as undo:
        if isinstance(view, Pictured):
            undo.callback(view.prepare_picture, False)
        undo.callback(_resize, view, view.size())
        if focus := QApplication.focusWidget():
            undo.callback(focus.setFocus)
        if (parent := view.parentWidget()) and (layout := parent.layout()):
            layout.setEnabled(False)
            undo.callback(layout.setEnabled, True)
        for widget in view.findChildren(QWidget):
            if widget.isVisible() and (widget is heading or isinstance(widget, _CONTROLS)):
                widget.hide()
                undo.callback(widget.show)
        size = view.size() if is_table else QSize(width, SLIDE_SIZE.height() - origin.y() - below)
        _resize(view, size)
        if isinstance(view, Pictured):
            view.prepare_picture(True)
            _resize(view, size)
        footnote_box.moveTopLeft(origin + QPoint(0, view.height()))
        texts = [(title, title_font, title_box), (footnote, view.font(), footnote_box)]
        size = QSize(origin.x() + view.width() + _MARGINS.right(), origin.y() + view.height() + below)
        yield Slide(view, theme, title, size, origin, texts)


def _find_heading(view: QWidget) -> QLabel | None:
    """Return the view's own title, if it has just one. The picture's title replaces it."""
    labels = view.findChildren(QLabel, options=Qt.FindChildOption.FindDirectChildrenOnly)
    titles = [label for label in labels if label.isVisible() and label.property("role") == "title" and label.text()]
    return titles[0] if len(titles) == 1 else None


def _find_plots(view: QWidget) -> list[QGraphicsView]:
    return [plot for plot in view.findChildren(QGraphicsView) if plot.isVisible()]


def _measure_text(text: str, font: QFont, width: int) -> QRect:
    height = QFontMetrics(font).boundingRect(QRect(0, 0, width, 0), Qt.TextFlag.TextWordWrap, text).height()
    return QRect(0, 0, width, height if text else 0)


def _resize(view: QWidget, size: QSize) -> None:
    """Resize a view, and lay out at once all that is in it, which Qt would leave to the event loop."""
    view.resize(size)
    for layout in view.findChildren(QLayout):
        layout.activate()
    scratch = QImage(1, 1, QImage.Format.Format_RGB32)
    for plot in _find_plots(view):
        if isinstance(plot, pg.PlotWidget):
            # An axis finds how wide its labels are only as it is painted.
            with QPainter(scratch) as painter:
                plot.getPlotItem().layout.activate()
                plot.scene().prepareForPaint()
                plot.getAxis("left").generateDrawSpecs(painter)
            plot.getPlotItem().layout.activate()


def _paint_plot(plot: QGraphicsView, painter: QPainter, box: QRect) -> None:
    """Paint a plot as sharply as the painter allows, with lines as thick as they look on the screen.

    Outside export mode, pyqtgraph draws its markers from small bitmaps. Its pens are cosmetic, which means that their
    widths are in the device's own pixels, so on a fine bitmap they would be hairlines.
    """
    with ExitStack() as undo:
        for item in plot.items():
            if hasattr(item, "setExportMode"):
                item.setExportMode(True, {"antialias": True})
                undo.callback(item.setExportMode, False)
            if isinstance(item, pg.AxisItem):  # It keeps a recording of itself.
                item.picture = None
                undo.callback(setattr, item, "picture", None)
        pens = {id(pen): pen for item in plot.items() for pen in _find_cosmetic_pens(item)}
        for pen in pens.values():
            undo.callback(pen.setWidthF, pen.widthF())
            pen.setWidthF(pen.widthF() * painter.device().devicePixelRatioF())
        if isinstance(plot, pg.PlotWidget):
            plot.scene().prepareForPaint()
        QGraphicsView.render(plot, painter, QRectF(box))


def _find_cosmetic_pens(item: object) -> list[QPen]:
    """Return the cosmetic pens that a pyqtgraph item keeps: as attributes, among its options, or for each marker."""
    values = [*vars(item).values(), *getattr(item, "opts", {}).values()]
    if isinstance(item, pg.ScatterPlotItem):
        values += list(item.data["pen"])
    return [value for value in values if isinstance(value, QPen) and value.isCosmetic()]
