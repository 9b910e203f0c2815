"""The plot of the decision map: regions or curves, the rows, the centres, and what is selected."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath

# isort: split
# After PySide6, or it would prefer PyQt.
import pyqtgraph as pg

from rbfstudio.data.fields import Field
from rbfstudio.gui.marks import marker_scale
from rbfstudio.gui.theme import LIGHT, class_colour, class_marker, faded, ramp, ramp_colour
from rbfstudio.gui.widgets import plain
from rbfstudio.model.maps import Map
from rbfstudio.model.plane import Span
from rbfstudio.plugin.types import Array

_SHADES = 16
_CROSS = QPainterPath()
for _reach in (QPointF(0.5, 0), QPointF(0, 0.5)):
    _CROSS.moveTo(-_reach)
    _CROSS.lineTo(_reach)


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """Ticks in the column's own terms: levels, dates or numbers."""

    field = Field("")

    def tickValues(self, low: float, high: float, size: float) -> Any:
        if levels := len(self.field.levels):
            return [
                (
                    1,
                    list(
                        range(
                            max(0, int(low)), min(levels, int(high) + 1), max(1, int((high - low) * 25 / (size or 1)))
                        )
                    ),
                )
            ]
        return super().tickValues(low, high, size)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> Any:
        if self.field.kind == "number":
            return [f"{round(value / spacing) * spacing + 0:.12g}" for value in values]
        return [self.field.text(value)[:14] for value in values]


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """Draws what it is told to, in layers that can each be replaced."""

    clicked = Signal(QPointF)

    def __init__(self) -> None:
        super().__init__(
            axisItems={side: _Axis(side, maxTickLength=4) for side in ("bottom", "left")}, enableMenu=False
        )
        self.theme = LIGHT
        self.box = self.getViewBox()
        self.box.disableAutoRange()
        self.hideButtons()
        self.setAccessibleName("Decision map")
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.layers: dict[str, list[Any]] = {name: [] for name in ("response", "widths", "rows", "centres", "selected")}
        self.scene().sigMouseClicked.connect(lambda event: self.clicked.emit(self.box.mapSceneToView(event.scenePos())))

    def name_axes(self, x: Field, y: Field) -> None:
        self.setBackground(self.theme.surface)
        for side, field in (("bottom", x), ("left", y)):
            axis = self.getAxis(side)
            axis.field = field
            axis.enableAutoSIPrefix(False)
            axis.setPen(self.theme.border)
            axis.setTextPen(self.theme.muted)
            axis.setStyle(tickFont=self.font(), maxTextLevel=0, maxTickLevel=0, hideOverlappingLabels=True)
            axis.setTickDensity(1.8 if field.kind == "number" else 0.9)
            axis.setLabel(
                plain(field.name[:60]), **{"color": self.theme.text, "font-size": f"{self.font().pointSizeF()}pt"}
            )

    def nearest(self, points: Array, to: QPointF) -> tuple[int, float]:
        """The index of the point that is nearest on the screen, and its distance in pixels."""
        pixels = np.hypot(*((points - (to.x(), to.y())) / self.box.viewPixelSize()).T)
        pixels = np.append(np.nan_to_num(pixels, nan=np.inf), np.inf)
        return int(pixels.argmin()), float(pixels.min())

    def put(self, layer: str, items: Sequence[Any] = ()) -> None:
        for item in self.layers[layer]:
            self.box.removeItem(item)
        self.layers[layer] = list(items)
        for item in items:
            item.setZValue(list(self.layers).index(layer))
            self.box.addItem(item, ignoreBounds=True)

    def draw_rows(self, points: Array, truth: Array, classes: bool, scale: Span | None) -> None:
        """One item for each class or shade: a colour for each point would be twenty times slower."""
        size = self.theme.zoom * float(np.interp(len(points), [10, 100, 600, 2500], [16, 9, 7, 5]))
        groups = truth if classes else (_share(truth, scale) * (_SHADES - 1)).round() if scale else truth * np.nan
        groups, items = np.nan_to_num(groups, nan=-1).astype(int), []
        for group in np.unique(groups).tolist():
            marked = classes and group >= 0
            colour = (
                self.theme.faint
                if group < 0
                else class_colour(group)
                if classes
                else ramp_colour(group / (_SHADES - 1))
            )
            shape = (class_marker(group), size * marker_scale(group)) if marked else ("o", size)
            items.append(
                _scatter(points[groups == group], *shape, pg.mkPen(faded(self.theme.surface, 0.85), width=0.7), colour)
            )
        self.put("rows", items)

    def draw_centres(self, points: Array, radii: Array | None) -> None:
        size = self.theme.zoom * float(np.interp(len(points), [10, 100, 600], [12, 7, 5]))
        alpha = float(np.interp(len(points), [60, 600], [0.9, 0.45]))
        self.put("centres", [_scatter(points, _CROSS, size, pg.mkPen(faded(self.theme.text, alpha), width=size / 6))])
        pen = pg.mkPen(faded(self.theme.text, 0.3), width=1, style=Qt.PenStyle.DashLine)
        self.put("widths", [] if radii is None else [_ellipse(at, r, pen) for at, r in zip(points, radii, strict=True)])

    def draw_selected(self, points: Array, radii: Array | None = None) -> None:
        pen = pg.mkPen(self.theme.text, width=2 if len(points) < 20 else 1)
        rings = _scatter(points, "o", self.theme.zoom * (18 if len(points) < 20 else 10), pen)
        self.put(
            "selected", [rings] + ([] if radii is None else [_ellipse(points[0], radii, pg.mkPen(self.theme.text))])
        )

    def draw_map(self, found: Map, classes: int, scale: Span | None) -> None:
        surface, ink = _rgb(QColor(self.theme.surface)), _rgb(QColor(self.theme.text))
        if scale:
            colours, strength = ramp(np.linspace(0, 1, 256)), 0.62 * found.confidence
            places = (255 * _share(found.value, scale)).astype(int)
        else:
            colours = np.array([_rgb(class_colour(place)) for place in range(classes)])
            places, strength = found.value.astype(int), 0.06 + 0.25 * found.confidence
        rgb = surface + (colours.astype(np.float32) - surface)[places] * strength.astype(np.float32)[..., None]
        rgb += (ink - rgb) * (0.4 * found.boundary).astype(np.float32)[..., None]
        image = pg.ImageItem(rgb.astype(np.uint8), axisOrder="row-major", levels=None, autoLevels=False)
        (left, right), (bottom, top) = found.spans
        image.setRect(QRectF(left, bottom, right - left, top - bottom))
        self.put("response", [image])

    def draw_curves(self, x: Array, curves: Array, classes: bool) -> None:
        colours = [class_colour(i) if classes else self.theme.accent for i in range(curves.shape[1])]
        pens = [pg.mkPen(colour, width=2.4 * self.theme.zoom) for colour in colours]
        self.put(
            "response", [pg.PlotCurveItem(x, y, pen=pen, antialias=True) for y, pen in zip(curves.T, pens, strict=True)]
        )


def _rgb(colour: QColor) -> Array:
    return np.array([colour.red(), colour.green(), colour.blue()], np.float32)


def _share(values: Array, scale: Span) -> Array:
    return np.asarray(((values - scale[0]) / (scale[1] - scale[0] or 1)).clip(0, 1))


def _scatter(points: Array, symbol: object, size: float, pen: object, colour: str | QColor | None = None) -> Any:
    points = points[np.isfinite(points).all(axis=1)]
    return pg.ScatterPlotItem(*points.T, symbol=symbol, size=size, pen=pen, brush=pg.mkBrush(colour), antialias=True)


def _ellipse(centre: Array, radii: Array, pen: object) -> Any:
    turn = np.linspace(0, 2 * np.pi, 120)
    return pg.PlotCurveItem(
        centre[0] + radii[0] * np.cos(turn), centre[1] + radii[1] * np.sin(turn), pen=pen, antialias=True
    )
