"""What the views show of the hidden units, and of one point's forward pass through them."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from rbfstudio.core.link import Link
from rbfstudio.data.fields import format_number
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.summary.effects import Summary
from rbfstudio.views.summary.inputs import InputEffect

Order = Literal["auto", "rows", "profile", "importance", "group", "class", "number"]
Learned = Literal["centres", "widths", "weights"]

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

ORDER_NAMES: dict[Order, str] = {
    "auto": "Automatically",
    "rows": "By Kind of Row",
    "profile": "By Each Class's Rule",
    "importance": "By Share",
    "group": "By Group",
    "class": "By Class or Prediction",
    "number": "By Number",
}
"""The name of each order in the menu."""

MAX_UNSORTED_UNITS = 4
"""Up to this many units keep their own order when they are sorted by class."""

_MAX_SMALL_UNITS, _MAX_SMALL_INPUTS = 12, 10
"""A textbook network with at most this many units and input columns can be read unit by unit."""

_MAX_SHARED_CLASSES, _MIN_RULES_FIT = 5, 0.6
"""With more classes, one set of rules that explains less than this share says little, so each class gets its own."""

_IMPORTANCE_ROWS = 500
"""The importance of the units is estimated from at most this many rows."""


def format_symbol(letter: str, unit: int) -> str:
    """Return a symbol with the unit's number as a subscript, such as `φ₁₂`. Users count units from 1."""
    return letter + str(unit + 1).translate(_SUBSCRIPTS)


def format_link(link: Link | None, output: int, total: str = "Σ") -> str:
    """Write an output's prediction as a formula of its sum, `total`, such as `max(0, exp(Σ) − 1)`."""
    if link is None:
        return total
    if link.is_exponential[output]:
        shift = link.shift[output]
        total = f"exp({total})" + (f" {'−' if shift > 0 else '+'} {format_number(abs(shift))}" if shift else "")
    floor = link.floor[output]
    return f"max({format_number(floor).replace('-', '−')}, {total})" if floor > -np.inf else total


