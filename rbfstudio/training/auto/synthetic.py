"""Make up points that are spread as new rows would be."""

import numpy as np

from rbfstudio.core.geometry import nearest_centres
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.input_maps import standardise_inputs
from rbfstudio.training.auto.problem import Problem

_MIXING_RATES = 1.0, 0.6, 0.35, 0.2, 0.1
"""The shares of a point's columns that may come from other rows. The first suits independent columns."""
_MAX_REMOTENESS = 1.25
"""The points may lie this many times as far from the nearest row as new rows do."""
_TRIAL_ROWS, _TRIAL_POINTS = 1500, 150
_OVERSHOOT = 0.1
"""A number may land beyond either of the two rows that it is drawn between, by this share of their difference."""
_EDGE_MARGIN = 0.05
"""Points that are spread to the edges reach beyond the rows by this share of their range."""


def choose_mixing_rate(problem: Problem) -> float:
    """Find the highest mixing rate at which the points lie about as near to the rows as other rows do."""
    rng, rows = problem.make_rng(), problem.distinct[:_TRIAL_ROWS]
    n_new = min(_TRIAL_POINTS, len(rows) // 4)
    if n_new < 10:
        return _MIXING_RATES[0]
    known, scales = standardise_inputs(problem, rows[n_new:])

    def measure_distance(points: Array) -> float:
        standardised = (points - problem.typical)[:, problem.inputs] / scales
        return float(np.sqrt(nearest_centres(standardised, known)[1]).mean())

    limit = _MAX_REMOTENESS * measure_distance(rows[:n_new])
    for rate in _MIXING_RATES[:-1]:
        if measure_distance(_mix(problem, rows[:n_new], _TRIAL_POINTS, rate, rng)) <= limit:
            return rate
    return _MIXING_RATES[-1]


def make_points(problem: Problem, count: int, rate: float, rng: np.random.Generator) -> Array:
    """Make `count` points, each a random row in which a share `rate` of the columns is mixed with other rows'."""
    return _mix(problem, problem.x, count, rate, rng)


def spread_to_edges(problem: Problem, points: Array, rng: np.random.Generator) -> Array:
    """Redraw the points' numbers over their whole ranges and a little beyond, most densely at the ends.

    An experiment's runs seldom reach the corners of its ranges, but its model is asked about them.
    """
    inputs = problem.inputs[problem.is_continuous[problem.inputs]]
    low, high = problem.x[:, inputs].min(axis=0), problem.x[:, inputs].max(axis=0)
    shares = rng.beta(0.5, 0.5, (len(points), len(inputs))) * (1 + 2 * _EDGE_MARGIN) - _EDGE_MARGIN
    points = points.copy()
    points[:, inputs] = low + shares * (high - low)
    return points


def _mix(problem: Problem, origins: Array, count: int, rate: float, rng: np.random.Generator) -> Array:
    """Give some columns of random `origins` another row's value, or for a number one on the way to that."""
    x, sources = problem.x, problem.encoder.sources
    points = origins[rng.integers(len(origins), size=count)]
    # All the inputs of a column take the same donor, so that a category still has one level.
    inputs = np.flatnonzero(np.isin(sources, sources[problem.inputs]))
    used, columns = np.unique(sources[inputs], return_inverse=True)
    shape = count, len(used)
    shares = np.where(rng.random(shape, np.float32) < rate, 1, 0).astype(np.float32)[:, columns]
    between = rng.uniform(-_OVERSHOOT, 1 + _OVERSHOOT, shares.shape)
    # Half of the points keep to the values that occur, as new rows do if a number has only a few.
    is_between = problem.is_continuous[inputs] & (np.arange(count) % 2 == 0)[:, None]
    donors = x[rng.integers(len(x), size=shape, dtype=np.int32)[:, columns], inputs]
    points[:, inputs] += np.where(is_between, between, 1) * shares * (donors - points[:, inputs])
    return np.asarray(points)
