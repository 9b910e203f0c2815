"""The hidden units as people see them, and one point's way through them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

Order = Literal["class", "importance", "number"]
Learned = Literal["centres", "widths", "weights"]

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def named(letter: str, unit: int) -> str:
    """`φ₁₂`: people count units from 1."""
    return letter + str(unit + 1).translate(_SUBSCRIPTS)


@dataclass(frozen=True, eq=False)
class Units:
    """Part of the way through training, `model` has `learned` only so much, and the rest of it means nothing.

    leaning     what the network predicts at each centre: a place in the labels, or its first output
    importance  how far each unit swings the outputs over the rows, in the targets' standard deviations
    """

    model: Model
    leaning: Array
    importance: Array
    learned: Learned = "weights"

    @staticmethod
    def of(model: Model, x: Array, learned: Learned = "weights") -> "Units":
        """`x` are some encoded rows, or none."""
        network = model.network
        outputs = network.outputs(network.centres)
        swing = network.hidden.activations(x[:: 1 + len(x) // 500]).std(axis=0) if len(x) > 1 else 1
        importance = swing * np.linalg.norm(network.weights / np.maximum(network.spread, 1e-150), axis=1)
        return Units(model, outputs.argmax(axis=1) if model.target.labels else outputs[:, 0], importance, learned)

    @property
    def count(self) -> int:
        return len(self.leaning)

    @property
    def classed(self) -> bool:
        """Whether each unit leans to a class."""
        return bool(self.model.target.labels) and self.learned == "weights"

    def ordered(self, by: Order) -> Array:
        """For a quantity, "class" means along its only input, or else by output. A handful stay in order."""
        if by == "number" or self.learned != "weights" or (by == "class" and self.count <= 4):
            return np.arange(self.count)
        centres = self.model.network.centres
        first = centres[:, 0] if centres.shape[1] == 1 and not self.classed else self.leaning
        return np.lexsort((-self.importance, first) if by == "class" else (-self.importance,))

    def extents(self, unit: int) -> Array:
        """How far the unit's width reaches along each input, in the table's units; infinite for one that it ignores."""
        encoder, hidden = self.model.encoder, self.model.network.hidden
        widths = hidden.widths[unit]
        with np.errstate(divide="ignore"):
            if hidden.projection is not None:
                widths = 1 / np.linalg.norm(hidden.projection / widths, axis=1)
        # A warped input stretches by the slope of the way back, softness · cosh.
        warped = np.cosh((hidden.centres[unit] * encoder.scale + encoder.offset).clip(-300, 300))
        return np.asarray(widths * encoder.scale * np.where(encoder.softness > 0, encoder.softness * warped, 1))


@dataclass(frozen=True, eq=False)
class Reading:
    """One point's way through a network.

    values   its fields, in the table's units, with NaN for a gap
    shares   what each column of the design adds to each output, (columns, outputs)
    answers  the class probabilities, or the predicted numbers
    """

    values: Array
    activations: Array
    shares: Array
    answers: Array

    @staticmethod
    def of(model: Model, x: Array, values: Array | None = None) -> "Reading":
        """`x` is one encoded row, and `values` are those that it came from, if any."""
        network = model.network
        columns = network.design_matrix(x[None])[0]
        activations, shares = columns[: network.units], columns[:, None] * network.coefficients
        outputs = shares.sum(axis=0, keepdims=True)
        values = model.encoder.decode(x[None])[0] if values is None else values
        return Reading(
            values, activations, shares, (network.probabilities(outputs) if model.target.labels else outputs)[0]
        )

    @property
    def outputs(self) -> Array:
        return np.asarray(self.shares.sum(axis=0))
