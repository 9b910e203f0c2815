"""The rows as the search sees them, and the way back from its units to the table's."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.centres import cluster, cluster_per_class
from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.network import Network
from rbfstudio.core.stream import relay
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan


@dataclass(frozen=True, eq=False)
class Problem:
    """Inputs and numeric targets with mean 0 and deviation 1, whatever the recipe's scaling, in random order.

    `x` has only the inputs that are `kept`; `full_tail`, `x_middle` and `x_size` are for all.
    """

    plan: Plan
    full_tail: PolynomialTail
    task: Task
    x: Array
    targets: Array
    row_weights: Array
    x_middle: Array
    x_size: Array
    target_middle: Array
    target_size: Array
    kept: Array

    @staticmethod
    def of(
        plan: Plan, tail: PolynomialTail, task: Task, x: Array, numeric: Array, targets: Array, row_weights: Array
    ) -> "Problem":
        """`numeric` marks the inputs that are not a category's 0 or 1."""
        x_middle, x_size = x.mean(axis=0), np.where(numeric, x.std(axis=0), 1)
        x_size[x_size == 0] = 1
        middle, size = np.zeros(targets.shape[1]), np.ones(targets.shape[1])
        if task == "regression":
            if tail.has_bias:  # Without one, the network could not add the mean back.
                middle = targets.mean(axis=0)
            size = targets.std(axis=0)
            size[size == 0] = 1
        x = x - x_middle
        x /= x_size
        return Problem(
            plan,
            tail,
            task,
            x,
            (targets - middle) / size,
            row_weights,
            x_middle,
            x_size,
            middle,
            size,
            np.ones(x.shape[1], bool),
        )

    @property
    def classes(self) -> bool:
        return self.task == "classification"

    @cached
    def tail(self) -> PolynomialTail:
        """The tail on the inputs that are kept."""
        return self.full_tail.select_inputs(np.flatnonzero(self.kept))

    def keeping(self, kept: Array) -> "Problem":
        return self if kept.all() else replace(self, x=self.x[:, kept], kept=kept)

    def centres(self, k: int, projection: Array, rng: np.random.Generator, among: Array | None = None) -> Steps[Array]:
        """At most `k` centres, clustered after the projection on a sample of the rows, and given before it."""
        among = np.arange(len(self.x)) if among is None else among
        rows = rng.permutation(among)[: max(12 * k, 600)]
        z, targets = self.x[rows] @ projection, self.targets[rows]
        if k >= len(rows):
            return np.asarray(self.x[rows])
        place = cluster_per_class if self.plan.per_class and k >= targets.shape[1] else cluster
        found = yield from relay(
            place(self.plan.clustering, z, targets, k, self.plan.basis, rng), lambda _: Step(stage="centres")
        )
        # In what the projection leaves out, a centre is like its nearest row.
        nearest = nearest_centres(found, z)[0]
        return np.asarray(self.x[rows[nearest]] + (found - z[nearest]) @ np.linalg.pinv(projection))

    def restore(self, network: Network) -> Network:
        """The same network, for inputs as the encoder gives them and targets in their own units."""
        hidden, coefficients = network.hidden, network.coefficients * self.target_size
        assert hidden.projection is not None

        def for_all_inputs(rows: Array) -> Array:
            whole = np.zeros((len(self.kept), rows.shape[1]))
            whole[self.kept] = rows
            return whole

        tail = self.full_tail
        coefficients = tail.convert_from(network.tail, coefficients, np.flatnonzero(self.kept))
        coefficients = tail.uncentre(tail.unscale(coefficients, self.x_size), self.x_middle)
        coefficients = tail.add_to_bias(coefficients, self.target_middle)
        centres = for_all_inputs(hidden.centres.T).T * self.x_size + self.x_middle
        hidden = replace(hidden, centres=centres, projection=for_all_inputs(hidden.projection) / self.x_size[:, None])
        return replace(
            network, hidden=hidden, tail=tail, coefficients=coefficients, spread=network.spread * self.target_size
        )
