"""The steps of the hidden layer, from the network's inputs to each group's weighted sum.

The groups take turns with the vectors `z`, `r2`, `r` and `phi`. If there are several, their tables are numbered.
"""

from collections.abc import Callable, Iterator
from dataclasses import astuple

import numpy as np
import sympy as sp

from rbfstudio.core.curves import Curves
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.network import Network
from rbfstudio.export.symbolic.builder import HUGE, Builder
from rbfstudio.export.symbolic.expressions import Expression, R
from rbfstudio.export.symbolic.steps import Formula, Reduce, Step
from rbfstudio.plugin.basis import Basis

MIN_ACTIVATION_SUM = 1e-290
"""A sum of activations below this has all but underflowed, so it is not divided by."""


def list_group_suffixes(network: Network) -> dict[int, str]:
    """Return the ending of the names of each group that has units, by its index: its number, or "" if it is alone."""
    groups = network.hidden.groups
    return {i: str(i + 1) if len(groups) > 1 else "" for i, group in enumerate(groups) if len(group)}


def hidden_layer_steps(builder: Builder, network: Network, trace: Callable[[Basis], Expression]) -> Iterator[Step]:
    """Yield the steps from the inputs `x` to `weighted`, with its suffix, for each group."""
    hidden = network.hidden
    formulas = {str(basis.method): trace(basis) for basis in hidden.bases} if network.units else {}
    feature_names: dict[bytes, str] = {}
    for i, suffix in list_group_suffixes(network).items():
        group, point = hidden.groups[i], "x"
        if group.curves is not None:
            key = np.array(astuple(group.curves)).tobytes()
            if key not in feature_names:
                feature_names[key] = f"features{suffix}"
                yield from _curve_steps(builder, group.curves, suffix)
            point = feature_names[key]
        yield from _distance_steps(builder, group, point, suffix)
        phi = formulas[str(group.basis.method)]
        if R in phi.free_symbols:
            yield builder.make_formula("r", sp.sqrt(sp.Symbol("r2")))
        yield builder.make_step("phi", len(group), Formula(phi), f"The basis, {group.basis.method}.")
        if hidden.normalised:
            yield from _normalising_steps(builder, len(group))
        weights, description = network.weights[hidden.slices[i]], "The units' weighted sum, for each output."
        yield builder.make_product(f"weighted{suffix}", "phi", f"WEIGHTS{suffix}", weights, description)


def _curve_steps(builder: Builder, curves: Curves, suffix: str) -> Iterator[Step]:
    """Yield the steps from the inputs `x` to `features`, with the suffix."""
    name = f"features{suffix}"
    yield builder.make_gather(name, "x", f"INPUT{suffix}", curves.inputs, "Each feature takes one of the inputs.")
    if np.isfinite([curves.low, curves.high]).any():
        low = builder.add_table(f"LOW{suffix}", curves.low.clip(-HUGE, HUGE))
        high = builder.add_table(f"HIGH{suffix}", curves.high.clip(-HUGE, HUGE))
        clipped = sp.Min(sp.Max(sp.Symbol(name), low), high)
        yield builder.make_formula(name, clipped, "A feature stays level beyond its bounds, if it has any.")
    if (curves.softness > 0).any():
        yield builder.make_warp(name, curves.pivot, curves.softness, f"BEND_{{}}{suffix}", "Some features are warped.")


def _distance_steps(builder: Builder, group: UnitGroup, point: str, suffix: str) -> Iterator[Step]:
    """Yield the steps from the vector `point`, which holds the group's features, to `r2`."""
    units = f"the units of group {suffix}" if suffix else "the units"
    if group.projection is not None:
        description = f"All {units} share a linear map."
        yield builder.make_product("z", point, f"PROJECTION{suffix}", group.projection, description)
        point = "z"
    description = f"The squared distance to each unit's centre{suffix and f' in group {suffix}'}, in its own widths."
    if np.isinf(group.widths).any():
        description += " A unit ignores the directions in which its width has no limit."
    yield builder.make_distances(point, suffix, group.project(group.centres), group.widths, description)


def _normalising_steps(builder: Builder, units: int) -> Iterator[Step]:
    """Yield the steps that divide `phi` by its sum."""
    activation, total, nearest = sp.symbols("phi total nearest")
    description = "The activations are divided by their sum. If all are 0, the nearest unit gets 1."
    yield builder.make_step("total", 1, Reduce("phi", "sum"), description)
    yield builder.make_step("nearest", 1, Reduce("r2", "argmin"))
    is_nearest = sp.Eq(builder.add_table("UNIT", np.arange(units)), nearest)
    normalised = sp.Piecewise((activation / total, abs(total) >= MIN_ACTIVATION_SUM), (1, is_nearest), (0, True))
    yield builder.make_formula("phi", normalised)
