"""Pure error: the noise that repeated runs of an experiment reveal. No model's RMSE can be expected to beat it."""

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array
from rbfstudio.training.repeats import Repeats

_MAX_ROWS = 200
"""Pure error is reported only for tables that are small enough to be designed experiments."""


def compute_pure_error(dataset: Dataset) -> Array | None:
    """Compute each target's pooled standard deviation among rows that have the same inputs.

    Return None for classification, for a large table, and if no repeated rows differ in their targets.
    """
    if dataset.target.labels or len(dataset) > _MAX_ROWS:
        return None
    repeats = Repeats.from_dataset(dataset)
    if not repeats.has_mixed_targets.any():
        return None
    means = np.column_stack([np.bincount(repeats.group, column) / repeats.sizes for column in dataset.y_true.T])
    sum_of_squares = np.square(dataset.y_true - means[repeats.group]).sum(axis=0)
    degrees_of_freedom = len(dataset) - len(repeats.sizes)
    return np.asarray(np.sqrt(sum_of_squares / degrees_of_freedom))
