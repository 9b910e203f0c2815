"""Train networks with Adam, and keep each one's checkpoint with the lowest validation loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import mean_loss
from rbfstudio.core.refine.trainable import TrainableEnsemble
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

_WARM_UP_STEPS = 20
"""The learning rate rises linearly over this many steps."""

_LABEL_SMOOTHING = 0.01
"""Without smoothing, separable classes drive the weights up for ever."""

_N_CHECKPOINTS = 12
"""How many times the validation loss is measured. The early checkpoints are the closest together."""

_PATIENCE, _CLEAR_RISE = 3, 1.005
"""Training stops early once so many checkpoints in a row are above each member's lowest loss by this factor."""

_AVERAGED_SHARE = 0.1
"""A checkpoint is a moving average of the parameters over about this share of the steps (Polyak averaging)."""

_SLOW_INTERVAL = 4
"""The decay and the average change slowly, so they are brought up to date only once in so many steps."""

_TRAINING_LOSS_ROWS = 500
"""The most rows on which a checkpoint measures the training loss, which is only displayed."""

_PROGRESS_INTERVAL = 25
"""The number of steps between reports of progress."""

_MEAN_STEP, _SQUARE_STEP, _EPSILON = 0.1, 0.01, 1e-8
"""Adam's 1 − β₁, 1 − β₂ and ε."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """The settings of one run of gradient descent.

    Attributes
    ----------
    steps, batch_size
        The number of updates, and of rows in each.
    rates
        The peak learning rate of each element of a member's vector.
    decays
        The share of itself that each element loses in a step at the peak rate, as in AdamW.
    sparsity, lasso
        The strengths of the penalties on the ramps, against a loss that is summed over the rows.
    """

    steps: int
    batch_size: int
    rates: Array
    decays: Array
    sparsity: float
    lasso: float


@dataclass(frozen=True, eq=False)
class SplitRows:
    """Rows as their ramps' centred heights, with the indices of those that each member learns from and validates on."""

    heights: Array
    targets: Array
    row_weights: Array
    training: list[Array]
    validation: list[Array]

    def compute_losses(self, ensemble: TrainableEnsemble, rows: list[Array]) -> Array:
        """Compute the mean squared error, or a classifier's Brier score, of the first members on their `rows`."""
        pairs = zip(ensemble.compute_outputs([self.heights[each] for each in rows]), rows, strict=True)
        is_classifier = ensemble.is_classifier
        return np.array([mean_loss(got, self.targets[i], self.row_weights[i], is_classifier) for got, i in pairs])

    def draw_batches(self, batch_size: int, rng: np.random.Generator) -> Iterator[Array]:
        """Yield indices, (members, batch_size), without end. Each pass over the rows takes them in a new order."""
        n_batches = min(map(len, self.training)) // batch_size
        while True:
            orders = np.array([rng.permutation(each)[: n_batches * batch_size] for each in self.training])
            yield from np.split(orders, n_batches, axis=1)


