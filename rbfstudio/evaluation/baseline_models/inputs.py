"""Preparing a fold for scikit-learn: a sample of bounded size, and the encoding that suits each kind of model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import allow_stop
from rbfstudio.core.tiles import split_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.input_choice import MAX_LEVELS
from rbfstudio.plugin.types import Array

Transform = Callable[[Array], Array]
"""A function of rows, such as an encoding of their values, or a model's numbers or probabilities."""

_MIN_ROWS = 1000
"""However wide a table is, its sample has this many rows."""

_BLOCK_CELLS, _MAX_BLOCK_ROWS = 2**21, 8192
"""Rows are predicted in blocks of at most this size, which bounds the memory and lets the user stop."""

_MAX_Z = 1e6
"""A standardised value is clipped here, so that its square stays finite."""


def count_columns(dataset: Dataset) -> int:
    """Count the columns after one-hot encoding, apart from those that mark gaps."""
    return sum(min(len(field.levels), MAX_LEVELS) or 1 for field in dataset.fields)


def limit_rows(max_rows: int, max_cells: int, cells_per_row: int) -> int:
    """Return the number of rows that keeps within both limits, as a round number."""
    return min(max_rows, max(_MIN_ROWS, int(float(f"{max_cells / max(1, cells_per_row):.1g}"))))


def sample_rows(dataset: Dataset, max_rows: int, seed: int) -> Dataset:
    """Draw about `max_rows` rows. A rare class keeps more than its share of them, and the weights undo that.

    The result always has weights, and their mean is 1.
    """
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    sample = replace(dataset, weights=weights)
    if (indices := dataset.sample_indices(max_rows, seed)) is not None:
        sample, weights = sample.take(indices), weights[indices]
        if dataset.target.labels:
            weights = weights * np.bincount(dataset.y_true)[sample.y_true] / np.bincount(sample.y_true)[sample.y_true]
    return replace(sample, weights=weights / weights.mean())


def split_for_validation(y_true: Array, one_in: int, seed: int) -> tuple[Array, Array]:
    """Return the indices of training rows and of one row `one_in` so many. Every class has a row among the first."""
    order = np.random.default_rng(seed).permutation(len(y_true))
    classes = y_true[order] if y_true.ndim == 1 else np.zeros(len(order), int)
    by_class = np.argsort(classes, kind="stable")
    place_in_class = np.arange(len(order)) - np.searchsorted(classes[by_class], classes[by_class])
    is_validation = place_in_class % one_in == 1
    return order[by_class[~is_validation]], order[by_class[is_validation]]


def fit_linear_encoding(train: Dataset) -> Transform:
    """Standardise numbers, and one-hot encode common levels. A gap becomes the mean, and is marked in a new column."""
    is_number, levels = _find_levels(train)
    numbers = np.ma.masked_invalid(train.values[:, is_number].astype(float))
    mean, std = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
    scale = np.where((numbers.ptp(axis=0).filled(0) > 0) & (std > 0), std, np.inf)
    has_gaps = np.isnan(train.values).any(axis=0)

    def encode(values: Array) -> Array:
        standardised = np.nan_to_num((values[:, is_number] - mean) / scale).clip(-_MAX_Z, _MAX_Z)
        one_hot = (values[:, i, None] == codes for i, codes in levels.items())
        return np.hstack([standardised, *one_hot, np.isnan(values[:, has_gaps])])

    return encode


def fit_tree_encoding(train: Dataset, one_hot: bool) -> Transform:
    """Replace numbers by their ranks, which are the same to a tree but survive float32. Gaps stay, as NaN.

    The categories come last: `one_hot`, or else each as the index of its level, with NaN for a rare or unseen one.
    """
    is_number, levels = _find_levels(train)
    distinct = [np.unique(column[~np.isnan(column)]) for column in train.values[:, is_number].T]
    midpoints = [values[:-1] / 2 + values[1:] / 2 for values in distinct]

    def encode(values: Array) -> Array:
        columns = [
            np.where(np.isnan(column) & bool(len(known)), np.nan, np.searchsorted(cuts, column))
            for known, cuts, column in zip(distinct, midpoints, values[:, is_number].T, strict=True)
        ]
        for i, codes in levels.items():
            matches = values[:, i, None] == codes
            columns.append(matches if one_hot else np.where(matches.any(axis=1), matches.argmax(axis=1), np.nan))
        return np.column_stack(columns).astype(np.float32)

    return encode


def predict_in_blocks(predict: Transform, train: Dataset) -> Transform:
    """Wrap a function of input values, so that it takes a block of rows at a time and can be stopped between them."""
    height = max(1, min(_MAX_BLOCK_ROWS, _BLOCK_CELLS // (count_columns(train) + len(train.target.outputs))))

    def predict_all(values: Array) -> Array:
        blocks = []
        for rows in split_rows(len(values), height):
            allow_stop()
            blocks.append(predict(values[rows]))
        return np.concatenate(blocks)

    return predict_all


def to_all_classes(columns: Array, classes: Array, n_classes: int, fill: float = 0) -> Array:
    """Spread a column for each of the `classes` that a model saw over all the target's, (rows, classes)."""
    result = np.full((len(columns), n_classes), fill, np.float32)
    result[:, classes] = columns
    return result


def find_constant_model(train: Dataset) -> Transform | None:
    """Return the model that predicts a constant, if the rows are too few or all of one class. scikit-learn refuses."""
    if len(train) > 2 and train.fields and (np.ptp(train.y_true) or not train.target.labels):
        return None
    mean = np.average(train.to_target_matrix(), axis=0, weights=train.weights)
    return lambda values: np.tile(mean, (len(values), 1))


def standardise(y_true: Array) -> tuple[Array, Transform]:
    """Standardise numeric targets, and return them with the function that restores their units."""
    mean, std = y_true.mean(axis=0), y_true.std(axis=0)
    scale = np.where(std > 0, std, 1)
    return (y_true - mean) / scale, lambda y: y.reshape(len(y), -1) * scale + mean


def _find_levels(train: Dataset) -> tuple[Array, dict[int, Array]]:
    """Return which inputs are numbers, and the commonest levels of each of the others."""
    is_number = np.array([not field.levels for field in train.fields], bool)
    levels = {}
    for i in np.flatnonzero(~is_number).tolist():
        codes, counts = np.unique(train.values[:, i], return_counts=True)
        levels[i] = codes[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]
    return is_number, levels
