"""Rows with identical inputs, which are either accidental duplicates or repeated observations.

The difference matters to validation: a duplicate in the training rows gives away the answer to its held-out copy.
"""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import hash_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array

_MIN_MEAN_GROUP_SIZE = 8
"""If the inputs occur this many times on average, the repeats are taken for observations whatever their targets are."""
_MIN_REPEATED_SHARE = 0.25
"""Otherwise, more than this share of the rows must be repeats."""
_MIN_MIXED_SHARE = 0.1
"""Also, more than this share of the repeated groups must have differing targets, which duplicates would not have."""


@dataclass(frozen=True, eq=False)
class Repeats:
    """The rows of a dataset, grouped by identical inputs.

    Attributes
    ----------
    group
        The index of each row's group.
    sizes
        The number of rows in each group.
    has_mixed_targets
        Whether the targets differ within each group.
    """

    group: Array
    sizes: Array
    has_mixed_targets: Array

    @staticmethod
    def from_dataset(dataset: Dataset) -> "Repeats":
        """Group the rows of a dataset by their inputs."""
        keys = hash_rows(dataset.values)
        y_true = dataset.y_true.reshape(len(dataset), -1)
        _, first, group, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        differs_from_first = (y_true != y_true[first[group]]).any(axis=1)
        return Repeats(group, sizes, np.bincount(group, differs_from_first) > 0)

    @property
    def are_observations(self) -> bool:
        """Whether the repeats are separate observations, as is usual with categorical inputs, and not duplicates."""
        if self.sizes.mean() >= _MIN_MEAN_GROUP_SIZE:
            return True
        is_repeated = self.sizes > 1
        are_common = self.sizes[is_repeated].sum() > _MIN_REPEATED_SHARE * len(self.group)
        return bool(are_common and self.has_mixed_targets[is_repeated].mean() > _MIN_MIXED_SHARE)
