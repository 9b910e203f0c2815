"""The rows as the output layer sees them: by their activations."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.errors import counted
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.section import principal
from rbfstudio.views.units import named

Way = tuple[int, int] | Literal["weights", "variance"]
"""Two units; or the projection along the weights, or along the activations' own main directions."""


@dataclass(frozen=True, eq=False)
class HiddenSpace:
    """A row with the activations φ is at (φ − middle)·directions. If it is `whole`, nothing else decides the output."""

    model: Model
    middle: Array
    directions: Array
    names: tuple[str, str]
    about: str
    whole: bool = False

    @staticmethod
    def of(model: Model, phi: Array, way: Way) -> "HiddenSpace":
        """`phi` are the activations of some rows."""
        network, units = model.network, model.network.units
        if isinstance(way, tuple):
            whole = units == 2 and not network.tail.has_links
            about = f"The {counted(units - 2, 'other unit')} not shown." if units > 2 else ""
            if units == 2:
                about = "Here the output layer is linear, so its boundaries are straight." * whole
                about = about or f"The {network.tail.name} tail adds to the outputs too, so no line is drawn."
            directions = np.equal.outer(np.arange(units), way) * 1.0
            return HiddenSpace(
                model, np.zeros(units), directions, (named("φ", way[0]), named("φ", way[1])), about, whole
            )
        middle = phi.mean(axis=0)
        centred = phi - middle
        if way == "variance":
            directions = _main(centred)
            held = ((centred @ directions) ** 2).sum() / ((centred**2).sum() or 1)
            about = f"These two hold {held:.0%} of the variance of the {counted(units, 'activation')}."
            return HiddenSpace(model, middle, directions, ("main direction 1", "main direction 2"), about)
        weights = network.weights - network.weights.mean(axis=1, keepdims=True) * bool(model.target.labels)
        directions = weights @ principal(centred @ weights).T
        if weights.shape[1] - bool(model.target.labels) > 1:
            about = "Along the weights, in the two directions where the outputs differ most."
            return HiddenSpace(model, middle, directions, ("along the weights", "along the weights, second"), about)
        along = centred @ directions[:, :1]
        across = _main(centred - along @ np.linalg.lstsq(along, centred, rcond=None)[0])
        about = "Along the weights, and across them where the activations vary most."
        names = "along the weights", "across the weights"
        return HiddenSpace(model, middle, np.c_[directions[:, 0], across[:, 0]], names, about)

    def locate(self, phi: Array) -> Array:
        return np.asarray((phi - self.middle) @ self.directions)

    def respond(self, points: Array) -> Array:
        """The outputs at points of a space that is `whole`."""
        return np.asarray(points @ self.directions.T @ self.model.network.weights + self.model.network.bias)


def _main(centred: Array) -> Array:
    """The two main directions, (columns, 2), found among a few mixtures of the rows so that many units cost little."""
    span = centred[:: 1 + len(centred) // 24].T
    for _ in range(3):
        span = np.linalg.qr(centred.T @ (centred @ span))[0]
    found = span @ principal(centred @ span).T
    return np.asarray(np.c_[found, found][:, :2] * np.sign(found[0, 0] or 1))
