"""Choose the scale on which a numeric target is modelled: its own, or its logarithm."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.link import Link
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.kriging import Fit
from rbfstudio.training.auto.problem import Problem

_MIN_SKEWNESS = 0.5
"""A target that is never negative and is this skewed piles up near 0, so no prediction may fall below that."""
_MIN_SPREAD = 1.2
"""The logarithm of a target whose largest value is under this many times its smallest is as good as straight."""
_SHIFT_QUANTILE = 0.1
"""A target that can be 0 is shifted by this quantile of its positive values before its logarithm is taken."""
_MAX_COMPARED_ROWS = 4000
_MAX_LARGE_TABLE_RATIO = 0.85
"""The logarithm helps a pilot on few rows more than it will help a network on many, so there its gain must be clear."""


def list_scales(problem: Problem, is_design: bool) -> list[Problem]:
    """Return the problem on its own scale and, if that may help, on a logarithmic one.

    The responses of experiments are often products of their factors, so they are tried even if they are not skewed.
    """
    y = problem.y
    if problem.is_classification or y.shape[1] > 1 or y.min() < 0 or len(np.unique(y[:1000])) < 4:
        return [problem]
    is_skewed = np.mean(problem.targets**3) > _MIN_SKEWNESS
    floor, zero = np.zeros(1), np.zeros(1)
    scales = [replace(problem, link=Link(np.array([False]), zero, floor)) if is_skewed else problem]
    if y.max() > _MIN_SPREAD * y.min() and (is_skewed or (is_design and y.min() > 0)):
        shift = zero if y.min() > 0 else np.quantile(y[y > 0], [_SHIFT_QUANTILE])
        scales.append(replace(problem, link=Link(np.array([True]), shift, floor)))
    return scales


def choose_scale(plain: Fit, logarithmic: Fit) -> Fit:
    """Return the logarithmic fit if it has both the higher likelihood and the lower held-out error.

    Both are measured in the table's units. The likelihood alone can favour a fit that goes far astray at the top.
    """
    is_likelier = _compute_loss(logarithmic) < _compute_loss(plain)
    max_ratio = 1 if plain.problem.is_small else _MAX_LARGE_TABLE_RATIO
    return logarithmic if is_likelier and _compute_error(logarithmic) < max_ratio * _compute_error(plain) else plain


def predict_held_out(fit: Fit, n_rows: int) -> Array:
    """Predict the targets of the first `n_rows` rows, leaving each out of the fit."""
    problem, posterior = fit.problem, fit.condition()
    outputs = posterior.left_out + problem.mean_target
    others = problem.x[len(outputs) : n_rows]
    return np.vstack([outputs, fit.predict(posterior, others)]) if len(others) else outputs


def _compute_loss(fit: Fit) -> float:
    """Convert a fit's loss to that of the targets in the table's units, by the Jacobian of their transformation."""
    problem = fit.problem
    y = problem.y[: fit.n_fitted]
    loss = fit.loss + len(y) * np.log(problem.target_scaling[1][0])
    if problem.link and problem.link.is_exponential[0]:
        loss += problem.link.invert(y).sum()
    return float(loss)


def _compute_error(fit: Fit) -> float:
    predictions = fit.problem.convert_to_table_units(predict_held_out(fit, _MAX_COMPARED_ROWS))
    y = fit.problem.y[: len(predictions)]
    return float(np.mean(((predictions - y) / y.max()) ** 2))
