"""The linear model of every verdict and of Compare: ridge regression for numbers, logistic regression for classes.

It sees the plain columns, standardised or one-hot encoded, and none of the network's warps or derived inputs.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.stream import allow_stop, finish_quietly
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import solve_weights
from rbfstudio.data.dataset import Dataset
from rbfstudio.evaluation.baseline_models import inputs
from rbfstudio.evaluation.baseline_models.inputs import Transform
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.types import Array

_MAX_ROWS, _MAX_CELLS = 50_000, 4_000_000
"""A larger table is sampled, so that the comparison costs little next to training."""

_RIDGE_PENALTIES = np.logspace(-8, 1, 19)
"""The penalties to try, as multiples of the number of rows."""

_ROUNDS, _ITERATIONS_PER_ROUND = 4, 40
"""Logistic regression is fitted in rounds, between which it can be stopped."""

_MAX_DESIGN_ROWS, _MAX_DESIGN_COLUMNS = 200, 12
"""A table within these limits may be a designed experiment, whose usual model is a quadratic response surface."""

_MIN_ENGINE_ROWS, _MAX_ENGINE_WEIGHTS = 12, 600
"""The engine's solvers need so many rows to choose a penalty, and are slower than scikit-learn's with more weights."""


def limit_linear_rows(dataset: Dataset) -> int:
    """Return the most rows that the linear model learns from."""
    return inputs.limit_rows(_MAX_ROWS, _MAX_CELLS, inputs.count_columns(dataset) + len(dataset.target.outputs))


def is_small_design(dataset: Dataset) -> bool:
    """Return whether a quadratic is a model that an analyst would try on these rows."""
    is_small = len(dataset) <= _MAX_DESIGN_ROWS and inputs.count_columns(dataset) <= _MAX_DESIGN_COLUMNS
    return is_small and not dataset.target.labels


def fit_linear_for_verdict(train: Dataset) -> Transform:
    """Fit the model of `fit_linear` with the engine's solvers, where they suit.

    Every score needs this model, and importing scikit-learn takes a second and 200 MB.
    """
    n_weights = inputs.count_columns(train) * len(train.target.outputs)
    if len(train) < _MIN_ENGINE_ROWS or n_weights > _MAX_ENGINE_WEIGHTS:
        return fit_linear(train)
    train = inputs.sample_rows(train, limit_linear_rows(train), 0)
    if constant := inputs.find_constant_model(train):
        return constant
    encode = inputs.fit_linear_encoding(train)
    x = encode(train.values)
    if train.target.labels:
        classes = np.unique(train.y_true)
        network = _solve_without_units(train, x, np.equal.outer(train.y_true, classes).astype(float), "classification")

        def predict(x: Array) -> Array:
            return inputs.to_all_classes(network.probabilities(network.outputs(x)), classes, len(train.target.labels))
    else:
        y, restore = inputs.standardise(train.y_true)
        networks = [_solve_without_units(train, x, column[:, None], "regression") for column in y.T]

        def predict(x: Array) -> Array:
            return restore(np.hstack([each.outputs(x) for each in networks]))

    return inputs.predict_in_blocks(lambda values: predict(encode(values)), train)


def _solve_without_units(train: Dataset, x: Array, targets: Array, task: Task) -> Network:
    """Fit a network that has only a linear tail, by logistic or ridge regression."""
    assert train.weights is not None
    registry, n_inputs = current_registry(), x.shape[1]
    solver = registry.method("solver", "logistic" if task == "classification" else "ridge")
    hidden = HiddenLayer.single(np.empty((0, n_inputs)), np.empty(0), Basis(registry.method("basis", "gaussian")))
    tail, rng = PolynomialTail("linear", n_inputs), np.random.default_rng(0)
    return finish_quietly(solve_weights(solver, hidden, tail, x, targets, task, rng, train.weights))[0]


def fit_linear(train: Dataset, quadratic: bool = False) -> Transform:
    """Fit scikit-learn's linear model, or a `quadratic` one with every square and product of the columns.

    Returns
    -------
    A function from input values to numbers, (rows, targets), or to the classes' probabilities, (rows, classes).
    """
    from sklearn.linear_model import RidgeCV
    from sklearn.preprocessing import PolynomialFeatures

    train = inputs.sample_rows(train, limit_linear_rows(train), 0)
    if constant := inputs.find_constant_model(train):
        return constant
    encode = inputs.fit_linear_encoding(train)

    def expand(values: Array) -> Array:
        return PolynomialFeatures(include_bias=False).fit_transform(encode(values)) if quadratic else encode(values)

    if train.target.labels:
        predict = fit_logistic(expand(train.values), train.y_true, train.weights, len(train.target.labels))
        return inputs.predict_in_blocks(lambda values: predict(expand(values)), train)
    y, restore = inputs.standardise(train.y_true)
    ridge = RidgeCV(len(train) * _RIDGE_PENALTIES, alpha_per_target=True).fit(expand(train.values), y, train.weights)
    return inputs.predict_in_blocks(lambda values: restore(ridge.predict(expand(values))), train)


def fit_logistic(x: Array, classes: Array, weights: Array | None, n_classes: int) -> Transform:
    """Fit logistic regression with scikit-learn's default penalty, and return its probabilities as a function of x."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(max_iter=_ITERATIONS_PER_ROUND, warm_start=True)
    for _ in range(_ROUNDS):
        allow_stop()
        if fit_quietly(model, x, classes, weights).n_iter_.max() < _ITERATIONS_PER_ROUND:
            break
    return lambda x: inputs.to_all_classes(model.predict_proba(x), model.classes_, n_classes)


@contextmanager
def ignoring_advice() -> Iterator[None]:
    """Hide scikit-learn's advice, such as to iterate longer, which the user could not act on."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
        yield


def fit_quietly(model: Any, x: Array, y: Array, weights: Array | None, **options: Any) -> Any:
    """Fit a model without scikit-learn's advice."""
    with ignoring_advice():
        return model.fit(x, y, sample_weight=weights, **options)
