"""Moving a committee downhill with Adam, and keeping the moment at which it did best on rows that it did not see."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import mean_loss
from rbfstudio.core.refine.ensemble import Ensemble
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

RATE = 0.05
SMOOTHING = 0.03
"""The doubt cast on each label. Without it, separable classes drive the weights up for ever."""
CHECKS = 12


@dataclass(frozen=True)
class Schedule:
    """`map_rate` is the projection's share of the rate. `decay` draws weights to 0, and widths to their mean."""

    steps: int
    batch: int
    map_rate: float
    decay: float


@dataclass(frozen=True, eq=False)
class Folded:
    """Rows, each with its fold. Member e never learns from fold e; rows of higher folds are seen by all."""

    x: Array
    targets: Array
    row_weights: Array
    folds: Array

    def outputs(self, ensemble: Ensemble, rows: Array, shift: int = 0) -> Array:
        """Each row's outputs by the member that did not see it or, with a `shift`, by another."""
        members = (self.folds[rows] + shift) % len(ensemble.weights)
        return np.asarray(ensemble.outputs(self.x[rows])[members, :, np.arange(len(rows))], float)

    def loss(self, ensemble: Ensemble, rows: Array, shift: int = 0) -> float:
        outputs = self.outputs(ensemble, rows, shift)
        return mean_loss(outputs, self.targets[rows], self.row_weights[rows], ensemble.classes)


def refine(
    ensemble: Ensemble, rows: Folded, tail: PolynomialTail, schedule: Schedule, rng: np.random.Generator
) -> Steps[tuple[Ensemble, Array]]:
    """The best committee, and the curve: (passes over the rows, training loss, validation loss) at each check.

    A step's value is a committee that is better than all before it.
    """
    members, (n, outputs), dimensions = len(ensemble.weights), rows.targets.shape, ensemble.projection.shape[1]
    targets = rows.targets * (1 - SMOOTHING) + SMOOTHING / outputs if ensemble.classes else rows.targets
    targets, steps, batch = targets.astype(np.float32), schedule.steps, min(schedule.batch, n)
    tail_rates = np.r_[np.full(dimensions, tail.has_links), tail.has_bias].astype(np.float32)[:, None]
    rates = (2 * schedule.map_rate / dimensions**0.5, 1, 1, 3 if ensemble.classes else 0.5, 0.3 * tail_rates)
    means, squares = ([np.zeros_like(array) for array in ensemble.arrays] for _ in range(2))
    unseen, index = rng.permutation(np.flatnonzero(rows.folds < members))[:2500], np.arange(members)[:, None]
    seen = unseen[:500] if members > 1 else np.flatnonzero(rows.folds)[:500]
    checks = {round(steps * (i / CHECKS) ** 1.5) for i in range(1, CHECKS + 1)}

    best, least, curve, order = ensemble.copy(), np.inf, [], np.empty(0, int)
    for done in range(1, steps + 1):
        chosen, order = np.split(order if len(order) >= batch else rng.permutation(n), [batch])
        shares = ((rows.folds[chosen] != index) * (rows.row_weights[chosen] / batch)).astype(np.float32)
        gradients = ensemble.gradients(rows.x[chosen], targets[chosen], shares)
        # A short warm-up, then half a cosine down to almost nothing.
        rate = RATE * min(done / 20, 1) * (0.51 + 0.5 * float(np.cos(np.pi * done / steps)))
        unbiased = rate * (1 - 0.99**done) ** 0.5 / (1 - 0.9**done)
        for array, gradient, mean, square, own in zip(ensemble.arrays, gradients, means, squares, rates, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array -= unbiased * own * mean / (np.sqrt(square) + 1e-9)
        ensemble.weights[...] *= 1 - rate * schedule.decay
        logs = ensemble.log_precisions
        logs -= rate * 2 * schedule.decay**2 * (logs - logs.mean())

        if done in checks:
            if (loss := rows.loss(ensemble, unseen)) == np.inf:
                break
            curve.append((done * batch / n, rows.loss(ensemble, seen, shift=1), loss))
            if improved := loss < least:
                best, least = ensemble.copy(), loss
            caption = f"Pass {curve[-1][0]:.0f}: validation loss {loss:.4g}"
            outcome = "the best so far" if improved else f"no better than {least:.4g}, whose network is kept"
            formula = f"θ ← θ − {rate:.2g}·m/√v (Adam); loss {curve[-1][1]:.4g} seen, {loss:.4g} unseen: {outcome}"
            yield Step(best if improved else None, caption, done / steps, formula=formula, stage="refinement")
        elif done % 25 == 0:
            yield Step(progress=done / steps, stage="refinement")
    return best, np.array(curve).reshape(-1, 3)
