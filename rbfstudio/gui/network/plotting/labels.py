"""Short texts on a plot, placed so that none covers another or is cut by the edge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsItem

from rbfstudio.plugin.types import Array

GROUPS = ("centres", "regions", "contours")
"""The kinds of label, starting with the one that has first choice of the room."""
_FONT_SCALE = 0.88
_MAX_TEXT_WIDTH = 9
"""The width at which a text is elided, in line heights."""
_REPEAT_DISTANCE = 7
"""The same text is not repeated within this many line heights."""


@dataclass(frozen=True, eq=False)
class Label:
    """A text in the colour `ink` on a patch of `fill`.

    Attributes
    ----------
    places
        The points where it can go, (places, 2) in data coordinates, best first.
    is_beside
        Whether it goes at a corner of its place, which then stays clear, instead of on top of it.
    """

    text: str
    places: Array
    ink: QColor
    fill: QColor
    is_beside: bool = False
    is_bold: bool = False


class LabelLayer(QGraphicsItem):
    """Draws labels over a pyqtgraph `ViewBox`, in its pixels. A label that has no free place is left out."""

    def __init__(self, box: Any) -> None:
        super().__init__(box)
        self._box = box
        self.groups: dict[str, Sequence[Label]] = dict.fromkeys(GROUPS, ())
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setZValue(1)

    def set_group(self, group: str, labels: Sequence[Label] = ()) -> None:
        """Replace the labels of one of the `GROUPS`."""
        self.groups[group] = labels
        self.update()

    def lay_out(self) -> list[tuple[Label, str, QRectF]]:
        """Return each label that has room, with its text as it is drawn and its rectangle."""
        labels = [label for group in self.groups.values() for label in group]
        plain, bold = (QFontMetricsF(self._get_font(is_bold)) for is_bold in (False, True))
        em = plain.height()
        area, placed = self.boundingRect().adjusted(1, 1, -1, -1), list[tuple[Label, str, QRectF]]()
        marks = [
            QRectF(point.x() - em / 4, point.y() - em / 4, em / 2, em / 2)
            for label in labels
            if label.is_beside
            for point in self._to_pixels(label.places)
        ]
        for label in labels:
            metrics = bold if label.is_bold else plain
            text = metrics.elidedText(" ".join(label.text.split()), Qt.TextElideMode.ElideRight, _MAX_TEXT_WIDTH * em)
            taken = list(marks)
            for other, _, box in placed:
                gap = _REPEAT_DISTANCE * em / 2 if other.text == label.text else 1
                taken.append(box.adjusted(-gap, -gap, gap, gap))
            for box in self._offer_boxes(label, metrics.horizontalAdvance(text) + em / 3, em):
                if area.contains(box) and not any(map(box.intersects, taken)):
                    placed.append((label, text, box))
                    break
        return placed

    def boundingRect(self) -> QRectF:
        return QRectF(self._box.rect())

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        plain, bold = self._get_font(False), self._get_font(True)
        for label, text, box in self.lay_out():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(label.fill)
            painter.drawRoundedRect(box, 3, 3)
            painter.setFont(bold if label.is_bold else plain)
            painter.setPen(label.ink)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _offer_boxes(self, label: Label, width: float, height: float) -> Iterator[QRectF]:
        corners = [(1, -1), (-1, -1), (1, 1), (-1, 1)] if label.is_beside else [(0, 0)]
        for point in self._to_pixels(label.places):
            for right, down in corners:
                box = QRectF(0, 0, width, height)
                box.moveCenter(point + QPointF(right * (width / 2 + height / 3), down * 0.7 * height))
                yield box

    def _to_pixels(self, points: Array) -> Iterator[QPointF]:
        transform = self._box.childTransform()
        return (transform.map(QPointF(x, y)) for x, y in points[np.isfinite(points).all(axis=1)])

    def _get_font(self, is_bold: bool) -> QFont:
        font = QFont(self._box.getViewWidget().font())
        font.setPointSizeF(_FONT_SCALE * font.pointSizeF())
        font.setBold(is_bold)
        return font
