"""What a model computes, from the columns' values to the probabilities. No format knows more of it than this."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import sympy as sp

from rbfstudio.core.geometry import Distances as Lifted
from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.export.columns import input_columns
from rbfstudio.export.symbolic.expressions import Expression, Gap, R
from rbfstudio.export.symbolic.steps import (
    VALUES,
    Computation,
    Distances,
    Formula,
    Leading,
    Operation,
    Pick,
    Product,
    Reduce,
    Step,
)
from rbfstudio.export.symbolic.tracing import trace
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array


@dataclass
class _Draft:
    sizes: dict[str, int]
    tables: dict[str, Array] = field(default_factory=dict)

    def table(self, name: str, values: object) -> Expression:
        self.tables[name] = np.atleast_1d(np.asarray(values))
        self.sizes[name] = len(self.tables[name])
        return sp.Symbol(name)

    def step(self, name: str, size: int, operation: Operation, about: str = "") -> Step:
        self.sizes[name] = size
        return Step(name, size, operation, about)

    def formula(self, name: str, expression: Expression, about: str = "") -> Step:
        size = max(self.sizes[symbol.name] for symbol in expression.free_symbols)
        return self.step(name, size, Formula(expression), about)


def computation(model: Model, phi: Expression = None) -> Computation:
    """`phi` stands in for the formula of the basis, which is otherwise traced."""
    draft, network = _Draft({VALUES: len(model.encoder.fields)}), model.network
    steps = tuple(_encoding(draft, model.encoder))
    if network.units:
        steps += tuple(_hidden_layer(draft, network, trace(network.hidden.basis) if phi is None else phi))
    steps += tuple(_output_layer(draft, network))
    if not model.target.labels:
        return Computation(steps, (), (), draft.tables)
    best = draft.step("best", 1, Reduce("outputs", "argmax"), "The class with the largest output wins.")
    return Computation(steps, (best,), tuple(_probabilities(draft, network)), draft.tables)


def _encoding(draft: _Draft, encoder: Encoder) -> Iterator[Step]:
    x, inputs, sources = sp.Symbol("x"), len(encoder.sources), encoder.sources
    given, fill = sp.Symbol(VALUES), draft.table("FILL", encoder.fill)
    if not np.array_equal(sources, np.arange(len(encoder.fields))):
        draft.table("SOURCE", sources)
        yield draft.step("x", inputs, Pick(VALUES, "SOURCE"), "Each input of the network takes its column's value.")
        given = x
    cases, coded, about = [(given, True)], [], "A gap takes a typical value."
    codes = [encoder.fields[source].column_format.missing for source in sources]
    for i in range(max(map(len, codes))):
        # An input with no such code is given a value that means a gap already.
        unused = np.where(encoder.codes < 0, encoder.fill, -1)
        table = [own[i] if i < len(own) else spare for own, spare in zip(codes, unused, strict=True)]
        coded.append((fill, sp.Eq(given, draft.table(f"MISSING{i + 1}", table))))
        about = "A gap, or a code for a missing value, takes a typical value."
    if (encoder.codes >= 0).any():
        levels = draft.table("LEVELS", np.array([len(c.levels) for c in input_columns(encoder)])[sources])
        code = draft.table("CODE", np.arange(inputs) - np.searchsorted(sources, sources))
        unknown = (given < 0) | (given >= levels) | sp.Ne(given, sp.floor(given))
        cases = [(given, sp.Eq(levels, 0)), (fill, unknown), (1, sp.Eq(given, code)), (0, True)]
        about += " A category has an input for each level: 1 for its own, 0 for the others. An unknown code is a gap."
    yield draft.formula("x", sp.Piecewise((fill, Gap(given)), *coded, *cases), about)
    if encoder.softness.any():
        pivot, softness = draft.table("PIVOT", encoder.pivot), draft.table("SOFTNESS", encoder.softness)
        warped = sp.Piecewise((sp.asinh((x - pivot) / softness), softness > 0), (x, True))
        yield draft.formula("x", warped, "Skewed inputs are warped.")
    if encoder.offset.any() or (encoder.scale != 1).any():
        scaled = (x - draft.table("OFFSET", encoder.offset)) / draft.table("SCALE", encoder.scale)
        yield draft.formula("x", scaled, "The inputs are scaled.")


def _hidden_layer(draft: _Draft, network: Network, phi: Expression) -> Iterator[Step]:
    hidden, units, point, centres = network.hidden, network.units, "x", network.centres
    if hidden.projection is not None:
        draft.table("PROJECTION", hidden.projection)
        point, centres = "z", centres @ hidden.projection
        yield draft.step("z", centres.shape[1], Product("x", "PROJECTION"), "All the units share a linear map.")
    draft.table("CENTRES", centres)
    draft.table("WIDTHS", hidden.widths.reshape(units, -1))
    distances = Distances(point, "CENTRES", "WIDTHS", bool(Lifted(centres, hidden.widths).remoteness.max() > 1e4))
    yield draft.step("r2", units, distances, "The squared distance to each unit's centre, in its own widths.")
    if R in phi.free_symbols:
        yield draft.formula("r", sp.sqrt(sp.Symbol("r2")))
    yield draft.step("phi", units, Formula(phi), f"The basis, {hidden.basis.method}.")
    if hidden.normalised:
        share, total, nearest = sp.symbols("phi total nearest")
        about = "Each unit takes its share of the sum. Where all of them vanish, the nearest decides."
        yield draft.step("total", 1, Reduce("phi", "sum"), about)
        yield draft.step("nearest", 1, Reduce("r2", "argmin"))
        alone = sp.Eq(draft.table("UNIT", np.arange(units)), nearest)
        yield draft.formula("phi", sp.Piecewise((share / total, abs(total) >= 1e-290), (1, alone), (0, True)))


def _output_layer(draft: _Draft, network: Network) -> Iterator[Step]:
    total, outputs = draft.table("BIAS", network.bias), len(network.bias)
    if network.units:
        draft.table("WEIGHTS", network.weights)
        yield draft.step("weighted", outputs, Product("phi", "WEIGHTS"), "The units' weighted sum, for each output.")
        total += sp.Symbol("weighted")
    if network.links is not None or not network.units:  # Even a constant answer is given once for each row.
        draft.table("LINKS", np.zeros((draft.sizes["x"], outputs)) if network.links is None else network.links)
        yield draft.step("linked", outputs, Product("x", "LINKS"), "The direct links from the inputs.")
        total += sp.Symbol("linked")
    if network.quadratic is not None:
        yield from _quadratic_terms(draft, network)
        total += sp.Symbol("quadratic")
    yield draft.formula("outputs", total, "The outputs.")


def _quadratic_terms(draft: _Draft, network: Network) -> Iterator[Step]:
    """Yield the steps that end in `quadratic`, the weighted sum of the tail's squares and products."""
    tail = network.tail
    draft.table("FACTOR1", tail.factors[0])
    draft.table("FACTOR2", tail.factors[1])
    draft.table("QUADRATIC", network.quadratic)
    yield draft.step("factor1", tail.n_products, Pick("x", "FACTOR1"), "The squares and products of the inputs.")
    yield draft.step("factor2", tail.n_products, Pick("x", "FACTOR2"))
    yield draft.formula("products", sp.Symbol("factor1") * sp.Symbol("factor2"))
    yield draft.step("quadratic", len(network.bias), Product("products", "QUADRATIC"), "Their weighted sum.")


def _probabilities(draft: _Draft, network: Network) -> Iterator[Step]:
    outputs, top, p, mass, level = sp.symbols("outputs top probabilities mass level")
    if network.sharpness is not None:
        yield draft.step("top", 1, Reduce("outputs", "max"), "The probabilities are a softmax of the outputs.")
        yield draft.formula("probabilities", sp.exp(draft.table("SHARPNESS", network.sharpness) * (outputs - top)))
        yield draft.step("mass", 1, Reduce("probabilities", "sum"))
        yield draft.formula("probabilities", p / mass)
        return
    classes, about = len(network.bias), "For probabilities, all outputs are lowered until those above 0 add up to 1."
    yield draft.step("top", 1, Reduce("outputs", "max"), about)
    yield draft.formula("probabilities", outputs - top)
    yield draft.step("mass", classes, Leading("probabilities"))
    yield draft.formula("mass", (mass - 1) / draft.table("COUNT", np.arange(1, classes + 1)))
    yield draft.step("level", 1, Reduce("mass", "max"))
    yield draft.formula("probabilities", sp.Max(p - level, 0))
