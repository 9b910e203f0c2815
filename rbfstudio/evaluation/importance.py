"""Permutation importance: how much the held-out error rises when one input column is shuffled.

The error is the RMSE for numbers. For classes it is the log loss, which changes even if the likeliest class stays.
"""

from collections.abc import Iterator

import numpy as np

from rbfstudio.core.tiles import split_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.targets import Target
from rbfstudio.evaluation.metrics import row_losses
from rbfstudio.evaluation.predictors import Predict
from rbfstudio.plugin.types import Array

_MIN_ROWS, _MAX_ROWS, _PREDICTIONS = 1000, 8000, 60_000
"""The rows that are predicted for each column, over all the folds: the fewer the columns, the more of them."""

_MIN_ROWS_PER_FOLD = 20
_BATCH_CELLS = 2**18
"""Several shuffled copies of the rows are predicted in one call, up to this many cells."""

_MAX_COLUMNS = 250
"""The work grows as the square of the columns, so a wider table is screened first."""

_SCREENING_ROUNDS, _SCREENING_BLOCKS, _SCREENING_ROWS, _SCREENED_COLUMNS = 3, 80, 10, 60
"""Each round shuffles the columns in so many random blocks, on so many rows. Then so many are measured singly."""

_MAX_CELLS = _MAX_COLUMNS**2 * _MIN_ROWS
"""A very wide table has fewer rows predicted, to keep within this many cells."""

_PROBABILITY_FLOOR = 0.01
"""A probability counts as at least this times its class's share of the rows, since the log of 0 is infinite."""


def compute_shuffled_losses(predict: Predict, train: Dataset, test: Dataset, n_folds: int, is_single: bool) -> Array:
    """Compute the mean loss on one fold, first unchanged and then with each input shuffled: (1 + inputs, targets).

    A small fold is repeated, so that one lucky shuffle counts for little. A fold that `is_single`, one run or subject,
    has nothing to shuffle, so it takes its replacement values from the training rows.
    """
    rng = np.random.default_rng(0)
    n_inputs = len(test.fields)
    n_measured = n_inputs if n_inputs <= _MAX_COLUMNS else _SCREENED_COLUMNS
    total_rows = min(max(_MIN_ROWS, _PREDICTIONS // n_measured), _MAX_ROWS, _MAX_CELLS // (n_inputs * n_measured))
    indices, weights = _sample_rows(test, max(_MIN_ROWS_PER_FOLD, total_rows // n_folds), rng)
    sample = test.take(indices)
    if is_single:
        replacements = rng.choice(train.values, len(sample))
    else:
        replacements = test.values[_draw_replacements(test, len(sample), rng)]
    columns = np.arange(n_inputs)
    if n_measured < n_inputs:
        columns = _screen_columns(predict, sample.values[:_SCREENING_ROWS], replacements[:_SCREENING_ROWS], rng)
    # Column −1 matches no input, so it gives the loss with nothing shuffled.
    masks = np.append(-1, columns)[:, None] == np.arange(n_inputs)
    floors = None
    if train.target.labels:
        sizes = np.bincount(train.y_true, minlength=len(train.target.labels)) + 1
        floors = _PROBABILITY_FLOOR * sizes / sizes.sum()
    losses = [
        np.average(_compute_losses(outputs, sample.y_true, floors), axis=0, weights=weights)
        for outputs in _predict_shuffled(predict, sample.values, replacements, masks)
    ]
    result = np.tile(losses[0], (1 + n_inputs, 1))
    result[1 + columns] = losses[1:]
    return result


def compute_importance(mean_losses: Array, target: Target) -> Array:
    """Convert the shuffled losses to the rise in log loss or in RMSE, (inputs, targets)."""
    errors = mean_losses if target.labels else np.sqrt(mean_losses)
    return np.asarray(errors[1:] - errors[0])


def _sample_rows(test: Dataset, n_rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw about `n_rows` rows, as many of each class, so that a rare one counts.

    Return their indices, and weights that undo this and include the rows' own.
    """
    classes = test.y_true if test.target.labels else np.zeros(len(test), np.intp)
    labels, sizes = np.unique(classes, return_counts=True)
    per_class = max(1, n_rows // len(labels))
    indices = np.concatenate([np.resize(rng.permutation(np.flatnonzero(classes == c)), per_class) for c in labels])
    order = rng.permutation(len(indices))
    weights = np.repeat(sizes, per_class) * (1 if test.weights is None else test.weights[indices])
    return indices[order], weights[order]


def _draw_replacements(test: Dataset, n_rows: int, rng: np.random.Generator) -> Array:
    """Draw the rows whose values are shuffled in, each as often as its weight says."""
    if test.weights is None:
        return np.resize(rng.permutation(len(test)), n_rows)
    return rng.choice(len(test), n_rows, p=test.weights / test.weights.sum())


def _screen_columns(predict: Predict, values: Array, replacements: Array, rng: np.random.Generator) -> Array:
    """Find the columns that move the outputs most, by group testing: every block that holds one has an effect."""
    n_inputs = values.shape[1]
    effects = np.full(n_inputs, np.inf)
    for _ in range(_SCREENING_ROUNDS):
        blocks = rng.permutation(n_inputs) % _SCREENING_BLOCKS
        masks = np.arange(-1, _SCREENING_BLOCKS)[:, None] == blocks
        outputs = np.array(list(_predict_shuffled(predict, values, replacements, masks)))
        changes = abs(outputs[1:] - outputs[0]).mean(axis=1)
        shares = changes / np.maximum(changes.sum(axis=0), np.finfo(changes.dtype).tiny)
        effects = np.minimum(effects, shares.sum(axis=1)[blocks])
    return np.argsort(-effects, kind="stable")[:_SCREENED_COLUMNS]


def _predict_shuffled(predict: Predict, values: Array, replacements: Array, masks: Array) -> Iterator[Array]:
    """For each mask of columns, yield the numbers or probabilities that are predicted with those columns replaced."""
    for batch in split_rows(len(masks), max(1, _BATCH_CELLS // values.size)):
        shuffled = np.where(masks[batch, None], replacements, values)
        y_pred, probabilities = predict(shuffled.reshape(-1, values.shape[1]))
        yield from np.split(y_pred if probabilities is None else probabilities, len(shuffled))


def _compute_losses(outputs: Array, y_true: Array, floors: Array | None) -> Array:
    """Compute each row's squared error or log loss, (rows, targets). A class that the model lacks has a loss of 0."""
    if floors is None:
        return row_losses(y_true, outputs)
    probabilities = np.maximum(outputs[np.arange(len(y_true)), y_true], floors[y_true])
    return np.where(y_true >= 0, -np.log(probabilities), 0)[:, None]
