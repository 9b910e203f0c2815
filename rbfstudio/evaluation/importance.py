"""How much a model leans on each column: the rise in its error when that column is shuffled among held-out rows."""

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.targets import Target
from rbfstudio.evaluation.score import Answer, losses
from rbfstudio.plugin.types import Array

MAX_COLUMNS = 250
"""The work grows as the square of the columns, and beyond this would outweigh the training."""

_ROWS = 1000
_CELLS = 2**18


def shuffled_losses(respond: Answer, test: Dataset, folds: int, donors: Array | None = None) -> Array:
    """The mean loss as the rows are, then with each field shuffled: (1 + fields, targets).

    A small part is used several times over, so that one lucky shuffle counts for little. A part that is a single
    run or subject has nothing to shuffle, and takes the values of other rows, its `donors`.
    """
    rng, fields = np.random.default_rng(0), len(test.fields)
    wanted = max(20, _ROWS // folds)
    sample = test.take(np.tile(rng.permutation(len(test))[:wanted], max(1, wanted // len(test))))
    others = sample.values[rng.permutation(len(sample))] if donors is None else rng.choice(donors, len(sample))
    means, batch = [], max(1, _CELLS // others.size)
    for first in range(-1, fields, batch):
        shuffled = np.arange(first, min(first + batch, fields))[:, None, None] == np.arange(fields)
        predicted, _ = respond(np.where(shuffled, others, sample.values).reshape(-1, fields))
        means += [losses(part, sample.truth).mean(axis=0) for part in np.split(predicted, len(shuffled))]
    return np.array(means)


def rises(mean_losses: Array, target: Target) -> Array:
    """The fall in accuracy, or the rise in RMSE, (fields, targets)."""
    errors = mean_losses if target.labels else np.sqrt(mean_losses)
    return np.asarray(errors[1:] - errors[0])