@dataclass(frozen=True, eq=False)
class Units:
    """A model's hidden units, with the values by which they are coloured and sorted.

    Attributes
    ----------
    centre_predictions
        What the network predicts at each centre: a class index, or its first output.
    importance
        Each unit's share of what the units do. In a frame of playback it is only how far each swings the outputs.
    learned
        The last part of the model that training has set. During playback, the later parts are placeholders.
    summary
        What the network does, in the table's words. A frame of playback has none, and a frame of a drag has the one
        from before the drag, since measuring it takes too long.
    inputs
        The effect of each used field, if known. A preview keeps the finished network's, so that nothing jumps.
    """

    model: Model
    centre_predictions: Array
    importance: Array
    learned: Learned = "weights"
    summary: Summary | None = None
    inputs: tuple[InputEffect, ...] = ()

    @staticmethod
    def from_model(model: Model, x: Array, learned: Learned = "weights", summary: Summary | None = None) -> "Units":
        """Summarise a model's units over the encoded rows `x`, which may be empty."""
        network = model.network
        outputs = network.outputs(network.centres)
        predictions = model.decide(outputs) if model.target.labels else outputs[:, 0]
        if summary:
            return Units(model, predictions, summary.shares, learned, summary, summary.inputs)
        sample = x[:: 1 + len(x) // _IMPORTANCE_ROWS]
        activation_std = network.hidden.activations(sample).std(axis=0) if len(x) > 1 else 1
        importance = activation_std * np.linalg.norm(network.weights / np.maximum(network.target_std, 1e-150), axis=1)
        return Units(model, predictions, importance, learned)

    def with_inputs_of(self, other: "Units | None") -> "Units":
        """Return these units with the `inputs` of others, if both have the same fields."""
        if other and other.model.encoder.used_fields == self.model.encoder.used_fields:
            return replace(self, inputs=other.inputs)
        return self

    def rank_inputs(self) -> list[int]:
        """Return the positions of the `inputs`, the most important first."""
        return sorted(range(len(self.inputs)), key=lambda i: (-self.inputs[i].importance, -self.inputs[i].swing))

    @property
    def count(self) -> int:
        return len(self.centre_predictions)

    @property
    def has_classes(self) -> bool:
        """Whether each unit has a class, which is the one predicted at its centre."""
        return bool(self.model.target.labels) and self.learned == "weights"

    @property
    def is_large(self) -> bool:
        """Whether the network needs summarising. With one or two inputs it does not, as the map shows all of it."""
        groups, n_inputs = self.model.network.hidden.groups, len(self.model.encoder.used_fields)
        is_textbook = len(groups) == 1 and groups[0].curves is None and groups[0].projection is None
        return n_inputs > 2 and (self.count > _MAX_SMALL_UNITS or n_inputs > _MAX_SMALL_INPUTS or not is_textbook)

    def list_orders(self) -> list[Order]:
        """List the orders that apply to these units."""
        applies: dict[Order, object] = {
            "rows": self.summary and self.count and self.summary.rule_sets,
            "profile": self.summary and self.count and self.summary.class_rules,
            "group": self.summary and len(self.model.network.hidden.groups) > 1,
        }
        return [order for order in get_args(Order) if order != "auto" and applies.get(order, True)]

    def resolve_order(self, order: Order) -> Order:
        """Return `order` if it applies, or else the one that suits the network."""
        orders = self.list_orders()
        if order in orders:
            return order
        if not (self.is_large and self.summary and "rows" in orders):
            return "class"
        has_many_classes = "profile" in orders and len(self.summary.class_rules) > _MAX_SHARED_CLASSES
        return "profile" if has_many_classes and self.summary.fits[-1] < _MIN_RULES_FIT else "rows"

    def sort_indices(self, by: Order) -> Array:
        """Return the indices of the units in display order.

        For a numeric target, "class" sorts by the centre if there is only one input, or else by the output there.
        """
        by = self.resolve_order(by)
        if (
            by in ("number", "group")
            or self.learned != "weights"
            or (by == "class" and self.count <= MAX_UNSORTED_UNITS)
        ):
            return np.arange(self.count)
        centres = self.model.network.centres
        primary_key = centres[:, 0] if centres.shape[1] == 1 and not self.has_classes else self.centre_predictions
        return np.lexsort((-self.importance, primary_key) if by == "class" else (-self.importance,))

    def compute_extents(self, unit: int) -> Array:
        """Return the unit's width along each input, in the table's units, from the slopes at its centre.

        It is infinite for an input that the unit ignores, or whose curve is flat there.
        """
        encoder, hidden = self.model.encoder, self.model.network.hidden
        group, member = hidden.locate(unit)
        with np.errstate(divide="ignore"):
            widths = 1 / hidden.groups[group].compute_gradient_norms(member, hidden.centres[unit])
        # The width along a warped input is scaled by the slope of the inverse transform, softness · cosh.
        warped = np.cosh((hidden.centres[unit] * encoder.scale + encoder.offset).clip(-300, 300))
        return np.asarray(widths * encoder.scale * np.where(encoder.softness > 0, encoder.softness * warped, 1))

    def find_used_inputs(self, unit: int) -> Array:
        """Return a mask of the inputs on which the unit's activation depends."""
        hidden = self.model.network.hidden
        group, member = hidden.locate(unit)
        return np.asarray(hidden.groups[group].compute_gradient_norms(member, None) > 0)


@dataclass(frozen=True, eq=False)
class ForwardPass:
    """The forward pass of one point through a network.

    Attributes
    ----------
    values
        The point's fields, in the table's units, with NaN for a missing value.
    contributions
        What each column of the design matrix adds to each sum, (columns, outputs).
    outputs
        The network's outputs: after any link, but before any softmax.
    predictions
        The class probabilities, or the predicted numbers.
    predicted_class
        The index of the class that the model's costs lead to, or None for a numeric target.
    """

    values: Array
    activations: Array
    contributions: Array
    outputs: Array
    predictions: Array
    predicted_class: int | None

    @staticmethod
    def from_row(model: Model, x: Array, values: Array | None = None) -> "ForwardPass":
        """Run one encoded row `x` through the model. `values` are its fields, which are decoded if not given."""
        network = model.network
        design_row = network.design_matrix(x[None])[0]
        contributions = design_row[:, None] * network.coefficients
        outputs = contributions.sum(axis=0, keepdims=True)
        if network.link:
            outputs = network.link.apply(outputs)
        predictions = network.probabilities(outputs) if model.target.labels else outputs
        if values is None:
            values = model.encoder.decode(x[None])[0]
        decision = int(model.decide(outputs)[0]) if model.target.labels else None
        return ForwardPass(values, design_row[: network.units], contributions, outputs[0], predictions[0], decision)
