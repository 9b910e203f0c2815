"""Where the rows and the centres lie, seen along one or two columns or in a projection."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.data.fields import Field
from rbfstudio.errors import counted
from rbfstudio.model.model import Model
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array
from rbfstudio.views.scene import Scene
from rbfstudio.views.section import Section

Span = tuple[float, float]

_ABOVE, _BELOW = 1.07, -0.1
"""Where the centres and the rows lie when the class probabilities go upwards."""


@dataclass(frozen=True, eq=False)
class Plane:
    """A scene along two of its fields; along one, with the target or the class probabilities upwards; or, with no
    `axes`, along the rows' two main directions. It has a `section` if the scene has a model.

    `shaken` says of each direction whether it is a category, or a few whole numbers that many rows share.
    """

    scene: Scene
    axes: tuple[int, ...]
    section: Section | None
    shaken: tuple[bool, bool]

    @staticmethod
    def of(scene: Scene, axes: tuple[int, ...]) -> "Plane":
        shaken = [False, False]
        for side, axis in enumerate(axes):
            values = scene.values[scene.drawn, axis]
            distinct = np.unique(values[~np.isnan(values)])
            crowded = len(values) > 50 * len(distinct) > 0 and not (distinct % 1).any() and np.ptp(distinct) < 40
            shaken[side] = bool(crowded or scene.fields[axis].levels)
        model, section = scene.model, None
        if model:
            section = Section.of(model.encoder, axes, scene.seen if len(scene.seen) else _centres_in_range(model))
        return Plane(scene, axes, section, (shaken[0], shaken[1]))

    def showing(self, scene: Scene) -> "Plane":
        """The same view of the same rows, with another network."""
        return replace(self, scene=scene) if scene.seen is self.scene.seen else Plane.of(scene, self.axes)

    @property
    def flat(self) -> bool:
        """Whether both of its directions are inputs."""
        return len(self.axes) != 1

    @property
    def fields(self) -> list[Field]:
        if not self.axes:
            return [Field("main direction 1"), Field("main direction 2")]
        upwards = "probability" if self.scene.classes else self.scene.target
        return [*(self.scene.fields[axis] for axis in self.axes), Field(upwards)][:2]

    @property
    def shows_target(self) -> bool:
        return not self.flat and not self.scene.classes

    @cached
    def even(self) -> bool:
        """Whether distances are measured in the table's own units, so that a circle can and should look like one."""
        model = self.scene.model
        if not (model and model.recipe.scale == "none" and len(self.axes) == len(self.scene.axes) == 2):
            return False
        return bool(0.1 < np.divide(*np.ptp(self.spans(), axis=1)) < 10)

    @property
    def holding(self) -> str:
        """What becomes of the inputs that are not shown."""
        others = len(self.scene.axes) - len(self.axes)
        if not (self.section and others):
            return ""
        if not self.axes:
            return f"These two hold {self.section.held:.0%} of the inputs' variance; the rest is held at its mean."
        follow = "follows its" if others == 1 else "follow their"
        return f"The {counted(others, 'other input')} {follow} linear trend, within the table's values."

    @cached
    def fidelity(self) -> float:
        """The share of some rows whose predicted class is that of the slice where they appear."""
        scene, section = self.scene, self.section
        if not (section and scene.model and scene.classes and scene.guessed is not None and len(scene.drawn)):
            return 1
        some = slice(None, None, 1 + len(scene.drawn) // 200)
        outputs = scene.model.network.outputs(section.lift(section.locate(scene.seen[some])))
        return float((outputs.argmax(axis=1) == scene.guessed[some, 0]).mean())

    def values(self, rows: Array) -> Array:
        """Their values along the two directions, (rows, 2)."""
        scene = self.scene
        if not self.axes and self.section and scene.model:
            return self.section.locate(scene.seen if rows is scene.drawn else scene.encoded(rows))
        upwards = scene.truth[rows, scene.output] if self.shows_target else np.full(len(rows), _BELOW)
        return np.column_stack([*(scene.values[rows, axis] for axis in self.axes), upwards][:2])

    def rows(self, rows: Array) -> Array:
        """Their points. Where they would pile up they are shaken apart, each always by the same amount."""
        shake = (rows[:, None] * (0.7548776662, 0.5698402910)) % 1 - 0.5
        band = not self.flat and not self.shows_target
        return np.asarray(self.values(rows) + shake * (0.7 * np.array(self.shaken) + (0, 0.08 * band)))

    @cached
    def centres(self) -> Array:
        """Their points, (units, 2). Along one field they lie on the curve, or above the probabilities."""
        scene = self.scene
        if not (self.section and scene.model and scene.units):
            return np.empty((0, 2))
        network = scene.model.network
        points = self.section.locate(network.centres)
        if self.flat:
            return points
        heights = np.full(len(points), _ABOVE) if scene.classes else network.outputs(network.centres)[:, scene.output]
        return np.column_stack([points, heights])

    def outlines(self, units: Array, reach: float = 1) -> Array:
        """The curves r = `reach` about some centres, (units, points, 2); along one field, a bar through each."""
        scene = self.scene
        if not (self.section and self.section.smooth and scene.model and scene.sized and len(units)):
            return np.empty((0, 2, 2))
        rims = self.section.outlines(scene.model.network.hidden.only(units), reach)
        return rims if self.flat else np.stack(np.broadcast_arrays(rims[..., 0], self.centres[units, 1:]), axis=-1)

    def uncluttered(self, units: Array) -> float:
        """The largest round share of their widths at which these units' outlines leave the rows to be seen."""
        outlines = self.outlines(units[:: 1 + len(units) // 50])
        sizes = (np.ptp(outlines, axis=1) / np.ptp(self.spans(), axis=1))[:, : 1 + self.flat].clip(max=1.5).mean(axis=1)
        ink = len(units) * float(np.median(sizes[np.isfinite(sizes)])) if np.isfinite(sizes).any() else 0
        return next((1 / n for n in (1, 2, 4, 10, 20, 50) if ink <= 7 * n), 0.01)

    def spans(self) -> list[Span]:
        """Ranges that hold the rows and the centres, with a margin."""
        points = [self.rows(self.scene.drawn), self.centres]
        if not len(self.scene.drawn):  # A model without its table has only its widths to tell how far the rows went.
            points.append(self.outlines(np.arange(len(self.centres)), 0.5).reshape(-1, 2))
        spans = spans_of(np.vstack(points))
        return [spans[0], (-0.2, 1.15)] if not self.flat and self.scene.classes else spans


def _centres_in_range(model: Model) -> Array:
    """The centres stand in for the rows of a model that has no table. Refinement may have moved some far out."""
    low, high = model.encoder.encode(model.input_ranges.stacked())
    known = low < high
    return np.asarray(model.network.centres.clip(np.where(known, low, -np.inf), np.where(known, high, np.inf)))


def spans_of(points: Array) -> list[Span]:
    spans = []
    for along in points.T:
        along = along[np.isfinite(along)]
        low, high = (along.min(), along.max()) if len(along) else (0, 1)
        margin = (0.06 if len(along) > 20 else 0.3) * (high - low) or 1
        spans.append((float(low - margin), float(high + margin)))
    return spans
