"""The contours around a group's units, in a slice of the input space along one or two orthonormal directions."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.group import UnitGroup
from rbfstudio.plugin.types import Array

_ANGLES = np.linspace(0, 2 * np.pi, 49)
_UNIT_CIRCLES = {1: np.array([[-1.0], [1.0]]), 2: np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]}

_MIN_EIGENVALUE_RATIO = 1e-6
"""The floor on a unit's smaller eigenvalue, relative to its larger, which keeps its outline finite."""

_MAX_STRETCH, _BISECTIONS = 1e3, 10
"""A contour is sought within this factor of its ellipse, and bracketed to about 1% before it is interpolated."""


def trace_outlines(group: UnitGroup, directions: Array, ranges: Array, radius: float) -> Array:
    """Find the contour r = `radius` around each centre.

    With no curves it is an ellipse. Otherwise it is found by bisection, along the rays through the ellipse of the
    straightened group. A ray on which r never reaches the radius ends far outside the data.

    Parameters
    ----------
    directions
        (k, inputs), where k is 1 or 2.
    ranges
        The lowest and highest value of each input in the data, (2, inputs).

    Returns
    -------
    Array
        Steps from each centre along the directions, (units, points, k). They are NaN if r is 0 all over the slice.
    """
    steps = trace_ellipses(group, directions, ranges, radius)
    if group.curves is None:
        return steps
    inputs = np.flatnonzero(directions.any(axis=0))
    stretches = _find_stretches(group.select_inputs(inputs), steps @ directions[:, inputs], radius)
    return np.asarray(steps * stretches[..., None])


def trace_ellipses(group: UnitGroup, directions: Array, ranges: Array, radius: float) -> Array:
    """Find the outlines of the straightened group, where r² is a quadratic form of the step."""
    straight = straighten(group, directions, ranges)
    assert straight.projection is not None
    forms = (straight.projection[:, None] * straight.projection) @ straight.widths_by_dimension.T**-2.0
    values, vectors = np.linalg.eigh(np.moveaxis(forms, -1, 0))
    # Along a direction that a unit ignores, its outline is two straight lines.
    values = np.maximum(values, _MIN_EIGENVALUE_RATIO * values[:, -1:])
    radii = radius / np.sqrt(np.where(values > 0, values, np.nan))
    return np.asarray((_UNIT_CIRCLES[len(directions)] * radii[:, None]) @ vectors.mT)


def straighten(group: UnitGroup, directions: Array, ranges: Array) -> UnitGroup:
    """Return the group as a function of the k coordinates, with each curve replaced by its chord over `ranges`."""
    projection = directions
    if (curves := group.curves) is not None:
        ends = ranges + np.outer([-1, 1], ranges[0] == ranges[1])
        chords = np.diff(curves(ends), axis=0) / np.diff(ends[:, curves.inputs], axis=0)
        projection = directions[:, curves.inputs] * chords
    if group.projection is not None:
        projection = projection @ group.projection
    return replace(group, centres=group.centres @ directions.T, projection=projection, curves=None)


def _find_stretches(group: UnitGroup, rays: Array, radius: float) -> Array:
    """Solve r(centre + s·ray) = `radius` for s, (units, points), given the rays, (units, points, inputs)."""
    z, precisions = group.project(group.centres)[:, None], group.widths_by_dimension[..., None] ** -2.0

    def measure(stretches: Array) -> Array:
        x = group.centres[:, None] + stretches[..., None] * rays
        offsets = group.project(x.reshape(stretches.size, x.shape[2])).reshape(*stretches.shape, z.shape[2]) - z
        return np.asarray(np.sqrt(offsets**2 @ precisions)[..., 0])

    low, high = np.full(rays.shape[:2], 1 / _MAX_STRETCH), np.full(rays.shape[:2], _MAX_STRETCH)
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low * high)
        is_inside = measure(middle) < radius
        low, high = np.where(is_inside, middle, low), np.where(is_inside, high, middle)
    r_low = measure(low)
    fractions = (radius - r_low) / np.maximum(measure(high) - r_low, 1e-100)
    return np.asarray(low + (high - low) * fractions.clip(0, 1))
