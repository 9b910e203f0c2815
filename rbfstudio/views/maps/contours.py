"""The lines on a map: its decision boundaries, and its contours with the places where their labels can go."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator

from rbfstudio.data.fields import Field
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.maps.responses import Map
from rbfstudio.views.scene import Scene

_KEY_CONTOURS, _MIN_CONTOURS = 10, 4
"""The step between contours cuts the colour scale into at most the first number of bands, and a flatter map into about
the second."""

_MIN_STEP = 0.002
"""The least step, as a fraction of the colour scale. Finer contours would only trace rounding errors."""

_MAX_OVERSHOOT = 0.5
"""Contours go this fraction of the colour scale beyond its ends. Further out, a steep surface would be all lines."""

_FEW_CLASSES = 4
"""With more classes than this, the regions are named, and there is room for only one contour in each."""

_PROBABILITIES, _PROBABILITIES_OF_MANY = (0.9, 0.7), (0.9,)
"""The contours of the predicted class's probability, in the order in which they get labels."""

_PROBABILITIES_OF_DEAREST, _MAX_NAME_LENGTH = (0.5, 0.9, 0.1), 14
"""With costs, the predicted class may be an unlikely one. So the contours are of the dearest class, and name it."""

_MIN_LABELLED_LENGTH, _MIN_NAMED_AREA = 0.25, 0.012
"""A shorter contour or a smaller region has no label. The map's sides count as 1."""

_MAX_LABELS = 10
"""The levels share this many labels, though each can have one."""

_LABEL_PLACES, _AVOIDED_ROWS = 16, 500
"""A label is offered this many places, which are ranked by their distance from at most this many rows."""

_MIN_POSITIONAL = 1e-7
"""A smaller number is written with an exponent."""

_CLEARANCE = 0.08
"""A label needs no more room than this, as a fraction of the map's sides."""


@dataclass(frozen=True, eq=False)
class Contour:
    """The lines on which a map has one value.

    Attributes
    ----------
    level, text
        The value, and its label.
    lines
        The lines, each (points, 2).
    places
        For each of the longest lines, the points at which its label can go, (places, 2), best first.
    """

    level: float
    text: str
    lines: list[Array]
    places: list[Array]


def trace_boundaries(grid: Map) -> list[Array]:
    """Trace the lines between the classes, or along the threshold. Each is (points, 2)."""
    if grid.margin is None:
        return []
    if grid.is_thresholded:
        return _trace(grid, grid.margin, [0])[0]
    lines = []
    # Each class is traced against the later ones only, so that no boundary is drawn twice.
    for index in np.flatnonzero(np.bincount(grid.value.ravel()))[:-1]:
        margins = np.where(grid.value == index, grid.margin, -grid.margin)
        lines += _trace(grid, np.ma.masked_where(grid.value < index, margins), [0])[0]
    return lines


def trace_contours(grid: Map, plane: Plane) -> list[Contour]:
    """Trace a numeric output at round levels, or a class's probability. Labels avoid the rows."""
    scene = plane.scene
    rows = plane.locate_rows(scene.plotted_rows)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if scene.colour_range:
        heights, levels = grid.value, choose_levels(*_measure_range(grid, rows), scene.colour_range)
        texts = [format_round_number(level) for level in levels]
    elif grid.probability is not None and scene.model and (costs := scene.model.class_costs) is not None:
        heights, levels = grid.probability, list(_PROBABILITIES_OF_DEAREST)
        name = scene.classes[costs.argmax()]
        name = name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"
        texts = [f"{level:.0%} {name}" for level in levels]
    elif grid.probability is not None:
        heights = grid.probability
        levels = list(_PROBABILITIES if len(scene.classes) <= _FEW_CLASSES else _PROBABILITIES_OF_MANY)
        texts = [f"{level:.0%}" for level in levels]
    else:
        return []
    return trace_levels(grid, plane.fields, heights, dict(zip(levels, texts, strict=True)), rows)


