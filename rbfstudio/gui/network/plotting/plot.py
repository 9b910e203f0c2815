"""A pyqtgraph plot with named layers, and with axes in the units of the table's columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainter

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
import pyqtgraph as pg

from rbfstudio.data.fields import Field
from rbfstudio.gui.network.plotting.field_axis import FieldAxis
from rbfstudio.gui.network.plotting.labels import GROUPS, LabelLayer
from rbfstudio.gui.theme import Theme
from rbfstudio.gui.widgets.basic import escape_html, with_properties
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.plane import Span

LAYERS = ("interval", "response", "spokes", "widths", "rows", "errors", "centres", "selected")
"""The names of the layers, from the bottom to the top."""
CLICK_RADIUS = 10
"""How near to a row or a centre, in pixels, a click must be to select it."""
_CLIP_MARGIN = 5
"""How far outside the view, in multiples of its size, a line may extend before it is clipped."""


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot that can be panned and zoomed, and whose layers can be replaced one at a time.

    Attributes
    ----------
    clicked
        Emitted with the data coordinates of a left click.
    box
        The pyqtgraph `ViewBox`, which converts between data coordinates and pixels.
    layers
        The graphics items in each of the `LAYERS`.
    labels
        The texts above all the layers.
    """

    clicked = Signal(QPointF)

    def __init__(self, name: str) -> None:
        super().__init__(
            axisItems={side: FieldAxis(side, maxTickLength=4) for side in ("bottom", "left")}, enableMenu=False
        )
        with_properties(self, accessibleName=name, acceptDrops=False, minimumHeight=90)
        self.box = self.getViewBox()
        self.box.disableAutoRange()
        self.hideButtons()
        self.viewport().setAcceptDrops(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.layers: dict[str, list[Any]] = {name: [] for name in LAYERS}
        self.labels = LabelLayer(self.box)
        self._axis_key: tuple[object, ...] = ()
        self._fixed_spans: Sequence[Span] | None = None
        # With a locked aspect ratio, resizing would crop the view. So the range is set again until the user moves it.
        self.box.sigResized.connect(lambda: self._fixed_spans and self.set_spans(self._fixed_spans))
        self.box.sigRangeChangedManually.connect(lambda _: setattr(self, "_fixed_spans", None))
        self.scene().sigMouseClicked.connect(self._on_click)

    @property
    def spans(self) -> list[Span]:
        """The visible range of the horizontal and of the vertical axis."""
        return [tuple(span) for span in self.box.viewRange()]

    def set_spans(self, spans: Sequence[Span]) -> None:
        """Show these horizontal and vertical ranges, and keep to them until the user pans or zooms."""
        self._fixed_spans = spans
        self.box.setRange(xRange=spans[0], yRange=spans[1], padding=0)

    def label_axes(self, theme: Theme, x: Field, y: Field) -> None:
        """Label and style the axes for these two fields, unless nothing has changed."""
        if self._axis_key == (theme, x, y):
            return
        self._axis_key = theme, x, y
        self.setBackground(theme.surface)
        self.getAxis("bottom").setHeight(2.3 * self.fontMetrics().height())
        for side, field in (("bottom", x), ("left", y)):
            axis = self.getAxis(side)
            axis.field = field
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setStyle(tickFont=self.font(), maxTextLevel=0, maxTickLevel=0, hideOverlappingLabels=True)
            axis.setTickDensity(1.8 if side == "left" else 1.4)
            axis.setLabel(
                escape_html(field.name[:60]), **{"color": theme.text, "font-size": f"{self.font().pointSizeF()}pt"}
            )

    def find_nearest(self, points: Array, position: QPointF) -> tuple[int, float]:
        """Return the index of the point nearest to `position` on the screen, and its distance in pixels.

        Both arguments are in data coordinates. The distance is infinite if there is no finite point.
        """
        offsets = (points - (position.x(), position.y())) / self.box.viewPixelSize()
        pixels = np.hypot(*offsets.T)
        pixels = np.append(np.nan_to_num(pixels, nan=np.inf), np.inf)
        return int(pixels.argmin()), float(pixels.min())

    def measure_distance(self, line: Array, position: QPointF) -> float:
        """Return the distance in pixels from `position` to a line through points, (points, 2), in data coordinates."""
        here = np.array([position.x(), position.y()])
        pixels = (self.clip_near_view(line[None])[0] - here) / self.box.viewPixelSize()
        starts, steps = pixels[:-1], np.diff(pixels, axis=0)
        fractions = (-(starts * steps).sum(axis=1) / ((steps**2).sum(axis=1) + 1e-100)).clip(0, 1)
        return float(np.nan_to_num(np.hypot(*(starts + fractions[:, None] * steps).T), nan=np.inf).min())

    def clip_near_view(self, lines: Array) -> Array:
        """Clip lines, (lines, points, 2), to a margin around the view, because Qt is slow to draw very long ones.

        If any is cut, each segment gets two more points, where it leaves the margin, so that it keeps its direction.
        """
        low, high = np.transpose(self.spans)
        low, high = low - _CLIP_MARGIN * (high - low), high + _CLIP_MARGIN * (high - low)
        if not ((lines < low) | (lines > high)).any():
            return lines

        def advance(starts: Array, ends: Array) -> Array:
            """Go from each start to the margin, or halfway to its end if that is nearer."""
            steps = ends - starts
            room = np.where(steps > 0, high - starts, starts - low).clip(0)
            fractions = (room / (abs(steps) + 1e-100)).min(axis=2, keepdims=True)
            return np.asarray(starts + fractions.clip(max=0.5) * steps)

        starts, ends = lines[:, :-1], lines[:, 1:]
        points = np.stack([starts, advance(starts, ends), advance(ends, starts)], axis=2).reshape(len(lines), -1, 2)
        return np.asarray(np.hstack([points, lines[:, -1:]]).clip(low, high))

    def set_layer(self, layer: str, items: Sequence[Any] = (), above: str = "") -> None:
        """Replace the items of a layer, or clear it. They are drawn just `above` another layer, if one is named."""
        for item in self.layers[layer]:
            self.box.removeItem(item)
        self.layers[layer] = list(items)
        for item in items:
            item.setZValue(LAYERS.index(above) + 0.5 if above else LAYERS.index(layer))
            self.box.addItem(item, ignoreBounds=True)

    def clear_layers(self) -> None:
        """Remove the items of every layer, and the labels."""
        for layer in LAYERS:
            self.set_layer(layer)
        for group in GROUPS:
            self.labels.set_group(group)

    def clear_response(self) -> None:
        """Remove the network's output, with its band and its labels."""
        self.set_layer("interval")
        self.set_layer("response")
        for group in ("regions", "contours"):
            self.labels.set_group(group)

    def _on_click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.box.mapSceneToView(event.scenePos()))
