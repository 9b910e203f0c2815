"""Detecting rows that are not independent, because they belong to subjects or drift in time."""

import numpy as np
import polars as pl

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.fields import Field
from rbfstudio.data.inference.column_names import (
    BIRTH_PATTERN,
    CALENDAR_PATTERN,
    DATE_PARTS,
    ELAPSED_TIME_PATTERN,
    name_matches,
)
from rbfstudio.data.inference.subjects import identifies_subjects
from rbfstudio.data.table import Column, Table
from rbfstudio.plugin.types import Array

_MIN_DISTINCT_TIMES = 20
"""A column with fewer distinct values is not treated as the time axis of a series."""

_MIN_AUTOCORRELATION = 0.2
"""Above this autocorrelation, a random split gives a noticeably optimistic score."""

_MIN_Z_SCORE = 3.5
"""The autocorrelation must be this many standard errors above 0. Several are tested, so 2 is too few."""

_MAX_ROWS, _MAX_INPUTS, _MAX_CATEGORIES, _MAX_CLASSES = 20_000, 100, 8, 10
"""These limit the size of the linear model whose residuals are tested for drift."""

_MIN_ROWS_PER_TERM = 4
"""That model needs this many rows for each numeric input, and for each level of a category."""

_MIN_NET_DIRECTION = 0.8
"""A numeric time column is in order if its rises outnumber its falls, or the reverse, by this share of both."""

_MIN_EVEN_SHARE, _INTERVAL_TOLERANCE = 0.7, 0.2
"""It is evenly spaced if this share of its intervals is within this relative tolerance of their median."""

_ROUNDING_PER_ROW = 1e-6
"""Residuals of ranks that are smaller than this times the number of rows are only rounding errors."""


def find_subject_column(dataset: Dataset) -> tuple[str, Array] | None:
    """Find an ignored column that identifies subjects. Return its name and each row's subject number.

    If several do, the one with the fewest subjects is chosen.
    """
    if (table := dataset.table) is None:
        return None
    targets = [pl.Series(y_true) for y_true in dataset.y_true.reshape(len(dataset), -1).T]
    candidates = []
    for name in table.names("ignored"):
        cells = table.frame[name].gather(dataset.rows)
        if identifies_subjects(cells, targets):
            ranks = cells.rank("dense").fill_null(0).to_numpy().astype(np.intp)
            # A row with a missing subject counts as a separate subject.
            subjects = np.where(ranks > 0, ranks, -1 - np.arange(len(ranks)))
            candidates.append((name, np.unique(subjects, return_inverse=True)[1]))
    return min(candidates, key=lambda candidate: candidate[1].max(), default=None)


def find_drift_column(dataset: Dataset) -> tuple[str, Array] | None:
    """Find a time column along which the target drifts. Return its name and each row's time.

    The target drifts if rows that are close in time have similar residuals from a linear model of the other inputs.
    A row with no time counts as the earliest, so that it is never held out.
    """
    if (table := dataset.table) is None:
        return None
    time_columns = {}
    for column in table.columns:
        if column.role != "target" and _may_be_time(column, len(dataset.fields)):
            cells = table.frame[column.name].gather(dataset.rows)
            times = Field.from_column(column, cells).to_numbers(cells)
            if _is_time_axis(times, column.kind == "date"):
                time_columns[column.name] = np.nan_to_num(times, nan=np.nanmin(times))
    parts = _find_date_parts(table)
    if len(parts) > 1:
        hours = (table.frame[name].gather(dataset.rows).cast(pl.Float64) * size for name, size in parts.items())
        times = np.sum([part.to_numpy() for part in hours], axis=0)
        if _is_time_axis(times, are_dates=False):
            time_columns[", ".join(parts)] = np.nan_to_num(times, nan=np.nanmin(times))
    if not time_columns:
        return None
    # The sample is shuffled, so that rows with equal times are in a random order.
    sampled = np.random.default_rng(0).permutation(len(dataset))[:_MAX_ROWS]
    residuals, categories = _compute_residuals(dataset.take(sampled), {*time_columns, *parts})
    drifts = {
        name: _compute_autocorrelation(residuals, times[sampled], categories) for name, times in time_columns.items()
    }
    name = max(drifts, key=drifts.__getitem__)
    threshold = max(_MIN_AUTOCORRELATION, _MIN_Z_SCORE / len(sampled) ** 0.5)
    return (name, time_columns[name]) if drifts[name] > threshold else None


