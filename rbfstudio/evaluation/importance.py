"""Permutation importance: how much the held-out error rises when one input column is shuffled."""

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.targets import Target
from rbfstudio.evaluation.metrics import row_losses
from rbfstudio.evaluation.predictors import Predictor
from rbfstudio.plugin.types import Array

MAX_COLUMNS = 250
"""The work grows as the square of the columns, and beyond this would outweigh the training."""

_TOTAL_ROWS = 1000
"""About this many rows are predicted for each column, over all the folds."""

_MIN_ROWS_PER_FOLD = 20
_BATCH_CELLS = 2**18
"""Several shuffled copies of the rows are predicted in one call, up to this many cells."""


def compute_shuffled_losses(predict: Predictor, test: Dataset, n_folds: int, donors: Array | None = None) -> Array:
    """Compute the mean loss on one fold, first unchanged and then with each input shuffled: (1 + inputs, targets).

    A small fold is repeated, so that one lucky shuffle counts for little. A fold that is a single run or subject has
    nothing to shuffle, so it takes its replacement values from other rows, the `donors`.
    """
    rng = np.random.default_rng(0)
    n_inputs = len(test.fields)
    n_rows = max(_MIN_ROWS_PER_FOLD, _TOTAL_ROWS // n_folds)
    n_repeats = max(1, n_rows // len(test))
    sample = test.take(np.tile(rng.permutation(len(test))[:n_rows], n_repeats))
    replacements = sample.values[rng.permutation(len(sample))] if donors is None else rng.choice(donors, len(sample))
    batch_size = max(1, _BATCH_CELLS // replacements.size)
    means = []
    # Column −1 matches no input, so it gives the loss with nothing shuffled.
    for first in range(-1, n_inputs, batch_size):
        columns = np.arange(first, min(first + batch_size, n_inputs))
        is_shuffled = columns[:, None, None] == np.arange(n_inputs)
        y_pred, _ = predict(np.where(is_shuffled, replacements, sample.values).reshape(-1, n_inputs))
        means += [row_losses(sample.y_true, part).mean(axis=0) for part in np.split(y_pred, len(columns))]
    return np.array(means)


def compute_importance(mean_losses: Array, target: Target) -> Array:
    """Convert the shuffled losses to the fall in accuracy or the rise in RMSE, (inputs, targets)."""
    errors = mean_losses if target.labels else np.sqrt(mean_losses)
    return np.asarray(errors[1:] - errors[0])
