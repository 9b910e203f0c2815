"""The network beside three other learners, from scikit-learn, on the same folds and the same encoded inputs."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.cross_validation import Learner, learner_of
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.score import Answer, losses
from rbfstudio.evaluation.trials import Trials, trying
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

Fit = Callable[[Array, Array, int], Steps[Any]]
"""From inputs, targets and a seed to an estimator. Targets are (rows,) classes or (rows, targets) numbers."""

_PASSES = 500
_PATIENCE = 10
_SVM_ROWS = 10_000
_SVM_TUNING_ROWS = 2000


def comparing(folds: Folds, recipe: Recipe) -> Steps[Trials]:
    yield Step(caption="Loading scikit-learn")
    # Here, so that the second that they take to load is neither paid by every command nor timed as training.
    from sklearn import linear_model, multioutput, neural_network, svm  # noqa: F401

    encoders: list[Encoder] = []
    learners = [("RBF network", learner_of(recipe, lambda model: encoders.append(model.encoder)))]
    sampled = f" (at most {_SVM_ROWS:,} rows)" * (len(folds.dataset) > _SVM_ROWS)
    rivals = {"single-layer perceptron": _perceptron, "MLP": _mlp, f"SVM{sampled}": _svm}
    learners += [(name, _learner(fit, encoders, recipe.seed % 2**32)) for name, fit in rivals.items()]
    return (yield from trying(folds, "model", learners))


def _learner(fit: Fit, encoders: list[Encoder], seed: int) -> Learner:
    """`encoders` will hold the network's own for each fold, by the time that this learner comes to it."""
    each = iter(encoders)

    def learn(dataset: Dataset) -> Steps[Answer]:
        encoder, y, classes = next(each), dataset.truth, bool(dataset.target.labels)
        if classes and not np.ptp(y):
            raise StudioError("A training part holds only one class.")
        middle, size = (0, 1) if classes else (y.mean(axis=0), np.where(y.std(axis=0) > 0, y.std(axis=0), 1))
        estimator = yield from fit(encoder.encode(dataset.values), y if classes else (y - middle) / size, seed)
        return lambda values: (_predict(estimator, encoder.encode(values), y) * size + middle, None)

    return learn


def _predict(estimator: Any, x: Array, like: Array) -> Array:
    return np.asarray(estimator.predict(x)).reshape(len(x), *like.shape[1:])


def _perceptron(x: Array, y: Array, seed: int) -> Steps[Any]:
    """For numbers it is one linear unit, with the weights that the delta rule tends to."""
    from sklearn.linear_model import LinearRegression, Perceptron

    yield Step(caption="Fitting")
    return (Perceptron(max_iter=50, tol=None, random_state=seed) if y.ndim == 1 else LinearRegression()).fit(x, y)


def _mlp(x: Array, y: Array, seed: int) -> Steps[Any]:
    """A pass at a time, so that it can be stopped, by scikit-learn's own rule for when the loss has settled."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    # Small batches on small tables, which would otherwise take a single step in each pass.
    batch = min(len(x), int(np.clip(len(x) // 8, 16, 200)))
    mlp = (MLPClassifier if y.ndim == 1 else MLPRegressor)(batch_size=batch, random_state=np.random.RandomState(seed))
    classes, lowest, stalled = {"classes": np.unique(y)} if y.ndim == 1 else {}, np.inf, 0
    for done in range(_PASSES):
        yield Step(caption=f"Pass {done + 1}", progress=done / _PASSES)
        mlp.partial_fit(x, y[:, 0] if y.shape[1:] == (1,) else y, **classes)
        stalled, lowest = 0 if mlp.loss_ < lowest - mlp.tol else stalled + 1, min(lowest, mlp.loss_)
        if stalled > _PATIENCE:
            break
    return mlp


def _svm(x: Array, y: Array, seed: int) -> Steps[Any]:
    """With a Gaussian kernel. C and γ are the best of nine on a quarter of the training rows."""
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.svm import SVC, SVR

    def fitted(rows: Array, cost: float, factor: float) -> Any:
        settings = {"C": cost, "gamma": factor / (x.var(axis=0).sum() or 1)}
        return (SVC(**settings) if y.ndim == 1 else MultiOutputRegressor(SVR(**settings))).fit(x[rows], y[rows])

    order = np.random.default_rng(seed).permutation(len(x))
    if y.ndim == 1:  # A row of each class goes first, so that no sample is left with only one.
        firsts = order[np.unique(y[order], return_index=True)[1]]
        order = np.concatenate([firsts, order[~np.isin(order, firsts)]])
    tuning, errors = order[:_SVM_TUNING_ROWS], {}
    train, check = np.split(tuning, [len(tuning) - len(tuning) // 4])
    for i, choice in enumerate(product((1, 10, 100), (1, 0.25, 4)) if len(check) else ()):
        yield Step(caption=f"Trying C = {choice[0]}", progress=i / 12)
        errors[choice] = losses(_predict(fitted(train, *choice), x[check], y), y[check]).mean()
    yield Step(caption="Fitting", progress=0.75)
    return fitted(order[:_SVM_ROWS], *min(errors, key=errors.__getitem__, default=(1, 1)))
