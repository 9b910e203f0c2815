"""Rendering a slide as a PNG or an SVG, with its view's own painting code."""

import re
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QPoint, QPointF, QRect
from PySide6.QtGui import QImage, QPainter, QTransform

from rbfstudio.gui.widgets.slide import Slide

_XML_NAMESPACES = {"": "http://www.w3.org/2000/svg", "xlink": "http://www.w3.org/1999/xlink"}
_PIXEL_RATIO = 3.2
"""This makes a bitmap 2560 × 1440, which stays sharp on any projector and in print."""


def render_image(slide: Slide) -> QImage:
    """Render a slide as a bitmap."""
    bitmap = QImage(slide.size * _PIXEL_RATIO, QImage.Format.Format_RGB32)
    bitmap.setDevicePixelRatio(_PIXEL_RATIO)
    bitmap.fill(slide.theme.surface)
    with QPainter(bitmap) as painter:
        slide.paint(painter)
    bitmap.setDevicePixelRatio(1)
    return bitmap


def encode_png(bitmap: QImage) -> bytes:
    """Return a bitmap as the contents of a PNG file. This is slow, and can run in any thread."""
    buffer = QBuffer()
    bitmap.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def render_svg(slide: Slide) -> bytes:
    """Render a slide as the contents of an SVG file."""
    from PySide6.QtSvg import QSvgGenerator

    buffer, drawing = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    drawing.setOutputDevice(buffer)
    drawing.setResolution(slide.view.logicalDpiX())
    drawing.setSize(slide.size)
    drawing.setViewBox(QRect(QPoint(), drawing.size()))
    drawing.setTitle(slide.title)
    with QPainter(drawing) as painter:
        slide.paint(painter)
    # XML cannot hold control characters, which a column's name may.
    xml = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", bytes(buffer.data().data()))
    root = ElementTree.fromstring(xml)
    for group in root.iterfind(".//g[@transform]", _XML_NAMESPACES):
        _flatten_transform(group)
    for prefix, uri in _XML_NAMESPACES.items():
        ElementTree.register_namespace(prefix, uri)
    return bytes(ElementTree.tostring(root, "utf-8"))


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
