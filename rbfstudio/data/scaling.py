"""Fitting an encoder to the training rows. They are processed in blocks, so that no full copy is made."""

from collections.abc import Callable, Iterator

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import (
    Encoder,
    forget_dropped_levels,
    is_complete_and_bounded,
    one_hot_encode,
    rows_per_block,
)
from rbfstudio.data.fields import check_no_infinity
from rbfstudio.data.notes import Note
from rbfstudio.data.warps import choose_warp, unwarp, warp
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.choices import Scale
from rbfstudio.plugin.types import Array

MAX_LEVELS = 200
"""A category gets an input for at most this many levels, the most frequent ones."""

_QUICK_CHECK_ROWS = 64
"""A column that varies nearly always does so in its first rows, so those are checked first."""


def fit_encoder(dataset: Dataset, scaling: Scale) -> tuple[Encoder, list[Note]]:
    """Fit the one-hot encoding, the mean imputation, the warps and the scaling.

    Parameters
    ----------
    dataset
        The training rows.
    scaling
        `range` scales each number to [0, 1], and `none` leaves it as it is. Otherwise it is standardised, after an
        asinh warp for `warped`. One-hot inputs are never scaled.

    Returns
    -------
    The encoder, and notes on what it leaves out or fills in.
    """
    sources, codes, notes = _choose_inputs(dataset)
    values, row_count = dataset.values, len(dataset)
    is_numeric = codes < 0
    is_one_to_one = len(sources) == len(dataset.fields) and is_numeric.all()
    offset, pivot, softness = np.zeros((3, len(sources)))
    scale = np.ones(len(sources))
    block_rows = rows_per_block(len(sources))
    blocks = [values[start : start + block_rows] for start in range(0, row_count, block_rows)]

    def raw_blocks() -> Iterator[Array]:
        """Yield the one-hot encoded blocks, which still have their missing values."""
        return iter(blocks) if is_one_to_one else (one_hot_encode(block, sources, codes) for block in blocks)

    def transposed_blocks() -> Iterator[Array]:
        """Yield the imputed and warped blocks as (inputs, rows), because NumPy is far faster along the long axis."""
        for x in raw_blocks():
            if not is_complete:
                x = np.where(np.isnan(x), fill, x)
            if softness.any():
                x = warp(x, pivot, softness)
            yield np.ascontiguousarray(x.T)

    is_complete = all(map(is_complete_and_bounded, raw_blocks()))
    if is_complete:
        fill = sum((np.einsum("ij->j", x) for x in raw_blocks()), np.zeros(len(sources))) / row_count
    else:
        check_no_infinity(values, [field.name for field in dataset.fields], dataset.rows)
        # Only NaN differs from itself, so `x == x` counts the observed values in one pass.
        sums, counts = np.sum([(np.nansum(x, axis=0), (x == x).sum(axis=0)) for x in raw_blocks()], axis=0)
        fill = sums / counts
        notes += _report_imputation(dataset, sources)

    if scaling == "warped":
        for j in np.flatnonzero(is_numeric):
            pivot[j], softness[j] = choose_warp(np.nan_to_num(values[:, sources[j]], nan=fill[j]))
    if scaling != "none":
        low, width, mean = _compute_range_and_mean(transposed_blocks, row_count)
        if scaling == "range":
            offset, scale = low, width
        else:
            offset, scale = mean, _compute_std(transposed_blocks, row_count, mean, width)
        offset, scale = np.where(is_numeric, offset, 0), np.where(is_numeric, scale, 1)
        if scaling == "warped":
            # The mean of a skewed column is not a typical value, but the mean of the warped column is.
            fill = unwarp(mean, pivot, softness)
    fields = forget_dropped_levels(dataset.fields, sources, codes)
    return Encoder(fields, dataset.offered, sources, codes, fill, offset, scale, pivot, softness), notes


def _compute_range_and_mean(blocks: Callable[[], Iterator[Array]], row_count: int) -> tuple[Array, Array, Array]:
    """Compute each input's minimum, the width of its range, and its mean, from blocks of shape (inputs, rows)."""
    lows, highs, sums = np.stack([(x.min(axis=1), x.max(axis=1), x.sum(axis=1)) for x in blocks()], axis=1)
    low = lows.min(axis=0)
    return low, highs.max(axis=0) - low, sums.sum(axis=0) / row_count


def _compute_std(blocks: Callable[[], Iterator[Array]], row_count: int, mean: Array, width: Array) -> Array:
    """Compute each input's standard deviation, from blocks of shape (inputs, rows)."""
    # Dividing by the width of the range first keeps the squares of tiny numbers from underflowing.
    deviations = ((x - mean[:, None]) / width[:, None] for x in blocks())
    sum_of_squares = sum(np.einsum("ij,ij->i", x, x) for x in deviations)
    return np.asarray(width * np.sqrt(sum_of_squares / row_count))


def _report_imputation(dataset: Dataset, sources: Array) -> Iterator[Note]:
    """Yield a note on the missing values in the fields that are used, if there are any."""
    counts = {dataset.fields[i].name: int(np.isnan(dataset.values[:, i]).sum()) for i in np.unique(sources)}
    if names := [name for name, count in counts.items() if count]:
        total = counted(sum(counts.values()), "missing value")
        yield Note("filled-gaps", f"Filled {total} in {quoted(names)} with the column's average.")


def _choose_inputs(dataset: Dataset) -> tuple[Array, Array, list[Note]]:
    """Drop constant columns and the rarest levels. Return the encoder's `sources` and `codes`, and notes."""
    inputs: list[tuple[int, int]] = []
    notes = []
    varies_early = _varies(dataset.values[:_QUICK_CHECK_ROWS])
    for i, field in enumerate(dataset.fields):
        column = dataset.values[:, i]
        if not (varies_early[i] or _varies(column)):
            notes.append(Note("ignored-column", f"'{field.name}' is ignored: it is the same in every row."))
        elif field.kind != "category":
            inputs.append((i, -1))
        else:
            levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            most_frequent = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
            inputs += [(i, int(code)) for code in np.sort(levels[most_frequent])]
            if len(levels) > MAX_LEVELS:
                text = f"Only the {MAX_LEVELS} commonest of the {len(levels):,} values of '{field.name}' are used."
                notes.append(Note("dropped-levels", text))
    if not inputs:
        raise StudioError("There is nothing to learn from: the table has no input column whose values vary.")
    sources, codes = np.array(inputs).T
    return sources, codes, notes


def _varies(values: Array) -> Array:
    """Return whether each column has at least two different values, ignoring NaN."""
    return np.asarray(np.fmax.reduce(values) > np.fmin.reduce(values))
