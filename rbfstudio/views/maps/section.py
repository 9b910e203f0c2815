"""A flat slice through a network's input space, along one or two columns or two principal components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.input_codes import LEVEL_SCORE
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.outlines import straighten, trace_ellipses, trace_outlines


@dataclass(frozen=True, eq=False)
class Section:
    """A mapping between points of a plot and the network's encoded inputs.

    A point has the coordinates u along `directions`, and stands for the row `held`, moved along them to u.

    Attributes
    ----------
    directions
        Orthonormal rows, (k, inputs): the inputs of the plotted columns, or the principal directions.
    mean, held
        The mean of the rows, which is the origin of a projection, and the encoded row that the slice goes through.
    column_encoder
        The encoder of the plotted columns alone, or None for the principal directions.
    explained_variance
        The fraction of the rows' variance that lies along the directions.
    ranges
        The minimum and the maximum of each input over the rows, (2, inputs).
    """

    directions: Array
    mean: Array
    held: Array
    column_encoder: Encoder | None
    explained_variance: float
    ranges: Array

    @staticmethod
    def fit(encoder: Encoder, axes: Sequence[int], x: Array) -> "Section":
        """Slice through the mean of the encoded rows `x`, along the fields `axes` or else the principal components."""
        mean = x.mean(axis=0) if len(x) else (encoder.fill - encoder.offset) / encoder.scale
        centred = x - mean
        rows = x if len(x) else mean[None]
        ranges = np.stack([rows.min(axis=0), rows.max(axis=0)])
        column_encoder = None
        if axes:
            inputs = np.concatenate([np.flatnonzero(encoder.sources == axis) for axis in axes])
            directions = np.equal.outer(inputs, np.arange(len(mean))).astype(float)
            column_encoder = _restrict_encoder(encoder, axes, inputs)
        else:
            directions = find_principal_directions(centred)
        coordinates = centred @ directions.T
        explained_variance = float((coordinates**2).sum() / ((centred**2).sum() or 1))
        return Section(directions, mean, mean, column_encoder, explained_variance, ranges)

    @property
    def is_continuous(self) -> bool:
        """Whether every axis is continuous. A category is not, as nothing lies between its levels."""
        return not self.column_encoder or int(self._is_axis.sum()) == len(self.column_encoder.fields)

    def to_inputs(self, points: Array) -> Array:
        """Convert points of the plot, (points, axes), to encoded rows, (points, inputs)."""
        x = self.held + (self._to_coordinates(points) - self.directions @ self.held) @ self.directions
        # A projection moves every input, and would take some of them to impossible values.
        return np.asarray(x if self.column_encoder else x.clip(*self.ranges, out=x))

    def project(self, x: Array) -> Array:
        """Project encoded rows, (rows, inputs), to points of the plot, (rows, axes)."""
        return self._to_points(x @ self.directions.T)

    def move_to(self, x: Array, point: Array) -> Array:
        """Move one encoded row along the directions only, so that it appears at `point`."""
        return np.asarray(x + (self._to_coordinates(point[None])[0] - self.directions @ x) @ self.directions)

    def compute_outlines(self, hidden: HiddenLayer, radius: float = 1, is_exact: bool = True) -> Array:
        """Compute the contour r = `radius` around each centre, along the axes: (units, points, axes).

        The inputs that are derived from a column, such as a date's time of day, stay at the centre's values.
        Unless `is_exact`, curves are straightened, which is far quicker.
        """
        axes = self.directions[self._is_axis]
        trace = trace_outlines if is_exact else trace_ellipses
        steps = np.concatenate([trace(group, axes, self.ranges, radius) for group in hidden.groups])
        outlines = (hidden.centres @ self.directions.T)[:, None].repeat(steps.shape[1], axis=1)
        outlines[..., self._is_axis] += steps
        return self._to_points(outlines.reshape(-1, outlines.shape[2])).reshape(steps.shape)

    def estimate_outline_work(self, hidden: HiddenLayer) -> int:
        """Estimate the cost of `compute_outlines`, as the number of curves that change along it, over all the units."""
        moved = np.flatnonzero(self.directions.any(axis=0))
        return sum(len(group) * len(group.curves.select_inputs(moved)[1]) for group in hidden.groups if group.curves)

    def compute_responses(self, hidden: HiddenLayer, points: Array) -> Array:
        """Compute each unit's φ at `points`, with the other inputs held at its own centre: (points, units).

        Along the principal directions, curves are straightened, since every unit would need its own pass through them.
        """
        if self.column_encoder:
            groups = (group.select_inputs(self.directions.argmax(axis=1)) for group in hidden.groups)
        else:
            groups = (straighten(group, self.directions, self.ranges) for group in hidden.groups)
        return HiddenLayer(tuple(groups)).activations(self._to_coordinates(points))

    def compute_distance(self, hidden: HiddenLayer, unit: int, point: Array) -> float:
        """Compute the distance r, in widths, from a unit's centre to `point`, along the axes only."""
        centre = hidden.centres[unit]
        step = self._to_coordinates(point[None])[0] - self.directions @ centre
        x = centre + step[self._is_axis] @ self.directions[self._is_axis]
        return float(hidden.select_units(np.array([unit])).radii(x[None])[0, 0])

    @property
    def _is_axis(self) -> Array:
        """A mask of the directions that are continuous axes, and not levels or derived inputs."""
        return self.column_encoder.is_number if self.column_encoder else np.ones(len(self.directions), bool)

    @property
    def _origin(self) -> Array:
        """The coordinates of the rows' mean."""
        return np.asarray(self.directions @ self.mean)

    def _to_coordinates(self, points: Array) -> Array:
        """Convert points of the plot to coordinates along the directions. A category snaps to its nearest level."""
        if not self.column_encoder:
            return np.asarray(points + self._origin)
        values = np.array(points[:, : len(self.column_encoder.fields)], float)
        for coordinates, field in zip(values.T, self.column_encoder.fields, strict=True):
            if field.levels:
                coordinates[:] = coordinates.round().clip(0, len(field.levels) - 1)
        return self.column_encoder.encode(values)

    def _to_points(self, coordinates: Array) -> Array:
        """Convert coordinates along the directions to points of the plot."""
        encoder = self.column_encoder
        if not encoder:
            return np.asarray(coordinates - self._origin)
        points = encoder.decode(coordinates)
        # A column that is only ever missing or not has one place on its axis.
        points[:, encoder.sources[encoder.lone_gaps]] = encoder.fill[encoder.lone_gaps]
        return points


def find_principal_directions(centred: Array) -> Array:
    """Find the first two principal directions (PCA) of rows whose mean is 0: (2, columns)."""
    directions = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:2]
    # Making the largest entry positive keeps a direction from flipping when the rows change a little.
    largest = directions[np.arange(len(directions)), abs(directions).argmax(axis=1)]
    return np.asarray(directions * np.sign(largest)[:, None])


def _restrict_encoder(encoder: Encoder, axes: Sequence[int], inputs: Array) -> Encoder:
    """Return an encoder for only the fields `axes`, whose encoded columns are `inputs`."""
    parts = {name: getattr(encoder, name)[inputs] for name in ("codes", "fill", "offset", "scale", "pivot", "softness")}
    sources = np.array([list(axes).index(source) for source in encoder.sources[inputs]])
    scores = dict(zip(np.flatnonzero(encoder.codes == LEVEL_SCORE).tolist(), encoder.level_scores, strict=True))
    level_scores = tuple(scores[i] for i in inputs.tolist() if i in scores)
    return Encoder(tuple(encoder.fields[axis] for axis in axes), (), sources, **parts, level_scores=level_scores)
