"""Where the rows and the centres lie, seen along one or two columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rbfstudio.data.fields import Field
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

    @property
    def shows_target(self) -> bool:
        return len(self.axes) == 1 and not self.scene.classes

    def values(self, rows: Array) -> Array:
        """Their values along the two directions, (rows, 2). With the probabilities upwards, they lie below 0."""
        values = self.scene.values
        upwards = self.scene.truth[rows, 0] if self.shows_target else np.full(len(rows), -0.1)
        return np.column_stack([*(values[rows, axis] for axis in self.axes), upwards][:2])

    def rows(self, rows: Array) -> Array:
        """Their points. Where they would pile up they are shaken apart, each always by the same amount."""
        shake = (rows[:, None] * (0.7548776662, 0.5698402910)) % 1 - 0.5
        band = len(self.axes) == 1 and not self.shows_target
        return np.asarray(self.values(rows) + shake * (0.7 * np.array(self.shaken) + (0, 0.08 * band)))

    @cached_property
    def shaken(self) -> list[bool]:
        """For each direction, whether it is a category or a few whole numbers that many rows share."""
        found = [False, False]
        for side, axis in enumerate(self.axes):
            values = self.scene.values[self.scene.drawn, axis]
            distinct = np.unique(values[~np.isnan(values)])
            crowded = len(values) > 50 * len(distinct) > 0 and not (distinct % 1).any() and np.ptp(distinct) < 40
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
        inputs = np.searchsorted(model.encoder.sources, self.axes)
        if any(field.levels for field in self.fields) or model.encoder.softness[inputs].any():
            return None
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
