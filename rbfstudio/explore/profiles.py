"""Slices through a model: how the responses change with one factor or with two, while the others are held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rbfstudio.data.input_codes import CYCLES
from rbfstudio.errors import StudioError
from rbfstudio.explore.factors import to_frame
from rbfstudio.explore.space import Space
from rbfstudio.model.annotation import append_columns
from rbfstudio.model.intervals import DEFAULT_LEVEL, check_level
from rbfstudio.plugin.types import Array

DEFAULT_POINTS = 41

_MAX_POINTS = 10_000

_MAX_BATCH_CELLS = 2**21
"""The curves of a very wide table are split into batches of about this many values, which bounds the memory."""

_MIN_POINTS_PER_CYCLE = 4

_INTERACTION_QUANTILES = np.array([0.1, 0.9])
"""An interaction is shown by moving another factor to these quantiles."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The responses along one factor.

    Attributes
    ----------
    factor, grid
        The factor's index, and the values that it takes, (points,).
    predictions, bounds
        The responses, (points, responses), and their intervals, (points, responses, 2), if the model has any.
    is_outside
        Where the curve has left the data, (points,).
    interactions
        The responses again, with one other factor moved, (curves, points, responses). Curves that are not parallel to
        `predictions` show an interaction.
    """

    factor: int
    grid: Array
    predictions: Array
    bounds: Array | None
    is_outside: Array
    interactions: Array

    def to_frame(self, space: Space, responses: Sequence[int]) -> pl.DataFrame:
        """Return the factor, `prediction`, `low`, `high` and `outside`. Several responses add their names."""
        columns = []
        for response in responses:
            suffix = f"_{space.model.target.outputs[response]}" if len(responses) > 1 else ""
            ends = np.full((len(self.grid), 2), np.nan) if self.bounds is None else self.bounds[:, response]
            for name, values in (
                ("prediction", self.predictions[:, response]),
                ("low", ends[:, 0]),
                ("high", ends[:, 1]),
            ):
                columns.append(pl.Series(name + suffix, values, nan_to_null=True))
        frame = space.factors[self.factor].to_series(self.grid).to_frame()
        return append_columns(frame, [*columns, pl.Series("outside", self.is_outside)])


@dataclass(frozen=True, eq=False)
class Profile:
    """The curves through one setting, and the responses and intervals at the setting itself."""

    setting: Array
    prediction: Array
    bounds: Array | None
    is_outside: bool
    curves: tuple[Curve, ...]


@dataclass(frozen=True, eq=False)
class Surface:
    """The responses over a grid of two factors, (y, x, responses), and where that has left the data, (y, x)."""

    factors: tuple[int, int]
    x: Array
    y: Array
    predictions: Array
    is_outside: Array

    def to_frame(self, space: Space) -> pl.DataFrame:
        """Return a row for each point of the grid: the two factors, every response, and `outside`."""
        values = np.column_stack([axis.ravel() for axis in np.meshgrid(self.x, self.y)])
        columns = map(pl.Series, space.responses, self.predictions.reshape(len(values), -1).T)
        frame = to_frame([space.factors[i] for i in self.factors], values)
        return append_columns(frame, [*columns, pl.Series("outside", self.is_outside.ravel())])


def compute_profile(
    space: Space,
    setting: Array,
    factors: Sequence[int] | None = None,
    points: int = DEFAULT_POINTS,
    level: float = DEFAULT_LEVEL,
    interactions: int = 0,
) -> Profile:
    """Compute a curve along each factor, through a setting. All their points are predicted in one batch.

    Parameters
    ----------
    factors
        The indices of the factors. By default, all that vary, with the most important first.
    points
        The most points on a curve of a number or a date.
    level
        The level of the intervals.
    interactions
        Each curve is repeated with each of this many other factors, the most important, at a low and at a high value.
    """
    check_level(level)
    _check_points(points)
    factors = space.order if factors is None else factors
    if len(factors) > 1 and len(factors) * points * len(setting) > _MAX_BATCH_CELLS:
        halves = factors[: len(factors) // 2], factors[len(factors) // 2 :]
        first, second = (compute_profile(space, setting, half, points, level, interactions) for half in halves)
        return replace(first, curves=first.curves + second.curves)
    grids = [_make_grid(space, setting, i, points) for i in factors]
    lines = [_vary(setting, i, grid) for i, grid in zip(factors, grids, strict=True)]
    values = np.vstack([setting, *lines])
    predictions, bounds = space.predict_with_bounds(values, level)
    is_outside = space.is_outside(values)
    moved = _predict_interactions(space, factors, lines, interactions)

    curves, start = [], 1
    for factor, grid, others in zip(factors, grids, moved, strict=True):
        rows = slice(start, start + len(grid))
        band = None if bounds is None else bounds[rows]
        curves.append(Curve(factor, grid, predictions[rows], band, is_outside[rows], others))
        start = rows.stop
    return Profile(setting, predictions[0], None if bounds is None else bounds[0], bool(is_outside[0]), tuple(curves))


def compute_surface(space: Space, setting: Array, first: int, second: int, points: int = 61) -> Surface:
    """Compute the responses over a grid of two factors, of which `first` is x. The others are held at `setting`."""
    _check_points(points)
    if first == second:
        raise StudioError(f"A surface needs two different inputs, and both are '{space.factors[first].name}'.")
    x, y = (_make_grid(space, setting, i, points) for i in (first, second))
    values = _vary(setting, first, np.tile(x, len(y)))
    values[:, second] = np.repeat(y, len(x))
    predictions = space.predict(values).reshape(len(y), len(x), -1)
    return Surface((first, second), x, y, predictions, space.is_outside(values).reshape(len(y), len(x)))


def _make_grid(space: Space, setting: Array, index: int, points: int) -> Array:
    """Choose the values along one factor.

    A grid of dates that is too coarse to follow the time of day, or the day of the week, would zigzag. So it moves in
    whole days or weeks from the setting instead.
    """
    factor, encoder = space.factors[index], space.model.encoder
    grid = factor.make_grid(points)
    if factor.field.kind != "date" or not factor.varies or np.isnan(setting[index]):
        return grid
    step, codes = (factor.high - factor.low) / (points - 1), encoder.codes[encoder.sources == index]
    periods = [cycle.days for cycle in CYCLES if cycle.sine in codes and cycle.days.is_integer()]
    if not (period := max((days for days in periods if days < _MIN_POINTS_PER_CYCLE * step), default=0)):
        return grid
    step = period * np.ceil(step / period)
    aligned = np.arange(factor.low + (setting[index] - factor.low) % period, factor.high, step)
    return aligned if len(aligned) > 1 else grid


def _vary(setting: Array, factor: int, grid: Array) -> Array:
    """Repeat a setting with one factor at each value of a grid."""
    values = np.tile(np.asarray(setting, float), (len(grid), 1))
    values[:, factor] = grid
    return values


def _predict_interactions(space: Space, factors: Sequence[int], lines: list[Array], count: int) -> list[Array]:
    """Predict each factor's line of settings again, with each of `count` other factors moved down and up."""
    leading = space.order[: count + 1] if count else ()
    marginals, encoder = space.model.input_summary.marginals, space.model.encoder
    moves = [
        (i, value) for i in leading for value in marginals.compute_known_values(encoder, i, _INTERACTION_QUANTILES)
    ]
    blocks = []
    for factor, line in zip(factors, lines, strict=True):
        own_moves = [move for move in moves if move[0] != factor][: count * len(_INTERACTION_QUANTILES)]
        block = np.tile(line, (len(own_moves), 1, 1))
        for copy, (other, value) in zip(block, own_moves, strict=True):
            copy[:, other] = value
        blocks.append(block)
    rows = [block.reshape(-1, len(space.factors)) for block in blocks]
    predictions = space.predict(np.vstack(rows)) if any(map(len, rows)) else np.empty((0, len(space.responses)))
    parts = np.split(predictions, np.cumsum([len(part) for part in rows], dtype=int))
    return [part.reshape(*block.shape[:2], len(space.responses)) for part, block in zip(parts, blocks, strict=False)]


def _check_points(points: object) -> None:
    if not (isinstance(points, int | np.integer) and 2 <= points <= _MAX_POINTS):
        raise StudioError(f"The number of points must be a whole number from 2 to {_MAX_POINTS:,}, not {points!r}.")
