"""Functions that make the graphics items of a plot's layers: regions, curves, rows, centres and the selection.

Points are arrays of shape (n, 2) in data coordinates. Markers get smaller and fainter as their number grows.
"""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.theme import (
    Theme,
    class_colour,
    class_marker,
    class_rgb,
    rgb,
    scale_to_unit,
    viridis_colour,
    viridis_rgb,
    with_alpha,
)
from rbfstudio.gui.widgets.markers import marker_scale
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps import Map, ResponseCurves
from rbfstudio.views.scene import Scene

Items = list[Any]

_COLOUR_STEPS = 16
"""A numeric target is rounded to this many colours, so that many rows can share a brush."""
_CLUSTER_HUES = 12
"""The number of hues that clusters cycle through. Each hue is one graphics item."""
_MANY_ERRORS = 100
"""From this many errors, their rings are drawn thinner."""
_MAX_BAR_POINTS = 4
"""An outline of so few points is a bar along one input, whose handles are its ends."""
_MANY_SELECTED = 20
"""From this many selected points, their rings are drawn smaller."""
_MAX_FILLED_UNITS = 20
"""With more units than this, only the selected unit's curve is filled."""

_CROSS = QPainterPath()
for _arm in (QPointF(0.5, 0), QPointF(0, 0.5)):
    _CROSS.moveTo(-_arm)
    _CROSS.lineTo(_arm)


def make_row_markers(points: Array, scene: Scene, theme: Theme, colour_by_value: bool = True) -> Items:
    """Make a marker for each of the scene's plotted rows, styled by its class or by its target value.

    Rows of the same colour share one brush, because a brush for each row would be twenty times slower. Without
    `colour_by_value`, the rows of a regression are all grey.
    """
    is_finite = np.isfinite(points).all(axis=1)
    y_true = scene.y_true[scene.plotted_rows[is_finite], scene.output]
    scale = scene.colour_range if colour_by_value else None
    if scene.classes:
        groups = y_true
    elif scale:
        groups = (scale_to_unit(y_true, scale) * (_COLOUR_STEPS - 1)).round()
    else:
        groups = np.full(len(y_true), np.nan)
    groups, group_indices = np.unique(np.nan_to_num(groups, nan=-1).astype(int), return_inverse=True)
    styles = np.empty((len(groups), 3), object)
    for style, group in zip(styles, groups.tolist(), strict=True):
        if scene.classes and group >= 0:
            style[:] = class_marker(group), marker_scale(group), pg.mkBrush(class_colour(group))
        else:
            style[:] = "o", 1, pg.mkBrush(theme.faint if group < 0 else viridis_colour(group / (_COLOUR_STEPS - 1)))
    symbols, sizes, brushes = styles[group_indices].T
    sizes = sizes.astype(float) * _choose_marker_size(len(points), theme)
    pen = pg.mkPen(with_alpha("white", 0.55) if scale else with_alpha(theme.surface, 0.85), width=0.7)
    x, y = points[is_finite].T
    return [pg.ScatterPlotItem(x, y, symbol=symbols, size=sizes, pen=pen, brush=brushes, antialias=True)]


def make_error_rings(points: Array, theme: Theme, row_count: int) -> Items:
    """Make a ring around each wrongly predicted row. `row_count`, the number of plotted rows, sets the size."""
    alpha = float(np.interp(len(points), [30, 300], [0.95, 0.35]))
    pen = pg.mkPen(with_alpha(theme.danger, alpha), width=1.4 if len(points) < _MANY_ERRORS else 1)
    return [_make_scatter(points, "o", 1.35 * _choose_marker_size(row_count, theme) + 2, pen)]


def make_centre_markers(points: Array, theme: Theme) -> Items:
    """Make a cross at each centre."""
    size = theme.zoom * float(np.interp(len(points), [10, 100, 600], [13, 7, 5]))
    alpha = float(np.interp(len(points), [60, 600], [0.9, 0.45]))
    return [_make_scatter(points, _CROSS, size, pg.mkPen(with_alpha(theme.text, alpha), width=size / 6))]


def make_outlines(lines: Array, classes: Array | None, theme: Theme) -> Items:
    """Make the outlines (units, points, 2) that show the units' widths, coloured by each unit's class if given."""
    if classes is None:
        alpha = float(np.interp(len(lines), [8, 100], [0.35, 0.24]))
        return _make_lines(lines, pg.mkPen(with_alpha(theme.text, alpha)))
    classes = classes[: len(lines)]
    items = []
    for class_index in set(classes.tolist()):
        items += _make_lines(lines[classes == class_index], pg.mkPen(class_colour(class_index, 0.6)))
    return items


def make_selected_outline(lines: Array, theme: Theme) -> Items:
    """Make the selected unit's outline, with handles to show that it can be dragged."""
    step = lines.shape[1] // 4 if lines.shape[1] > _MAX_BAR_POINTS else lines.shape[1] - 1
    handles = lines[:, ::step].reshape(-1, 2)
    pen = pg.mkPen(theme.text, width=1.4)
    return [*_make_lines(lines, pen), _make_scatter(handles, "s", 7 * theme.zoom, pen, theme.surface)]