def _find_date_parts(table: Table) -> dict[str, int]:
    """Find the columns that hold a date's year, month and so on, each with the hours in its unit."""
    names = [column.name for column in table.columns if column.kind == "number" and column.role != "target"]
    return {name: size for pattern, size in DATE_PARTS.items() for name in names if name_matches(name, pattern)}


def _may_be_time(column: Column, n_inputs: int) -> bool:
    """Return whether a column's type and name suggest that it holds the time of each row."""
    if column.kind == "date":
        return not name_matches(column.name, BIRTH_PATTERN)
    # A `t` that is the only input is the axis of a curve, which is there to be interpolated.
    return column.kind == "number" and (
        name_matches(column.name, CALENDAR_PATTERN)
        or (name_matches(column.name, ELAPSED_TIME_PATTERN) and n_inputs > 1)
    )


def _is_time_axis(times: Array, are_dates: bool) -> bool:
    """Return whether these times can be the axis of a time series.

    Numbers, unlike dates, must also be in order and evenly spaced. That excludes a baking `time` set for each run.
    """
    known = times[~np.isnan(times)]
    distinct = np.unique(known)
    if len(distinct) < _MIN_DISTINCT_TIMES or len(known) < len(times) / 2:
        return False
    if are_dates:
        return True
    directions = np.sign(np.diff(known))
    is_in_order = abs(directions.sum()) > _MIN_NET_DIRECTION * np.count_nonzero(directions)
    intervals = np.diff(distinct)
    is_even = np.isclose(intervals, np.median(intervals), rtol=_INTERVAL_TOLERANCE).mean() > _MIN_EVEN_SHARE
    return bool(is_in_order and is_even)


def _compute_residuals(sample: Dataset, time_columns: set[str]) -> tuple[Array, list[Array]]:
    """Regress the targets' ranks on the inputs other than the `time_columns`.

    Returns
    -------
    The residuals, (rows, targets or classes), and each row's level in each of the categories that were used.
    """
    inputs = [
        (field, column)
        for field, column in zip(sample.fields, sample.values.T, strict=True)
        if field.name not in time_columns
    ]
    categories = [np.nan_to_num(column + 1).astype(np.intp) for field, column in inputs if field.levels]
    categories = [levels for levels in categories if _MIN_ROWS_PER_TERM * levels.max() < len(sample)][:_MAX_CATEGORIES]
    max_numbers = min(_MAX_INPUTS, len(sample) // _MIN_ROWS_PER_TERM)
    numbers = [column for field, column in inputs if not field.levels][:max_numbers]
    if sample.target.labels:
        targets = [sample.y_true == label for label in np.argsort(-np.bincount(sample.y_true))[:_MAX_CLASSES]]
    else:
        targets = list(sample.y_true.T)
    # Ranks make the test robust to outliers, and remove any monotone effect of a single input.
    ranks = np.column_stack(
        [
            pl.Series(column * 1.0, nan_to_null=True).rank().fill_null(strategy="mean").fill_null(0)
            for column in [*targets, *numbers]
        ]
    )
    ranks = ranks - ranks.mean(axis=0)
    for levels in categories:
        sizes = np.bincount(levels)[levels]
        ranks -= np.column_stack([np.bincount(levels, column)[levels] / sizes for column in ranks.T])
    y, x = np.split(ranks, [len(targets)], axis=1)
    residuals = y - x @ np.linalg.lstsq(x, y, rcond=None)[0] if numbers else y
    return np.where(residuals.std(axis=0) > _ROUNDING_PER_ROW * len(sample), residuals, 0), categories


def _compute_autocorrelation(residuals: Array, times: Array, categories: list[Array]) -> float:
    """Return the largest lag-one autocorrelation, overall or within a category's levels (such as shops)."""
    orders = [np.argsort(times, kind="stable"), *(np.lexsort((times, levels)) for levels in categories)]
    variances = np.maximum(np.square(residuals).sum(axis=0), np.finfo(float).tiny)
    covariances = [(residuals[order[1:]] * residuals[order[:-1]]).sum(axis=0) for order in orders]
    return max(float((covariance / variances).max()) for covariance in covariances)
