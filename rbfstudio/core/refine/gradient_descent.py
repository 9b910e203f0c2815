"""Train a network with Adam, and keep the checkpoint with the lowest validation loss."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import mean_loss
from rbfstudio.core.refine.trainable import TrainableNetwork
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

_WARM_UP_STEPS = 20
"""The learning rate rises linearly over this many steps."""

_LABEL_SMOOTHING = 0.01
"""Without smoothing, separable classes drive the weights up for ever."""

_N_CHECKPOINTS = 12
"""How many times the validation loss is measured. The early checkpoints are the closest together."""

_PATIENCE, _CLEAR_RISE = 3, 1.005
"""Training stops early once so many checkpoints in a row have been above the lowest loss by this factor."""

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
        The peak learning rate of each element of the network's vector.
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
    """Rows as their ramps' centred heights, with the indices of those to learn from and of those to validate on."""

    heights: Array
    targets: Array
    row_weights: Array
    training: Array
    validation: Array

    def compute_loss(self, network: TrainableNetwork, rows: Array) -> float:
        """Compute the mean squared error, or a classifier's Brier score, on these rows."""
        outputs = network.compute_outputs(self.heights[rows])
        return mean_loss(outputs, self.targets[rows], self.row_weights[rows], network.is_classifier)


def refine(network: TrainableNetwork, rows: SplitRows, schedule: Schedule, rng: np.random.Generator) -> Steps[Array]:
    """Train a network in place by mini-batch Adam, and leave it at its best checkpoint.

    A step has the network as its value whenever that is at a new best, until the next step is asked for.

    Returns
    -------
    curve
        (checkpoints, 3): the passes over the rows so far, the training loss and the validation loss.
    """
    n_rows, vector = len(rows.training), network.vector
    batch_size = min(schedule.batch_size, n_rows)
    targets = rows.targets
    if network.is_classifier:
        targets = targets * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / targets.shape[1]
    targets, row_weights = targets.astype(np.float32), (rows.row_weights / batch_size).astype(np.float32)
    checkpoints = {round(schedule.steps * (i / _N_CHECKPOINTS) ** 1.3) for i in range(1, _N_CHECKPOINTS + 1)}

    penalties = schedule.sparsity / n_rows, schedule.lasso / n_rows

    mean, square = np.zeros_like(vector), np.zeros_like(vector)
    average, best, best_loss = vector.copy(), vector.copy(), np.inf
    curve = []
    remaining = np.empty(0, int)
    for iteration in range(1, schedule.steps + 1):
        if len(remaining) < batch_size:
            remaining = rng.permutation(rows.training)
        batch, remaining = remaining[:batch_size], remaining[batch_size:]
        heights = rows.heights.take(batch, axis=0)
        gradient = network.compute_gradient(heights, targets[batch], row_weights[batch], *penalties)

        rate = _compute_rate(iteration, schedule.steps)
        correction = (1 - (1 - _SQUARE_STEP) ** iteration) ** 0.5 / (1 - (1 - _MEAN_STEP) ** iteration)
        # The moments are kept as decayed sums, not means, which saves two passes. The correction makes up for that.
        mean *= 1 - _MEAN_STEP
        mean += gradient
        square *= 1 - _SQUARE_STEP
        square += np.square(gradient, out=gradient)
        update = np.sqrt(square)
        update += _EPSILON
        np.divide(mean, update, out=update)
        update *= schedule.rates
        update *= rate * correction * _MEAN_STEP / _SQUARE_STEP**0.5
        vector -= update
        network.keep_centres_in_range()
        if iteration % _SLOW_INTERVAL == 0:
            vector *= 1 - _SLOW_INTERVAL * rate * schedule.decays
            share = _SLOW_INTERVAL * max(1 / (_AVERAGED_SHARE * schedule.steps), 3 / (iteration + 2))
            average += min(1, share) * (vector - average)

        progress = iteration / schedule.steps
        if iteration in checkpoints:
            latest = vector.copy()
            vector[:] = average
            loss = rows.compute_loss(network, rows.validation)
            if loss == np.inf:
                break
            passes = iteration * batch_size / n_rows
            training_loss = rows.compute_loss(network, rows.training[:_TRAINING_LOSS_ROWS])
            curve.append((passes, training_loss, loss))
            improved = loss < best_loss
            if improved:
                best, best_loss = average.copy(), loss
            caption = f"Pass {passes:.0f}: validation loss {loss:.4g}"
            outcome = "the best so far" if improved else f"no better than {best_loss:.4g}, whose network is kept"
            formula = f"θ ← θ − η·m/√v (Adam); training loss {training_loss:.4g}, validation loss {loss:.4g}: {outcome}"
            yield Step(network if improved else None, caption, progress, formula=formula, stage="refinement")
            vector[:] = latest
            if len(curve) > _PATIENCE and min(each[2] for each in curve[-_PATIENCE:]) > _CLEAR_RISE * best_loss:
                break
        elif iteration % _PROGRESS_INTERVAL == 0:
            yield Step(progress=progress, stage="refinement")
    vector[:] = best
    return np.array(curve).reshape(-1, 3)


def _compute_rate(iteration: int, n_steps: int) -> float:
    """Return the share of the peak rate: a linear warm-up, and then cosine annealing to almost 0."""
    return min(iteration / _WARM_UP_STEPS, 1) * (0.505 + 0.5 * float(np.cos(np.pi * iteration / n_steps)))
