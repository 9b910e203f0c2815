"""One response over two inputs, on the even grid that the contour map and the relief share."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.data.fields import Field
from rbfstudio.errors import StudioError
from rbfstudio.explore.profiles import Surface, compute_surface
from rbfstudio.plugin.types import Array
from rbfstudio.views.explore.axis import Axis, choose_ticks, format_tick
from rbfstudio.views.explore.profiler import Profiler
from rbfstudio.views.maps.contours import Contour, trace_levels
from rbfstudio.views.maps.responses import Map

MAX_LEVELS = 60
"""A category with more levels has no surface."""
_MIN_POINTS, _MAX_POINTS, _MAX_VALUES = 15, 81, 1e7
"""The network is computed at between this many points a side, as this number of values in all allows."""
_CELLS = 240
"""The surface is interpolated to about this many cells a side."""
_MAX_CONTOURS, _MAX_ROWS = 16, 120
_BLUR_WIDTH, _EDGE_SHARPNESS = 0.017, 5
"""The edge of the data is blurred over this fraction of an axis, and then made this many times as steep."""
_MIN_RELIEF = 0.02
"""The colours span at least this fraction of the response's usual range, so that a flat surface looks flat."""


@dataclass(frozen=True, eq=False)
class PairSurface:
    """A surface, ready to be drawn.

    Attributes
    ----------
    computed
        The network's own values, before interpolation.
    grid, outside
        The response in each cell, and how far outside the data that is, from 0 to 1. Levels lie at 0, 1, 2 and so on.
    fields
        The two inputs, with only the levels that are on the axes.
    colour_range
        The values at the ends of the colour scale, which are the surface's own, but for wild ones outside the data.
    rows, opacities
        The rows near the slice, (rows, 2), in the grid's units.
    """

    profiler: Profiler
    response: int
    setting: Array
    computed: Surface
    axes: tuple[Axis, ...]
    fields: tuple[Field, ...]
    grid: Map
    outside: Array
    colour_range: tuple[float, float]
    contours: list[Contour]
    rows: Array
    opacities: Array
    prediction: float

    @staticmethod
    def compute(profiler: Profiler, setting: Array, pair: tuple[int, int], response: int) -> "PairSurface":
        """Compute a response over a pair of inputs, with the others held at `setting`."""
        space, axes = profiler.space, tuple(map(profiler.get_axis, pair))
        for axis in axes:
            if len(axis.factor.codes) > MAX_LEVELS:
                raise StudioError(f"'{axis.factor.name}' has more than {MAX_LEVELS} levels, too many for a surface.")
        points = int(np.clip(math.sqrt(_MAX_VALUES / len(setting)), _MIN_POINTS, _MAX_POINTS))
        computed = compute_surface(space, setting, *pair, points)
        across, down = _interpolate(axes[0], computed.x), _interpolate(axes[1], computed.y)
        values = computed.predictions[..., response]
        heights = down @ values @ across.T
        # Blurring the edge of the data and sharpening it again rounds off the steps of the grid.
        blurred = down @ _blur(axes[1], computed.y) @ computed.is_outside @ (across @ _blur(axes[0], computed.x)).T
        outside = (0.5 + _EDGE_SHARPNESS * (blurred - 0.5)).clip(0, 1)

        plausible = np.r_[profiler.spans[response], values[~computed.is_outside]]
        low, high = np.clip([values.min(), values.max()], plausible.min(), plausible.max()).tolist()
        margin = max(_MIN_RELIEF * float(np.ptp(profiler.spans[response])) - (high - low), 0) / 2
        colour_range = low - margin, high + margin
        if profiler.has_classes:
            colour_range = max(colour_range[0], 0), min(colour_range[1], 1)
        spans = [_get_span(axis) for axis in axes]
        grid = Map(spans, False, heights, np.ones_like(heights))
        fields = tuple(
            replace(each.field, levels=tuple(each.field.levels[code] for code in each.codes))
            for each in (axis.factor for axis in axes)
        )
        ((near, opacities),) = profiler.near_rows.find(setting, [pair], _MAX_ROWS)
        rows = _locate(axes, profiler.scene.values[np.ix_(near, np.array(pair))])
        is_known = np.isfinite(rows).all(axis=1)
        levels = {
            level: f"{100 * level:.4g}%" if profiler.has_classes else format_tick(level, max(map(abs, colour_range)))
            for level in choose_ticks(*colour_range, _MAX_CONTOURS)
            if not (profiler.has_classes and round(level, 6) in (0, 1))
        }
        contours = trace_levels(grid, fields, heights, levels, rows[is_known])
        if any(
            field.levels for field in fields
        ):  # Each level has lines of its own, which are too short for the usual labels.
            contours = [replace(each, places=[line[[len(line) // 4]] for line in each.lines]) for each in contours]
        return PairSurface(
            profiler, response, setting, computed, axes, fields, grid, outside, colour_range, contours,
            rows[is_known], opacities[is_known], float(space.predict(setting[None])[0, response]),
        )  # fmt: skip

    @property
    def name(self) -> str:
        """The response's name."""
        return self.profiler.space.responses[self.response]

    @property
    def position(self) -> Array:
        """Where the setting lies, in the grid's units. It is NaN where an input is missing."""
        return np.asarray(_locate(self.axes, self.setting[None, list(self.computed.factors)])[0])

    def pick(self, x: float, y: float) -> Array:
        """Return the setting with its two inputs moved to a point of the grid."""
        setting = np.array(self.setting)
        for factor, axis, place, (low, high) in zip(
            self.computed.factors, self.axes, (x, y), self.grid.spans, strict=True
        ):
            setting[factor] = axis.pick((place - low) / (high - low))
        return setting

    def format_value(self, value: float) -> str:
        """Write a value of the response."""
        return self.profiler.format_response(self.response, value, np.array(self.colour_range) / 10)


def _get_span(axis: Axis) -> tuple[float, float]:
    factor = axis.factor
    return (-0.5, len(factor.codes) - 0.5) if factor.is_category else (factor.low, factor.high)


def _locate(axes: tuple[Axis, ...], values: Array) -> Array:
    """Convert values of the two inputs, (rows, 2), to the grid's units."""
    spans = np.array([_get_span(axis) for axis in axes])
    fractions = np.column_stack([axis.to_fractions(column) for axis, column in zip(axes, values.T, strict=True)])
    return np.asarray(spans[:, 0] + fractions * np.ptp(spans, axis=1))


def _interpolate(axis: Axis, values: Array) -> Array:
    """Return the matrix, (cells, values), that spreads values over even cells: linearly, or as steps for levels."""
    identity = np.eye(len(values))
    if axis.factor.is_category:
        return np.repeat(identity, math.ceil(_CELLS / len(values)), axis=0)
    middles = (np.arange(_CELLS) + 0.5) / _CELLS
    return np.column_stack([np.interp(middles, axis.to_fractions(values), column) for column in identity])


def _blur(axis: Axis, values: Array) -> Array:
    """Return the matrix, (values, values), that takes a Gaussian mean of each value's neighbours. Levels have none."""
    if axis.factor.is_category:
        return np.eye(len(values))
    places = axis.to_fractions(values)
    weights = np.exp(-0.5 * ((places[:, None] - places) / _BLUR_WIDTH) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
