"""A forecast: what a response may be at some settings, as a normal distribution of its warped value."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import erfcx, log_ndtr, logsumexp, ndtr

from rbfstudio.explore.goals import Goal
from rbfstudio.plugin.types import Array

_MAX_EXPONENT = 50
_NODES = (np.arange(6) + 0.5) / 6
"""The points of a midpoint rule on 0 to 1."""


@dataclass(frozen=True)
class Warp:
    """A rising map of a response, which is t = (y − origin) / scale but for its sign.

    If `is_log`, a positive t becomes ln(1 + t). That draws in a long tail: the upper one if `scale` is positive.
    """

    origin: float
    scale: float
    is_log: bool = False

    def __call__(self, values: Array | float) -> Array:
        t = (np.asarray(values) - self.origin) / self.scale
        return np.asarray(np.sign(self.scale) * np.where(self.is_log & (t > 0), np.log1p(abs(t)), t))

    def invert(self, warped: Array) -> Array:
        """Map warped values back to the response's units."""
        t = warped * np.sign(self.scale)
        unbent = np.where(self.is_log & (t > 0), np.expm1(np.minimum(t, _MAX_EXPONENT)), t)
        return np.asarray(self.origin + self.scale * unbent)

    def compute_log_slopes(self, values: Array) -> Array:
        """Compute the logarithm of the map's derivative, which makes likelihoods comparable between warps."""
        return np.asarray(-np.log(abs(self.scale)) - self.is_log * abs(self(values)))


@dataclass(frozen=True, eq=False)
class Forecast:
    """The `mean` and `deviation` of a warped response at each setting. A measurement adds `noise` to that."""

    mean: Array
    deviation: Array
    noise: float
    warp: Warp

    @property
    def median(self) -> Array:
        """The likeliest response, in its own units."""
        return self.warp.invert(self.mean)

    def with_noise(self) -> "Forecast":
        """Return the forecast of a measurement, in place of that of the response itself."""
        return replace(self, deviation=np.hypot(self.deviation, self.noise), noise=0)

    def compute_loss(self, goal: Goal) -> Array:
        """Compute a goal's loss at the likeliest response. At a finished run, that is its result without the noise."""
        if goal.kind == "match":
            return np.asarray(abs(self.median - goal.value))
        return self.median if goal.kind == "minimise" else -self.median

    def compute_log_chance(self, low: float, high: float) -> Array:
        """Compute the log probability that the response lies between two values, which may be infinite."""
        lower, upper = ((self.warp(end) - self.mean) / self.deviation for end in (low, high))
        is_above = lower > 0  # The normal distribution is precise only in its lower tail, so this case is mirrored.
        inner, outer = log_ndtr(np.where(is_above, -lower, upper)), log_ndtr(np.where(is_above, -upper, lower))
        return np.asarray(inner + np.log(np.maximum(-np.expm1(outer - inner), 1e-300)))

    def compute_log_chance_to_beat(self, goal: Goal, loss: float) -> Array:
        """Compute the log probability that the goal's loss is below `loss`."""
        if goal.kind == "match":
            return self.compute_log_chance(goal.value - loss, goal.value + loss)
        return self.compute_log_chance(*((-np.inf, loss) if goal.kind == "minimise" else (-loss, np.inf)))

    def compute_log_improvement(self, goal: Goal, loss: float) -> Array:
        """Compute the log of the expected improvement (EI) on `loss`, up to a constant.

        It is discounted where the response is known better than one more noisy measurement could tell (augmented EI).
        """
        if goal.kind == "match":
            gain = logsumexp([self.compute_log_chance_to_beat(goal, loss * node) for node in _NODES], axis=0)
        else:
            sign = 1 if goal.kind == "minimise" else -1
            gap = sign * (self.warp(sign * loss) - self.mean)
            gain = np.log(self.deviation) + _compute_log_unit_improvement(gap / self.deviation)
        total = np.hypot(self.deviation, self.noise)
        return np.asarray(gain + np.log(self.deviation**2 / (total * (total + self.noise))))  # 1 − noise / total


def _compute_log_unit_improvement(z: Array) -> Array:
    """Compute ln(φ(z) + z Φ(z)). Far below 0, where the sum underflows, it is φ(z) times a factor near 1 / z²."""
    above, below = np.maximum(z, -1), np.minimum(z, -1)
    direct = np.log(np.exp(-(above**2) / 2) / np.sqrt(2 * np.pi) + above * ndtr(above))
    factor = np.where(below < -1e3, below**-2.0, 1 + below * np.sqrt(np.pi / 2) * erfcx(-below / 2**0.5))
    return np.asarray(np.where(z > -1, direct, np.log(factor / np.sqrt(2 * np.pi)) - below**2 / 2))
