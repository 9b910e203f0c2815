"""Predicting one row from the text that is typed for each input."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.data.fields import format_number
from rbfstudio.data.inference.kinds import convert_cells, is_missing_marker
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.model.decisions import threshold_from_costs
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.current_row import Cell, CurrentRow

_MAX_LISTED_CLASSES = 4
"""Only the predicted class and the most probable others are listed."""

_MAX_DECIMALS = 8
_MAX_PLAIN_NUMBER = 1e12
"""A number that needs more decimals, or is larger, is written with an exponent."""


@dataclass(frozen=True, eq=False)
class Answer:
    """The prediction for one row.

    Attributes
    ----------
    values
        The inputs as they were understood, (fields,).
    outputs
        The network's outputs, (outputs,).
    level, bounds
        The level of the intervals, and their ends, (targets, 2), or None if the model has none.
    warning
        The reasons to doubt the prediction, or an empty text.
    """

    model: Model
    values: Array
    outputs: Array
    level: float
    bounds: Array | None
    warning: str

    @property
    def cells(self) -> dict[str, Cell]:
        """The inputs by column name."""
        return CurrentRow(self.model.encoder.fields, self.values, "user").cells

    @property
    def decision(self) -> int:
        """The index of the predicted class."""
        return int(self.model.decide(self.outputs[None])[0])

    @property
    def probabilities(self) -> Array:
        """Each class's probability, (classes,)."""
        return np.asarray(self.model.network.probabilities(self.outputs[None])[0])

    def list_classes(self) -> list[tuple[int, str, float]]:
        """List the index, name and probability of the likeliest classes, which always include the predicted one."""
        if not self.model.target.labels:
            return []
        shares = self.probabilities
        order = np.argsort(-shares, kind="stable").tolist()
        listed = list(dict.fromkeys([self.decision, *order]))[:_MAX_LISTED_CLASSES]
        return [(i, self.model.target.outputs[i], float(shares[i])) for i in order if i in listed]

    def format_numbers(self, target: int) -> list[str]:
        """Format a numeric prediction and then any ends of its interval, with enough digits to tell those apart."""
        value = self.outputs[target]
        if self.bounds is None:
            return [format_decimals(value, count_decimals(abs(value), 4))]
        low, high = self.bounds[target]
        decimals = count_decimals(high - low, 2) if high > low else count_decimals(abs(value), 4)
        return [format_decimals(number, decimals) for number in (value, low, high)]

    def format_prediction(self, target: int) -> str:
        """Return a target's name with its predicted class or number."""
        names = self.model.target
        return (
            f"{names.names[target]}: {names.outputs[self.decision] if names.labels else self.format_numbers(target)[0]}"
        )

    def describe_decision(self) -> str:
        """Say why the costs lead to the predicted class, or return "" if there are no costs."""
        costs = self.model.class_costs
        if costs is None:
            return ""
        names, shares, chosen = self.model.target.outputs, self.probabilities, self.decision
        if len(names) == 2:
            dearer = int(costs.argmax())
            share, threshold = _format_distinct_percents(shares[dearer], threshold_from_costs(costs, dearer))
            return (
                f"The {share} chance of '{names[dearer]}' is {'above' if chosen == dearer else 'below'} the threshold "
                f"of {threshold}. Missing '{names[dearer]}' costs {costs.max() / costs.min():.3g} times as much as a "
                "false alarm."
            )
        likeliest = int(shares.argmax())
        if likeliest == chosen:
            return f"'{names[chosen]}' is the likeliest class, and the costs do not change the decision."
        return (
            f"'{names[likeliest]}' is likelier, but missing '{names[chosen]}' costs "
            f"{costs[chosen] / costs[likeliest]:.3g} times as much, so '{names[chosen]}' is the cheaper choice."
        )


def predict_row(model: Model, typed: Mapping[str, str], level: float) -> Answer:
    """Predict one row from the text for each input. Raise a `StudioError` if a text is not of its column's kind."""
    cells = pl.DataFrame([pl.Series(name, [text.strip() or None], pl.String) for name, text in typed.items()])
    for field in model.encoder.used_fields:
        text = typed[field.name].strip()
        if field.levels or is_missing_marker(text):
            continue
        if not convert_cells(cells[field.name], field.kind, field.column_format).count():
            raise StudioError(f"'{field.name}' must be a {field.kind}, but '{text}' is not one.")
    with collecting_warnings():
        table = model.encoder.to_table(cells)
        last = model.annotate(table).get_columns()[-1]
        values = model.encoder.read(table)
    bounds = model.compute_bounds_from_values(values, level)[0] if model.intervals else None
    warning = f"Doubtful: {last[0]}." if last.name.startswith("warning") else ""
    return Answer(model, values[0], model.compute_outputs_from_values(values)[0], level, bounds, warning)


def count_decimals(size: float, digits: int) -> int:
    """Return how many decimals show this many significant digits of a number of this size."""
    return max(0, digits - 1 - int(np.floor(np.log10(size)))) if 0 < size < np.inf else 0


def format_decimals(number: float, decimals: int) -> str:
    """Format a number with thousands separators and a true minus sign."""
    if decimals > _MAX_DECIMALS or not abs(number) < _MAX_PLAIN_NUMBER:
        return format_number(number).replace("-", "−")
    return f"{number:z,.{decimals}f}".replace("-", "−")


def _format_distinct_percents(first: float, second: float) -> list[str]:
    """Format two probabilities with the fewest decimals at which they differ, and neither looks like 0% or 100%."""
    for decimals in range(3):
        texts = [f"{share:.{decimals}%}" for share in (first, second)]
        if texts[0] != texts[1] and all(0 < float(text[:-1]) < 100 for text in texts):
            break
    return texts
