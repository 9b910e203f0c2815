"""The columns that `Model.annotate` adds to the rows, and their names."""

from collections.abc import Iterable

import polars as pl

from rbfstudio.data.table import make_unique_name
from rbfstudio.data.targets import Target
from rbfstudio.plugin.types import Array

_PROBABILITY_DECIMALS = 6


def name_predictions(target: Target) -> list[str]:
    """Name the column of predictions for each target."""
    return ["prediction"] if len(target.names) == 1 else [f"prediction_{name}" for name in target.names]


def name_bounds(target: Target) -> list[tuple[str, str]]:
    """Name the columns of the low and the high end of each target's interval."""
    return [(f"{name}_low", f"{name}_high") for name in name_predictions(target)]


def build_prediction_columns(target: Target, predictions: Array) -> list[pl.Series]:
    """Build a column for each target from what `Model.predict` returns."""
    names = name_predictions(target)
    return list(map(pl.Series, names, predictions.reshape(-1, len(names)).T))


def build_bound_columns(target: Target, bounds: Array) -> list[pl.Series]:
    """Build two columns for each target from the intervals, (rows, targets, 2)."""
    return [
        pl.Series(name, bounds[:, i, end])
        for i, names in enumerate(name_bounds(target))
        for end, name in enumerate(names)
    ]


def build_probability_columns(target: Target, probabilities: Array) -> list[pl.Series]:
    """Build a column of rounded probabilities for each class."""
    rounded = probabilities.round(_PROBABILITY_DECIMALS)
    return [pl.Series(f"probability_{name}", column) for name, column in zip(target.outputs, rounded.T, strict=True)]


def append_columns(frame: pl.DataFrame, columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Add columns at the end of a frame. One whose name is taken gets a number after it."""
    for column in columns:
        frame = frame.with_columns(column.alias(make_unique_name(column.name, frame.columns)))
    return frame
