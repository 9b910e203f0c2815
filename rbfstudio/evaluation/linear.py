"""The linear model that every verdict compares with: ridge regression for numbers, logistic regression for classes.

It sees the plain columns, standardised or one-hot encoded, and none of the network's warps or derived inputs.
"""

from collections.abc import Callable

import numpy as np

from rbfstudio.core.stream import allow_stop
from rbfstudio.core.tiles import split_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.input_choice import MAX_LEVELS
from rbfstudio.plugin.types import Array

_MAX_ROWS, _MAX_CELLS = 50_000, 4_000_000
"""A larger table is sampled, so that the comparison costs little next to training."""

_RIDGE_PENALTIES = np.logspace(-8, 1, 19)
"""The penalties to try, as multiples of the number of rows."""

_MAX_ITERATIONS = 100
"""As in scikit-learn's logistic regression, whose default penalty is used too."""


def predict_linearly(train: Dataset, values: Array) -> Array:
    """Fit a linear model to `train`, and predict other rows' `values`.

    Returns
    -------
    Numbers, (rows, targets), or the classes' probabilities, (rows, classes).
    """
    n_inputs = sum(min(len(field.levels), MAX_LEVELS) or 1 for field in train.fields)
    max_rows = min(_MAX_ROWS, _MAX_CELLS // (n_inputs + len(train.target.outputs)) + 2)
    if len(train) > max_rows:
        train = train.take(np.random.default_rng(0).choice(len(train), max_rows, replace=False))
    encode = _fit_encoding(train)
    row_weights = np.ones(len(train)) if train.weights is None else train.weights / train.weights.mean()
    fit = _fit_logistic if train.target.labels else _fit_ridge
    predict = fit(encode(train.values), train.to_target_matrix(), row_weights)
    return np.concatenate([predict(encode(values[rows])) for rows in split_rows(len(values), max_rows)])


def _fit_encoding(train: Dataset) -> Callable[[Array], Array]:
    """Return a function that standardises numbers, with 0 where one is missing, and one-hot encodes common levels."""
    is_number = np.array([not field.levels for field in train.fields])
    numbers = np.ma.masked_invalid(train.values[:, is_number].astype(float))
    mean, std = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
    scale = np.where(numbers.ptp(axis=0).filled(0) > 0, std, np.inf)
    levels = {}
    for i in np.flatnonzero(~is_number):
        codes, counts = np.unique(train.values[:, i], return_counts=True)
        levels[i] = codes[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]

    def encode(values: Array) -> Array:
        standardised = np.nan_to_num((values[:, is_number] - mean) / scale, posinf=0, neginf=0)
        return np.hstack([standardised, *(values[:, i, None] == codes for i, codes in levels.items())])

    return encode


def _fit_ridge(x: Array, y: Array, row_weights: Array) -> Callable[[Array], Array]:
    """Fit ridge regression, with each target's penalty chosen by leave-one-out error."""
    x_mean, y_mean = (np.average(array, axis=0, weights=row_weights) for array in (x, y))
    roots = np.sqrt(row_weights)[:, None]
    y = (y - y_mean) * roots
    u, singular, vt = np.linalg.svd((x - x_mean) * roots, full_matrices=False)
    projected, u_squared = u.T @ y, u**2
    penalties = len(x) * _RIDGE_PENALTIES
    errors = []
    for penalty in penalties:
        shrinkage = singular**2 / (singular**2 + penalty)
        leverage = row_weights / len(x) + u_squared @ shrinkage
        residuals = (y - u @ (shrinkage[:, None] * projected)) / (1 - leverage[:, None])
        errors.append(np.nan_to_num(np.square(residuals).mean(axis=0), nan=np.inf))
    best = penalties[np.argmin(errors, axis=0)]
    weights = vt.T @ (singular[:, None] / (singular[:, None] ** 2 + best) * projected)
    return lambda x: (x - x_mean) @ weights + y_mean


def _fit_logistic(x: Array, one_hot: Array, row_weights: Array) -> Callable[[Array], Array]:
    """Fit multinomial logistic regression by L-BFGS, with an L2 penalty on all but the biases."""
    from scipy.optimize import minimize  # SciPy is slow to load, and predicting does not need it.
    from scipy.special import log_softmax, softmax

    shape = x.shape[1] + 1, one_hot.shape[1]
    row_weights = row_weights[:, None]

    def compute_loss_and_gradient(vector: Array) -> tuple[float, Array]:
        allow_stop()
        biases, weights = np.split(vector.reshape(shape), [1])
        log_probabilities = log_softmax(x @ weights + biases, axis=1)
        residuals = row_weights * (np.exp(log_probabilities) - one_hot)
        loss = np.square(weights).sum() / 2 - (row_weights * one_hot * log_probabilities).sum()
        return loss / len(x), np.vstack([residuals.sum(axis=0), x.T @ residuals + weights]).ravel() / len(x)

    start = np.zeros(shape).ravel()
    result = minimize(
        compute_loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": _MAX_ITERATIONS}
    )
    biases, weights = np.split(result.x.reshape(shape), [1])
    return lambda x: softmax(x @ weights + biases, axis=1).astype(np.float32)
