"""A flat slice through a network's input space: along one or two columns, or along the rows' two main directions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.data.encoder import Encoder
from rbfstudio.plugin.types import Array

_TURN = np.linspace(0, 2 * np.pi, 49)
_RIMS = {1: np.array([[-1.0], [1.0]]), 2: np.c_[np.cos(_TURN), np.sin(_TURN)]}


@dataclass(frozen=True, eq=False)
class Section:
    """A point of the view has the coordinates u along the `directions`, and stands for x = middle + (u − origin)·trend.

    directions  orthonormal, (k, inputs): those of the columns' own inputs, or the principal ones
    trend       how all the inputs go with u, in a straight line, so that the slice stays near the rows
    columns     the encoder of the columns alone; None for the principal directions
    held        the share of the rows' variance that lies along the directions
    bounds      (2, inputs): the trend stops there, so that every input that is not shown keeps a possible value
    """

    directions: Array
    middle: Array
    trend: Array
    columns: Encoder | None
    held: float
    bounds: Array

    @staticmethod
    def of(encoder: Encoder, axes: Sequence[int], x: Array) -> "Section":
        """Along the fields `axes`; with none, along the principal directions of the encoded rows `x`."""
        middle = x.mean(axis=0) if len(x) else (encoder.fill - encoder.offset) / encoder.scale
        about, columns, bounds = x - middle, None, _possible(encoder, x if len(x) else middle[None], bool(axes))
        if axes:
            inputs = np.concatenate([np.flatnonzero(encoder.sources == axis) for axis in axes])
            directions, columns = np.equal.outer(inputs, np.arange(len(middle))) * 1.0, _only(encoder, axes, inputs)
            bounds[:, inputs] = [[-np.inf], [np.inf]]
        else:
            directions = principal(about)
        along = about @ directions.T
        trend = np.linalg.lstsq(along, about, rcond=None)[0]
        trend += (np.eye(len(trend)) - trend @ directions.T) @ directions  # Exact along the directions themselves.
        return Section(directions, middle, trend, columns, float((along**2).sum() / ((about**2).sum() or 1)), bounds)

    @property
    def smooth(self) -> bool:
        """Whether it has no category, along which nothing lies between the levels."""
        return not (self.columns and (self.columns.codes >= 0).any())

    def lift(self, points: Array) -> Array:
        """The encoded rows that points of the view stand for."""
        x = self.middle + (self._coordinates(points) - self._origin) @ self.trend
        return np.asarray(x.clip(*self.bounds, out=x))

    def locate(self, x: Array) -> Array:
        """Where encoded rows appear in the view."""
        return self._points(x @ self.directions.T)

    def moved(self, x: Array, point: Array) -> Array:
        """One encoded row, moved to appear at `point` and otherwise left as it is."""
        return np.asarray(x + (self._coordinates(point[None])[0] - self.directions @ x) @ self.directions)

    def outlines(self, hidden: HiddenLayer, reach: float = 1) -> Array:
        """The curve r = `reach` about each centre, as the section's directions cut it: (units, points, axes)."""
        values, vectors = np.linalg.eigh(self._metrics(hidden))
        # Along a direction that a unit ignores, its outline is two straight lines.
        values = np.maximum(values, 1e-6 * values[:, -1:])
        radii = reach / np.sqrt(np.where(values > 0, values, np.nan))
        rims = (_RIMS[len(self.directions)] * radii[:, None]) @ vectors.mT
        rims += (hidden.centres @ self.directions.T)[:, None]
        return self._points(rims.reshape(-1, rims.shape[2])).reshape(rims.shape)

    def responses(self, hidden: HiddenLayer, points: Array) -> Array:
        """Each unit's φ at `points`, with the other inputs held at its own centre: (points, units)."""
        within = replace(hidden, centres=hidden.centres @ self.directions.T, projection=self._stretch(hidden))
        return replace(within, normalised=False).activations(self._coordinates(points))

    def distance(self, hidden: HiddenLayer, unit: int, point: Array) -> float:
        """r from a unit's centre to `point`, likewise."""
        away = self._coordinates(point[None])[0] - self.directions @ hidden.centres[unit]
        return float(np.linalg.norm(away @ self._stretch(hidden) / hidden.widths[unit]))

    @property
    def _origin(self) -> Array:
        return np.asarray(self.directions @ self.middle)

    def _coordinates(self, points: Array) -> Array:
        if not self.columns:
            return np.asarray(points + self._origin)
        values = np.array(points[:, : len(self.columns.fields)], float)
        for along, field in zip(values.T, self.columns.fields, strict=True):
            if field.levels:
                along[:] = along.round().clip(0, len(field.levels) - 1)
        return self.columns.encode(values)

    def _points(self, coordinates: Array) -> Array:
        return self.columns.decode(coordinates) if self.columns else coordinates - self._origin

    def _stretch(self, hidden: HiddenLayer) -> Array:
        return self.directions if hidden.projection is None else self.directions @ hidden.projection

    def _metrics(self, hidden: HiddenLayer) -> Array:
        """Each unit's Q, where r² = δᵀQδ for a step δ in the coordinates."""
        stretch = self._stretch(hidden)
        precisions = np.broadcast_to(hidden.widths.T**-2.0, (stretch.shape[1], len(hidden)))
        return np.moveaxis(np.asarray((stretch[:, None] * stretch) @ precisions), -1, 0)


def principal(about: Array) -> Array:
    """The two directions along which rows, given about their mean, vary most: (2, columns)."""
    directions = np.linalg.eigh(about.T @ about)[1].T[::-1][:2]
    # Either sign would do; this one does not flip when the rows change a little.
    return np.asarray(
        directions * np.sign(directions[np.arange(len(directions)), abs(directions).argmax(axis=1), None])
    )


def _possible(encoder: Encoder, x: Array, whole_levels: bool) -> Array:
    """The least and the greatest of each input among the encoded rows `x`: (2, inputs).

    With `whole_levels`, a category, or an input with only two values, is fixed at its commonest.
    """
    bounds = np.stack([x.min(axis=0), x.max(axis=0)])
    if whole_levels:
        at_low, at_high = ((x == end).mean(axis=0) for end in bounds)
        two_valued = at_low + at_high >= 1 - 1e-9
        bounds[:, two_valued] = np.where(at_low >= at_high, *bounds)[two_valued]
        for source in np.unique(encoder.sources[encoder.codes >= 0]):
            own = np.flatnonzero(encoder.sources == source)
            bounds[:, own] = own == own[encoder.fill[own].argmax()]
    return bounds


def _only(encoder: Encoder, axes: Sequence[int], inputs: Array) -> Encoder:
    parts = (encoder.codes, encoder.fill, encoder.offset, encoder.scale, encoder.pivot, encoder.softness)
    sources = np.array([list(axes).index(source) for source in encoder.sources[inputs]])
    return Encoder(tuple(encoder.fields[axis] for axis in axes), (), sources, *(part[inputs] for part in parts))
