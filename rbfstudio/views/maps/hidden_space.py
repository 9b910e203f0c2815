"""A two-dimensional projection of the hidden activations, which shows the rows as the output layer sees them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.errors import counted
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.section import find_principal_directions
from rbfstudio.views.units import format_symbol

ProjectionChoice = tuple[int, int] | Literal["weights", "variance"]
"""What to plot along: the activations of two units, the output weights, or the principal components."""

_SKETCH_ROWS = 24
"""At most this many rows start the search for the principal components, so that many units cost little."""

_POWER_ITERATIONS = 3
"""How many rounds of subspace iteration refine that start."""


@dataclass(frozen=True, eq=False)
class HiddenSpace:
    """A projection that puts a row with the activations φ at (φ − mean)·directions.

    Attributes
    ----------
    mean, directions
        The activations at the origin of the plot, (units,), and the two axes, (units, 2).
    axis_names, description
        The labels of the axes, and a caption for the user.
    is_complete
        Whether the two coordinates alone decide the outputs, so that decision boundaries can be drawn.
    """

    model: Model
    mean: Array
    directions: Array
    axis_names: tuple[str, str]
    description: str
    is_complete: bool = False

    @staticmethod
    def fit(model: Model, phi: Array, choice: ProjectionChoice) -> "HiddenSpace":
        """Fit the chosen projection to the activations `phi` of some rows, (rows, units)."""
        if isinstance(choice, tuple):
            return _project_on_units(model, choice)
        mean = phi.mean(axis=0)
        if choice == "variance":
            return _project_on_components(model, mean, phi - mean)
        return _project_on_weights(model, mean, phi - mean)

    def project(self, phi: Array) -> Array:
        """Project activations, (rows, units), to points of the plot, (rows, 2)."""
        return np.asarray((phi - self.mean) @ self.directions)

    def compute_outputs(self, points: Array) -> Array:
        """Compute the network's outputs at points of the plot. This is valid only for a complete projection."""
        network = self.model.network
        sums = np.asarray(points @ self.directions.T @ network.weights + network.bias)
        return network.link.apply(sums) if network.link else sums


def _project_on_units(model: Model, pair: tuple[int, int]) -> HiddenSpace:
    """Use the activations of two units as the axes."""
    n_units, tail = model.network.units, model.network.tail
    is_complete = n_units == 2 and not tail.has_links
    description = ""
    if is_complete:
        description = "Seen this way, the output only has to draw straight lines."
    elif n_units == 2:
        description = f"The inputs also reach the outputs directly (a {tail.name} tail), so no line is drawn."
    elif n_units > 2:
        description = f"{counted(n_units - 2, 'other unit')} not shown."
    directions = np.equal.outer(np.arange(n_units), pair).astype(float)
    first, second = (f"response of unit {format_symbol('φ', unit)}" for unit in pair)
    return HiddenSpace(model, np.zeros(n_units), directions, (first, second), description, is_complete)


def _project_on_components(model: Model, mean: Array, centred: Array) -> HiddenSpace:
    """Use the first two principal components of the activations as the axes."""
    directions = _estimate_principal_directions(centred)
    explained = ((centred @ directions) ** 2).sum() / ((centred**2).sum() or 1)
    description = (
        f"These two directions show {explained:.0%} of the variation of {counted(model.network.units, 'unit')}."
    )
    return HiddenSpace(model, mean, directions, ("main direction 1", "main direction 2"), description)


def _project_on_weights(model: Model, mean: Array, centred: Array) -> HiddenSpace:
    """Use the output weights as the axes. If they give only one, the other is the residual's principal component."""
    weights = model.network.weights
    n_free_outputs = weights.shape[1]
    if model.target.labels:
        # Only the differences between the classes' outputs matter.
        weights = weights - weights.mean(axis=1, keepdims=True)
        n_free_outputs -= 1
    directions = weights @ find_principal_directions(centred @ weights).T
    if n_free_outputs > 1:
        description = "The axes are the two weighted sums that separate the outputs most."
        return HiddenSpace(model, mean, directions, ("weighted sum 1", "weighted sum 2"), description)
    along = centred @ directions[:, :1]
    residual = centred - along @ np.linalg.lstsq(along, centred, rcond=None)[0]
    across = _estimate_principal_directions(residual)
    description = "Only the horizontal position reaches the output."
    names = "weighted sum of the units", "variation that the output ignores"
    return HiddenSpace(model, mean, np.c_[directions[:, 0], across[:, 0]], names, description)


def _estimate_principal_directions(centred: Array) -> Array:
    """Estimate the first two principal directions, (columns, 2), by subspace iteration from a few of the rows."""
    subspace = centred[:: 1 + len(centred) // _SKETCH_ROWS].T
    for _ in range(_POWER_ITERATIONS):
        subspace = np.linalg.qr(centred.T @ (centred @ subspace))[0]
    directions = subspace @ find_principal_directions(centred @ subspace).T
    if directions.shape[1] == 1:
        directions = np.c_[directions, directions]
    return np.asarray(directions * np.sign(directions[0, 0] or 1))
