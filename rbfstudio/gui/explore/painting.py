"""Small things that the Explore page's views paint in the same way."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf

from rbfstudio.gui.network.plotting.field_axis import place_dates
from rbfstudio.gui.theme import Theme, class_colour
from rbfstudio.plugin.types import Array
from rbfstudio.views.explore.axis import Axis, choose_ticks, format_tick

CENTRE = Qt.AlignmentFlag.AlignCenter
SMALL_TEXT = 0.88
"""The size of ticks and other minor text, relative to the window's font."""
_MAX_TICKS = 8
_MIN_ELIDED_LENGTH = 3
"""If a level would be cut to fewer characters than this, no level is named."""


def choose_response_colour(theme: Theme, response: int, has_classes: bool) -> QColor:
    """Return the colour of a class, or that of a target's curves."""
    if has_classes or response > 1:
        return class_colour(response)
    return QColor(theme.heat if response else theme.accent)


def scale_font(font: QFont, scale: float = 1.0, is_bold: bool = False) -> QFont:
    """Return a larger, smaller or bold copy of a font."""
    scaled = QFont(font)
    scaled.setPointSizeF(scale * font.pointSizeF())
    scaled.setBold(is_bold)
    return scaled


def elide(text: str, font: QFont, width: float) -> str:
    """Return `text` on one line, shortened to `width` if it is wider."""
    return QFontMetricsF(font).elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, width)


def make_pen(colour: QColor | str, width: float = 1.0, dashes: tuple[float, ...] = ()) -> QPen:
    """Make a pen with flat ends. `dashes` are the lengths of a dash and a gap, in widths."""
    pen = QPen(QColor(colour), width, c=Qt.PenCapStyle.FlatCap)
    if dashes:
        pen.setDashPattern(dashes)
    return pen


def to_polygon(x: Array, y: Array) -> QPolygonF:
    """Make a polygon from arrays of pixels, without making a Python object for each point."""
    polygon: QPolygonF = create_qpolygonf(len(x))
    points = ndarray_from_qpolygonf(polygon)
    points[:, 0], points[:, 1] = x, y
    return polygon


def draw_pill(painter: QPainter, box: QRectF, text: str, fill: QColor | str, ink: QColor | str) -> None:
    """Draw a text on a rounded patch."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill))
    radius = box.height() / 3.5
    painter.drawRoundedRect(box, radius, radius)
    painter.setPen(QColor(ink))
    painter.drawText(box, CENTRE, text)


def draw_dot(painter: QPainter, centre: QPointF, radius: float, fill: QColor | str, rim: QColor | str) -> None:
    """Draw a dot with a rim, which keeps it apart from what lies under it."""
    painter.setPen(QPen(QColor(rim), radius / 2.8))
    painter.setBrush(QColor(fill))
    painter.drawEllipse(centre, radius, radius)


def label_axis(axis: Axis, font: QFont, length: float) -> list[tuple[float, str]]:
    """Choose the ticks that fit along `length` pixels of an input's axis: each one's place from 0 to 1, and text."""
    factor, metrics = axis.factor, QFontMetricsF(font)
    em = metrics.height()
    if factor.is_category:
        room = length / len(factor.codes) - em / 4
        if room < em / 2:
            return []
        texts = [elide(axis.format(code), font, room) for code in factor.codes]
        is_legible = all(
            len(text) > _MIN_ELIDED_LENGTH or text == axis.format(code)
            for code, text in zip(factor.codes, texts, strict=True)
        )
        return list(zip(map(axis.locate, factor.codes), texts, strict=True)) if is_legible else []
    for count in range(_MAX_TICKS, 1, -1):
        ticks = _place_ticks(axis, count)
        room = length * min((after - before for (before, _), (after, _) in pairwise(ticks)), default=1)
        if room > max((metrics.horizontalAdvance(text) for _, text in ticks), default=0) + 0.7 * em:
            break
    return ticks


def _place_ticks(axis: Axis, count: int) -> list[tuple[float, str]]:
    """Return the place and the text of the round numbers or dates that cut an axis into at most `count` parts."""
    factor = axis.factor
    if factor.field.kind == "number":
        ticks = choose_ticks(factor.low, factor.high, count, float(factor.is_whole))
        return [(axis.locate(tick), format_tick(tick, max(-factor.low, factor.high))) for tick in ticks]
    least_step = max((factor.high - factor.low) / count, float(factor.is_whole))
    days = [day for day in place_dates(factor.low, factor.high, least_step)[1] if day <= factor.high]
    texts = [axis.format(day) for day in days]
    for _ in range(2):  # The first days of months, or of years, are named by those alone.
        if all(text.endswith("-01") for text in texts):
            texts = [text.removesuffix("-01") for text in texts]
    return list(zip(map(axis.locate, days), texts, strict=True))