def make_selection_rings(points: Array, theme: Theme) -> Items:
    """Make a ring around each selected row or centre."""
    size, width = (20, 2) if len(points) < _MANY_SELECTED else (10, 1)
    return [_make_scatter(points, "o", theme.zoom * size, pg.mkPen(theme.text, width=width))]


def make_spokes(starts: Array, ends: Array, theme: Theme, clusters: Array | None = None) -> Items:
    """Make lines from rows to their centres, coloured by `clusters`; without those, from a centre to its neighbours."""
    lines = np.stack([starts, ends], axis=1)
    if clusters is None:
        return _make_lines(lines, pg.mkPen(theme.accent, width=2.5))
    hue_indices = clusters % _CLUSTER_HUES
    alpha = float(np.interp(len(lines), [50, 2000], [0.7, 0.3]))
    items = []
    for hue_index in set(hue_indices.tolist()):
        hue = (0.75 + 0.382 * hue_index) % 1  # Steps of the golden angle keep consecutive hues far apart.
        items += _make_lines(lines[hue_indices == hue_index], pg.mkPen(QColor.fromHslF(hue, 0.55, 0.5, alpha)))
    return items


def make_regions(grid: Map, scene: Scene, theme: Theme) -> Items:
    """Make an image of the decision regions or the regression surface, fading where the confidence is low."""
    background = rgb(theme.surface)
    if scene.colour_range:
        colours = viridis_rgb(np.linspace(0, 1, 256))
        indices = (255 * scale_to_unit(grid.value, scene.colour_range)).astype(int)
        opacity = 0.62 * grid.confidence
    else:
        colours = class_rgb(np.arange(len(scene.classes)))
        indices = grid.value.astype(int)
        opacity = 0.06 * (grid.confidence > 0) + 0.25 * grid.confidence
    pixels = background + (colours.astype(np.float32) - background)[indices] * opacity.astype(np.float32)[..., None]
    pixels += (rgb(theme.text) - pixels) * (0.4 * grid.boundary).astype(np.float32)[..., None]
    image = pg.ImageItem(pixels.astype(np.uint8), axisOrder="row-major", levels=None, autoLevels=False)
    (left, right), (bottom, top) = grid.spans
    image.setRect(QRectF(left, bottom, right - left, top - bottom))
    return [image]


def make_output_curves(curves: ResponseCurves, is_classification: bool, threshold: float | None, theme: Theme) -> Items:
    """Make a curve for each output along one input and, for a regression, a dashed line at any threshold."""
    items = []
    for index, output in enumerate(curves.predictions.T):
        pen = pg.mkPen(class_colour(index) if is_classification else theme.accent, width=2.4 * theme.zoom)
        items.append(pg.PlotCurveItem(curves.x, output, pen=pen, antialias=True))
    if threshold is not None and not is_classification:
        line = np.array([[curves.x[0], threshold], [curves.x[-1], threshold]])
        items += _make_lines(line[None], pg.mkPen(theme.muted, style=Qt.PenStyle.DashLine))
    return items


def make_contribution_curves(curves: ResponseCurves, colours: Array, selected_unit: int | None, theme: Theme) -> Items:
    """Make a curve of each unit's contribution w·φ to the output, filled to 0."""
    items = []
    for unit, contribution in zip(curves.units.tolist(), curves.contributions.T, strict=True):
        colour, is_selected = QColor(*colours[unit].astype(int).tolist()), unit == selected_unit
        pen = pg.mkPen(theme.text, width=2) if is_selected else pg.mkPen(with_alpha(colour, 0.8))
        fill = {}
        if is_selected or len(curves.units) <= _MAX_FILLED_UNITS:
            fill = {"fillLevel": 0, "brush": with_alpha(colour, 0.3 if is_selected else 0.1)}
        items.append(pg.PlotCurveItem(curves.x[::2], contribution[::2], pen=pen, antialias=True, **fill))
    return items


def _choose_marker_size(row_count: int, theme: Theme) -> float:
    return theme.zoom * float(np.interp(row_count, [10, 100, 600, 2500], [16, 9, 7, 5]))


def _make_scatter(points: Array, symbol: object, size: float, pen: object, fill: str | QColor | None = None) -> Any:
    points = points[np.isfinite(points).all(axis=1)]
    return pg.ScatterPlotItem(*points.T, symbol=symbol, size=size, pen=pen, brush=pg.mkBrush(fill), antialias=True)


def _make_lines(lines: Array, pen: object) -> Items:
    """Make one item that draws all the finite polylines of an array of shape (lines, points, 2)."""
    lines = lines[np.isfinite(lines).all(axis=(1, 2))]
    if not len(lines):
        return []
    joins_next = np.ones(lines.shape[:2], bool)
    joins_next[:, -1] = False
    return [pg.PlotCurveItem(*lines.reshape(-1, 2).T, connect=joins_next.ravel(), pen=pen, antialias=True)]
