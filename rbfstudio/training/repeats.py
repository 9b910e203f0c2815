"""Telling copies of a row, which must not vouch for each other, from rows that merely have the same inputs."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import row_keys
from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Repeats:
    """Each row's `group` of rows with the same inputs; and each group's size, and whether its targets differ."""

    group: Array
    sizes: Array
    mixed: Array

    @staticmethod
    def of(dataset: Dataset) -> "Repeats":
        keys, truth = row_keys(dataset.values), dataset.truth.reshape(len(dataset), -1)
        _, first, group, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        return Repeats(group, sizes, np.bincount(group, (truth != truth[first[group]]).any(axis=1)) > 0)

    @property
    def natural(self) -> bool:
        """Whether repeats are in the table's nature, as with categories: very many, or often with other targets."""
        repeated = self.sizes > 1
        common = self.sizes[repeated].sum() > len(self.group) / 4
        return bool(self.sizes.mean() >= 8 or (common and self.mixed[repeated].mean() > 0.1))
