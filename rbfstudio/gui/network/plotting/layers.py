"""Functions that make the graphics items of a plot's layers: curves, rows, centres and the selection.

Points are arrays of shape (n, 2) in data coordinates. Markers get smaller and fainter as their number grows.
"""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.network.plotting.labels import Label
from rbfstudio.gui.network.plotting.surface import choose_ink, get_scale_colour, to_scale_steps
from rbfstudio.gui.theme import Theme, class_colour, class_marker, with_alpha
from rbfstudio.gui.widgets.markers import marker_scale
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.responses import ResponseCurves
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import format_symbol

Items = list[Any]

BAND_OPACITY = 0.16
"""A band is this faint, so that the rows and the curve show through it."""
_FADE_STEPS = 2
"""Rows fade in this many steps, so that many of them can share a brush."""
_FAINTEST_OPACITY, _FAINTEST_SIZE = 0.3, 0.75
"""The opacity of a row that is far from the slice, and its size relative to a near one."""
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
_CROSS.setFillRule(Qt.FillRule.WindingFill)
_CROSS.addRect(-0.5, -0.12, 1, 0.24)
_CROSS.addRect(-0.12, -0.5, 0.24, 1)
_CROSS = _CROSS.simplified()


def round_nearness(nearness: Array) -> Array:
    """Round each row's nearness to the slice, from 0 to 1, to the steps in which rows fade."""
    return np.asarray((nearness * _FADE_STEPS).round() / _FADE_STEPS)


def make_row_markers(
    points: Array, scene: Scene, theme: Theme, colour_by_value: bool = True, nearness: Array | None = None
) -> Items:
    """Make a marker for each of the scene's plotted rows, styled by its class or by its target value.

    Rows that look the same share one brush, because a brush for each row would be twenty times slower. Without
    `colour_by_value`, the rows of a regression are all grey. A row with a `nearness` under 1 is faded, and lies under
    the others.
    """
    nearness = np.ones(len(points)) if nearness is None else nearness
    order = np.argsort(nearness, kind="stable")
    order = order[np.isfinite(points[order]).all(axis=1)]
    y_true = scene.y_true[scene.plotted_rows[order], scene.output]
    scale = scene.colour_range if colour_by_value else None
    colours = np.full(len(y_true), -1)
    if scene.classes or scale:
        known = ~np.isnan(y_true)
        colours[known] = to_scale_steps(y_true[known], scale) if scale else y_true[known]
    looks, look_indices = np.unique(colours + 1j * nearness[order], return_inverse=True)
    full_size = _choose_marker_size(len(points), theme)
    rim_opacity = float(np.interp(len(points), [100, 1500], [0.85, 0.5])) if scale else 0.85
    styles = np.empty((len(looks), 4), object)
    for style, index, near in zip(styles, looks.real.astype(int).tolist(), looks.imag.tolist(), strict=True):
        if scene.classes and index >= 0:
            symbol, size, colour = class_marker(index), marker_scale(index), class_colour(index)
        else:
            symbol, size, colour = "o", 1, QColor(theme.faint) if index < 0 else get_scale_colour(index)
        opacity = _FAINTEST_OPACITY + (1 - _FAINTEST_OPACITY) * near
        # A row that is predicted well has the colour of the surface under it, so only its rim shows where it is.
        rim = choose_ink(index) if scale else QColor(theme.surface)
        pen = pg.mkPen(with_alpha(rim, rim_opacity * opacity), width=max(0.7, full_size / 11) if scale else 0.7)
        size *= full_size * (_FAINTEST_SIZE + (1 - _FAINTEST_SIZE) * near)
        style[:] = symbol, size, pen, pg.mkBrush(with_alpha(colour, opacity))
    symbols, sizes, rims, brushes = styles[look_indices].T
    x, y = points[order].T
    return [pg.ScatterPlotItem(x, y, symbol=symbols, size=sizes.astype(float), pen=rims, brush=brushes, antialias=True)]


def make_error_rings(points: Array, theme: Theme, row_count: int) -> Items:
    """Make a ring around each wrongly predicted row. `row_count`, the number of plotted rows, sets the size."""
    alpha = float(np.interp(len(points), [30, 300], [0.95, 0.35]))
    pen = pg.mkPen(with_alpha(theme.danger, alpha), width=1.4 if len(points) < _MANY_ERRORS else 1)
    return [_make_scatter(points, "o", 1.35 * _choose_marker_size(row_count, theme) + 2, pen)]


def make_centre_markers(points: Array, theme: Theme) -> Items:
    """Make a cross at each centre, with a rim that sets it off from any surface."""
    size = theme.zoom * float(np.interp(len(points), [10, 100, 600], [13, 9, 6]))
    alpha = float(np.interp(len(points), [60, 600], [1, 0.55]))
    rim = pg.mkPen(with_alpha(theme.surface, 0.8 * alpha), width=0.8)
    return [_make_scatter(points, _CROSS, size, rim, with_alpha(theme.text, alpha))]


def make_centre_labels(centres: Array, units: list[int], theme: Theme) -> list[Label]:
    """Make a label with the name of each of these units, to go beside its centre."""
    ink, fill = QColor(theme.text), with_alpha(theme.surface, 0.6)
    return [Label(format_symbol("φ", unit), centres[[unit]], ink, fill, is_beside=True) for unit in units]


def make_outlines(lines: Array, classes: Array | None, theme: Theme) -> Items:
    """Make the outlines (units, points, 2) that show the units' widths, coloured by each unit's class if given."""
    if classes is None:
        alpha = float(np.interp(len(lines), [8, 100], [0.45, 0.28]))
        return _make_lines(lines, pg.mkPen(with_alpha(theme.text, alpha)))
    classes = classes[: len(lines)]
    items = []
    for class_index in set(classes.tolist()):
        items += _make_lines(lines[classes == class_index], pg.mkPen(class_colour(class_index, 0.55)))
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


def make_output_curves(curves: ResponseCurves, is_classification: bool, theme: Theme) -> Items:
    """Make a curve for each output along one input, and a dashed line where the decision changes."""
    items = []
    for index, output in enumerate(curves.predictions.T):
        pen = pg.mkPen(class_colour(index) if is_classification else theme.accent, width=2.4 * theme.zoom)
        items.append(pg.PlotCurveItem(curves.x, output, pen=pen, antialias=True))
    if curves.cutoff:
        height, class_index = curves.cutoff
        line = np.array([[curves.x[0], height], [curves.x[-1], height]])
        colour = theme.muted if class_index is None else class_colour(class_index)
        items += _make_lines(line[None], pg.mkPen(colour, style=Qt.PenStyle.DashLine))
    return items


def make_band(outline: Array, theme: Theme) -> Items:
    """Make the band of a prediction interval from its outline, (points, 2)."""
    band = QGraphicsPathItem(pg.arrayToQPath(*outline.T))
    band.setPen(pg.mkPen(None))
    band.setBrush(with_alpha(theme.accent, BAND_OPACITY))
    return [band]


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
    return theme.zoom * float(np.interp(row_count, [4, 20, 100, 600, 2500], [22, 14, 9, 7, 5]))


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
