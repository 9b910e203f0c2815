"""How much each input matters: a length scale for each, by the evidence of a small network.

With Gaussian weights of precision α solved out, the negative log evidence of n rows is, for each output,

    n/2 · ln(‖y − Φw‖² + α‖w‖²) + ½ ln det(I + ΦᵀΦ/α).

Its second term charges for flexibility, so an input that does not help is shrunk, with no rows held out.
"""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import squared_distances
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

PRIOR = 4.0
"""The precision of a normal prior on each input's log relevance, which keeps small tables from reading noise."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """`targets` are centred; `outputs` is how many of them are independent.

    Its parameters are one vector of logarithms: a scale that all inputs share, α, and each input's relevance.
    """

    x: Array
    targets: Array
    outputs: int
    centres: Array
    basis: Basis

    def start(self, relevance: Array) -> Array:
        radius2 = self.x.var(axis=0) @ relevance**2 / 2 + 1e-12
        return np.log([radius2**-0.5, 0.05, *relevance])

    def loss(self, logs: Array) -> tuple[float, Array]:
        """The negative log evidence with its prior, and its gradient."""
        x, t, y, scales, alpha = self.x, self.centres, self.targets, np.exp(logs[0] + logs[2:]), np.exp(logs[1])
        a, b = x * scales, t * scales
        phi, slope = self.basis.with_slope(squared_distances(a, b))
        phi = phi - phi.mean(axis=0)
        n, m = phi.shape
        gram = phi.T @ phi
        gram[np.diag_indices(m)] += alpha + 1e-13 * np.trace(gram)
        inverse = np.linalg.inv(gram)
        w = inverse @ (phi.T @ y)
        residuals, penalty = y - phi @ w, alpha * (w * w).sum()
        misfit = (residuals**2).sum() + penalty + 1e-300
        loss = n / 2 * np.log(misfit) + (np.linalg.slogdet(gram)[1] - m * logs[1]) / 2

        by_r2 = (phi @ inverse - n / misfit * residuals @ w.T) * slope
        by_scale = 2 * (by_r2.sum(axis=1) @ a**2 - 2 * ((by_r2 @ b) * a).sum(axis=0) + by_r2.sum(axis=0) @ b**2)
        by_alpha = (n * penalty / misfit + alpha * np.trace(inverse) - m) / 2
        gradient = self.outputs * np.r_[by_scale.sum(), by_alpha, by_scale]
        gradient[2:] += PRIOR * logs[2:]
        return float(self.outputs * loss + PRIOR / 2 * (logs[2:] ** 2).sum()), gradient

    def descend(self, logs: Array, rounds: int, even: bool = False) -> Steps[tuple[float, Array]]:
        """The least loss found and its parameters, by Rprop: each stride grows while its slope keeps its sign.

        If `even`, the relevances stay as they are.
        """
        best, strides, before = (np.inf, logs), np.full(len(logs), 0.25), np.zeros(len(logs))
        strides[1] = 1
        strides[2:] *= not even
        for done in range(1, rounds + 1):
            loss, gradient = self.loss(logs)
            if not np.isfinite(loss + gradient.sum()):
                break
            best = min(best, (loss, logs), key=lambda found: found[0])
            turn = np.sign(gradient) * before
            strides = np.minimum(strides * np.select([turn > 0, turn < 0], [1.3, 0.5], 1), 1.5)
            before = np.sign(gradient) * (turn >= 0)
            logs = (logs - strides * before).clip(-25, 8)
            yield Step(progress=done / rounds, stage="inputs")
        return best