def refine(ensemble: TrainableEnsemble, rows: SplitRows, schedule: Schedule, rng: np.random.Generator) -> Steps[Array]:
    """Train an ensemble in place by mini-batch Adam, and leave each member at its best checkpoint.

    The steps tell of the first member. One has the ensemble as its value whenever that member is at a new best, until
    the next step is asked for.

    Returns
    -------
    curve
        (checkpoints, 3): the passes over the rows so far, and the first member's training and validation loss.
    """
    n_rows, vectors = min(map(len, rows.training)), ensemble.vectors
    batch_size = min(schedule.batch_size, n_rows)
    targets = rows.targets
    if ensemble.is_classifier:
        targets = targets * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / targets.shape[1]
    targets, row_weights = targets.astype(np.float32), (rows.row_weights / batch_size).astype(np.float32)
    checkpoints = {round(schedule.steps * (i / _N_CHECKPOINTS) ** 1.3) for i in range(1, _N_CHECKPOINTS + 1)}
    penalties = schedule.sparsity / n_rows, schedule.lasso / n_rows

    adam = _Adam(schedule, vectors)
    best, best_losses = vectors.copy(), np.full(len(vectors), np.inf)
    n_rises = np.zeros(len(vectors), int)
    curve = []
    for iteration, batch in zip(range(1, schedule.steps + 1), rows.draw_batches(batch_size, rng), strict=False):
        heights = rows.heights.take(batch, axis=0)
        gradient = ensemble.compute_gradient(heights, targets.take(batch, axis=0), row_weights[batch], *penalties)
        adam.update(gradient, iteration)
        ensemble.keep_centres_in_range()

        progress = iteration / schedule.steps
        if iteration in checkpoints:
            latest = vectors.copy()
            vectors[:] = adam.average
            losses = rows.compute_losses(ensemble, rows.validation)
            is_better = losses < best_losses
            best[is_better], best_losses[is_better] = vectors[is_better], losses[is_better]
            if np.isinf(losses).any():
                break
            (training_loss,) = rows.compute_losses(ensemble, [rows.training[0][:_TRAINING_LOSS_ROWS]])
            passes, loss = iteration * batch_size / n_rows, losses[0]
            curve.append((passes, training_loss, loss))
            caption = f"Pass {passes:.0f}: validation loss {loss:.4g}"
            outcome = (
                "the best so far" if is_better[0] else f"no better than {best_losses[0]:.4g}, whose network is kept"
            )
            formula = f"θ ← θ − η·m/√v (Adam); training loss {training_loss:.4g}, validation loss {loss:.4g}: {outcome}"
            yield Step(ensemble if is_better[0] else None, caption, progress, formula=formula, stage="refinement")
            vectors[:] = latest
            n_rises = np.where(losses > _CLEAR_RISE * best_losses, n_rises + 1, 0)
            if n_rises.min() >= _PATIENCE:
                break
        elif iteration % _PROGRESS_INTERVAL == 0:
            yield Step(progress=progress, stage="refinement")
    vectors[:] = best
    return np.array(curve).reshape(-1, 3)


class _Adam:
    """AdamW, which changes `vectors` in place and keeps their moving `average`."""

    def __init__(self, schedule: Schedule, vectors: Array) -> None:
        self._schedule, self._vectors = schedule, vectors
        self.average = vectors.copy()
        # The moments are kept as decayed sums, not means, which saves two passes. The correction makes up for that.
        self._sum, self._square_sum = np.zeros_like(vectors), np.zeros_like(vectors)

    def update(self, gradient: Array, iteration: int) -> None:
        """Take one step. The gradient is overwritten."""
        schedule, vectors = self._schedule, self._vectors
        rate = _compute_rate(iteration, schedule.steps)
        correction = (1 - (1 - _SQUARE_STEP) ** iteration) ** 0.5 / (1 - (1 - _MEAN_STEP) ** iteration)
        self._sum *= 1 - _MEAN_STEP
        self._sum += gradient
        self._square_sum *= 1 - _SQUARE_STEP
        self._square_sum += np.square(gradient, out=gradient)
        change = np.sqrt(self._square_sum, out=gradient)
        change += _EPSILON
        np.divide(self._sum, change, out=change)
        change *= schedule.rates * (rate * correction * _MEAN_STEP / _SQUARE_STEP**0.5)
        vectors -= change
        if iteration % _SLOW_INTERVAL == 0:
            vectors *= 1 - _SLOW_INTERVAL * rate * schedule.decays
            share = _SLOW_INTERVAL * max(1 / (_AVERAGED_SHARE * schedule.steps), 3 / (iteration + 2))
            self.average += min(1, share) * (vectors - self.average)


def _compute_rate(iteration: int, n_steps: int) -> float:
    """Return the share of the peak rate: a linear warm-up, and then cosine annealing to almost 0."""
    return min(iteration / _WARM_UP_STEPS, 1) * (0.505 + 0.5 * float(np.cos(np.pi * iteration / n_steps)))