def trace_levels(
    grid: Map, fields: Sequence[Field], heights: Array, levels: Mapping[float, str], rows: Array
) -> list[Contour]:
    """Trace `heights`, which lie on a map of two fields, at each level. Its text avoids the `rows`, (rows, 2)."""
    rows = rows[:: 1 + len(rows) // _AVOIDED_ROWS]
    heights = np.ma.masked_where(_find_steps(grid, fields), heights)
    contours = []
    for (level, text), lines in zip(levels.items(), _trace(grid, heights, list(levels)), strict=True):
        longest = sorted(lines, key=len, reverse=True)[: max(1, _MAX_LABELS // len(levels))]
        places = [_find_label_places(grid, line, rows) for line in longest]
        contours.append(Contour(level, text, lines, [points for points in places if len(points)]))
    return contours


def locate_regions(grid: Map, scene: Scene) -> dict[int, Array]:
    """Find places for the name of each class's region, best first, if colours alone would not tell the classes."""
    if len(scene.classes) <= _FEW_CLASSES or grid.is_thresholded:
        return {}
    points, places = np.stack(np.meshgrid(*grid.ticks), axis=-1), {}
    areas = np.bincount(grid.value.ravel()) / grid.value.size
    for index in np.flatnonzero(areas >= _MIN_NAMED_AREA).tolist():
        inside = points[grid.value == index]
        distances = np.hypot(*((inside - inside.mean(axis=0)) / np.ptp(grid.spans, axis=1)).T)
        places[index] = inside[np.argsort(distances)[:: 1 + len(inside) // _LABEL_PLACES]]
    return places


def choose_levels(low: float, high: float, colour_range: tuple[float, float]) -> list[float]:
    """Choose round levels for a surface that runs from `low` to `high`: multiples of 1, 2 or 5 times a power of ten."""
    extent = colour_range[1] - colour_range[0]
    low, high = (
        max(low, colour_range[0] - _MAX_OVERSHOOT * extent),
        min(high, colour_range[1] + _MAX_OVERSHOOT * extent),
    )
    if not (extent > 0 and high - low > _MIN_STEP * extent):
        return []
    wanted = max(min(extent / _KEY_CONTOURS, (high - low) / _MIN_CONTOURS), _MIN_STEP * extent)
    power = 10.0 ** math.floor(math.log10(wanted))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= wanted)
    return [multiple * step for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)]


def format_round_number(number: float) -> str:
    """Format a round number in full, with separators between the thousands and without floating-point noise."""
    text = f"{number + 0.0:,.12g}"  # Adding 0.0 turns −0 into 0.
    if _MIN_POSITIONAL <= abs(number) < 1:
        text = np.format_float_positional(float(text))
    return text.replace("-", "−")


def _measure_range(grid: Map, rows: Array) -> tuple[float, float]:
    """Return a surface's lowest and highest value where the rows are, since the margins may hold impossible ones."""
    lows, highs = rows.min(axis=0, initial=np.inf), rows.max(axis=0, initial=-np.inf)
    across, down = ((ticks >= low) & (ticks <= high) for ticks, low, high in zip(grid.ticks, lows, highs, strict=True))
    values = grid.value[np.ix_(down, across)] if across.any() and down.any() else grid.value
    return float(values.min()), float(values.max())


def _find_steps(grid: Map, fields: Sequence[Field]) -> Array:
    """Mark the cells where a category's next level starts. The surface jumps there, and the contours would pile up."""
    across, down = (
        (np.diff(ticks.round(), prepend=ticks[0].round()) != 0) & bool(field.levels)
        for ticks, field in zip(grid.ticks, fields, strict=True)
    )
    return np.asarray(down[:, None] | across)


def _trace(grid: Map, heights: Array, levels: list[float]) -> list[list[Array]]:
    """Return the lines of each level of `heights`, which has a value for each of the map's cells."""
    x, y = grid.ticks
    generator = contour_generator(x, y, heights, line_type="Separate")
    return [[np.asarray(line) for line in generator.lines(level)] for level in levels]


def _find_label_places(grid: Map, line: Array, rows: Array) -> Array:
    """Return points along a line, first those that are clear of the rows and the edges. A short line has none."""
    low, size = np.transpose(grid.spans)[0], np.ptp(grid.spans, axis=1)
    along = np.r_[0, np.hypot(*np.diff(line / size, axis=0).T).cumsum()]
    if along[-1] < _MIN_LABELLED_LENGTH:
        return line[:0]
    fractions = (np.arange(_LABEL_PLACES) + 0.5) / _LABEL_PLACES
    places = np.column_stack([np.interp(fractions * along[-1], along, coordinates) for coordinates in line.T])
    from_edges = 0.5 - abs((places - low) / size - 0.5).max(axis=1)
    from_rows = np.linalg.norm((places[:, None] - rows) / size, axis=2).min(axis=1, initial=_CLEARANCE)
    return np.asarray(places[np.lexsort((abs(fractions - 0.5), -np.minimum(from_edges, from_rows)))])
