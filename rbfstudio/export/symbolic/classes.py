"""The steps from a network's outputs to the probabilities of the classes, and to the class that is predicted."""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from rbfstudio.core.network import Network
from rbfstudio.export.symbolic.builder import Builder
from rbfstudio.export.symbolic.steps import Reduce, SortedCumulativeSum, Step
from rbfstudio.plugin.types import Array


def probability_steps(builder: Builder, network: Network) -> Iterator[Step]:
    """Yield the steps from `outputs` to `probabilities`: a softmax, or a projection onto the simplex (sparsemax)."""
    outputs, top, p, mass, cut = sp.symbols("outputs top probabilities mass cut")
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
    yield builder.make_step("cut", 1, Reduce("mass", "max"))
    yield builder.make_formula("probabilities", sp.Max(p - cut, 0))


def decision_steps(builder: Builder, costs: Array | None) -> Iterator[Step]:
    """Yield the steps that end in `best`, as `Model.decide` finds it. `costs` are those of missing each class."""
    if costs is None:
        yield builder.make_step("best", 1, Reduce("outputs", "argmax"), "The class with the largest output wins.")
        return
    description = "The class that would be dearest to miss wins: that with the largest probability times cost."
    yield builder.make_formula("risk", sp.Symbol("probabilities") * builder.add_table("COSTS", costs), description)
    yield builder.make_step("best", 1, Reduce("risk", "argmax"))
