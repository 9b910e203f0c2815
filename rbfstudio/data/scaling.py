"""Fitting an encoder to the training rows. They are processed in blocks, so that no full copy is made."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder, is_complete_and_bounded, rows_per_block
from rbfstudio.data.fields import check_no_infinity
from rbfstudio.data.input_choice import MAX_LEVELS, choose_inputs
from rbfstudio.data.input_codes import CYCLES_BY_CODE, GAP, LEVEL_SCORE
from rbfstudio.data.notes import Note
from rbfstudio.data.warps import choose_warp, unwarp, warp
from rbfstudio.errors import counted, quoted
from rbfstudio.plugin.choices import Scale
from rbfstudio.plugin.types import Array

__all__ = ["MAX_LEVELS", "fit_encoder"]

_FILLINGS = {
    "number": "the column's average",
    "date": "the column's average date",
    "category": "a mix of the column's labels, in their usual proportions",
}
"""What stands in for a missing value, for each kind of column."""


def fit_encoder(
    dataset: Dataset, scaling: Scale, derive: bool = False, targets: Array | None = None
) -> tuple[Encoder, list[Note]]:
    """Fit the one-hot encoding, the mean imputation, the warps and the scaling.

    Parameters
    ----------
    dataset
        The training rows.
    scaling
        `range` scales each number to [0, 1], and `none` leaves it as it is. Otherwise it is standardised, after an
        asinh warp for `warped`. Level scores are always standardised, and the other inputs are never scaled.
    derive
        Whether to add derived inputs: missing indicators, the cycles of dates, and the level scores of categories
        with many levels. Encode the training rows with `encode_cross_fitted` then.
    targets
        The numbers that level scores average, (rows, outputs), in place of `dataset.to_target_matrix()`.

    Returns
    -------
    The encoder, and notes on what it leaves out or fills in.
    """
    unscaled, notes = choose_inputs(dataset, derive, targets)
    sources, codes, is_numeric = unscaled.sources, unscaled.codes, unscaled.is_number
    values, row_count = dataset.values, len(dataset)
    offset, pivot, softness = np.zeros((3, len(sources)))
    scale = np.ones(len(sources))
    block_rows = rows_per_block(len(sources))
    blocks = [values[start : start + block_rows] for start in range(0, row_count, block_rows)]

    def raw_blocks() -> Iterator[Array]:
        """Yield the blocks of unscaled inputs, which still have their missing values."""
        return map(unscaled.expand, blocks)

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
        notes += _report_imputation(dataset, unscaled)

    if scaling == "warped":
        for j in np.flatnonzero(is_numeric).tolist():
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
    for j in np.flatnonzero(codes == LEVEL_SCORE).tolist():
        scores = np.nan_to_num(unscaled.look_up_scores(values, j), nan=fill[j])
        offset[j], scale[j] = fill[j], scores.std() if np.ptp(scores) else 1
    fill[np.isin(codes, list(CYCLES_BY_CODE))] = 0
    fill[codes == GAP] = 0
    for j in unscaled.lone_gaps:
        fill[j] = np.nanmax(np.where(unscaled.find_missing(values, sources[j]), np.nan, values[:, sources[j]]))
    return replace(unscaled, fill=fill, offset=offset, scale=scale, pivot=pivot, softness=softness), notes


def _compute_range_and_mean(blocks: Callable[[], Iterator[Array]], row_count: int) -> tuple[Array, Array, Array]:
    """Compute each input's minimum, the width of its range, and its mean, from blocks of shape (inputs, rows)."""
    lows, highs, sums = np.stack([(x.min(axis=1), x.max(axis=1), x.sum(axis=1)) for x in blocks()], axis=1)
    low = lows.min(axis=0)
    return low, highs.max(axis=0) - low, sums.sum(axis=0) / row_count


def _compute_std(blocks: Callable[[], Iterator[Array]], row_count: int, mean: Array, width: Array) -> Array:
    """Compute each input's standard deviation, from blocks of shape (inputs, rows)."""
    # Dividing by the width of the range first keeps the squares of tiny numbers from underflowing.
    width = np.where(width > 0, width, 1)  # A derived input can be constant.
    deviations = ((x - mean[:, None]) / width[:, None] for x in blocks())
    sum_of_squares = sum(np.einsum("ij,ij->i", x, x) for x in deviations)
    return np.asarray(width * np.sqrt(sum_of_squares / row_count))


def _report_imputation(dataset: Dataset, encoder: Encoder) -> Iterator[Note]:
    """Yield a note on the missing values that are filled in, if there are any."""
    counts = np.isnan(dataset.values).sum(axis=0)
    filled = np.unique(encoder.sources[encoder.codes != GAP])
    if len(filled := filled[counts[filled] > 0]):
        sentences = []
        for kind, filling in _FILLINGS.items():
            if columns := [i for i in filled if dataset.fields[i].kind == kind]:
                total = counted(int(counts[columns].sum()), "missing value")
                sentences.append(f"Filled {total} in {quoted(dataset.fields[i].name for i in columns)} with {filling}.")
        text = " ".join(sentences)
        if len(marked := np.intersect1d(filled, encoder.sources[encoder.codes == GAP])):
            text += f" The model is also told which rows had no {quoted(dataset.fields[i].name for i in marked)}."
        yield Note("filled-gaps", text)
