"""The reasons to doubt a prediction. Every way of predicting takes them from here."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.core.network import Network
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.data.inference.type_inference import look_up_kind
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.table import Table
from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, listed, warn
from rbfstudio.plugin.method import format_location
from rbfstudio.plugin.types import Array

_MAX_NAMED = 6
"""Of the inputs that are out of range, and of the rows in one warning."""


@dataclass(frozen=True, eq=False)
class PredictionWarning:
    """One reason to doubt the predictions of some `rows`, which are given by their indices."""

    text: str
    rows: Array

    def warn(self) -> None:
        """Issue this as a `StudioWarning` that names the first few rows."""
        shown = [str(row + 1) for row in self.rows[:_MAX_NAMED]]
        more = [f"{len(self.rows) - len(shown):,} more"] if len(self.rows) > len(shown) else []
        warn(f"{'Row' if len(self.rows) == 1 else 'Rows'} {listed(shown + more, _MAX_NAMED + 1)}: {self.text}.")


def check_inputs(encoder: Encoder, ranges: Ranges, values: Array) -> list[PredictionWarning]:
    """Find the inputs that are well outside their training ranges, and the rows with no usable input."""
    outside = ranges.find_well_outside(values)
    warnings = _describe_outside_inputs(encoder, ranges, outside) if outside else []
    # The first input is nearly always filled, which spares a look at the others.
    if len(rows := np.isnan(values[:, encoder.sources[0]]).nonzero()[0]):
        inputs = encoder.is_observed(values[rows])
        if len(rows := rows[~inputs.any(axis=1)]):
            warnings.append(PredictionWarning("no usable input, so the prediction is only that of a typical row", rows))
    return warnings


def _describe_outside_inputs(encoder: Encoder, ranges: Ranges, outside: dict[int, Array]) -> list[PredictionWarning]:
    """Make a warning for each of the first few fields in `outside`, and one for all the others."""
    warnings = []
    for i in list(outside)[:_MAX_NAMED]:
        text = describe_outside_input(encoder.fields[i], ranges.low[i], ranges.high[i])
        warnings.append(PredictionWarning(text, outside[i]))
    if others := list(outside.values())[_MAX_NAMED:]:
        rows = np.unique(np.concatenate(others))
        warnings.append(PredictionWarning("other inputs are outside their training ranges", rows))
    return warnings


def check_outputs(target: Target, ranges: Ranges, outputs: Array) -> list[PredictionWarning]:
    """Find the numeric predictions that are well outside the target's training range."""
    outside = {} if target.labels else ranges.find_well_outside(outputs, signed=True)
    return [
        PredictionWarning(describe_outside_prediction(target.fields[i], ranges.low[i], ranges.high[i]), rows)
        for i, rows in outside.items()
    ]


def describe_outside_input(field: Field, low: float, high: float) -> str:
    """Word the warning for an input that is outside its training range."""
    return f"{field.name} is outside its training range of {field.format_range(low, high)}"


def describe_outside_prediction(field: Field, low: float, high: float) -> str:
    """Word the warning for a prediction that is outside its target's training range."""
    return f"the prediction is outside the training range of {field.name}, {field.format_range(low, high)}"


def check_distances(domain: TrainingDomain, x: Array) -> list[PredictionWarning]:
    """Find the encoded rows that are far from every centre."""
    rows = domain.find_far_rows(x)
    return [PredictionWarning("far from every centre", rows)] if len(rows) else []


def check_cells(encoder: Encoder, table: Table, values: Array) -> list[PredictionWarning]:
    """Find the rows with a category that was not seen in training, or with an input that could not be read."""
    warnings = []
    for field, is_unseen in encoder.find_unseen_levels(table, values).items():
        if is_unseen.any():
            text = f"unseen {field.name}"
            if "" in field.levels:  # A level that was dropped for being rare has no name.
                text += " (or too rare to learn)"
            warnings.append(PredictionWarning(text, np.flatnonzero(is_unseen)))
    for note in table.notes:
        if note.code != "unreadable-cells" or note.rows is None:
            continue
        if look_up_kind(encoder.kinds, note.column):  # Only the model's own inputs matter.
            warnings.append(PredictionWarning(f"unreadable {note.column}", note.rows))
    return warnings


def require_finite(network: Network, domain: TrainingDomain, x: Array, outputs: Array) -> None:
    """Raise an error about the row or the basis, if an output for the encoded rows `x` is not finite."""
    if np.count_nonzero(np.isfinite(outputs)) == outputs.size:  # For one row, this is faster than `all`.
        return
    row, hidden = np.argwhere(~np.isfinite(outputs))[0, 0], network.hidden
    is_invalid = ~np.isfinite(hidden.activations(x[row, None])[0])
    group = hidden.get_group(int(is_invalid.argmax())) if len(hidden) else hidden.groups[0]
    plugin = group.basis.method.plugin
    if not len(domain.find_far_rows(x[row, None])):
        raise plugin.make_error(f"gave NaN or an infinity for row {row + 1}")
    location = "" if plugin.built_in else format_location(plugin.file, plugin.line)
    raise StudioError(
        f"Row {row + 1} cannot be predicted: it lies so far from the training rows that the {plugin} "
        f"gives no finite value{location}."
    )


def as_column(warnings: list[PredictionWarning], rows: int) -> pl.Series:
    """Make the `warning` column: each row's warnings joined into one text, or null."""
    marks = [pl.Series(dtype=pl.String).clear(rows).scatter(each.rows, each.text) for each in warnings]
    return pl.select(warning=pl.concat_str(marks, separator="; ", ignore_nulls=True).replace("", None)).to_series()
