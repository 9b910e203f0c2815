"""A space-filling plan: a Latin hypercube over named factors, as a table to fill in."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from reprlib import repr as short_repr
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.table import name_key, validate_column_name
from rbfstudio.errors import StudioError
from rbfstudio.explore.experiments.region import count_decimals, round_to
from rbfstudio.explore.factors import Factor
from rbfstudio.plugin.types import Array

MAX_RUNS = 100_000
_RUNS_PER_FACTOR, _MIN_RUNS = 5, 8
_MAX_OPTIMISED_CELLS = 3000
"""A larger plan is even enough as it is drawn, and would take long to improve."""
_MIN_STEPS, _STEPS_PER_RUN = 100, 5
"""Rounding leaves a range at least this many steps in all, and for each run."""
_SWAPS_PER_RUN, _MAX_SWAPS = 60, 4000


@fork_safe
def plan(
    factors: Mapping[str, Any], runs: int | None = None, *, target: str | Sequence[str] = (), seed: int = 0
) -> pl.DataFrame:
    """Plan the first runs of an experiment, so that they fill the space of its factors evenly.

    Parameters
    ----------
    factors
        Each factor's name, with a range such as `(50.0, 80.0)`, a range of whole numbers such as `(1, 8)`, or a list
        of levels such as `["A", "B"]`. Both ends of a range are used, and levels are used equally often.
    runs
        How many runs to plan. The default is five for each factor, and at least eight.
    target
        The names of the results. Each gets an empty column.
    seed
        Another seed gives another plan.

    Returns
    -------
    polars.DataFrame
        A row for each run, in random order.
    """
    from scipy.stats import qmc

    if not isinstance(factors, Mapping) or not factors:
        raise StudioError("Name at least one factor, as in {'heat': (50.0, 80.0), 'catalyst': ['A', 'B']}.")
    targets = [target] if isinstance(target, str) else list(target or ())
    check_names([*factors, *targets])
    runs = read_count(default_runs(len(factors)) if runs is None else runs, "The number of runs", 1, MAX_RUNS)
    seed = read_count(seed, "The seed", 0, 2**32 - 1)
    bounds = [list(each) if isinstance(each, range) else each for each in factors.values()]
    described = [Factor.from_bounds(name, each) for name, each in zip(factors, bounds, strict=True)]

    is_small = runs * len(factors) <= _MAX_OPTIMISED_CELLS
    sample = qmc.LatinHypercube(len(factors), optimization="random-cd" if is_small else None, rng=seed).random(runs)
    values = np.column_stack([_spread(factor, u) for factor, u in zip(described, sample.T, strict=True)])
    if is_small:
        _balance_levels(described, values, np.random.default_rng(seed))
    columns = [_to_series(*each) for each in zip(described, bounds, values.T, strict=True)]
    return pl.DataFrame([*columns, *(pl.Series(name, [None] * runs, pl.Float64) for name in targets)])


def default_runs(n_factors: int) -> int:
    """Return how many runs a plan has unless it is told."""
    return max(_MIN_RUNS, _RUNS_PER_FACTOR * n_factors)


def parse_factor(text: str) -> tuple[Any, Any] | list[Any]:
    """Read a factor's values as a command spells them: `50.0..80.0`, whole numbers `1..8`, or levels `A, B`.

    An end that is left out is None.
    """
    if "," in text and ".." not in text:
        levels = [level.strip() for level in text.split(",") if level.strip()]
        numbers = list(map(_parse_value, levels))
        has_codes = any(re.match(r"0[0-9]", level) for level in levels)
        return numbers if all(isinstance(each, int | float) for each in numbers) and not has_codes else levels
    if len(ends := text.split("..")) != 2 or "..." in text:
        raise StudioError(
            f"Cannot read {short_repr(text)}. Write a range as 50.0..80.0, whole numbers as 1..8, or levels as A,B."
        )
    return _parse_value(ends[0]), _parse_value(ends[1])


def read_count(value: Any, what: str, low: int, high: int) -> int:
    """Check that an argument is a whole number in a range. `what` names it in an error."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise StudioError(f"{what} must be a whole number from {low} to {high:,}, not {short_repr(value)}.")
    return int(value)


def _parse_value(text: str) -> Any:
    for parse in (int, float, dt.date.fromisoformat, dt.datetime.fromisoformat):
        with suppress(ValueError):
            return parse(text.strip())
    return text.strip() or None


def check_names(names: list[Any]) -> None:
    """Raise an error unless every column has a name of its own."""
    seen = set()
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise StudioError(f"Each factor and result needs a name, not {short_repr(name)}.")
        if name_key(validate_column_name(name)) in seen:
            raise StudioError(f"Two columns are named '{name}'. Give each factor and result a name of its own.")
        seen.add(name_key(name))


def _spread(factor: Factor, fractions: Array) -> Array:
    """Convert a column of the hypercube to values that reach both ends of a range, or use the levels equally."""
    runs = len(fractions)
    if runs == 1 or not factor.varies:
        return np.full(runs, float(factor.typical))
    if factor.is_category or (factor.is_whole and factor.high - factor.low < runs):
        return factor.from_unit((fractions.argsort().argsort() + 0.5) / runs)
    span = factor.high - factor.low
    values = factor.low + span * (fractions - fractions.min()) / np.ptp(fractions)
    values = factor.snap(round_to(values, count_decimals(span / max(_MIN_STEPS, _STEPS_PER_RUN * runs))))
    values[[fractions.argmin(), fractions.argmax()]] = factor.low, factor.high
    return values


def _balance_levels(factors: Sequence[Factor], values: Array, rng: np.random.Generator) -> None:
    """Swap the levels of discrete factors between runs, in place, while that moves the nearest runs apart.

    The hypercube is even for numbers. Cut into a few levels, it may repeat one combination and miss another.
    """
    n_values = [len(np.unique(column)) for column in values.T]
    discrete = [j for j, f in enumerate(factors) if (f.is_category or f.is_whole) and 1 < n_values[j] < len(values)]
    if not discrete:
        return
    is_category, spans = np.array([f.is_category for f in factors]), np.maximum(np.ptp(values, axis=0), 1e-300)

    def measure_crowding(rows: Array) -> float:
        """Sum the inverse squared distances from these runs to all the others."""
        differences = values[rows, None] - values
        distances = np.square(np.where(is_category, differences != 0, differences / spans)).sum(axis=2)
        distances[np.arange(len(rows)), rows] = np.inf
        return float((1 / (distances + 1e-3)).sum())

    for _ in range(min(_SWAPS_PER_RUN * len(values) * len(discrete), _MAX_SWAPS)):
        rows, j = rng.integers(len(values), size=2), discrete[rng.integers(len(discrete))]
        if values[rows[0], j] != values[rows[1], j]:
            before = measure_crowding(rows)
            values[rows, j] = values[rows[::-1], j]
            if measure_crowding(rows) > before:
                values[rows, j] = values[rows[::-1], j]


def _to_series(factor: Factor, bounds: Any, values: Array) -> pl.Series:
    """Convert a factor's values to a column. Levels that were given as numbers, or as booleans, stay so."""
    if factor.is_category and not any(isinstance(level, str) for level in bounds):
        levels = pl.Series(factor.name, list(dict.fromkeys(bounds)), strict=False)
        if len(levels) == len(factor.codes) and (levels.dtype.is_numeric() or levels.dtype == pl.Boolean):
            return levels.gather(values.astype(int))
    return factor.to_series(values)
