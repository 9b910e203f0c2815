"""Finding why a table's rows may not be independent: they belong to subjects, or they drift in time."""

import numpy as np
import polars as pl

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.fields import Field
from rbfstudio.data.inference.column_names import BIRTH, CALENDAR, CLOCK, DATE_PARTS, suggests
from rbfstudio.data.inference.subjects import identifies_subjects
from rbfstudio.data.table import Column, Table
from rbfstudio.plugin.types import Array

_MIN_TIMES = 20
_MIN_DRIFT = 0.2
"""The autocorrelation from which a random split flatters the score noticeably."""

_STANDARD_ERRORS = 3.5
"""How far above chance the autocorrelation must be. Several orders and targets are tried, so 2 is too few."""

_MAX_ROWS, _MAX_INPUTS, _MAX_CATEGORIES, _MAX_CLASSES = 20_000, 100, 8, 10


def subject_column(dataset: Dataset) -> tuple[str, Array] | None:
    """The name of the ignored column that identifies the subjects, and a number for each row's subject."""
    if (table := dataset.table) is None:
        return None
    answers = [pl.Series(truth) for truth in dataset.truth.reshape(len(dataset), -1).T]
    found = []
    for name in table.names("ignored"):
        cells = table.frame[name].gather(dataset.rows)
        if identifies_subjects(cells, answers):
            ranks = cells.rank("dense").fill_null(0).to_numpy().astype(np.intp)
            # A row that names no subject is one of its own.
            subjects = np.where(ranks > 0, ranks, -1 - np.arange(len(ranks)))
            found.append((name, np.unique(subjects, return_inverse=True)[1]))
    return min(found, key=lambda each: each[1].max(), default=None)


def drifting_column(dataset: Dataset) -> tuple[str, Array] | None:
    """The name of the column of times along which the target drifts, and each row's time.

    The target drifts if rows that are close in time have similar residuals from a linear model of the other inputs.
    A row with no time counts as the earliest, so that it only trains.
    """
    if (table := dataset.table) is None:
        return None
    clocks = {}
    for column in table.columns:
        if column.role != "target" and _may_be_time(column, len(dataset.fields)):
            cells = table.frame[column.name].gather(dataset.rows)
            times = Field.of(column, cells).numbers(cells)
            if _orders_a_series(times, column.kind == "date"):
                clocks[column.name] = np.nan_to_num(times, nan=np.nanmin(times))
    parts = _date_parts(table)
    if len(parts) > 1:
        hours = (table.frame[name].gather(dataset.rows).cast(pl.Float64) * size for name, size in parts.items())
        times = np.sum([part.to_numpy() for part in hours], axis=0)
        if _orders_a_series(times, are_dates=False):
            clocks[", ".join(parts)] = np.nan_to_num(times, nan=np.nanmin(times))
    if not clocks:
        return None
    some = np.random.default_rng(0).permutation(len(dataset))[:_MAX_ROWS]  # Shuffled, so ties fall by chance.
    residuals, categories = _residuals(dataset.take(some), {*clocks, *parts})
    drifts = {name: _autocorrelation(residuals, times[some], categories) for name, times in clocks.items()}
    name = max(drifts, key=drifts.__getitem__)
    return (name, clocks[name]) if drifts[name] > max(_MIN_DRIFT, _STANDARD_ERRORS / len(some) ** 0.5) else None


def _date_parts(table: Table) -> dict[str, int]:
    """The columns that hold a date's year, month and so on, each with the hours of its unit."""
    names = [column.name for column in table.columns if column.kind == "number" and column.role != "target"]
    return {name: size for pattern, size in DATE_PARTS.items() for name in names if suggests(name, pattern)}


def _may_be_time(column: Column, inputs: int) -> bool:
    if column.kind == "date":
        return not suggests(column.name, BIRTH)
    # A `t` that is the only input is the axis of a curve, which is there to be interpolated.
    return column.kind == "number" and (
        suggests(column.name, CALENDAR) or (suggests(column.name, CLOCK) and inputs > 1)
    )


def _orders_a_series(times: Array, are_dates: bool) -> bool:
    """Numbers must also run through the table at an even pace, unlike a `time` of baking that was set for each run."""
    known = times[~np.isnan(times)]
    distinct = np.unique(known)
    if len(distinct) < _MIN_TIMES or len(known) < len(times) / 2:
        return False
    steps, gaps = np.sign(np.diff(known)), np.diff(distinct)
    in_order = abs(steps.sum()) > 0.8 * np.count_nonzero(steps)
    return are_dates or bool(in_order and np.isclose(gaps, np.median(gaps), rtol=0.2).mean() > 0.7)


def _residuals(sample: Dataset, clocks: set[str]) -> tuple[Array, list[Array]]:
    """What the inputs other than the `clocks` leave unexplained, and each row's level in the first categories."""
    inputs = [
        (field, column)
        for field, column in zip(sample.fields, sample.values.T, strict=True)
        if field.name not in clocks
    ]
    categories = [np.nan_to_num(column + 1).astype(np.intp) for field, column in inputs if field.levels]
    categories = [levels for levels in categories if 4 * levels.max() < len(sample)][:_MAX_CATEGORIES]
    numbers = [column for field, column in inputs if not field.levels][: min(_MAX_INPUTS, len(sample) // 4)]
    if sample.target.labels:
        columns = [sample.truth == label for label in np.argsort(-np.bincount(sample.truth))[:_MAX_CLASSES]]
    else:
        columns = list(sample.truth.T)
    # Ranks make the test proof against outliers, and take out any monotone effect of a single input.
    ranks = np.column_stack(
        [
            pl.Series(c * 1.0, nan_to_null=True).rank().fill_null(strategy="mean").fill_null(0)
            for c in [*columns, *numbers]
        ]
    )
    ranks = ranks - ranks.mean(axis=0)
    for levels in categories:
        sizes = np.bincount(levels)[levels]
        ranks -= np.column_stack([np.bincount(levels, column)[levels] / sizes for column in ranks.T])
    y, x = np.split(ranks, [len(columns)], axis=1)
    residuals = y - x @ np.linalg.lstsq(x, y, rcond=None)[0] if numbers else y
    # What is left of a target that the inputs explain exactly is only rounding.
    return np.where(residuals.std(axis=0) > 1e-6 * len(sample), residuals, 0), categories


def _autocorrelation(residuals: Array, times: Array, categories: list[Array]) -> float:
    """The largest lag-one autocorrelation: of the whole table, or within a category's levels, such as each shop."""
    orders = [np.argsort(times, kind="stable"), *(np.lexsort((times, levels)) for levels in categories)]
    variances = np.maximum(np.square(residuals).sum(axis=0), np.finfo(float).tiny)
    return max(
        float(((residuals[order[1:]] * residuals[order[:-1]]).sum(axis=0) / variances).max()) for order in orders
    )
