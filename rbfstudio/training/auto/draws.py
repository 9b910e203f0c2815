"""A kriging fit's posterior variance, as the squared outputs of a network whose centres are not training rows."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.refine.pruning import select_columns
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import build_design
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import synthetic
from rbfstudio.training.auto.kriging import Fit

_N_DRAWS = 16
_INDUCING_POINTS = 250
"""The posterior's principal components are found on this many made-up points."""
_POINTS_PER_UNIT, _MIN_POINTS = 2, 1000
_ROWS_WEIGHT = 3
"""In the fit of the draws, the rows together count this many times as much as the made-up points."""
_RIDGE = 1e-14
_MAX_UNITS_RATIO, _MIN_UNITS = 1.5, 60
"""The draws have at most this many times the model's units, which bounds the time that intervals take."""
_MIN_UNCERTAIN_SHARE = 0.3
"""If less of the leave-one-out variance is uncertainty, the table is too noisy for draws to be worth their units."""


@dataclass(frozen=True, eq=False)
class Draws:
    """A network whose outputs' squares add up to about the posterior variance, on a scale of its own.

    Attributes
    ----------
    left_out_variance
        That sum at each row of the problem, had the row been left out.
    uncertain_share
        The share of the leave-one-out variance that is not noise.
    """

    network: Network
    left_out_variance: Array
    uncertain_share: float


def fit_draws(fit: Fit, offered: HiddenLayer, model_units: int) -> Draws | None:
    """Fit draws from the posterior with some of the `offered` units. Return None if the noise would drown them."""
    problem, posterior = fit.problem, fit.condition()
    left_out = posterior.compute_left_out_variance()
    share = float(np.mean(left_out / (left_out + posterior.noise)))
    if not (len(offered) and share >= _MIN_UNCERTAIN_SHARE):
        return None
    rng = problem.make_rng()
    n_points = max(_MIN_POINTS, _POINTS_PER_UNIT * len(offered))
    made_up = synthetic.make_points(problem, n_points, synthetic.choose_mixing_rate(problem), rng)
    made_up = np.vstack([made_up, offered.centres])
    points = np.vstack([made_up, problem.x])
    covariance, variance = posterior.compute_covariance(fit.input_map(points), _INDUCING_POINTS)
    targets = _mix_components(covariance, rng)
    typical = np.sqrt(variance[:n_points]).mean()
    if not (typical > 0 and targets.any()):
        return None

    # Each point counts by its relative error, as far as it is more uncertain than most.
    weights = 1 / np.maximum(variance / typical**2, 1)
    weights[len(made_up) :] = _ROWS_WEIGHT * n_points / len(problem)
    tail = PolynomialTail("bias", problem.x.shape[1])
    design = build_design(offered, tail, points, targets / typical, row_weights=weights)
    gram, cross = design.gram(), design.cross()
    gram[np.diag_indices(len(gram))] += _RIDGE * gram.diagonal() + 1e-12
    n_units = min(len(offered), max(_MIN_UNITS, round(_MAX_UNITS_RATIO * model_units)))
    columns = np.sort([*islice(select_columns(gram, cross, np.array([len(offered)])), n_units + 1)])
    coefficients = np.linalg.solve(gram[np.ix_(columns, columns)], cross[columns])
    network = Network(offered.select_units(columns[:-1]), tail, coefficients, np.ones(_N_DRAWS))

    # The draws miss a part of the variance, so the rows' variances are put on the scale that the draws do have.
    size = np.linalg.norm(network.sums(points[:n_points]), axis=1).mean()
    return Draws(network, left_out * (size / typical) ** 2, share) if size > 0 else None


def _mix_components(covariance: Array, rng: np.random.Generator) -> Array:
    """Compute the draws at some points, (points, draws), from their covariance with the first of them.

    The principal components (by Nyström's method) are dealt out to the draws in turn, each with a random sign. So the
    expected sum of the squared draws is the variance, and the largest components add no error to it.
    """
    values, vectors = np.linalg.eigh(covariance[: covariance.shape[1]])
    is_real = values > max(1e-6 * values[-1], -3 * values[0], 0)
    components = vectors[:, is_real] / np.sqrt(values[is_real])
    n_components = components.shape[1]
    mixing = np.eye(_N_DRAWS)[np.arange(n_components) % _N_DRAWS] * rng.choice([-1, 1], (n_components, 1))
    return np.asarray(covariance @ (components @ mixing))
