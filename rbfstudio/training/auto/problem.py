"""The standardised training rows that the search works on, and the conversion of its networks back from them."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.centres import place_centres, place_centres_per_class
from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.network import Network
from rbfstudio.core.stream import map_steps
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan

_CLUSTERED_ROWS_PER_CENTRE = 12
"""Clustering runs on a sample of this many rows for each centre, which bounds its cost."""
_MIN_CLUSTERED_ROWS = 600
"""The minimum size of that sample, however few the centres are."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Training rows in random order, with inputs and numeric targets standardised whatever the recipe's scaling is.

    Attributes
    ----------
    full_tail
        The polynomial tail on all the inputs, including those that were dropped.
    x
        The standardised inputs, (rows, kept inputs).
    targets
        Standardised numbers or one-hot classes, (rows, outputs).
    x_mean, x_scale
        What was subtracted from each input, and what it was then divided by. Dropped inputs are included.
    target_mean, target_scale
        The same for each target.
    is_kept
        Whether each input is still a column of `x`.
    """

    plan: Plan
    full_tail: PolynomialTail
    task: Task
    x: Array
    targets: Array
    row_weights: Array
    x_mean: Array
    x_scale: Array
    target_mean: Array
    target_scale: Array
    is_kept: Array

    @staticmethod
    def from_rows(
        plan: Plan, tail: PolynomialTail, task: Task, x: Array, is_numeric: Array, targets: Array, row_weights: Array
    ) -> "Problem":
        """Standardise encoded rows. `is_numeric` is False for one-hot inputs, which are centred but not scaled."""
        x_mean = x.mean(axis=0)
        x_scale = np.where(is_numeric, x.std(axis=0), 1)
        x_scale[x_scale == 0] = 1
        target_mean, target_scale = np.zeros(targets.shape[1]), np.ones(targets.shape[1])
        if task == "regression":
            if tail.has_bias:  # Without a bias, the network could not add the mean back.
                target_mean = targets.mean(axis=0)
            target_scale = targets.std(axis=0)
            target_scale[target_scale == 0] = 1
        x = x - x_mean
        x /= x_scale
        return Problem(
            plan=plan,
            full_tail=tail,
            task=task,
            x=x,
            targets=(targets - target_mean) / target_scale,
            row_weights=row_weights,
            x_mean=x_mean,
            x_scale=x_scale,
            target_mean=target_mean,
            target_scale=target_scale,
            is_kept=np.ones(x.shape[1], bool),
        )

    @property
    def is_classification(self) -> bool:
        return self.task == "classification"

    @cached
    def tail(self) -> PolynomialTail:
        """The tail on the inputs that are kept."""
        return self.full_tail.select_inputs(np.flatnonzero(self.is_kept))

    def select_inputs(self, is_kept: Array) -> "Problem":
        """Return the problem with only the marked inputs. This one must still have all its inputs."""
        return self if is_kept.all() else replace(self, x=self.x[:, is_kept], is_kept=is_kept)

    def find_centres(
        self, k: int, projection: Array, rng: np.random.Generator, row_indices: Array | None = None
    ) -> Steps[Array]:
        """Cluster a sample of the projected rows, and return at most `k` centres in the coordinates of `x`.

        The sample is drawn from `row_indices`, or from all the rows if that is None.
        """
        if row_indices is None:
            row_indices = np.arange(len(self.x))
        rows = rng.permutation(row_indices)[: max(_CLUSTERED_ROWS_PER_CENTRE * k, _MIN_CLUSTERED_ROWS)]
        projected, targets = self.x[rows] @ projection, self.targets[rows]
        if k >= len(rows):
            return np.asarray(self.x[rows])
        run_clustering = place_centres_per_class if self.plan.per_class and k >= targets.shape[1] else place_centres
        steps = run_clustering(self.plan.clustering, projected, targets, k, self.plan.basis, rng)
        centres = yield from map_steps(steps, lambda _: Step(stage="centres"))
        # The projection may discard some directions. Along those, a centre takes the values of its nearest row.
        nearest = nearest_centres(centres, projected)[0]
        return np.asarray(self.x[rows[nearest]] + (centres - projected[nearest]) @ np.linalg.pinv(projection))

    def unstandardise(self, network: Network) -> Network:
        """Convert a network to one that takes all the encoder's inputs, and predicts in the targets' own units."""
        group, tail = network.hidden.groups[0], self.full_tail
        assert group.projection is not None

        coefficients = network.coefficients * self.target_scale
        coefficients = tail.convert_from(network.tail, coefficients, np.flatnonzero(self.is_kept))
        coefficients = tail.uncentre(tail.unscale(coefficients, self.x_scale), self.x_mean)
        coefficients = tail.add_to_bias(coefficients, self.target_mean)

        centres = self._pad_dropped_inputs(group.centres.T).T * self.x_scale + self.x_mean
        projection = self._pad_dropped_inputs(group.projection) / self.x_scale[:, None]
        hidden = network.hidden.replace_group(0, replace(group, centres=centres, projection=projection))
        return replace(
            network,
            hidden=hidden,
            tail=tail,
            coefficients=coefficients,
            target_std=network.target_std * self.target_scale,
        )

    def _pad_dropped_inputs(self, matrix: Array) -> Array:
        """Expand a matrix with a row for each kept input, by inserting a row of zeros for each dropped input."""
        padded = np.zeros((len(self.is_kept), matrix.shape[1]))
        padded[self.is_kept] = matrix
        return padded
