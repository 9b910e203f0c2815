"""The plotted positions of the rows and the centres, along one or two columns or in a projection."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rbfstudio.data.fields import Field
from rbfstudio.model.model import Model
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array
from rbfstudio.views.current_row import CurrentRow
from rbfstudio.views.maps.section import Section
from rbfstudio.views.scene import Scene

Span = tuple[float, float]

_CENTRES_Y, _ROWS_Y = 1.07, -0.1
"""When the y axis shows class probabilities, the centres are plotted just above 1 and the rows just below 0."""

_MIN_ROWS_PER_VALUE, _MAX_JITTERED_RANGE = 50, 40
"""An integer column is jittered if it has more rows per distinct value than the first, in a range under the second."""

_JITTER_STEPS = (0.7548776662, 0.5698402910)
"""The steps of the R2 low-discrepancy sequence, which spreads the jitter evenly without random numbers."""

_JITTER_WIDTH = 0.7
"""The width of the jitter. It is under 1, so that neighbouring values stay apart."""

_ROW_BAND_HEIGHT = 0.08
"""The height of the band of rows under the class probabilities."""

_MAX_ASPECT_RATIO = 10
"""The two axes get the same scale only if their ranges differ by less than this factor."""

_FIDELITY_ROWS = 200
"""The fidelity of a slice is estimated from at most this many rows."""

_OUTLINE_SAMPLE = 50
"""The typical size of an outline is estimated from at most this many units."""

_MAX_OUTLINED_UNITS, _MAX_OUTLINE_WORK = 400, 10_000
"""With more units, or more work as `Section.estimate_outline_work` counts it, only a selected unit is outlined."""

_MAX_OUTLINE_TOTAL = 7
"""The outlines are shrunk until their diameters add up to at most this many times the size of the plot."""


class Split(NamedTuple):
    """One of two maps side by side: the category's index among the fields, this map's level and the other's."""

    field: int
    level: int
    other_level: int


