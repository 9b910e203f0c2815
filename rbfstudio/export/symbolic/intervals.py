"""The steps of the prediction intervals, which follow the formula at the top of `model/intervals.py`."""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from rbfstudio.core.link import Link
from rbfstudio.export.symbolic.builder import HUGE, Builder
from rbfstudio.export.symbolic.network import link_steps, sum_steps
from rbfstudio.export.symbolic.steps import LEVEL, Reduce, Step
from rbfstudio.export.symbolic.tracing import trace_basis
from rbfstudio.model.intervals import ErrorScale, Intervals, RampSum, find_sum_limits
from rbfstudio.plugin.types import Array

_ENDS = ("low", "high")


def level_steps(builder: Builder, intervals: Intervals) -> Iterator[Step]:
    """Yield the steps from `level` to `low_factor` and `high_factor`. Linear interpolation is a sum of ramps."""
    levels, factors = intervals.levels, intervals.factors
    ends = np.append(levels[1:], levels[-1] + 1)  # A last, flat ramp means that even one level has a ramp.
    slopes = np.diff(factors, axis=0, append=factors[-1:]) / (ends - levels)[:, None, None]
    description = "How many scales each end lies from the centre is interpolated between the calibrated levels."
    yield _make_ramps(builder.with_prefix("LEVEL_"), LEVEL, levels, ends, description)
    for i, end in enumerate(_ENDS):
        name = f"{end}_factor"
        yield builder.make_product(name, "ramps", f"{end.upper()}_SLOPES", slopes[..., i])
        yield builder.make_formula(name, sp.Symbol(name) + builder.add_table(f"{end.upper()}_START", factors[0, :, i]))


def interval_steps(builder: Builder, intervals: Intervals, link: Link | None) -> Iterator[Step]:
    """Yield the steps from `x`, `sums` and the two factors to `low` and `high`."""
    limits, description = (
        find_sum_limits(intervals.limits, link),
        "An interval is centred on the sum, within any limits.",
    )
    yield _make_clip(builder.with_prefix("CENTRE_"), "centre", "sums", limits, description)
    yield from _scale_steps(builder, intervals.scale)
    for end in _ENDS:
        unlinked = sp.Symbol("centre") + sp.Symbol(f"{end}_factor") * sp.Symbol("scale")
        yield builder.make_formula(end, unlinked, f"The {end} end of the interval.")
        yield from link_steps(builder, link, end, end)
        if np.isfinite(intervals.limits).any():
            description = "It is kept within the values that the target can take."
            yield _make_clip(builder.with_prefix("TARGET_"), end, end, intervals.limits, description)


def _scale_steps(builder: Builder, scale: ErrorScale) -> Iterator[Step]:
    """Yield the steps from `x` and `centre` to `scale`, the likely size of the error."""
    description = "The noise in the data varies with the inputs, along piecewise-linear curves."
    yield from _ramp_sum_steps(builder, "input_noise", "x", scale.noise_by_input, description)
    description = "It also varies with the prediction."
    yield from _ramp_sum_steps(builder, "centre_noise", "centre", scale.noise_by_centre, description)
    yield from _distance_steps(builder.with_prefix("ANCHOR_"), scale.anchors, scale.widths)
    description = "The network's own uncertainty grows with that distance."
    yield from _ramp_sum_steps(builder, "uncertainty", "distance", scale.by_distance, description)

    log_noise = builder.add_table("LOG_NOISE", scale.log_noise) + sp.Symbol("input_noise") + sp.Symbol("centre_noise")
    variance = sp.exp(2 * log_noise) + sp.Symbol("uncertainty") ** 2
    if scale.draws is not None:
        yield from sum_steps(builder.with_prefix("DRAW_"), scale.draws, trace_basis, "draws")
        description = (
            "The outputs of that second network are ways in which the response may differ from the prediction."
        )
        yield builder.make_formula("draws", sp.Symbol("draws") ** 2, description)
        yield builder.make_product("draw_variance", "draws", "VARIANCE_WEIGHTS", scale.draw_weights)
        variance += sp.Symbol("draw_variance")
    description = "The scale is the likely size of the error."
    yield builder.make_formula("scale", builder.add_table("SCALE_UNIT", scale.unit) * sp.sqrt(variance), description)


def _distance_steps(builder: Builder, anchors: Array, widths: Array) -> Iterator[Step]:
    """Yield the steps from `x` to `distance`, which is that to the nearest anchor, along the inputs that count."""
    inputs = np.flatnonzero(np.isfinite(widths) | np.isinf(widths).all())
    description = "The training rows lay around some points, the anchors. Each input is divided by its own width."
    yield builder.make_gather("z", "x", "INPUTS", inputs, description)
    yield builder.make_formula("z", sp.Symbol("z") * builder.add_table("SCALE", 1 / widths[inputs]))
    points = anchors[:, inputs] / widths[inputs]
    yield builder.make_distances("z", "", points, np.ones(len(points)), "The distance to the nearest anchor.")
    yield builder.make_step("distance", 1, Reduce("r2", "min"))
    yield builder.make_formula("distance", sp.sqrt(sp.Symbol("distance")))


def _ramp_sum_steps(builder: Builder, name: str, operand: str, ramps: RampSum, description: str) -> Iterator[Step]:
    """Yield the steps that assign a sum of ramps of `operand` to the vector `name`, which also names their tables."""
    builder = builder.with_prefix(f"{name.upper()}_")
    if builder.sizes[operand] > 1:  # A single element is broadcast.
        yield builder.make_gather("ramps", operand, "COLUMNS", ramps.columns, description)
        operand, description = "ramps", ""
    yield _make_ramps(builder, operand, ramps.low, ramps.high, description)
    yield builder.make_product(name, "ramps", "WEIGHTS", ramps.weights)


def _make_ramps(builder: Builder, operand: str, low: Array, high: Array, description: str) -> Step:
    """Make the step that assigns to `ramps` how far `operand` has climbed from each `low` towards its `high`."""
    climbed = sp.Max(sp.Symbol(operand) - builder.add_table("LOW", low), 0)
    return builder.make_formula("ramps", sp.Min(climbed, builder.add_table("LENGTH", high - low)), description)


def _make_clip(builder: Builder, name: str, operand: str, limits: Array, description: str) -> Step:
    """Make the step that keeps `operand` within `limits`, (targets, 2). C's fmin and fmax would hide a NaN."""
    value, (lowest, highest) = sp.Symbol(operand), limits.clip(-HUGE, HUGE).T
    if np.isinf(limits).all():
        return builder.make_formula(name, value, description)
    floor, ceiling = builder.add_table("FLOOR", lowest), builder.add_table("CEILING", highest)
    clipped = sp.Piecewise((floor, value < floor), (ceiling, value > ceiling), (value, True))
    return builder.make_formula(name, clipped, description)
