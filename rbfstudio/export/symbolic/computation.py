"""The translation of a model into symbolic steps, from the columns' values to the probabilities.

Every export format prints these steps, so the forward pass is described only here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import sympy as sp

from rbfstudio.core.geometry import Distances as DistanceCalculator
from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.export.columns import list_input_columns
from rbfstudio.export.symbolic.expressions import Expression, IsNaN, R
from rbfstudio.export.symbolic.steps import (
    VALUES,
    Computation,
    Distances,
    Formula,
    Gather,
    Operation,
    Product,
    Reduce,
    SortedCumulativeSum,
    Step,
)
from rbfstudio.export.symbolic.tracing import trace_basis
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

_MIN_ACTIVATION_SUM = 1e-290
"""A sum of activations below this has all but underflowed, so it is not divided by."""


@dataclass
class _Builder:
    """Makes steps, while it collects the constant tables and tracks the length of every named vector."""

    sizes: dict[str, int]
    tables: dict[str, Array] = field(default_factory=dict)

    def add_table(self, name: str, values: object) -> Expression:
        """Store a constant array, and return the symbol that refers to it."""
        self.tables[name] = np.atleast_1d(np.asarray(values))
        self.sizes[name] = len(self.tables[name])
        return sp.Symbol(name)

    def make_step(self, name: str, size: int, operation: Operation, description: str = "") -> Step:
        """Make a step, and record the length of the vector that it assigns."""
        self.sizes[name] = size
        return Step(name, size, operation, description)

    def make_formula(self, name: str, expression: Expression, description: str = "") -> Step:
        """Make an element-wise step, which is as long as the longest vector in its expression."""
        size = max(self.sizes[symbol.name] for symbol in expression.free_symbols)
        return self.make_step(name, size, Formula(expression), description)


def build_computation(model: Model, phi: Expression = None) -> Computation:
    """Translate a model into the steps that compute its prediction for one row.

    Parameters
    ----------
    model
        The model to translate.
    phi
        An expression to use for the basis function. By default it is found by tracing the basis plugin.
    """
    builder, network = _Builder({VALUES: len(model.encoder.fields)}), model.network
    steps = tuple(_encoder_steps(builder, model.encoder))
    if network.units:
        if phi is None:
            phi = trace_basis(network.hidden.groups[0].basis)
        steps += tuple(_hidden_layer_steps(builder, network, phi))
    steps += tuple(_output_layer_steps(builder, network))
    if not model.target.labels:
        return Computation(steps, (), (), builder.tables)
    best = builder.make_step("best", 1, Reduce("outputs", "argmax"), "The class with the largest output wins.")
    return Computation(steps, (best,), tuple(_probability_steps(builder, network)), builder.tables)


def _encoder_steps(builder: _Builder, encoder: Encoder) -> Iterator[Step]:
    """Yield the steps from `values` to the inputs `x`: imputation, one-hot encoding, warping and scaling."""
    sources, n_inputs = encoder.sources, len(encoder.sources)
    x, raw = sp.Symbol("x"), sp.Symbol(VALUES)
    fill = builder.add_table("FILL", encoder.fill)
    if not np.array_equal(sources, np.arange(len(encoder.fields))):
        builder.add_table("SOURCE", sources)
        description = "Each input of the network takes its column's value."
        yield builder.make_step("x", n_inputs, Gather(VALUES, "SOURCE"), description)
        raw = x

    # Each case is a pair of a result and a condition. The first condition that holds decides.
    cases: list[tuple[Expression, Expression]] = [(fill, IsNaN(raw))]
    description = "A missing value is replaced by a typical value."
    missing_codes = [encoder.fields[source].column_format.missing for source in sources]
    for i in range(max(map(len, missing_codes))):
        # An input with fewer codes is padded with a value that would give the fill value anyway.
        padding = np.where(encoder.codes < 0, encoder.fill, -1)
        table = [codes[i] if i < len(codes) else pad for codes, pad in zip(missing_codes, padding, strict=True)]
        cases.append((fill, sp.Eq(raw, builder.add_table(f"MISSING{i + 1}", table))))
        description = "A missing value, or a code that stands for one, is replaced by a typical value."
    if (encoder.codes >= 0).any():
        level_counts = np.array([len(column.levels) for column in list_input_columns(encoder)])
        levels = builder.add_table("LEVELS", level_counts[sources])
        code = builder.add_table("CODE", np.arange(n_inputs) - np.searchsorted(sources, sources))
        is_unknown = (raw < 0) | (raw >= levels) | sp.Ne(raw, sp.floor(raw))
        cases += [(raw, sp.Eq(levels, 0)), (fill, is_unknown), (1, sp.Eq(raw, code)), (0, True)]
        description += (
            " A category has an input for each level: 1 for its own, 0 for the others."
            " An unknown code counts as a missing value."
        )
    else:
        cases.append((raw, True))
    yield builder.make_formula("x", sp.Piecewise(*cases), description)

    if encoder.softness.any():
        pivot, softness = builder.add_table("PIVOT", encoder.pivot), builder.add_table("SOFTNESS", encoder.softness)
        warped = sp.Piecewise((sp.asinh((x - pivot) / softness), softness > 0), (x, True))
        yield builder.make_formula("x", warped, "Skewed inputs are warped.")
    if encoder.offset.any() or (encoder.scale != 1).any():
        scaled = (x - builder.add_table("OFFSET", encoder.offset)) / builder.add_table("SCALE", encoder.scale)
        yield builder.make_formula("x", scaled, "The inputs are scaled.")


def _hidden_layer_steps(builder: _Builder, network: Network, phi: Expression) -> Iterator[Step]:
    """Yield the steps from the inputs `x` to the activations `phi`."""
    hidden, units = network.hidden, network.units
    point, centres = "x", network.centres
    if hidden.groups[0].projection is not None:
        builder.add_table("PROJECTION", hidden.groups[0].projection)
        point, centres = "z", centres @ hidden.groups[0].projection
        yield builder.make_step("z", centres.shape[1], Product("x", "PROJECTION"), "All the units share a linear map.")
    builder.add_table("CENTRES", centres)
    builder.add_table("WIDTHS", hidden.widths.reshape(units, -1))
    has_narrow_units = DistanceCalculator(centres, hidden.widths).has_narrow_units
    distances = Distances(point, "CENTRES", "WIDTHS", has_narrow_units)
    yield builder.make_step("r2", units, distances, "The squared distance to each unit's centre, in its own widths.")
    if R in phi.free_symbols:
        yield builder.make_formula("r", sp.sqrt(sp.Symbol("r2")))
    yield builder.make_step("phi", units, Formula(phi), f"The basis, {hidden.groups[0].basis.method}.")
    if hidden.normalised:
        activation, total, nearest = sp.symbols("phi total nearest")
        description = "The activations are divided by their sum. If all are 0, the nearest unit gets 1."
        yield builder.make_step("total", 1, Reduce("phi", "sum"), description)
        yield builder.make_step("nearest", 1, Reduce("r2", "argmin"))
        is_nearest = sp.Eq(builder.add_table("UNIT", np.arange(units)), nearest)
        normalised = sp.Piecewise((activation / total, abs(total) >= _MIN_ACTIVATION_SUM), (1, is_nearest), (0, True))
        yield builder.make_formula("phi", normalised)


def _output_layer_steps(builder: _Builder, network: Network) -> Iterator[Step]:
    """Yield the steps that add the bias, the weighted activations and the tail's terms to give `outputs`."""
    outputs = len(network.bias)
    total = builder.add_table("BIAS", network.bias)
    if network.units:
        builder.add_table("WEIGHTS", network.weights)
        yield builder.make_step(
            "weighted", outputs, Product("phi", "WEIGHTS"), "The units' weighted sum, for each output."
        )
        total += sp.Symbol("weighted")
    if network.links is not None or not network.units:  # Even a constant output must be computed for each row.
        builder.add_table("LINKS", np.zeros((builder.sizes["x"], outputs)) if network.links is None else network.links)
        yield builder.make_step("linked", outputs, Product("x", "LINKS"), "The direct links from the inputs.")
        total += sp.Symbol("linked")
    if network.quadratic is not None:
        yield from _quadratic_steps(builder, network)
        total += sp.Symbol("quadratic")
    yield builder.make_formula("outputs", total, "The outputs.")


def _quadratic_steps(builder: _Builder, network: Network) -> Iterator[Step]:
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


def _probability_steps(builder: _Builder, network: Network) -> Iterator[Step]:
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
