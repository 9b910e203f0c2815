"""What a report shows of each input's effect: the Sobol shares, and the profiles of the inputs that matter most."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.core.stream import run_steps
from rbfstudio.errors import listed
from rbfstudio.explore.factors import find_factor
from rbfstudio.explore.profiles import Curve, compute_profile
from rbfstudio.explore.sensitivity import MIN_NOTABLE_SHARE, Sensitivity, measure_sensitivity
from rbfstudio.explore.space import Space
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import CLASS_COLOURS, Chart, Series

MAX_RESPONSES = 4
"""The report shows this many targets or classes."""

_MAX_SHARES, _MAX_PROFILES = 12, 6
"""For each, it lists this many inputs, and draws this many."""

_MAX_LEVELS = 6
"""A category with more levels shows its commonest."""

_DATE_TICKS = 3

_GREY = len(CLASS_COLOURS) - 1
"""The index of the last of the colours, which is grey."""


@dataclass(frozen=True, eq=False)
class InputEffects:
    """The shares of one response, and its profiles, which are all drawn with the vertical range `y_range`."""

    shares: Sensitivity
    charts: list[Chart]
    y_range: Array

    def tabulate_shares(self) -> list[tuple[str, ...]]:
        """Return a heading, and a line for each of the most important inputs."""
        first, total = self.shares.first, self.shares.total
        lines: list[tuple[str, ...]] = [
            (name, f"{first[name]:.1%}", f"{total[name]:.1%}") for name in list(total)[:_MAX_SHARES]
        ]
        if others := list(total)[_MAX_SHARES:]:
            sums = (f"{sum(shares[name] for name in others):.1%}" for shares in (first, total))
            lines.append((f"{len(others):,} more, added up", *sums))
        return [("input", "alone", "with its interactions"), *lines]

    def tabulate_pairs(self) -> list[tuple[str, ...]]:
        """Return a heading and the strongest pairs, or nothing if no pair is worth mentioning."""
        lines = [(" × ".join(pair), f"{share:.1%}") for pair, share in self.shares.strongest_pairs.items()]
        return [("pair", "together"), *lines] if lines else []


def measure_effects(space: Space) -> Iterator[InputEffects]:
    """Measure the effects on the first few responses. Of two classes, one says it all."""
    results = run_steps(measure_sensitivity(space))
    has_two_classes = len(space.model.target.labels) == 2
    for response in [space.find_response()] if has_two_classes else range(len(results))[:MAX_RESPONSES]:
        shares = results[response]
        notable = [
            find_factor(space.factors, name) for name, share in shares.total.items() if share >= MIN_NOTABLE_SHARE
        ]
        factors = [i for i in notable if space.factors[i].varies][:_MAX_PROFILES]
        profile = compute_profile(space, space.typical, factors)
        heights = [curve.predictions if curve.bounds is None else curve.bounds for curve in profile.curves]
        y_range = np.concatenate([profile.prediction[[response]], *(each[:, response].ravel() for each in heights)])
        charts = [_build_chart(space, curve, response) for curve in profile.curves]
        yield InputEffects(shares, charts, np.array([y_range.min(), y_range.max()]))


def describe_profiles(space: Space) -> str:
    """Say how to read the profiles."""
    held = (f"{space.factors[i].name} = {space.factors[i].field.format_value(space.typical[i])}" for i in space.order)
    text = f"Each plot varies one input, and holds the others at typical values: {listed(held, _MAX_SHARES)}."
    if space.model.intervals:
        text += f" The band is where {DEFAULT_LEVEL:.0%} of new measurements should fall."
    return f"{text} A dashed line, or a grey dot, has left the training data."


def _build_chart(space: Space, curve: Curve, response: int) -> Chart:
    """Plot one response along one curve: as a line, or as a dot for each level."""
    factor, x, y = space.factors[curve.factor], curve.grid, curve.predictions[:, response]
    spread = None if curve.bounds is None else (curve.bounds[:, response] - y[:, None]) * [-1, 1]
    ticks: tuple[str, ...] = ()
    x_title = factor.name

    def make_series(style: Literal["dots", "guide", "line"], rows: Array, colour: int = 0) -> Series:
        own_spread = None if spread is None or style == "line" else spread[rows]
        return Series("", style, np.column_stack([x[rows], y[rows]]), colour, own_spread)

    if factor.is_category:
        shares = space.model.input_summary.marginals.level_shares[curve.factor][list(factor.codes)]
        shown = np.sort(np.argsort(-shares, kind="stable")[:_MAX_LEVELS])
        ticks, x = tuple(map(factor.field.format_value, x[shown])), np.searchsorted(shown, np.arange(len(x)))
        if len(shown) < len(shares):
            x_title += f" ({len(shown)} commonest of {len(shares):,})"
        is_outside = curve.is_outside[shown]
        series = [make_series("dots", shown[~is_outside]), make_series("dots", shown[is_outside], _GREY)]
    else:
        if factor.field.kind == "date":
            ticks = tuple(factor.field.format_value(round(day)) for day in np.linspace(x[0], x[-1], _DATE_TICKS))
            x = (x - x[0]) / np.ptp(x) * (_DATE_TICKS - 1)
        stretches = np.split(np.arange(len(x)), np.flatnonzero(np.diff(curve.is_outside)) + 1)
        series = [make_series("guide", np.arange(len(x)))]
        series += [make_series("line", rows) for rows in stretches if not curve.is_outside[rows[0]]]
    return Chart(f"Profile of {factor.name}", x_title, space.responses[response], tuple(series), ticks)
