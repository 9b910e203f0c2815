"""A widget as a PNG or an SVG, drawn by its own painting code, with a `footnote` below it if one is given."""

import re
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QRegion, QTransform
from PySide6.QtWidgets import QGraphicsView, QWidget

_SPACES = {"": "http://www.w3.org/2000/svg", "xlink": "http://www.w3.org/1999/xlink"}


def image(view: QWidget, background: str, footnote: str = "") -> QImage:
    """At twice the screen's size, to stay sharp in a slide."""
    made = QImage(_size(view, footnote) * 2, QImage.Format.Format_RGB32)
    made.setDevicePixelRatio(2)
    with QPainter(made) as painter:
        _paint(view, painter, background, footnote)
    return made


def png(view: QWidget, background: str, footnote: str = "") -> bytes:
    buffer = QBuffer()
    image(view, background, footnote).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def svg(view: QWidget, background: str, footnote: str = "") -> bytes:
    from PySide6.QtSvg import QSvgGenerator

    buffer, drawing = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    drawing.setOutputDevice(buffer)
    drawing.setResolution(view.logicalDpiX())
    drawing.setSize(_size(view, footnote))
    drawing.setViewBox(QRect(QPoint(), drawing.size()))
    drawing.setTitle(view.property("picture"))
    with QPainter(drawing) as painter:
        _paint(view, painter, background, footnote)
    # XML cannot hold control characters, which a column's name may.
    root = ElementTree.fromstring(re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", bytes(buffer.data().data())))
    for group in root.iterfind(".//g[@transform]", _SPACES):
        _flatten(group)
    for prefix, space in _SPACES.items():
        ElementTree.register_namespace(prefix, space)
    return bytes(ElementTree.tostring(root, "utf-8"))


def _size(view: QWidget, footnote: str) -> QSize:
    if not footnote:
        return view.size()
    needed = view.fontMetrics().boundingRect(view.rect(), Qt.TextFlag.TextWordWrap, footnote)
    return QSize(view.width(), view.height() + needed.height())


def _paint(view: QWidget, painter: QPainter, background: str, footnote: str) -> None:
    plots = {
        plot: QRect(plot.mapTo(view, QPoint()), plot.size())
        for plot in view.findChildren(QGraphicsView)
        if plot.isVisible()
    }
    whole = QRect(QPoint(), _size(view, footnote))
    painter.fillRect(whole, background)
    if footnote:
        painter.setFont(view.font())
        painter.setPen(view.palette().text().color())
        painter.drawText(whole.adjusted(0, view.height(), 0, 0), Qt.TextFlag.TextWordWrap, footnote)
    rest = QRegion(view.rect())
    for box in plots.values():
        rest -= box
    if not rest.isEmpty():
        view.render(painter, rest.boundingRect().topLeft(), rest, QWidget.RenderFlag.DrawChildren)
    for plot, box in plots.items():
        # On the screen, pyqtgraph stamps its markers from small bitmaps.
        items = [item for item in plot.items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        QGraphicsView.render(plot, painter, QRectF(box))
        for item in items:
            item.setExportMode(False)


def _flatten(group: ElementTree.Element) -> None:
    """Move a group's transform into its points, where its lines are meant to keep their width.

    Qt says that with `non-scaling-stroke`, which slide programs ignore.
    """
    shapes = [(shape, "d" if "d" in shape.attrib else "points") for shape in group]
    if shapes and all(
        shape.get("vector-effect") == "non-scaling-stroke" and key in shape.attrib for shape, key in shapes
    ):
        transform = QTransform(*map(float, group.attrib.pop("transform")[len("matrix(") : -1].split(",")))

        def placed(pair: re.Match[str]) -> str:
            return "{:.2f},{:.2f}".format(*transform.map(float(pair[1]), float(pair[2])))  # type: ignore[misc]

        for shape, key in shapes:
            shape.set(key, re.sub(r"([-+.\de]+),([-+.\de]+)", placed, shape.attrib[key]))
