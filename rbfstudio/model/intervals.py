"""Prediction intervals: where a new measurement will fall. `training/intervals/` fits them.

For each target, on the scale of the network's sums, with d the distance from the row x to the nearest anchor:

    centre = clip(sums, sum limits)
    noise  = exp(log_noise + noise_by_input(x) + noise_by_centre(centre))
    scale  = unit · √(noise² + by_distance(d)² + draws(x)² @ draw_weights)
    bounds = clip(link(centre + factors(level) · scale), limits)
"""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.link import Link
from rbfstudio.core.network import Network
from rbfstudio.core.tiles import TILE_CELLS, map_blocks
from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array

DEFAULT_LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class RampSum:
    """A sum of piecewise-linear curves of single columns, f(v) = (clip(v[columns], low, high) − low) @ weights.

    There is at least one ramp. `weights` is (ramps, targets), and the other arrays are (ramps,). All are finite.
    """

    columns: Array
    low: Array
    high: Array
    weights: Array

    def compute_ramps(self, values: Array) -> Array:
        """Compute how far each row has climbed each ramp, (rows, ramps)."""
        # The array is built transposed, so that NumPy's inner loops run along the many rows.
        ramps = values.T[self.columns] - self.low[:, None]
        return np.asarray(np.clip(ramps, 0, (self.high - self.low)[:, None], out=ramps).T)

    def __call__(self, values: Array) -> Array:
        """Compute f, (rows, targets)."""
        return np.asarray(self.compute_ramps(values) @ self.weights)


@dataclass(frozen=True, eq=False)
class ErrorScale:
    """The likely size of a network's error at any row: the data's noise, and the network's own uncertainty.

    Attributes
    ----------
    unit
        What the other terms are multiples of, (targets,).
    log_noise, noise_by_input, noise_by_centre
        The logarithm of the noise: a constant, (targets,), curves of the encoded inputs, and curves of the centres of
        the intervals.
    anchors, widths
        Points that the training rows lay around, (anchors, inputs), and the length along each input that counts as a
        distance of 1, (inputs,). An input with an infinite width is ignored.
    by_distance
        The uncertainty, as a curve of the distance to the nearest anchor.
    draws, draw_weights
        For an experiment, a network whose outputs are ways in which the response may differ from the prediction, and
        the weights of their squares, (outputs, targets). Otherwise None, and an array of no rows.
    """

    unit: Array
    log_noise: Array
    noise_by_input: RampSum
    noise_by_centre: RampSum
    anchors: Array
    widths: Array
    by_distance: RampSum
    draws: Network | None
    draw_weights: Array

    def __call__(self, x: Array, centres: Array) -> Array:
        """Compute the scale, (rows, targets), from the encoded rows and the centres of their intervals."""
        distances = measure_distances(x, self.anchors, self.widths)

        def compute_block(rows: slice) -> Array:
            log_noise = self.log_noise + self.noise_by_input(x[rows]) + self.noise_by_centre(centres[rows])
            return np.asarray(np.exp(2 * log_noise) + self.by_distance(distances[rows, None]) ** 2)

        height = TILE_CELLS // (len(self.noise_by_input.low) + len(self.noise_by_centre.low))
        variance = np.vstack([centres[:0], *map_blocks(compute_block, len(x), height)])
        if self.draws is not None:
            variance += self.draws.sums(x) ** 2 @ self.draw_weights
        return np.asarray(self.unit * np.sqrt(variance))


@dataclass(frozen=True, eq=False)
class Intervals:
    """The prediction intervals of one network, at any level. They hold no training row.

    Attributes
    ----------
    levels, factors
        Rising levels from 0 to almost 1, (levels,), and for each the multiples of the scale at which an interval
        starts and ends, (levels, targets, 2). The first is never above 0, and the second never below.
    limits
        The lowest and the highest value that each target can take, (targets, 2). They may be infinite.
    rows
        The number of held-out errors that calibrated the factors.
    """

    scale: ErrorScale
    levels: Array
    factors: Array
    limits: Array
    rows: int

    def compute_factors(self, level: float) -> Array:
        """Interpolate the factors linearly at a level, (targets, 2)."""
        check_level(level)
        columns = self.factors.reshape(len(self.levels), -1).T
        return np.array([np.interp(level, self.levels, column) for column in columns]).reshape(-1, 2)

    def compute_bounds(self, network: Network, x: Array, level: float, sums: Array | None = None) -> Array:
        """Compute the intervals in the targets' units, (rows, targets, 2).

        Parameters
        ----------
        network
            The network that they were fitted for.
        x
            The encoded rows, (rows, inputs).
        level
            The share of new measurements that should fall inside, between 0 and 1.
        sums
            `network.sums(x)`, if the caller has them already.
        """
        factors, link = self.compute_factors(level), network.link
        centres = np.clip(network.sums(x) if sums is None else sums, *find_sum_limits(self.limits, link).T)
        scale = self.scale(x, centres)
        ends = (centres + factor * scale for factor in factors.T)
        return np.stack([np.clip(link.apply(end) if link else end, *self.limits.T) for end in ends], axis=2)


def check_level(level: object) -> None:
    """Raise an error unless `level` is a number between 0 and 1."""
    if not (isinstance(level, int | float | np.floating) and 0 < level < 1):
        raise StudioError(f"The level of an interval must lie between 0 and 1, such as 0.9 for 90%, not {level!r}.")


def find_sum_limits(limits: Array, link: Link | None) -> Array:
    """Return the limits of the sums, (targets, 2): those of the targets, or none where the link is exponential."""
    return limits if link is None else np.where(link.is_exponential[:, None], [-np.inf, np.inf], limits)


def measure_distances(x: Array, anchors: Array, widths: Array) -> Array:
    """Compute ‖(x − t) / widths‖ from each row to its nearest anchor t, (rows,)."""
    return np.sqrt(nearest_centres(x / widths, anchors / widths)[1])
