"""The hidden layer, which turns rows into activations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from rbfstudio.core.group import SharedFeatures, UnitGroup
from rbfstudio.core.tiles import BLOCK_CELLS, map_blocks, split_rows
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    """A layer of radial units, numbered group after group.

    Attributes
    ----------
    groups
        At least one group. They may differ in their bases, curves and dimensions.
    normalised
        Whether each row's activations are divided by their sum. Only a layer of one group can be normalised.
    """

    groups: tuple[UnitGroup, ...]
    normalised: bool = False

    def __post_init__(self) -> None:
        if not self.groups or (self.normalised and len(self.groups) > 1):
            raise ValueError("A hidden layer needs a group of units, and a normalised one can have only one.")

    @staticmethod
    def single(
        centres: Array, widths: Array, basis: Basis, projection: Array | None = None, normalised: bool = False
    ) -> "HiddenLayer":
        """Return the textbook layer: one group, with no curves."""
        return HiddenLayer((UnitGroup(centres, widths, basis, projection),), normalised)

    def __len__(self) -> int:
        return int(self.slices[-1].stop)

    @cached
    def slices(self) -> tuple[slice, ...]:
        """For each group, the range of its units."""
        return tuple(slice(*ends) for ends in pairwise(accumulate(map(len, self.groups), initial=0)))

    @cached
    def group_indices(self) -> Array:
        """For each unit, the index of its group, (units,)."""
        return np.repeat(np.arange(len(self.groups)), list(map(len, self.groups)))

    @cached
    def centres(self) -> Array:
        """The centres of all the units, (units, inputs)."""
        if len(self.groups) == 1:
            return self.groups[0].centres
        return _read_only(np.vstack([group.centres for group in self.groups]))

    @cached
    def widths(self) -> Array:
        """The widths of a single group as they are, or those of several as (units, most dimensions), padded with ∞."""
        if len(self.groups) == 1:
            return self.groups[0].widths
        widths = np.full((len(self), max(group.n_dimensions for group in self.groups)), np.inf)
        for group, units in zip(self.groups, self.slices, strict=True):
            widths[units, : group.n_dimensions] = group.widths_by_dimension
        return _read_only(widths)

    @property
    def bases(self) -> tuple[Basis, ...]:
        """The distinct bases, in the order of the groups."""
        return tuple({str(group.basis.method): group.basis for group in self.groups}.values())

    @cached
    def block_height(self) -> int:
        """The number of rows that one thread takes at a time."""
        return BLOCK_CELLS // int(max(*self.centres.shape, *(group.n_features for group in self.groups)))

    def get_group(self, unit: int) -> UnitGroup:
        """Return the group that a unit belongs to."""
        return self.groups[int(self.group_indices[unit])]

    def locate(self, unit: int) -> tuple[int, int]:
        """Return the index of a unit's group, and the unit's index within that group."""
        index = int(self.group_indices[unit])
        return index, unit - self.slices[index].start

    def replace_group(self, index: int, group: UnitGroup) -> "HiddenLayer":
        """Return the layer with another group in the place of the one at `index`."""
        return replace(self, groups=(*self.groups[:index], group, *self.groups[index + 1 :]))

    def select_units(self, units: Array) -> "HiddenLayer":
        """Return the layer that has only the units with these indices, in this order.

        Each run of units from one group becomes a group, so sorted indices give the fewest groups.
        """
        units = np.arange(len(self))[units]
        groups = []
        for run in np.split(units, np.flatnonzero(np.diff(self.group_indices[units])) + 1):
            index = self.group_indices[run[0]] if len(run) else 0
            groups.append(self.groups[index].select_units(run - self.slices[index].start))
        return replace(self, groups=tuple(groups))

    def tiles(self, x: Array, float32: bool = False) -> Iterator[tuple[slice, Array]]:
        """Yield slices of the rows, each with its activations, (rows, units), in float64 or `float32`."""
        if len(self.groups) == 1:
            yield from self.groups[0].tiles(x, float32, self.normalised)
            return
        for rows in split_rows(len(x), self.block_height):
            phi = np.empty((rows.stop - rows.start, len(self)), np.float32 if float32 else np.float64)
            self._fill(x[rows], phi)
            yield rows, phi

    def activations(self, x: Array) -> Array:
        """Compute the activations Φ, (rows, units), on all cores."""
        phi = np.empty((len(x), len(self)))
        for _ in map_blocks(lambda block: self._fill(x[block], phi[block]), len(x), self.block_height):
            pass
        return phi

    def radii(self, x: Array) -> Array:
        """Compute r, each row's distance from each centre in that unit's widths, (rows, units).

        It subtracts directly, so a row on a centre is at exactly 0. That is slow, so use it for few rows or few units.
        """
        return np.hstack([group.radii(x) for group in self.groups])

    def estimate_float32_error(self) -> Array:
        """Estimate the largest error that float32 causes in each unit's activation, at any distance, (units,)."""
        if self.normalised:  # Normalising divides tiny activations by their sum, and float32 has already lost them.
            return np.full(len(self), np.inf)
        return np.concatenate([group.estimate_float32_error() for group in self.groups])

    def _fill(self, x: Array, out: Array) -> None:
        """Write the activations into `out`, (rows, units), computing them in its precision."""
        shared: SharedFeatures = {}
        for group, units in zip(self.groups, self.slices, strict=True):
            for rows, phi in group.tiles(x, out.dtype == np.float32, self.normalised, shared):
                out[rows, units] = phi


def _read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