@dataclass(frozen=True, eq=False)
class Plane:
    """A scene as it is plotted in two dimensions.

    Attributes
    ----------
    axes
        The indices of the plotted fields. With one, the y axis shows the target or the class probabilities. With none,
        the axes are the rows' first two principal components.
    section
        The matching slice of the network's input space, if the scene has a model.
    is_jittered
        For x and for y, whether it is a category, or a few integers that many rows share.
    row
        The row that the slice goes through. A projection of a typical row goes through the mean instead.
    split
        Which of two maps this is, if there are two. The rows of all other levels, and the centres of the other
        map's level, have NaN as their positions.
    """

    scene: Scene
    axes: tuple[int, ...]
    section: Section | None
    is_jittered: tuple[bool, bool]
    row: CurrentRow
    split: Split | None = None

    @staticmethod
    def from_scene(scene: Scene, axes: tuple[int, ...], row: CurrentRow | None = None) -> "Plane":
        """Plot a scene along the fields `axes` or else its principal components, through `row` or a typical row."""
        is_jittered = [False, False]
        for i, axis in enumerate(axes):
            is_jittered[i] = bool(scene.fields[axis].levels) or _has_few_integers(
                scene.values[scene.plotted_rows, axis]
            )
        model, section = scene.model, None
        if model:
            x = scene.plotted_inputs if len(scene.plotted_inputs) else _clip_centres_to_ranges(model)
            section = Section.fit(model.encoder, axes, x)
        row = row or CurrentRow.typical(scene)
        return Plane(scene, axes, section, (is_jittered[0], is_jittered[1]), row).with_row(row)

    def with_row(self, row: CurrentRow) -> "Plane":
        """Return the parallel plane through another row."""
        section, model = self.section, self.scene.model
        if section and model:
            is_at_mean = not self.axes and row.source == "typical"
            section = replace(section, held=section.mean if is_at_mean else model.encoder.encode(row.values[None])[0])
        return replace(self, section=section, row=row)

    def with_scene(self, scene: Scene) -> "Plane":
        """Return the same plane for a scene that has the same rows and another network."""
        return (
            replace(self, scene=scene)
            if scene.plotted_inputs is self.scene.plotted_inputs
            else Plane.from_scene(scene, self.axes, self.row)
        )

    @property
    def has_two_inputs(self) -> bool:
        """Whether both axes are inputs."""
        return len(self.axes) != 1

    @property
    def fields(self) -> list[Field]:
        """The fields that label the x and y axes."""
        if not self.axes:
            return [Field("main direction 1"), Field("main direction 2")]
        y_axis = "probability" if self.scene.classes else self.scene.target
        return [*(self.scene.fields[axis] for axis in self.axes), Field(y_axis)][:2]

    @property
    def shows_target(self) -> bool:
        """Whether the y axis is a numeric target."""
        return not self.has_two_inputs and not self.scene.classes

    @cached
    def has_equal_aspect(self) -> bool:
        """Whether both axes should have one scale. Distances are then in the table's units, so a circle looks round."""
        model = self.scene.model
        if not (model and model.recipe.scale == "none" and len(self.axes) == len(self.scene.axes) == 2):
            return False
        width, height = np.ptp(self.compute_limits(), axis=1)
        return bool(1 / _MAX_ASPECT_RATIO < width / height < _MAX_ASPECT_RATIO)

    @cached
    def fidelity(self) -> float:
        """The fraction of rows whose predicted class is the one that the map shows at their position."""
        scene, section = self.scene, self.section
        if not (
            section
            and scene.model
            and scene.classes
            and scene.plotted_predictions is not None
            and len(scene.plotted_rows)
        ):
            return 1
        sample = slice(None, None, 1 + len(scene.plotted_rows) // _FIDELITY_ROWS)
        outputs = scene.model.network.outputs(section.to_inputs(section.project(scene.plotted_inputs[sample])))
        return float((scene.model.decide(outputs) == scene.plotted_predictions[sample, 0]).mean())

    def get_coordinates(self, rows: Array) -> Array:
        """Return the exact coordinates of the rows with these indices, (rows, 2)."""
        scene = self.scene
        if not self.axes and self.section and scene.model:
            return self.section.project(scene.plotted_inputs if rows is scene.plotted_rows else scene.encode_rows(rows))
        y_axis = scene.y_true[rows, scene.output] if self.shows_target else np.full(len(rows), _ROWS_Y)
        return np.column_stack([*(scene.values[rows, axis] for axis in self.axes), y_axis][:2])

    def locate_rows(self, rows: Array) -> Array:
        """Return the plotted positions of these rows, (rows, 2). Each row's jitter is always the same."""
        jitter = (rows[:, None] * _JITTER_STEPS) % 1 - 0.5
        amplitudes = np.where(self.is_jittered, _JITTER_WIDTH, 0.0)
        if not self.has_two_inputs and not self.shows_target:
            amplitudes[1] += _ROW_BAND_HEIGHT
        points = np.asarray(self.get_coordinates(rows) + jitter * amplitudes)
        if self.split:
            points[self.scene.values[rows, self.split.field] != self.split.level] = np.nan
        return points

    @cached
    def centres(self) -> Array:
        """The positions of the centres, (units, 2). With one input they lie on the curve or above the probabilities."""
        scene = self.scene
        if not (self.section and scene.model and scene.units):
            return np.empty((0, 2))
        network = scene.model.network
        points = self.section.project(network.centres)
        if self.split:
            points[scene.model.encoder.decode(network.centres)[:, self.split.field] == self.split.other_level] = np.nan
        if self.has_two_inputs:
            return points
        heights = (
            np.full(len(points), _CENTRES_Y) if scene.classes else network.outputs(network.centres)[:, scene.output]
        )
        return np.column_stack([points, heights])

    def compute_outlines(self, units: Array, radius: float = 1) -> Array:
        """Return the contour r = `radius` around these units, (units, points, 2). With one input, it is a bar."""
        scene = self.scene
        if not (self.section and self.section.is_continuous and scene.model and scene.has_widths and len(units)):
            return np.empty((0, 2, 2))
        outlines = self.section.compute_outlines(scene.model.network.hidden.select_units(units), radius)
        if self.split:
            outlines[np.isnan(self.centres[units, 0])] = np.nan
        return (
            outlines
            if self.has_two_inputs
            else np.stack(np.broadcast_arrays(outlines[..., 0], self.centres[units, 1:]), axis=-1)
        )

    @property
    def can_outline_all(self) -> bool:
        """Whether the units are few enough, and their curves simple enough, to draw every outline in each frame."""
        section, model = self.section, self.scene.model
        work = section.estimate_outline_work(model.network.hidden) if section and model else 0
        return len(self.centres) <= _MAX_OUTLINED_UNITS and work <= _MAX_OUTLINE_WORK

    def choose_outline_radius(self, units: Array) -> float:
        """Choose the largest round radius, in widths, at which these units' outlines do not hide the rows."""
        outlines = self.compute_outlines(units[:: 1 + len(units) // _OUTLINE_SAMPLE])
        n_input_axes = 2 if self.has_two_inputs else 1
        relative_sizes = np.ptp(outlines, axis=1) / np.ptp(self.compute_limits(), axis=1)
        sizes = relative_sizes[:, :n_input_axes].clip(max=1.5).mean(axis=1)
        sizes = sizes[np.isfinite(sizes)]
        total = len(units) * float(np.median(sizes)) if len(sizes) else 0
        for divisor in (1, 2, 4, 10, 20, 50):
            if total <= _MAX_OUTLINE_TOTAL * divisor:
                return 1 / divisor
        return 0.01

    def compute_limits(self) -> list[Span]:
        """Return ranges of x and y that hold the rows and the centres, with a margin."""
        points = [self.locate_rows(self.scene.plotted_rows), self.centres]
        # A model without its table has only its widths to tell how far the rows went, if its outlines are closed.
        if not len(self.scene.plotted_rows) and self.scene.model:
            groups = self.scene.model.network.hidden.groups
            if all(group.curves is None and np.isfinite(group.widths).all() for group in groups):
                points.append(self.compute_outlines(np.arange(len(self.centres)), 0.5).reshape(-1, 2))
        spans = compute_spans(np.vstack(points))
        return [spans[0], (-0.2, 1.15)] if not self.has_two_inputs and self.scene.classes else spans


def _has_few_integers(values: Array) -> bool:
    """Return whether many rows share a few integers, so that their points would overlap."""
    distinct = np.unique(values[~np.isnan(values)])
    if not len(distinct) or len(values) <= _MIN_ROWS_PER_VALUE * len(distinct):
        return False
    return bool(not (distinct % 1).any() and np.ptp(distinct) < _MAX_JITTERED_RANGE)


def _clip_centres_to_ranges(model: Model) -> Array:
    """Return the centres, clipped to the training ranges, to stand in for the rows of a model with no table.

    Refinement may have moved some centres far outside the data.
    """
    low, high = model.encoder.encode(model.input_ranges.to_array())
    known = (low < high) & model.encoder.is_number
    return np.asarray(model.network.centres.clip(np.where(known, low, -np.inf), np.where(known, high, np.inf)))


def compute_spans(points: Array) -> list[Span]:
    """Return the range of each column's finite values, with a margin that is wider if the points are few."""
    spans = []
    for values in points.T:
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        margin = (0.06 if len(values) > 20 else 0.3) * (high - low) or 1
        spans.append((float(low - margin), float(high + margin)))
    return spans
