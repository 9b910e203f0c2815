"""Rendering a widget as a PNG or an SVG, with the widget's own painting code."""

import re
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QRegion, QTransform
from PySide6.QtWidgets import QGraphicsView, QWidget

_XML_NAMESPACES = {"": "http://www.w3.org/2000/svg", "xlink": "http://www.w3.org/1999/xlink"}
_PIXEL_RATIO = 2
"""Bitmaps have twice the screen's resolution, so that they stay sharp on a slide."""


def render_image(view: QWidget, background: str, footnote: str = "") -> QImage:
    """Render `view` as a bitmap on the colour `background`, with `footnote` below it if one is given."""
    bitmap = QImage(_measure_picture(view, footnote) * _PIXEL_RATIO, QImage.Format.Format_RGB32)
    bitmap.setDevicePixelRatio(_PIXEL_RATIO)
    with QPainter(bitmap) as painter:
        _paint(view, painter, background, footnote)
    return bitmap


def render_png(view: QWidget, background: str, footnote: str = "") -> bytes:
    """Render `view` as the contents of a PNG file. The parameters are those of `render_image`."""
    buffer = QBuffer()
    render_image(view, background, footnote).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def render_svg(view: QWidget, background: str, footnote: str = "") -> bytes:
    """Render `view` as the contents of an SVG file. The parameters are those of `render_image`."""
    from PySide6.QtSvg import QSvgGenerator

    buffer, drawing = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    drawing.setOutputDevice(buffer)
    drawing.setResolution(view.logicalDpiX())
    drawing.setSize(_measure_picture(view, footnote))
    drawing.setViewBox(QRect(QPoint(), drawing.size()))
    drawing.setTitle(view.property("picture"))
    with QPainter(drawing) as painter:
        _paint(view, painter, background, footnote)
    # XML cannot hold control characters, which a column's name may.
    xml = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", bytes(buffer.data().data()))
    root = ElementTree.fromstring(xml)
    for group in root.iterfind(".//g[@transform]", _XML_NAMESPACES):
        _flatten_transform(group)
    for prefix, uri in _XML_NAMESPACES.items():
        ElementTree.register_namespace(prefix, uri)
    return bytes(ElementTree.tostring(root, "utf-8"))


def _measure_picture(view: QWidget, footnote: str) -> QSize:
    """Return the size of `view`, plus the height of the wrapped footnote."""
    if not footnote:
        return view.size()
    footnote_box = view.fontMetrics().boundingRect(view.rect(), Qt.TextFlag.TextWordWrap, footnote)
    return QSize(view.width(), view.height() + footnote_box.height())


def _paint(view: QWidget, painter: QPainter, background: str, footnote: str) -> None:
    """Paint the background, the footnote, the ordinary widgets, and then each pyqtgraph plot in export mode."""
    plots = {
        plot: QRect(plot.mapTo(view, QPoint()), plot.size())
        for plot in view.findChildren(QGraphicsView)
        if plot.isVisible()
    }
    picture_box = QRect(QPoint(), _measure_picture(view, footnote))
    painter.fillRect(picture_box, background)
    if footnote:
        painter.setFont(view.font())
        painter.setPen(view.palette().text().color())
        painter.drawText(picture_box.adjusted(0, view.height(), 0, 0), Qt.TextFlag.TextWordWrap, footnote)
    outside_plots = QRegion(view.rect())
    for box in plots.values():
        outside_plots -= box
    if not outside_plots.isEmpty():
        view.render(painter, outside_plots.boundingRect().topLeft(), outside_plots, QWidget.RenderFlag.DrawChildren)
    for plot, box in plots.items():
        # Outside export mode, pyqtgraph draws its markers from small bitmaps, which would look blurred.
        items = [item for item in plot.items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        QGraphicsView.render(plot, painter, QRectF(box))
        for item in items:
            item.setExportMode(False)


def _flatten_transform(group: ElementTree.Element) -> None:
    """Apply an SVG group's transform to its points, if its lines are meant to keep their width.

    Qt marks such lines with `non-scaling-stroke`, which presentation programs ignore.
    """
    shapes = [(shape, "d" if "d" in shape.attrib else "points") for shape in group]
    can_flatten = all(
        shape.get("vector-effect") == "non-scaling-stroke" and key in shape.attrib for shape, key in shapes
    )
    if not (shapes and can_flatten):
        return
    matrix = group.attrib.pop("transform").removeprefix("matrix(").removesuffix(")")
    transform = QTransform(*map(float, matrix.split(",")))

    def transform_point(pair: re.Match[str]) -> str:
        point = transform.map(QPointF(float(pair[1]), float(pair[2])))
        return f"{point.x():.2f},{point.y():.2f}"

    for shape, key in shapes:
        shape.set(key, re.sub(r"([-+.\de]+),([-+.\de]+)", transform_point, shape.attrib[key]))
