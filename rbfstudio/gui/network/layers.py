"""What can be put on a plot: regions or curves, the rows, the centres, and what is selected."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath

# isort: split
# After PySide6, or it would prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.widgets.markers import marker_scale
from rbfstudio.gui.widgets.theme import Theme, class_colour, class_marker, faded, palette, ramp, ramp_colour, rgb, share
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps import Curves, Map
from rbfstudio.views.scene import Scene

Items = list[Any]

_SHADES = 16
_CROSS = QPainterPath()
for _reach in (QPointF(0.5, 0), QPointF(0, 0.5)):
    _CROSS.moveTo(-_reach)
    _CROSS.lineTo(_reach)


def rows(points: Array, scene: Scene, theme: Theme, shaded: bool = True) -> Items:
    """The drawn rows. Those of a class or a shade share one brush: a brush for each would be twenty times slower."""
    placed = np.isfinite(points).all(axis=1)
    truth, scale = scene.truth[scene.drawn[placed], scene.output], scene.scale if shaded else None
    groups = truth if scene.classes else (share(truth, scale) * (_SHADES - 1)).round() if scale else truth * np.nan
    groups, which = np.unique(np.nan_to_num(groups, nan=-1).astype(int), return_inverse=True)
    looks = np.empty((len(groups), 3), object)
    for look, group in zip(looks, groups.tolist(), strict=True):
        if scene.classes and group >= 0:
            look[:] = class_marker(group), marker_scale(group), pg.mkBrush(class_colour(group))
        else:
            look[:] = "o", 1, pg.mkBrush(theme.faint if group < 0 else ramp_colour(group / (_SHADES - 1)))
    symbols, sizes, brushes = looks[which].T
    sizes = sizes.astype(float) * _row_size(len(points), theme)
    rim = pg.mkPen(faded("white", 0.55) if scale else faded(theme.surface, 0.85), width=0.7)
    return [pg.ScatterPlotItem(*points[placed].T, symbol=symbols, size=sizes, pen=rim, brush=brushes, antialias=True)]


def errors(points: Array, theme: Theme, among: int) -> Items:
    alpha = float(np.interp(len(points), [30, 300], [0.95, 0.35]))
    pen = pg.mkPen(faded(theme.danger, alpha), width=1.4 if len(points) < 100 else 1)
    return [_scatter(points, "o", 1.35 * _row_size(among, theme) + 2, pen)]


def centres(points: Array, theme: Theme) -> Items:
    size = theme.zoom * float(np.interp(len(points), [10, 100, 600], [13, 7, 5]))
    alpha = float(np.interp(len(points), [60, 600], [0.9, 0.45]))
    return [_scatter(points, _CROSS, size, pg.mkPen(faded(theme.text, alpha), width=size / 6))]


def outlines(lines: Array, classes: Array | None, theme: Theme) -> Items:
    if classes is None:
        return _lines(lines, pg.mkPen(faded(theme.text, float(np.interp(len(lines), [8, 100], [0.35, 0.24])))))
    pens = {place: pg.mkPen(class_colour(place, 0.6)) for place in set(classes[: len(lines)].tolist())}
    return [item for place, pen in pens.items() for item in _lines(lines[classes[: len(lines)] == place], pen)]


def rim(lines: Array, theme: Theme) -> Items:
    """The selected unit's outline, with handles that say it can be pulled."""
    handles = lines[:, :: max(1, lines.shape[1] // 4)].reshape(-1, 2)
    pen = pg.mkPen(theme.text, width=1.4)
    return [*_lines(lines, pen), _scatter(handles, "s", 7 * theme.zoom, pen, theme.surface)]


def rings(points: Array, theme: Theme) -> Items:
    few = len(points) < 20
    return [_scatter(points, "o", theme.zoom * (20 if few else 10), pg.mkPen(theme.text, width=2 if few else 1))]


def spokes(starts: Array, ends: Array, theme: Theme, groups: Array | None = None) -> Items:
    """Lines from rows to their centres, tinted by their `groups`; or with none, from a centre to its neighbours."""
    lines = np.stack([starts, ends], axis=1)
    if groups is None:
        return _lines(lines, pg.mkPen(theme.accent, width=2.5))
    tints, alpha = groups % 12, float(np.interp(len(lines), [50, 2000], [0.7, 0.3]))
    pens = {
        tint: pg.mkPen(QColor.fromHslF((0.75 + 0.382 * tint) % 1, 0.55, 0.5, alpha)) for tint in set(tints.tolist())
    }
    return [item for tint, pen in pens.items() for item in _lines(lines[tints == tint], pen)]


def regions(found: Map, scene: Scene, theme: Theme) -> Items:
    surface = rgb(theme.surface)
    if scene.scale:
        colours, strength = ramp(np.linspace(0, 1, 256)), 0.62 * found.confidence
        places = (255 * share(found.value, scene.scale)).astype(int)
    else:
        colours = palette(np.arange(len(scene.classes)))
        places, strength = found.value.astype(int), 0.06 * (found.confidence > 0) + 0.25 * found.confidence
    pixels = surface + (colours.astype(np.float32) - surface)[places] * strength.astype(np.float32)[..., None]
    pixels += (rgb(theme.text) - pixels) * (0.4 * found.boundary).astype(np.float32)[..., None]
    image = pg.ImageItem(pixels.astype(np.uint8), axisOrder="row-major", levels=None, autoLevels=False)
    (left, right), (bottom, top) = found.spans
    image.setRect(QRectF(left, bottom, right - left, top - bottom))
    return [image]


def curves(found: Curves, classes: bool, threshold: float | None, theme: Theme) -> Items:
    items = []
    for place, answer in enumerate(found.answers.T):
        pen = pg.mkPen(class_colour(place) if classes else theme.accent, width=2.4 * theme.zoom)
        items.append(pg.PlotCurveItem(found.x, answer, pen=pen, antialias=True))
    if threshold is not None and not classes:
        items += _lines(
            np.c_[found.x[[0, -1]], [threshold] * 2][None], pg.mkPen(theme.muted, style=Qt.PenStyle.DashLine)
        )
    return items


def parts(found: Curves, colours: Array, chosen: int | None, theme: Theme) -> Items:
    """Each unit's weighted basis, filled down or up to 0."""
    items = []
    for unit, part in zip(found.units.tolist(), found.parts.T, strict=True):
        colour = QColor(*colours[unit].astype(int).tolist())
        pen = pg.mkPen(theme.text, width=2) if unit == chosen else pg.mkPen(faded(colour, 0.8))
        fill = {"fillLevel": 0, "brush": faded(colour, 0.3 if unit == chosen else 0.1)}
        filled = unit == chosen or len(found.units) <= 20
        items.append(pg.PlotCurveItem(found.x[::2], part[::2], pen=pen, antialias=True, **(fill if filled else {})))
    return items


def _row_size(rows: int, theme: Theme) -> float:
    return theme.zoom * float(np.interp(rows, [10, 100, 600, 2500], [16, 9, 7, 5]))


def _scatter(points: Array, symbol: object, size: float, pen: object, colour: str | QColor | None = None) -> Any:
    points = points[np.isfinite(points).all(axis=1)]
    return pg.ScatterPlotItem(*points.T, symbol=symbol, size=size, pen=pen, brush=pg.mkBrush(colour), antialias=True)


def _lines(lines: Array, pen: object) -> Items:
    """(lines, points, 2), as one item."""
    lines = lines[np.isfinite(lines).all(axis=(1, 2))]
    joined = np.tile(np.arange(lines.shape[1])[::-1] > 0, len(lines))
    return [pg.PlotCurveItem(*lines.reshape(-1, 2).T, connect=joined, pen=pen, antialias=True)] if len(lines) else []
