"""The key above a plot, whose entries can also hide and show its layers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.plotting.layers import BAND_OPACITY
from rbfstudio.gui.network.plotting.surface import SCALE_COLOURS, shade_classes
from rbfstudio.gui.theme import to_qimage, with_alpha
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.grid import LEFT
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.contours import format_round_number
from rbfstudio.views.maps.layers import Layer
from rbfstudio.views.scene import Scene

# Lengths are in line heights (`em`).
_MAX_NAME_WIDTH = 10
"""The width at which the name of a class or a target is elided."""
_SCALE_WIDTH = 5.5
_MAX_CLASS_LINES, _MAX_CLASSES = 2, 100
"""The classes that do not fit in this many lines are only counted. No line could hold half of the second number."""
_MANY_CLASSES = 10
"""From this many classes, their entries are packed more tightly."""
_MAX_BARE_NAME = 3
"""Names of classes that are all as short as this, such as 0 and 1 or yes and no, follow the name of the target."""
_SCALE_DIGITS = 3
"""The ends of the colour scale are rounded to this many significant digits of its length."""


@dataclass(frozen=True)
class Entry:
    """One item of the key: a symbol, if it has one, and then a text.

    Attributes
    ----------
    class_index, is_scale, layer
        What the symbol is: a class's marker, the colour bar, or the mark of a layer, which a click hides or shows.
    """

    text: str
    tooltip: str = ""
    class_index: int | None = None
    is_scale: bool = False
    layer: Layer | None = None


def make_errors_entry(scene: Scene) -> list[Entry]:
    """Return the entry that counts the training rows that the network gets wrong, if there are any."""
    count, plotted = len(scene.wrong_rows), len(scene.plotted_rows)
    if not count:
        return []
    rows = f"{count:,} training row{'s' * (count > 1)}"
    if plotted < len(scene.values):
        rows = f"{count:,} of {plotted:,} training rows"
    what = "gets wrong" if scene.classes else "misses by over three times its typical error (RMSE)"
    tooltip = f"Rows that the network {what}, although it was trained on them. Results has the held-out errors."
    return [Entry(f"{rows} {'wrong' if scene.classes else 'far off'}", tooltip, layer="errors")]


class Legend(QWidget):
    """The classes or the colour scale on the left, and the layers on the right, on as many lines as they need.

    Attributes
    ----------
    boxes
        Each entry that is shown, with its rectangle.
    keeps_height
        Whether the key must stay as high as it is. Entries that need another line are then left out.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="Key", mouseTracking=True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._studio = studio
        self.boxes: list[tuple[Entry, QRectF]] = []
        self.keeps_height = False
        self._colours: list[Entry] = []
        self._layers: Sequence[Entry] = ()
        self._is_shaded = False
        self.set_contents(None)

    def set_contents(
        self, scene: Scene | None, layers: Sequence[Entry] = (), has_colour_scale: bool = True, is_shaded: bool = False
    ) -> None:
        """Choose the key's entries.

        Parameters
        ----------
        scene, layers
            What the plot shows, or None for an empty key, and the entries of its layers.
        has_colour_scale
            Whether the plot shows a numeric target as colour.
        is_shaded
            Whether the plot shades the classes' regions. Each marker then lies on the shade of its region.
        """
        before = (self._colours, self._layers, self._is_shaded) if self.keeps_height else None
        self._layers, self._is_shaded = layers, is_shaded
        self._class_count = len(scene.classes) if scene else 0
        tooltip = "Its region is shaded like this, and paler where the network is less sure." if is_shaded else ""
        names = scene.classes[:_MAX_CLASSES] if scene else ()
        self._colours = [Entry(self._elide(name), f"{name}\n{tooltip}".strip(), i) for i, name in enumerate(names)]
        if scene and scene.colour_range and has_colour_scale:
            low, high = _format_ends(*scene.colour_range)
            tooltip = "The rows' true values and the network's predictions share these colours."
            self._colours = [
                Entry(self._elide(scene.target), scene.target),
                Entry(low),
                Entry(high, tooltip, None, True),
            ]
        elif scene and 0 < len(names) < _MANY_CLASSES and max(map(len, names)) <= _MAX_BARE_NAME:
            self._colours.insert(0, Entry(self._elide(scene.target), scene.target))
        if before != (self._colours, layers, is_shaded):  # Nothing changes in most frames of a drag.
            self._lay_out()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            entry = self._find_entry(QPointF(event.pos())) or Entry("")
            hint = f"\nClick to {'hide' if self._is_on(entry) else 'show'}." if entry.layer else ""
            QToolTip.showText(event.globalPos(), escape_html(entry.tooltip + hint), self)
            return True
        return super().event(event)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._lay_out()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        entry = self._find_entry(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if entry and entry.layer else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Hide or show the layer whose entry is clicked."""
        entry = self._find_entry(event.position())
        if entry and entry.layer and event.button() == Qt.MouseButton.LeftButton:
            self._studio.view_state.toggle_layer(entry.layer)

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, em = self._studio.theme, self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, box in self.boxes:
                self._draw_symbol(painter, entry, QPointF(box.left(), box.center().y()))
                is_name = entry.class_index is not None or entry in self._colours[:1]
                painter.setPen(QColor(theme.text if is_name else theme.muted))
                painter.drawText(box.adjusted(self._measure_symbol(entry) * em, 0, em, 0), LEFT, entry.text)

    def _lay_out(self) -> None:
        """Flow the colours from the left and the layers after them, flush right, and take the height that they need."""
        em = self.fontMetrics().height()
        gap = (0.3 if self._class_count >= _MANY_CLASSES else 0.5) * em
        boxes = self._flow(self._colours, QPointF(), gap)
        count = sum(box.top() < _MAX_CLASS_LINES * box.height() for _, box in boxes)
        while 0 < count < self._class_count:
            boxes = self._flow([*self._colours[:count], Entry(f"+{self._class_count - count:,} more")], QPointF(), gap)
            if boxes[-1][1].top() < _MAX_CLASS_LINES * boxes[-1][1].height():
                break
            count -= 1
        layers = self._flow(
            self._layers, boxes[-1][1].topRight() + QPointF(0.8 * em, 0) if boxes else QPointF(), 0.6 * em
        )
        # If they do not fit beside the colours, they stay together on a new line.
        if boxes and layers and layers[-1][1].top() > boxes[-1][1].top() and not self._is_last_line(boxes[-1][1]):
            layers = self._flow(self._layers, QPointF(0, boxes[-1][1].bottom()), 0.6 * em)
        shift = self.width() - 2 - max((box.right() for _, box in layers), default=0)
        self.boxes = boxes + [(entry, box.translated(max(0, shift), 0)) for entry, box in layers]
        if self.keeps_height:
            self.boxes = [(entry, box) for entry, box in self.boxes if box.bottom() <= self.height()]
        else:
            self.setFixedHeight(round(self.boxes[-1][1].bottom()) if self.boxes else em + 2)
        self.setAccessibleDescription(", ".join(entry.text for entry, _ in self.boxes))
        self.update()

    def _is_last_line(self, box: QRectF) -> bool:
        """Return whether no line can be added under this one."""
        return self.keeps_height and box.bottom() >= self.height()

    def _flow(self, entries: Sequence[Entry], start: QPointF, gap: float) -> list[tuple[Entry, QRectF]]:
        """Set entries like words in a paragraph."""
        metrics, x, y, boxes = self.fontMetrics(), start.x(), start.y(), []
        for entry in entries:
            width = self._measure_symbol(entry) * metrics.height() + metrics.horizontalAdvance(entry.text)
            if x and x + width > self.width() - 2:
                x, y = 0, y + metrics.height() + 2
            boxes.append((entry, QRectF(x, y, width, metrics.height() + 2)))
            x += width + gap
        return boxes

    def _measure_symbol(self, entry: Entry) -> float:
        """Return the room before an entry's text, in line heights."""
        if entry.is_scale:
            return _SCALE_WIDTH + 0.5
        return 1.15 if entry.layer or entry.class_index is not None else 0

    def _draw_symbol(self, painter: QPainter, entry: Entry, left: QPointF) -> None:
        theme, em = self._studio.theme, self.fontMetrics().height()
        centre, square = left + QPointF(0.48 * em, 0), QRectF(left.x(), left.y() - 0.48 * em, 0.96 * em, 0.96 * em)
        if entry.is_scale:
            _draw_strip(painter, QRectF(left.x(), left.y() - 0.35 * em, _SCALE_WIDTH * em, 0.7 * em), SCALE_COLOURS)
        elif entry.class_index is not None:
            if self._is_shaded:
                _draw_strip(painter, square, shade_classes(np.array([entry.class_index]), np.ones(1), theme))
            draw_marker(painter, entry.class_index, centre, 0.55 * em)
        elif entry.layer:
            self._draw_layer_symbol(painter, entry, centre)

    def _draw_layer_symbol(self, painter: QPainter, entry: Entry, centre: QPointF) -> None:
        """Draw a layer's mark or, if the layer is hidden, an empty tick box."""
        theme, em = self._studio.theme, self.fontMetrics().height()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(theme.muted), 1))
        if not self._is_on(entry):
            painter.setPen(QPen(QColor(theme.faint), 1))
            painter.drawRoundedRect(QRectF(centre.x() - 0.33 * em, centre.y() - 0.33 * em, 0.66 * em, 0.66 * em), 2, 2)
        elif entry.layer == "rows":
            painter.setBrush(QColor(theme.muted))
            painter.drawEllipse(centre, 0.2 * em, 0.2 * em)
        elif entry.layer == "errors":
            painter.setPen(QPen(QColor(theme.danger), 1.3))
            painter.drawEllipse(centre, 0.3 * em, 0.3 * em)
        elif entry.layer == "interval":
            box = QRectF(centre.x() - 0.45 * em, centre.y() - 0.33 * em, 0.9 * em, 0.66 * em)
            painter.fillRect(box, with_alpha(theme.accent, 1.5 * BAND_OPACITY))
        elif entry.layer == "widths":
            painter.drawEllipse(centre, 0.42 * em, 0.3 * em)
        else:
            painter.setPen(QPen(QColor(theme.text), 2))
            for arm in (QPointF(0.27 * em, 0), QPointF(0, 0.27 * em)):
                painter.drawLine(centre - arm, centre + arm)

    def _is_on(self, entry: Entry) -> bool:
        return entry.layer is None or self._studio.view_state.shows(entry.layer)

    def _find_entry(self, position: QPointF) -> Entry | None:
        return next((entry for entry, box in self.boxes if box.contains(position)), None)

    def _elide(self, text: str) -> str:
        metrics = self.fontMetrics()
        return metrics.elidedText(
            " ".join(text.split()), Qt.TextElideMode.ElideRight, _MAX_NAME_WIDTH * metrics.height()
        )


def _format_ends(low: float, high: float) -> list[str]:
    """Format the ends of a colour scale to the same decimal place, which is fine enough to tell them apart."""
    decimals = _SCALE_DIGITS - 1 - math.floor(math.log10(high - low or abs(high) or 1))
    return [format_round_number(round(end, decimals)) for end in (low, high)]


def _draw_strip(painter: QPainter, box: QRectF, colours: Array) -> None:
    """Fill `box` from left to right with these RGB colours, (colours, 3)."""
    painter.drawImage(box, to_qimage(np.c_[colours, np.full(len(colours), 255)][None]))
