"""Train an ensemble with Adam, and keep the checkpoint with the lowest validation loss."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import mean_loss
from rbfstudio.core.refine.ensemble import Ensemble
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

LEARNING_RATE = 0.05
"""The peak of the learning rate's schedule."""

WARM_UP_STEPS = 20
"""The learning rate rises linearly over this many steps."""

LABEL_SMOOTHING = 0.03
"""Without smoothing, separable classes drive the weights up for ever."""

N_CHECKPOINTS = 12
"""How many times the validation loss is measured. The early checkpoints are the closest together."""

MAX_VALIDATION_ROWS, MAX_TRAINING_LOSS_ROWS = 2500, 500
"""The most rows on which a checkpoint measures each loss. The training loss is only displayed."""

PROGRESS_INTERVAL = 25
"""The number of steps between reports of progress."""

MEAN_STEP, SQUARE_STEP, EPSILON = 0.1, 0.01, 1e-9
"""Adam's 1 − β₁, 1 − β₂ and ε."""


@dataclass(frozen=True)
class Schedule:
    """The settings of one run of gradient descent.

    Attributes
    ----------
    steps
        The number of updates.
    batch_size
        The number of rows in a mini-batch.
    projection_rate
        The projection's learning rate, relative to that of the centres. At 0 the projection stays fixed.
    decay
        The strength of the weight decay, which pulls the weights to 0 and the widths to their mean.
    """

    steps: int
    batch_size: int
    projection_rate: float
    decay: float


@dataclass(frozen=True, eq=False)
class FoldedRows:
    """Training rows, each with the number of its fold.

    Fold e is the validation set of member e, which never trains on it. All members train on any higher folds.
    """

    x: Array
    targets: Array
    row_weights: Array
    folds: Array

    def outputs(self, ensemble: Ensemble, rows: Array, shift: int = 0) -> Array:
        """Compute out-of-fold outputs, (rows, outputs). With a `shift`, use a member that did train on each row."""
        members = (self.folds[rows] + shift) % len(ensemble.weights)
        return np.asarray(ensemble.outputs(self.x[rows])[members, :, np.arange(len(rows))], float)

    def loss(self, ensemble: Ensemble, rows: Array, shift: int = 0) -> float:
        """Compute the validation loss on these rows or, with a `shift`, the training loss."""
        outputs = self.outputs(ensemble, rows, shift)
        return mean_loss(outputs, self.targets[rows], self.row_weights[rows], ensemble.is_classifier)


def refine(
    ensemble: Ensemble, rows: FoldedRows, tail: PolynomialTail, schedule: Schedule, rng: np.random.Generator
) -> Steps[tuple[Ensemble, Array]]:
    """Train all the parameters of an ensemble by mini-batch Adam.

    Parameters
    ----------
    ensemble
        The starting point. It is changed in place.
    rows
        The training rows and their folds.
    tail
        The links and the bias are trained only if this tail has them.

    Returns
    -------
    best
        The checkpoint with the lowest validation loss. A step has a value whenever there is a new best.
    curve
        (checkpoints, 3): the passes over the rows so far, the training loss and the validation loss.
    """
    n_members = len(ensemble.weights)
    n_rows, n_outputs = rows.targets.shape
    batch_size = min(schedule.batch_size, n_rows)
    targets = rows.targets
    if ensemble.is_classifier:
        targets = targets * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / n_outputs
    targets = targets.astype(np.float32)

    validation_rows = rng.permutation(np.flatnonzero(rows.folds < n_members))[:MAX_VALIDATION_ROWS]
    # With several members, one member's validation rows are the next one's training rows.
    training_rows = validation_rows if n_members > 1 else np.flatnonzero(rows.folds)
    training_rows = training_rows[:MAX_TRAINING_LOSS_ROWS]
    checkpoints = {round(schedule.steps * (i / N_CHECKPOINTS) ** 1.5) for i in range(1, N_CHECKPOINTS + 1)}

    optimiser = _Adam(ensemble.parameters, _choose_relative_rates(ensemble, tail, schedule))
    members = np.arange(n_members)[:, None]
    best, best_loss = ensemble.copy(), np.inf
    curve = []
    remaining = np.empty(0, int)
    for iteration in range(1, schedule.steps + 1):
        if len(remaining) < batch_size:
            remaining = rng.permutation(n_rows)
        batch, remaining = remaining[:batch_size], remaining[batch_size:]
        is_training_row = rows.folds[batch] != members
        loss_weights = (is_training_row * (rows.row_weights[batch] / batch_size)).astype(np.float32)
        rate = _compute_learning_rate(iteration, schedule.steps)
        optimiser.update(ensemble.gradients(rows.x[batch], targets[batch], loss_weights), rate, iteration)
        _apply_decay(ensemble, rate, schedule.decay)

        progress = iteration / schedule.steps
        if iteration in checkpoints:
            loss = rows.loss(ensemble, validation_rows)
            if loss == np.inf:
                break
            passes = iteration * batch_size / n_rows
            training_loss = rows.loss(ensemble, training_rows, shift=1)
            curve.append((passes, training_loss, loss))
            improved = loss < best_loss
            if improved:
                best, best_loss = ensemble.copy(), loss
            caption = f"Pass {passes:.0f}: validation loss {loss:.4g}"
            outcome = "the best so far" if improved else f"no better than {best_loss:.4g}, whose network is kept"
            losses = f"training loss {training_loss:.4g}, validation loss {loss:.4g}"
            formula = f"θ ← θ − {rate:.2g}·m/√v (Adam); {losses}: {outcome}"
            yield Step(best if improved else None, caption, progress, formula=formula, stage="refinement")
        elif iteration % PROGRESS_INTERVAL == 0:
            yield Step(progress=progress, stage="refinement")
    return best, np.array(curve).reshape(-1, 3)


