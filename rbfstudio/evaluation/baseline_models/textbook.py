"""The network's textbook relatives: a single-layer perceptron, an MLP and an SVM. They see its encoded inputs.

Each takes x, then y as (rows,) classes or (rows, targets) standardised numbers, the rows' weights and a seed.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rbfstudio.evaluation import metrics
from rbfstudio.evaluation.baseline_models import inputs
from rbfstudio.evaluation.baseline_models.inputs import Transform
from rbfstudio.evaluation.baseline_models.linear import fit_logistic, fit_quietly
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

MAX_ROWS = 50_000
"""The perceptron and the MLP pass over the rows many times, so a larger table is sampled."""

_PERCEPTRON_EPOCHS = 50
_MAX_MLP_EPOCHS = 500
_MLP_PATIENCE = 10
"""The MLP stops after more epochs than this without improvement, as in scikit-learn."""

_MAX_MLP_ROWS_SEEN = 5_000_000
"""On a large table it also stops once its epochs add up to this many rows."""

_MIN_BATCHES_PER_EPOCH, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 8, 16, 200
"""Small tables get small batches, because they would otherwise take a single step in each epoch."""

MAX_SVM_ROWS = 10_000
_MAX_SVM_TUNING_ROWS, _VALIDATION_ONE_IN = 2000, 4
"""An SVM's training time grows at least as the square of the rows, so it is fitted and tuned on samples."""

_SVM_GRID = tuple(product((1, 10, 100), (1, 0.25, 4)))
"""The pairs to try of C and a factor for γ, which multiplies 1 / the inputs' total variance."""

_SVM_TUNING_SHARE = 0.75
"""The share of the progress bar that the grid search takes."""


class Fitted(NamedTuple):
    """A model's outputs as a function of x, and for classes, their probabilities as a function of those outputs.

    For classes there is an output for each one that was among the training rows, and the largest wins.
    """

    outputs: Transform
    calibrate: Transform = np.asarray


def fit_perceptron(x: Array, y: Array, weights: Array, seed: int) -> Steps[Fitted]:
    """Fit a perceptron. For regression this is least squares, to which the delta rule converges."""
    from sklearn.linear_model import LinearRegression, Perceptron

    yield Step(caption="Fitting")
    if y.ndim > 1:
        return Fitted(LinearRegression().fit(x, y, weights).predict)
    model = fit_quietly(Perceptron(max_iter=_PERCEPTRON_EPOCHS, tol=None, random_state=seed), x, y, weights)
    margins = _get_margins(model)
    return Fitted(margins, _fit_calibration(margins(x), y, weights))


def fit_mlp(x: Array, y: Array, weights: Array, seed: int) -> Steps[Fitted]:
    """Fit an MLP one epoch at a time, so that it can be stopped. The test for convergence is scikit-learn's."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    batch_size = min(len(x), int(np.clip(len(x) // _MIN_BATCHES_PER_EPOCH, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE)))
    is_classes = y.ndim == 1
    estimator_class = MLPClassifier if is_classes else MLPRegressor
    mlp = estimator_class(batch_size=batch_size, random_state=np.random.RandomState(seed))
    fit_options = {"classes": np.unique(y)} if is_classes else {}
    if y.shape[1:] == (1,):
        y = y[:, 0]
    n_epochs = min(_MAX_MLP_EPOCHS, _MAX_MLP_ROWS_SEEN // len(x))
    best_loss, n_stalled = np.inf, 0
    for epoch in range(n_epochs):
        yield Step(caption=f"Pass {epoch + 1}", progress=epoch / n_epochs)
        mlp.partial_fit(x, y, sample_weight=weights if np.ptp(weights) else None, **fit_options)
        n_stalled = 0 if mlp.loss_ < best_loss - mlp.tol else n_stalled + 1
        best_loss = min(best_loss, mlp.loss_)
        if n_stalled > _MLP_PATIENCE:
            break
    return Fitted(mlp.predict_proba if is_classes else mlp.predict)


def fit_svm(x: Array, y: Array, weights: Array, seed: int) -> Steps[Fitted]:
    """Fit an SVM with a Gaussian kernel. A grid search chooses C and γ, validating on a quarter of its rows."""
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.svm import SVC, SVR

    def fit(rows: Array, cost: float, gamma_factor: float) -> Transform:
        settings = {"C": cost, "gamma": gamma_factor / (x.var(axis=0).sum() or 1)}
        estimator = SVC(**settings) if y.ndim == 1 else MultiOutputRegressor(SVR(**settings))
        fit_quietly(estimator, x[rows], y[rows], weights[rows])
        return _get_margins(estimator) if y.ndim == 1 else estimator.predict

    train, validation = inputs.split_for_validation(y, _VALIDATION_ONE_IN, seed)
    # The rows are sorted by class, so every so-manyth is a stratified sample. Each class keeps its first row too.
    stride = -(-len(x) // _MAX_SVM_TUNING_ROWS)
    train, validation = (
        np.union1d(rows[::stride], rows[np.unique(y[rows], return_index=True)[1]] if y.ndim == 1 else rows[:1])
        for rows in (train, validation)
    )
    classes = np.searchsorted(np.unique(y), y) if y.ndim == 1 else y
    errors, outputs = {}, {}
    for i, settings in enumerate(_SVM_GRID if len(validation) else ()):
        yield Step(caption=f"Trying C = {settings[0]}", progress=_SVM_TUNING_SHARE * i / len(_SVM_GRID))
        outputs[settings] = fit(train, *settings)(x[validation])
        errors[settings] = _compute_error(outputs[settings], classes[validation], weights[validation])
    yield Step(caption="Fitting", progress=_SVM_TUNING_SHARE)
    best = min(errors, key=errors.__getitem__, default=_SVM_GRID[0])
    predict = fit(np.arange(len(x)), *best)
    if y.ndim > 1:
        return Fitted(predict)
    if len(np.unique(y[validation])) < len(np.unique(y)):
        return Fitted(predict, _fit_calibration(predict(x), y, weights))
    return Fitted(predict, _fit_calibration(outputs[best], y[validation], weights[validation]))


def _compute_error(outputs: Array, y: Array, weights: Array) -> float:
    """Compute the error to tune by. For two classes it is 1 − AUC, which suits any threshold and a rare class."""
    if y.ndim > 1:
        return float(metrics.rmse(y, outputs, weights).mean())
    if outputs.shape[1] == 2 and np.ptp(y):
        return 1 - metrics.auc(metrics.roc_curve(y == 1, outputs[:, 1], weights))
    return 1 - metrics.accuracy(y, outputs.argmax(axis=1), weights)


def _get_margins(model: Any) -> Transform:
    """Return a classifier's decision function, with a column for each class even if there are only two."""

    def compute_margins(x: Array) -> Array:
        margins = model.decision_function(x)
        return np.asarray(margins if margins.ndim > 1 else np.column_stack([-margins, margins]))

    return compute_margins


def _fit_calibration(margins: Array, y: Array, weights: Array) -> Transform:
    """Turn margins into probabilities by logistic regression (Platt scaling)."""
    scale = margins.std() or 1
    predict = fit_logistic(margins / scale, np.unique(y, return_inverse=True)[1], weights, margins.shape[1])
    return lambda margins: predict(margins / scale)
