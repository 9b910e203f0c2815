"""A network's outputs for rows that take some columns from one row and the others from a background row.

Most of the work of an `auto` network is to pass its inputs through hundreds of ramps and project them. But a
projection is a sum of one term for each column, so those terms are computed once for a row, and added up for each mix.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.group import UnitGroup
from rbfstudio.core.network import Network
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class RowMixer:
    """Mixes rows with those of a background, and predicts the mixes.

    Attributes
    ----------
    background
        Encoded rows, (background rows, inputs).
    columns
        For each input, the index of its column. A column's inputs change together.
    """

    network: Network
    background: Array
    columns: Array

    @cached
    def width(self) -> int:
        """The number of values that are held for each mix."""
        return len(self.columns) + len(self._background_terms)

    def prepare(self, x: Array) -> Callable[[Array, Array], Array]:
        """Return a function that computes the outputs, (rows × mixes, outputs), for mixes of the encoded rows `x`.

        It takes whether each column is the row's own, (mixes, columns), and each mix's background row, (mixes,).
        """
        terms = self._compute_terms(x)

        def compute_outputs(is_own: Array, backgrounds: Array) -> Array:
            mixed = np.where(is_own[:, self.columns], x[:, None], self.background[backgrounds]).reshape(-1, x.shape[1])
            shares = is_own.T.astype(float)
            others = np.empty((len(terms), len(backgrounds)))
            for index in np.unique(backgrounds):
                is_its = backgrounds == index
                others[:, is_its] = self._background_terms[:, index] @ (1 - shares[:, is_its])
            projected = (terms.reshape(-1, len(shares)) @ shares).reshape(len(terms), len(x), len(backgrounds))
            projected += others[:, None]
            return self._compute_outputs(mixed, projected.reshape(len(terms), len(mixed)))

        return compute_outputs

    def _compute_outputs(self, x: Array, projected: Array) -> Array:
        """Do what `Network.outputs` does, given the projections of all the groups, (dimensions, rows)."""
        network, hidden = self.network, self.network.hidden
        sums = np.zeros((len(x), len(network.target_std)))
        for group, plain, units, float32 in zip(
            hidden.groups, self._plain_groups, hidden.slices, network.float32_groups, strict=True
        ):
            values, weights = x, network.weights[units].astype(np.float32 if float32 else np.float64)
            if plain is not None:
                group, values, projected = plain, projected[: plain.n_dimensions].T, projected[plain.n_dimensions :]
            for rows, phi in group.tiles(values, float32, hidden.normalised):
                sums[rows] += phi @ weights
        network.tail.add_values(x, network.coefficients, sums)
        return sums if network.link is None else network.link.apply(sums)

    def _compute_terms(self, x: Array) -> Array:
        """Compute each column's term of the projection of each group that has curves, (dimensions, rows, columns)."""
        columns = np.arange(self.columns.max() + 1)[:, None]
        terms = [np.empty((0, len(x), len(columns)))]
        for group in self.network.hidden.groups:
            if group.curves is not None and group.projection is not None:
                by_feature = group.curves(x)[:, :, None] * group.projection
                terms.append(((self.columns[group.curves.inputs] == columns) @ by_feature).transpose(2, 0, 1))
        return np.ascontiguousarray(np.concatenate(terms))

    @cached
    def _background_terms(self) -> Array:
        return self._compute_terms(self.background)

    @cached
    def _plain_groups(self) -> list[UnitGroup | None]:
        """For each group that has terms, the same units for rows that are already projected."""
        return [
            None
            if group.curves is None or group.projection is None
            else replace(group, centres=group.project(group.centres), projection=None, curves=None)
            for group in self.network.hidden.groups
        ]