class _Adam:
    """The Adam optimiser, with a relative learning rate for each array of parameters."""

    def __init__(self, parameters: tuple[Array, ...], relative_rates: tuple[Array | float, ...]) -> None:
        self._parameters = parameters
        self._relative_rates = relative_rates
        self._means = [np.zeros_like(array) for array in parameters]
        self._squares = [np.zeros_like(array) for array in parameters]

    def update(self, gradients: tuple[Array, ...], rate: float, iteration: int) -> None:
        """Take one step, in place. `iteration` counts from 1, and sets the bias correction."""
        corrected_rate = rate * (1 - (1 - SQUARE_STEP) ** iteration) ** 0.5 / (1 - (1 - MEAN_STEP) ** iteration)
        for array, gradient, mean, square, relative_rate in zip(
            self._parameters, gradients, self._means, self._squares, self._relative_rates, strict=True
        ):
            mean += MEAN_STEP * (gradient - mean)
            square += SQUARE_STEP * (gradient * gradient - square)
            array -= corrected_rate * relative_rate * mean / (np.sqrt(square) + EPSILON)


def _choose_relative_rates(ensemble: Ensemble, tail: PolynomialTail, schedule: Schedule) -> tuple[Array | float, ...]:
    """Return the tuned factor on the learning rate for each of the ensemble's parameters."""
    dimensions = ensemble.projection.shape[1]
    projection_rate = 2 * schedule.projection_rate / dimensions**0.5
    centre_rate = width_rate = 1
    weight_rate = 3 if ensemble.is_classifier else 0.5
    # A term that the tail lacks gets a rate of 0.
    has_term = np.r_[np.full(dimensions, tail.has_links), tail.has_bias]
    tail_rates = 0.3 * has_term.astype(np.float32)[:, None]
    return projection_rate, centre_rate, width_rate, weight_rate, tail_rates


def _compute_learning_rate(iteration: int, n_steps: int) -> float:
    """Return the rate of a linear warm-up followed by cosine annealing to 1% of the peak."""
    warm_up = min(iteration / WARM_UP_STEPS, 1)
    annealing = 0.51 + 0.5 * float(np.cos(np.pi * iteration / n_steps))
    return LEARNING_RATE * warm_up * annealing


def _apply_decay(ensemble: Ensemble, rate: float, decay: float) -> None:
    """Apply decoupled weight decay, as in AdamW, and pull the log precisions towards their mean."""
    ensemble.weights[...] *= 1 - rate * decay
    log_precisions = ensemble.log_precisions
    log_precisions -= rate * 2 * decay**2 * (log_precisions - log_precisions.mean())
