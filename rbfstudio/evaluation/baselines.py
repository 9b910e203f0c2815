"""Comparing the network with three scikit-learn models, on the same folds and the same encoded inputs."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.cross_validation import make_learner
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.metrics import row_losses
from rbfstudio.evaluation.predictors import Learner, Predictor
from rbfstudio.evaluation.trials import Trials, run_trials
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

Fit = Callable[[Array, Array, int], Steps[Any]]
"""A function that fits an estimator, given x, y and a seed. y is (rows,) classes or (rows, targets) numbers."""

_PERCEPTRON_EPOCHS = 50
_MAX_MLP_EPOCHS = 500
_MLP_PATIENCE = 10
"""The MLP stops after more epochs than this without improvement, as in scikit-learn."""

_MIN_BATCHES_PER_EPOCH, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 8, 16, 200
"""Small tables get small batches, because they would otherwise take a single step in each epoch."""

_MAX_SVM_ROWS = 10_000
_MAX_SVM_TUNING_ROWS = 2000
"""An SVM's training time grows at least as the square of the rows, so it is fitted and tuned on samples."""

_SVM_GRID = tuple(product((1, 10, 100), (1, 0.25, 4)))
"""The pairs to try of C and a factor for γ, which multiplies 1 / the inputs' total variance."""

_SVM_TUNING_SHARE = 0.75
"""The share of the progress bar that the grid search takes."""


def run_comparison(folds: Folds, recipe: Recipe) -> Steps[Trials]:
    """Score the recipe, a single-layer perceptron, an MLP and an SVM on the same folds."""
    yield Step(caption="Loading scikit-learn")
    # These take a second to load. Importing them here keeps that out of other commands and out of the training times.
    from sklearn import linear_model, multioutput, neural_network, svm  # noqa: F401

    encoders: list[Encoder] = []
    learners = [("RBF network", make_learner(recipe, lambda model: encoders.append(model.encoder)))]
    svm_name = f"SVM (at most {_MAX_SVM_ROWS:,} rows)" if len(folds.dataset) > _MAX_SVM_ROWS else "SVM"
    baselines = {"single-layer perceptron": _fit_perceptron, "MLP": _fit_mlp, svm_name: _fit_svm}
    learners += [(name, _make_baseline_learner(fit, encoders, recipe.seed % 2**32)) for name, fit in baselines.items()]
    return (yield from run_trials(folds, "model", learners))


def _make_baseline_learner(fit: Fit, encoders: list[Encoder], seed: int) -> Learner:
    """Make a learner that fits an estimator to the network's encoded inputs, with numeric targets standardised.

    `encoders` is still empty now. The network is scored first, and adds its encoder for each fold.
    """
    fold_encoders = iter(encoders)

    def learn(dataset: Dataset) -> Steps[Predictor]:
        encoder = next(fold_encoders)
        y = dataset.y_true
        if dataset.target.labels:
            if not np.ptp(y):
                raise StudioError("The training rows of one fold are all of the same class.")
            mean, scale = 0, np.array(1)
        else:
            std = y.std(axis=0)
            mean, scale = y.mean(axis=0), np.where(std > 0, std, 1)
            y = (y - mean) / scale
        estimator = yield from fit(encoder.encode(dataset.values), y, seed)
        return lambda values: (_predict(estimator, encoder.encode(values), y) * scale + mean, None)

    return learn


def _predict(estimator: Any, x: Array, y_train: Array) -> Array:
    """Predict with a scikit-learn estimator, and give the result as many dimensions as `y_train`."""
    return np.asarray(estimator.predict(x)).reshape(len(x), *y_train.shape[1:])


def _fit_perceptron(x: Array, y: Array, seed: int) -> Steps[Any]:
    """Fit a perceptron. For regression this is least squares, to which the delta rule converges."""
    from sklearn.linear_model import LinearRegression, Perceptron

    yield Step(caption="Fitting")
    if y.ndim == 1:
        return Perceptron(max_iter=_PERCEPTRON_EPOCHS, tol=None, random_state=seed).fit(x, y)
    return LinearRegression().fit(x, y)


def _fit_mlp(x: Array, y: Array, seed: int) -> Steps[Any]:
    """Fit an MLP one epoch at a time, so that it can be stopped. The test for convergence is scikit-learn's."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    batch_size = min(len(x), int(np.clip(len(x) // _MIN_BATCHES_PER_EPOCH, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE)))
    estimator_class = MLPClassifier if y.ndim == 1 else MLPRegressor
    mlp = estimator_class(batch_size=batch_size, random_state=np.random.RandomState(seed))
    fit_options = {"classes": np.unique(y)} if y.ndim == 1 else {}
    if y.shape[1:] == (1,):
        y = y[:, 0]
    best_loss, n_stalled = np.inf, 0
    for epoch in range(_MAX_MLP_EPOCHS):
        yield Step(caption=f"Pass {epoch + 1}", progress=epoch / _MAX_MLP_EPOCHS)
        mlp.partial_fit(x, y, **fit_options)
        n_stalled = 0 if mlp.loss_ < best_loss - mlp.tol else n_stalled + 1
        best_loss = min(best_loss, mlp.loss_)
        if n_stalled > _MLP_PATIENCE:
            break
    return mlp


def _fit_svm(x: Array, y: Array, seed: int) -> Steps[Any]:
    """Fit an SVM with a Gaussian kernel. A grid search chooses C and γ, validating on a quarter of its rows."""
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.svm import SVC, SVR

    def fit(rows: Array, cost: float, gamma_factor: float) -> Any:
        settings = {"C": cost, "gamma": gamma_factor / (x.var(axis=0).sum() or 1)}
        estimator = SVC(**settings) if y.ndim == 1 else MultiOutputRegressor(SVR(**settings))
        return estimator.fit(x[rows], y[rows])

    order = np.random.default_rng(seed).permutation(len(x))
    if y.ndim == 1:
        # One row of each class goes first, so that no sample is left with a single class.
        first_of_class = order[np.unique(y[order], return_index=True)[1]]
        order = np.concatenate([first_of_class, order[~np.isin(order, first_of_class)]])
    tuning = order[:_MAX_SVM_TUNING_ROWS]
    train, validation = np.split(tuning, [len(tuning) - len(tuning) // 4])
    errors = {}
    if len(validation):
        for i, (cost, gamma_factor) in enumerate(_SVM_GRID):
            yield Step(caption=f"Trying C = {cost}", progress=_SVM_TUNING_SHARE * i / len(_SVM_GRID))
            y_pred = _predict(fit(train, cost, gamma_factor), x[validation], y)
            errors[cost, gamma_factor] = row_losses(y[validation], y_pred).mean()
    yield Step(caption="Fitting", progress=_SVM_TUNING_SHARE)
    best = min(errors, key=errors.__getitem__, default=_SVM_GRID[0])
    return fit(order[:_MAX_SVM_ROWS], *best)
