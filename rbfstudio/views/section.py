"""A flat slice through a network's input space, along one or two columns or two principal components."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.data.encoder import Encoder
from rbfstudio.plugin.types import Array

_ANGLES = np.linspace(0, 2 * np.pi, 49)
_UNIT_CIRCLES = {1: np.array([[-1.0], [1.0]]), 2: np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]}

_MIN_EIGENVALUE_RATIO = 1e-6
"""The floor on a unit's smaller eigenvalue, relative to its larger, which keeps its outline finite."""


@dataclass(frozen=True, eq=False)
class Section:
    """A mapping between points of a plot and the network's encoded inputs.

    A point has the coordinates u along `directions`, and stands for x = mean + (u − origin)·trend.

    Attributes
    ----------
    directions
        Orthonormal rows, (k, inputs): the inputs of the plotted columns, or the principal directions.
    trend
        The linear regression of every input on u, (k, inputs), which keeps the slice near the rows.
    column_encoder
        The encoder of the plotted columns alone, or None for the principal directions.
    explained_variance
        The fraction of the rows' variance that lies along the directions.
    bounds
        The limits of the trend, (2, inputs), so that every input that is not plotted keeps a possible value.
    """

    directions: Array
    mean: Array
    trend: Array
    column_encoder: Encoder | None
    explained_variance: float
    bounds: Array

    @staticmethod
    def fit(encoder: Encoder, axes: Sequence[int], x: Array) -> "Section":
        """Fit a slice to the encoded rows `x`, along the fields `axes` or, with none, the principal components."""
        mean = x.mean(axis=0) if len(x) else (encoder.fill - encoder.offset) / encoder.scale
        centred = x - mean
        bounds = _compute_bounds(encoder, x if len(x) else mean[None], fix_categories=bool(axes))
        column_encoder = None
        if axes:
            inputs = np.concatenate([np.flatnonzero(encoder.sources == axis) for axis in axes])
            directions = np.equal.outer(inputs, np.arange(len(mean))).astype(float)
            column_encoder = _restrict_encoder(encoder, axes, inputs)
            bounds[:, inputs] = [[-np.inf], [np.inf]]
        else:
            directions = find_principal_directions(centred)
        coordinates = centred @ directions.T
        trend = np.linalg.lstsq(coordinates, centred, rcond=None)[0]
        # The trend must be exact along the directions themselves, even where the rows do not vary.
        trend += (np.eye(len(trend)) - trend @ directions.T) @ directions
        explained_variance = float((coordinates**2).sum() / ((centred**2).sum() or 1))
        return Section(directions, mean, trend, column_encoder, explained_variance, bounds)

    @property
    def is_continuous(self) -> bool:
        """Whether every axis is continuous. A category is not, as nothing lies between its levels."""
        return not (self.column_encoder and (self.column_encoder.codes >= 0).any())

    def to_inputs(self, points: Array) -> Array:
        """Convert points of the plot, (points, axes), to encoded rows, (points, inputs)."""
        x = self.mean + (self._to_coordinates(points) - self._origin) @ self.trend
        return np.asarray(x.clip(*self.bounds, out=x))

    def project(self, x: Array) -> Array:
        """Project encoded rows, (rows, inputs), to points of the plot, (rows, axes)."""
        return self._to_points(x @ self.directions.T)

    def move_to(self, x: Array, point: Array) -> Array:
        """Move one encoded row along the directions only, so that it appears at `point`."""
        return np.asarray(x + (self._to_coordinates(point[None])[0] - self.directions @ x) @ self.directions)

    def compute_outlines(self, hidden: HiddenLayer, radius: float = 1) -> Array:
        """Compute the contour r = `radius` around each centre, along the directions: (units, points, axes)."""
        values, vectors = np.linalg.eigh(self._compute_quadratic_forms(hidden))
        # Along a direction that a unit ignores, its outline is two straight lines.
        values = np.maximum(values, _MIN_EIGENVALUE_RATIO * values[:, -1:])
        radii = radius / np.sqrt(np.where(values > 0, values, np.nan))
        outlines = (_UNIT_CIRCLES[len(self.directions)] * radii[:, None]) @ vectors.mT
        outlines += (hidden.centres @ self.directions.T)[:, None]
        return self._to_points(outlines.reshape(-1, outlines.shape[2])).reshape(outlines.shape)

    def compute_responses(self, hidden: HiddenLayer, points: Array) -> Array:
        """Compute each unit's φ at `points`, with the other inputs held at its own centre: (points, units)."""
        sliced = HiddenLayer.single(
            hidden.centres @ self.directions.T, hidden.widths, hidden.groups[0].basis, self._project_directions(hidden)
        )
        return replace(sliced, normalised=False).activations(self._to_coordinates(points))

    def compute_distance(self, hidden: HiddenLayer, unit: int, point: Array) -> float:
        """Compute the distance r, in widths, from a unit's centre to `point`, along the directions only."""
        offset = self._to_coordinates(point[None])[0] - self.directions @ hidden.centres[unit]
        return float(np.linalg.norm(offset @ self._project_directions(hidden) / hidden.widths[unit]))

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
        return self.column_encoder.decode(coordinates) if self.column_encoder else coordinates - self._origin

    def _project_directions(self, hidden: HiddenLayer) -> Array:
        """Return the directions in the space where the hidden layer measures its distances."""
        return self.directions if hidden.groups[0].projection is None else self.directions @ hidden.groups[0].projection

    def _compute_quadratic_forms(self, hidden: HiddenLayer) -> Array:
        """Compute each unit's matrix Q, where r² = δᵀQδ for a step δ in the coordinates: (units, k, k)."""
        projected = self._project_directions(hidden)
        precisions = np.broadcast_to(hidden.widths.T**-2.0, (projected.shape[1], len(hidden)))
        return np.moveaxis(np.asarray((projected[:, None] * projected) @ precisions), -1, 0)


def find_principal_directions(centred: Array) -> Array:
    """Find the first two principal directions (PCA) of rows whose mean is 0: (2, columns)."""
    directions = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:2]
    # Making the largest entry positive keeps a direction from flipping when the rows change a little.
    largest = directions[np.arange(len(directions)), abs(directions).argmax(axis=1)]
    return np.asarray(directions * np.sign(largest)[:, None])


def _compute_bounds(encoder: Encoder, x: Array, fix_categories: bool) -> Array:
    """Compute the minimum and the maximum of each input over the encoded rows `x`: (2, inputs).

    With `fix_categories`, a category, or an input with only two values, is fixed at its most frequent value.
    """
    bounds = np.stack([x.min(axis=0), x.max(axis=0)])
    if fix_categories:
        at_low, at_high = ((x == end).mean(axis=0) for end in bounds)
        two_valued = at_low + at_high >= 1 - 1e-9
        bounds[:, two_valued] = np.where(at_low >= at_high, *bounds)[two_valued]
        for source in np.unique(encoder.sources[encoder.codes >= 0]):
            inputs = np.flatnonzero(encoder.sources == source)
            bounds[:, inputs] = inputs == inputs[encoder.fill[inputs].argmax()]
    return bounds


def _restrict_encoder(encoder: Encoder, axes: Sequence[int], inputs: Array) -> Encoder:
    """Return an encoder for only the fields `axes`, whose encoded columns are `inputs`."""
    parts = (encoder.codes, encoder.fill, encoder.offset, encoder.scale, encoder.pivot, encoder.softness)
    sources = np.array([list(axes).index(source) for source in encoder.sources[inputs]])
    return Encoder(tuple(encoder.fields[axis] for axis in axes), (), sources, *(part[inputs] for part in parts))
