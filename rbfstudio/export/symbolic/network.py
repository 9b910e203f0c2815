"""The steps of a network, from its inputs to its sums, and through the link to its outputs."""

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp

from rbfstudio.core.link import MAX_EXPONENT, Link
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.export.symbolic.builder import HUGE, Builder
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import Step
from rbfstudio.export.symbolic.units import hidden_layer_steps, list_group_suffixes
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.types import Array


def sum_steps(builder: Builder, network: Network, trace: Callable[[Basis], Expression], name: str) -> Iterator[Step]:
    """Yield the steps from `x` to the vector `name`: the bias, plus the weighted activations, plus the tail's terms."""
    yield from hidden_layer_steps(builder, network, trace)
    total = builder.add_table("BIAS", network.bias)
    total += sum(sp.Symbol(f"weighted{suffix}") for suffix in list_group_suffixes(network).values())
    if network.links is not None or not network.units:  # Even a constant output must be computed for each row.
        links = np.zeros((builder.sizes["x"], len(network.bias))) if network.links is None else network.links
        yield builder.make_product("linked", "x", "LINKS", links, "The direct links from the inputs.")
        total += sp.Symbol("linked")
    if network.quadratic is not None:
        yield from _quadratic_steps(builder, network.tail, network.quadratic)
        total += sp.Symbol("quadratic")
    yield builder.make_formula(name, total, "The sum for each output.")


def link_steps(builder: Builder, link: Link | None, operand: str, name: str) -> Iterator[Step]:
    """Yield the steps from the sums in `operand` to the outputs in `name`, of which there is at least one.

    They use cases, since C's fmin and fmax would hide a NaN.
    """
    value, result = sp.Symbol(operand), sp.Symbol(name)
    if link and link.is_exponential.any():
        is_exponential = builder.add_table("EXPONENTIAL", link.is_exponential.astype(int)) > 0
        capped = sp.Piecewise((int(MAX_EXPONENT), is_exponential & (value > int(MAX_EXPONENT))), (value, True))
        yield builder.make_formula(name, capped, "An output that was learned as a logarithm is converted back.")
        exponential = sp.exp(result) - builder.add_table("SHIFT", link.shift)
        yield builder.make_formula(name, sp.Piecewise((exponential, is_exponential), (result, True)))
        value = result
    if link and np.isfinite(link.floor).any():
        floor = builder.add_table("FLOOR", link.floor.clip(-HUGE))
        raised = sp.Piecewise((floor, value < floor), (value, True))
        yield builder.make_formula(name, raised, "An output that has a floor is kept from falling below it.")
    elif value != result:
        yield builder.make_formula(name, value, "The outputs are the sums themselves.")


def _quadratic_steps(builder: Builder, tail: PolynomialTail, coefficients: Array) -> Iterator[Step]:
    """Yield the steps that end in `quadratic`, the weighted sum of the tail's squares and products."""
    yield builder.make_gather("factor1", "x", "FACTOR1", tail.factors[0], "The squares and products of the inputs.")
    yield builder.make_gather("factor2", "x", "FACTOR2", tail.factors[1])
    yield builder.make_formula("products", sp.Symbol("factor1") * sp.Symbol("factor2"))
    yield builder.make_product("quadratic", "products", "QUADRATIC", coefficients, "Their weighted sum.")
