"""The translation of a model into symbolic steps, from the columns' values to the probabilities.

Every export format prints these steps, so the forward pass is described only here, with `inputs.py` and `units.py`.
"""

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp

from rbfstudio.core.link import MAX_EXPONENT, Link
from rbfstudio.core.network import Network
from rbfstudio.export.symbolic.builder import HUGE, Builder
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.inputs import encoder_steps
from rbfstudio.export.symbolic.steps import VALUES, Computation, Gather, Product, Reduce, SortedCumulativeSum, Step
from rbfstudio.export.symbolic.tracing import trace_basis
from rbfstudio.export.symbolic.units import hidden_layer_steps, list_group_suffixes
from rbfstudio.model.model import Model
from rbfstudio.plugin.basis import Basis


def build_computation(model: Model, trace: Callable[[Basis], Expression] = trace_basis) -> Computation:
    """Translate a model into the steps that compute its prediction for one row.

    Parameters
    ----------
    model
        The model to translate.
    trace
        Gives the formula of each basis.
    """
    builder, network = Builder({VALUES: len(model.encoder.fields)}), model.network
    steps = (
        *encoder_steps(builder, model.encoder),
        *hidden_layer_steps(builder, network, trace),
        *_output_layer_steps(builder, network),
        *(_link_steps(builder, network.link) if network.link else ()),
    )
    if not model.target.labels:
        return Computation(steps, (), (), builder.tables)
    best = builder.make_step("best", 1, Reduce("outputs", "argmax"), "The class with the largest output wins.")
    return Computation(steps, (best,), tuple(_probability_steps(builder, network)), builder.tables)


def _output_layer_steps(builder: Builder, network: Network) -> Iterator[Step]:
    """Yield the steps that add the bias, the weighted activations and the tail's terms to give `outputs`."""
    outputs = len(network.bias)
    total = builder.add_table("BIAS", network.bias)
    total += sum(sp.Symbol(f"weighted{suffix}") for suffix in list_group_suffixes(network).values())
    if network.links is not None or not network.units:  # Even a constant output must be computed for each row.
        builder.add_table("LINKS", np.zeros((builder.sizes["x"], outputs)) if network.links is None else network.links)
        yield builder.make_step("linked", outputs, Product("x", "LINKS"), "The direct links from the inputs.")
        total += sp.Symbol("linked")
    if network.quadratic is not None:
        yield from _quadratic_steps(builder, network)
        total += sp.Symbol("quadratic")
    yield builder.make_formula("outputs", total, "The outputs.")


def _link_steps(builder: Builder, link: Link) -> Iterator[Step]:
    """Yield the steps that apply the link to `outputs`. They use cases, since C's fmin and fmax would hide a NaN."""
    outputs = sp.Symbol("outputs")
    if link.is_exponential.any():
        is_exponential = builder.add_table("EXPONENTIAL", link.is_exponential.astype(int)) > 0
        capped = sp.Piecewise((int(MAX_EXPONENT), is_exponential & (outputs > int(MAX_EXPONENT))), (outputs, True))
        yield builder.make_formula("outputs", capped, "An output that was learned as a logarithm is converted back.")
        exponential = sp.exp(outputs) - builder.add_table("SHIFT", link.shift)
        yield builder.make_formula("outputs", sp.Piecewise((exponential, is_exponential), (outputs, True)))
    if np.isfinite(link.floor).any():
        floor = builder.add_table("FLOOR", link.floor.clip(-HUGE))
        raised = sp.Piecewise((floor, outputs < floor), (outputs, True))
        yield builder.make_formula("outputs", raised, "An output that has a floor is kept from falling below it.")


def _quadratic_steps(builder: Builder, network: Network) -> Iterator[Step]:
    """Yield the steps that end in `quadratic`, the weighted sum of the tail's squares and products."""
    tail = network.tail
    builder.add_table("FACTOR1", tail.factors[0])
    builder.add_table("FACTOR2", tail.factors[1])
    builder.add_table("QUADRATIC", network.quadratic)
    yield builder.make_step(
        "factor1", tail.n_products, Gather("x", "FACTOR1"), "The squares and products of the inputs."
    )
    yield builder.make_step("factor2", tail.n_products, Gather("x", "FACTOR2"))
    yield builder.make_formula("products", sp.Symbol("factor1") * sp.Symbol("factor2"))
    yield builder.make_step("quadratic", len(network.bias), Product("products", "QUADRATIC"), "Their weighted sum.")


def _probability_steps(builder: Builder, network: Network) -> Iterator[Step]:
    """Yield the steps from `outputs` to `probabilities`: a softmax, or a projection onto the simplex (sparsemax)."""
    outputs, top, p, mass, level = sp.symbols("outputs top probabilities mass level")
    if network.sharpness is not None:
        yield builder.make_step("top", 1, Reduce("outputs", "max"), "The probabilities are a softmax of the outputs.")
        yield builder.make_formula(
            "probabilities", sp.exp(builder.add_table("SHARPNESS", network.sharpness) * (outputs - top))
        )
        yield builder.make_step("mass", 1, Reduce("probabilities", "sum"))
        yield builder.make_formula("probabilities", p / mass)
        return
    classes = len(network.bias)
    description = "For probabilities, all outputs are lowered until those above 0 add up to 1."
    yield builder.make_step("top", 1, Reduce("outputs", "max"), description)
    yield builder.make_formula("probabilities", outputs - top)
    yield builder.make_step("mass", classes, SortedCumulativeSum("probabilities"))
    yield builder.make_formula("mass", (mass - 1) / builder.add_table("COUNT", np.arange(1, classes + 1)))
    yield builder.make_step("level", 1, Reduce("mass", "max"))
    yield builder.make_formula("probabilities", sp.Max(p - level, 0))
