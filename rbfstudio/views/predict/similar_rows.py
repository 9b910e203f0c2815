"""The training rows that are most like a given row, by Gower's distance with each input weighted by its importance."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.core.tiles import TILE_CELLS, map_blocks
from rbfstudio.data.fields import Field
from rbfstudio.errors import counted, listed
from rbfstudio.model.reasons.explainer import format_cell_value
from rbfstudio.plugin.types import Array
from rbfstudio.views.scene import Scene

_ROWS = 10
"""Enough rows to see how their targets vary."""

_MAX_INPUTS = 30
"""Only the most important inputs are compared. The others would hardly change the order."""

_UNLIKE_STDS = 3
"""Two numbers this many standard deviations apart are as unlike as two different levels."""

_MAX_COUNTED_CLASSES = 3


@dataclass(frozen=True, eq=False)
class SimilarRows:
    """A comparison of a row with its nearest training rows.

    Attributes
    ----------
    rows
        Their indices in the table, the nearest first.
    frame
        The given row and then each of `rows`. The `n_targets` targets come first, and then the inputs by importance.
    classes
        The names of the target's classes, if it has any.
    summary
        A sentence on the targets of those rows.
    """

    rows: list[int]
    frame: pl.DataFrame
    n_targets: int
    classes: tuple[str, ...]
    summary: str


def find_similar_rows(scene: Scene, values: Array, own_row: int | None, output: int) -> SimilarRows | None:
    """Find the rows with a target that are nearest to `values`, (fields,), or return None if the table has none.

    `own_row` is the index of the given row, if it is one of the table's. `output` is the numeric target to sum up.
    """
    assert scene.model
    is_candidate: Array = np.asarray(~np.isnan(scene.y_true).any(axis=1))
    if own_row is not None:
        is_candidate[own_row : own_row + 1] = False
    if not is_candidate.any():
        return None
    weights = scene.importances if scene.importances.any() else np.ones(len(values))
    used = sorted(np.unique(scene.model.encoder.sources).tolist(), key=lambda i: -weights[i])[:_MAX_INPUTS]
    distances = np.where(is_candidate, _measure_distances(scene, values, used, weights[used]), np.inf)
    count = min(_ROWS, int(is_candidate.sum()))
    rows = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
    rows = rows[np.argsort(distances[rows], kind="stable")[:count]]

    target = scene.model.target
    fields = [Field(target.names[0], "category", scene.classes)] if target.labels else target.fields
    own = np.full(len(fields), np.nan) if own_row is None else scene.y_true[own_row]
    columns = [_to_series(field, np.r_[own[i], scene.y_true[rows, i]]) for i, field in enumerate(fields)]
    columns += [_to_series(scene.fields[i], np.r_[values[i], scene.values[rows, i]]) for i in used]
    output = 0 if target.labels else output
    summary = _summarise(fields[output], scene.y_true[rows, output])
    return SimilarRows(rows.tolist(), pl.DataFrame(columns), len(fields), scene.classes, summary)


def _to_series(field: Field, values: Array) -> pl.Series:
    """Make a column of numbers, or of the texts of levels or dates. A missing value is null."""
    if field.kind == "number":
        return pl.Series(field.name, values, pl.Float64, nan_to_null=True)
    return pl.Series(field.name, [None if np.isnan(v) else field.format_value(v) for v in values], pl.String)


def _measure_distances(scene: Scene, values: Array, used: list[int], weights: Array) -> Array:
    """Compute the weighted sum of the inputs' differences, each from 0 to 1. Two missing values are alike."""
    sample = np.ma.masked_invalid(scene.values[np.ix_(scene.plotted_rows, np.array(used))])
    spans = _UNLIKE_STDS * sample.std(axis=0).filled(0)
    # Level codes differ by at least 1, so a span of 1 makes all different levels equally unlike.
    spans[(spans == 0) | [bool(scene.fields[i].levels) for i in used]] = 1
    own = values[used]

    def measure_block(rows: slice) -> Array:
        block = scene.values[rows, used]
        differences = np.fmin(abs(block - own) / spans, 1)
        return np.asarray(np.where(np.isnan(block) & np.isnan(own), 0, differences) @ weights)

    return np.concatenate(list(map_blocks(measure_block, len(scene.values), TILE_CELLS // len(used))))


def _summarise(field: Field, y_true: Array) -> str:
    """Say how many of the rows have each class, or what range their numbers span."""
    rows = f"the {len(y_true)} most similar" if len(y_true) > 1 else "the only other row"
    if not field.levels:
        low, high = (format_cell_value(field, end) for end in (y_true.min(), y_true.max()))
        return f"In {rows}, {field.name} " + (f"is {low}." if low == high else f"runs from {low} to {high}.")
    classes, counts = np.unique(y_true.astype(int), return_counts=True)
    order = np.argsort(-counts, kind="stable")
    parts = [f"{counts[i]} '{field.levels[classes[i]]}'" for i in order[:_MAX_COUNTED_CLASSES]]
    if others := int(counts[order[_MAX_COUNTED_CLASSES:]].sum()):
        parts.append(counted(others, "other"))
    return f"Among {rows}: {listed(parts)}."
