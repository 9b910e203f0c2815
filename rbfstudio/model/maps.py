"""Rows, centres and a network's response, seen along one or two columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rbfstudio.data.fields import Field
from rbfstudio.model.model import Model
from rbfstudio.model.scene import Scene
from rbfstudio.plugin.types import Array

Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Plane:
    """A scene along two of its fields; or along one, with the target or the class probabilities upwards."""

    scene: Scene
    axes: Sequence[int]

    @property
    def fields(self) -> list[Field]:
        upwards = "probability" if self.scene.classes else "".join(self.scene.table.names("target")[:1])
        return [*(self.scene.fields[axis] for axis in self.axes), Field(upwards)][:2]

    def rows(self, rows: Array) -> Array:
        """Their points, (rows, 2). Where they would pile up they are shaken apart, always by the same amount."""
        shake = (rows[:, None] * (0.7548776662, 0.5698402910)) % 1 - 0.5
        points = self.scene.values[rows][:, self.axes]
        if len(self.axes) == 1:
            points = np.c_[points, 0.08 * shake[:, 1] - 0.1 if self.scene.classes else self.scene.truth[rows, 0]]
        return np.asarray(points + 0.7 * shake * self.shaken)

    @cached_property
    def shaken(self) -> list[bool]:
        """For each direction, whether it is a category or a few whole numbers that many rows share."""
        found = [False, False]
        for side, axis in enumerate(self.axes):
            values = self.scene.values[self.scene.drawn, axis]
            distinct = np.unique(values[~np.isnan(values)])
            crowded = len(values) > 50 * len(distinct) and not (distinct % 1).any() and np.ptp(distinct) < 40
            found[side] = crowded or bool(self.fields[side].levels)
        return found

    @cached_property
    def centres(self) -> Array:
        """Their points, (units, 2). Along one field they lie on the curve, or above the probabilities."""
        units = self.scene.units
        if not (units and self.scene.model):
            return np.empty((0, 2))
        heights = np.full(len(units.leaning), 1.07) if self.scene.classes else units.leaning
        return np.asarray(np.c_[units.centres[:, self.axes], heights][:, :2])

    @cached_property
    def radii(self) -> Array | None:
        """Each unit's width along the two fields, in the table's units, where it has one."""
        model = self.scene.model
        if not model or len(self.axes) < 2 or model.network.hidden.projection is not None:
            return None
        if any(field.levels for field in self.fields):
            return None
        inputs = np.searchsorted(model.encoder.sources, self.axes)
        widths = np.broadcast_to(model.network.widths.T, model.network.centres.T.shape).T
        return np.asarray(widths[:, inputs] * model.encoder.scale[inputs])

    @cached_property
    def scale(self) -> Span | None:
        """The values of the first numeric target that the ends of a colour scale stand for."""
        scene = self.scene
        if scene.classes or len(self.axes) < 2 or not scene.table.names("target"):
            return None
        values = scene.truth[scene.drawn, 0] if len(scene.drawn) or not scene.units else scene.units.leaning
        values = values[np.isfinite(values)]
        low, high = np.quantile(values, [0.01, 0.99], method="nearest") if len(values) else (0, 1)
        return float(low), float(high)

    def spans(self) -> list[Span]:
        """Ranges that hold the rows and the centres, with a margin."""
        spans = []
        for along in np.vstack([self.rows(self.scene.drawn), self.centres]).T:
            along = along[np.isfinite(along)]
            low, high = (along.min(), along.max()) if len(along) else (0, 1)
            margin = (0.06 if len(along) > 20 else 0.3) * (high - low) or 1
            spans.append((float(low - margin), float(high + margin)))
        return [spans[0], (-0.2, 1.15)] if len(self.axes) == 1 and self.scene.classes else spans


@dataclass(frozen=True, eq=False)
class Map:
    """Arrays of (y, x) cells over `spans`.

    value       the winning class's place, or the first output
    confidence  how far the winner's probability exceeds the runner-up's; 1 for numbers
    boundary    how much of each cell a line between the classes covers
    """

    spans: Sequence[Span]
    value: Array
    confidence: Array
    boundary: Array


def decision_map(plane: Plane, model: Model, spans: Sequence[Span], size: tuple[int, int]) -> Map:
    """About a cell for each pixel of `size`, or fewer for a network that is costly to evaluate."""
    network = model.network
    cost = network.units + 20 * (network.centres.shape[1] + len(network.spread))
    shrink = min(1, (8e7 / cost / (size[0] * size[1])) ** 0.5)
    nx, ny = (max(16, round(pixels * shrink)) for pixels in size)
    ticks = [low + (high - low) * (np.arange(n) + 0.5) / n for (low, high), n in zip(spans, (nx, ny), strict=True)]
    outputs = _respond(plane, model, np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2))
    if not model.target.labels:
        return Map(spans, outputs[:, 0].reshape(ny, nx), np.ones((ny, nx)), np.zeros((ny, nx)))

    cells, chances = np.arange(len(outputs)), network.probabilities(outputs)
    first = outputs.argmax(axis=1)
    others = outputs.copy()
    others[cells, first] = -np.inf
    second = others.argmax(axis=1)

    def lead(of: Array) -> Array:
        of = of.reshape(len(cells), -1)
        return np.asarray(of[cells, first] - of[cells, second]).reshape(ny, nx)

    # The winner's lead over its slope is the distance to the boundary, in cells: that gives a smooth line.
    slope = np.hypot(*map(lead, np.gradient(outputs.reshape(ny, nx, -1), axis=(0, 1))))
    boundary = np.clip(1.1 - lead(outputs) / (slope + 1e-300), 0, 1)
    return Map(spans, first.reshape(ny, nx), lead(chances), boundary)


def response_curves(plane: Plane, model: Model, span: Span) -> tuple[Array, Array]:
    """Points along one column, and at each the class probabilities or the first output."""
    x = np.linspace(*span, 600)
    outputs = _respond(plane, model, x[:, None])
    return x, model.network.probabilities(outputs) if model.target.labels else outputs[:, :1]


def _respond(plane: Plane, model: Model, points: Array) -> Array:
    """The inputs that are not shown follow their linear trend along those that are, and so stay near the rows."""
    scene, axes, encoder = plane.scene, plane.axes, model.encoder
    values = np.full((len(points), len(scene.fields)), np.nan)
    for axis, along in zip(axes, points.T, strict=True):
        levels = len(scene.fields[axis].levels)
        values[:, axis] = along.round().clip(0, levels - 1) if levels else along
    x, shown = encoder.encode(values), np.isin(encoder.sources, axes)
    if not shown.all():
        rows = encoder.encode(scene.values[scene.drawn]) if len(scene.drawn) else model.network.centres
        middle = rows.mean(axis=0) if len(rows) else x[0]
        trend = np.linalg.lstsq((rows - middle)[:, shown], (rows - middle)[:, ~shown], rcond=None)[0]
        x[:, ~shown] = middle[~shown] + (x[:, shown] - middle[shown]) @ trend
    return np.nan_to_num(model.network.outputs(x))
