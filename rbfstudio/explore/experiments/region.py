"""The settings that a run may have: the factors' bounds, and the linear constraints on the factors alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rbfstudio.explore.expressions import Constraint
from rbfstudio.explore.factors import Factor
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_PROJECTIONS = 60
"""Settings are moved onto each constraint and back into the bounds at most this often."""
_TOLERANCE = 1e-9
"""A constraint counts as met within this share of the size of its terms."""
_LEVEL_CHANGE = 0.2
"""The chance that a step to a nearby setting draws a new level for a category."""


@dataclass(frozen=True, eq=False)
class Region:
    """The settings to choose among. A setting is a row of values, one for each factor.

    Attributes
    ----------
    factors, constraints
        The factors with their bounds, and constraints that name only those.
    choices
        For a numeric factor that takes only certain values, its index and those values in rising order.
    """

    factors: tuple[Factor, ...]
    constraints: tuple[Constraint, ...] = ()
    choices: Mapping[int, Array] = field(default_factory=dict)

    @cached
    def spans(self) -> Array:
        """The length of each factor's range, which is 0 for a category."""
        return np.nan_to_num([factor.high - factor.low for factor in self.factors])

    @cached
    def is_continuous(self) -> Array:
        """Which factors take any value in a range."""
        return (self.spans > 0) & [not (f.is_whole or j in self.choices) for j, f in enumerate(self.factors)]

    def by_name(self, settings: Array) -> dict[str, Array]:
        """Return the columns of some settings, as an expression reads them."""
        return {factor.name: values for factor, values in zip(self.factors, settings.T, strict=True)}

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Draw `count` random settings, and return those that could be made to meet the constraints."""
        return self._repair(self._draw_in_bounds(count, rng))

    def draw_near(self, centres: Array, steps: Array, rng: np.random.Generator) -> Array:
        """Draw a setting near each of the `centres`, at about its step, which is a share of each range."""
        settings = centres + steps[:, None] * self.spans * rng.normal(size=centres.shape)
        is_discrete = ~self.is_continuous
        chances = np.where(self.spans > 0, _LEVEL_CHANGE / 2, _LEVEL_CHANGE) / max(1, is_discrete.sum()) ** 0.5
        is_redrawn = is_discrete & (rng.random(centres.shape) < chances)
        for j, factor in enumerate(self.factors):
            if factor.is_category:  # A centre may be an old run, at a level that is no longer allowed.
                is_redrawn[:, j] |= ~np.isin(centres[:, j], factor.codes)
        return self._repair(np.where(is_redrawn, self._draw_in_bounds(len(centres), rng), settings))

    def round(self, setting: Array, resolution: float, count: int, rng: np.random.Generator) -> Array:
        """Round a setting's continuous factors up or down in `count` ways, and return those that are allowed.

        Each factor is rounded to the power of ten that is at most `resolution` times its range.
        """
        settings = np.tile(setting, (count, 1))
        for j in np.flatnonzero(self.is_continuous):
            if self.factors[j].low < setting[j] < self.factors[j].high:
                decimals = count_decimals(resolution * self.spans[j])
                shifts = np.r_[0, rng.uniform(-0.5, 0.5, count - 1)] * 10.0**-decimals
                settings[:, j] = round_to(setting[j] + shifts, decimals)
        settings = self._snap(settings)
        return settings[self._meets_constraints(settings)]

    def contains(self, settings: Array) -> Array:
        """Mark the settings that lie within the bounds and meet the constraints."""
        is_inside = self._meets_constraints(settings)
        for factor, values in zip(self.factors, settings.T, strict=True):
            is_inside &= np.isin(values, factor.codes) if factor.is_category else values == factor.snap(values)
        return is_inside

    def _draw_in_bounds(self, count: int, rng: np.random.Generator) -> Array:
        columns = [
            rng.choice(self.choices[j], count) if j in self.choices else factor.from_unit(rng.random(count))
            for j, factor in enumerate(self.factors)
        ]
        return np.column_stack(columns)

    def _snap(self, settings: Array) -> Array:
        columns = [factor.snap(values) for factor, values in zip(self.factors, settings.T, strict=True)]
        for j, choices in self.choices.items():
            columns[j] = choices[np.searchsorted((choices[1:] + choices[:-1]) / 2, columns[j])]
        return np.column_stack(columns)

    def _repair(self, settings: Array) -> Array:
        """Move settings into the region, and drop those that stay outside. Whole numbers are settled first."""
        if not self.constraints:
            return self._snap(settings)
        if (self.spans > 0)[~self.is_continuous].any():
            settings = self._project(settings, self.spans)
        settings = self._snap(self._project(self._snap(settings), self.spans * self.is_continuous))
        return settings[self._meets_constraints(settings)]

    def _project(self, settings: Array, spans: Array) -> Array:
        """Move settings onto the constraints by alternating projections. Only the factors with `spans` move."""
        lows = np.where(spans > 0, [factor.low for factor in self.factors], -np.inf)
        highs = np.where(spans > 0, [factor.high for factor in self.factors], np.inf)
        for _ in range(_PROJECTIONS):
            settings = np.clip(settings, lows, highs)
            if self._meets_constraints(settings).all():
                break
            for constraint, weights, (low, high) in zip(self.constraints, self._weights, self._ends, strict=True):
                values = settings @ weights + constraint.expression.constant
                change = (np.clip(values, low, high) - values)[:, None]
                is_blocked = np.where(change * weights > 0, settings >= highs, settings <= lows)
                direction = np.where(is_blocked, 0, weights * spans**2)
                settings = settings + change * direction / np.maximum(direction @ weights, 1e-300)[:, None]
        return np.asarray(np.clip(settings, lows, highs))

    def _meets_constraints(self, settings: Array) -> Array:
        is_met = np.ones(len(settings), bool)
        for constraint, weights, (low, high), size in zip(
            self.constraints, self._weights, self._ends, self._sizes, strict=True
        ):
            values = settings @ weights + constraint.expression.constant
            is_met &= abs(values - np.clip(values, low, high)) <= _TOLERANCE * size
        return is_met

    @cached
    def _weights(self) -> Array:
        """The weight of each factor in each constraint."""
        return np.array([[c.expression.terms.get(f.name, 0) for f in self.factors] for c in self.constraints])

    @cached
    def _sizes(self) -> Array:
        """How large each constraint's terms can be."""
        sizes = np.nan_to_num([max(-factor.low, factor.high) for factor in self.factors])
        return np.array([abs(weights) @ sizes for weights in self._weights])

    @cached
    def _ends(self) -> list[tuple[float, float]]:
        """Each constraint's ends. Those of a strict one are moved in by more than the tolerance."""
        margins = [10 * _TOLERANCE * size * c.is_strict for c, size in zip(self.constraints, self._sizes, strict=True)]
        return [(c.low + margin, c.high - margin) for c, margin in zip(self.constraints, margins, strict=True)]


def count_decimals(step: float) -> int:
    """Return the fewest decimal places that resolve a step of this size. It is negative for tens and above."""
    return -int(np.floor(np.log10(step) + 1e-9))


def round_to(values: Array, decimals: int) -> Array:
    """Round to the floats that print shortest, as NumPy's `round` does not for very small or large numbers."""
    return np.array([round(value, decimals) + 0.0 for value in values.tolist()])
