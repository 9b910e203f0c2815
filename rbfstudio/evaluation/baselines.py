"""Comparing the network with scikit-learn's models, on the same folds and with the same weights and costs."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from rbfstudio.core.stream import scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.baseline_models import inputs, linear, textbook, trees
from rbfstudio.evaluation.baseline_models.inputs import Transform
from rbfstudio.evaluation.cross_validation import make_learner
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.parallel.threads import count_baseline_threads, count_threads
from rbfstudio.evaluation.predictors import Learner, Predict, Predictor
from rbfstudio.evaluation.trials import COMPARED, Trials, run_trials
from rbfstudio.model.decisions import choose_classes, order_costs
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

TEXTBOOK_MODELS = ("single-layer perceptron", "MLP", "SVM")
"""The models that a course sets beside an RBF network."""

_NETWORK = "RBF network"

_Fit = Callable[[Dataset, int, Encoder], Steps[Predict]]
"""A function that fits a model, given the training rows, a seed, and the network's encoder for those rows."""


def run_comparison(folds: Folds, recipe: Recipe, names: Sequence[str] = ()) -> Steps[Trials]:
    """Score the recipe and other models on the same folds: those `names`, or else all that suit the table."""
    dataset = folds.dataset
    costs = order_costs(recipe.costs, dataset.target)
    models = _list_models(dataset)
    names = names or list(models)
    # The network goes first, because some of the others take the inputs as it encodes them in the same fold.
    network = [(_NETWORK, make_learner(recipe, lambda model: model.encoder))]
    share = 1 / (1 + len(names))
    steps = run_trials(folds, Trials(COMPARED, {}), network, (), count_threads(dataset, [recipe]))
    trials = yield from scale_progress(0, share, steps)

    yield Step(caption="Loading scikit-learn", progress=share)
    _load_scikit_learn()
    n_training_rows = len(dataset) - (0 if folds.test else int(np.count_nonzero(folds.fold == folds.n_tested - 1)))
    learners = {}
    for name in names:
        fit, max_rows = models[name]
        label = f"{name} (about {max_rows:,} rows)" if n_training_rows > max_rows else name
        learners[label] = _make_baseline_learner(fit, trials.learned[_NETWORK], costs, recipe.seed % 2**32)
    # One model that cannot be fitted to an odd table should not cost the user the others.
    steps = run_trials(folds, trials, list(learners.items()), learners, count_baseline_threads(dataset))
    # The warning filters belong to the process, so fits in several threads would put back each other's.
    with linear.ignoring_advice():
        return (yield from scale_progress(share, 1, steps))


def _load_scikit_learn() -> None:
    """Import the models. That takes a second, which is no part of their training times."""
    from sklearn import ensemble, linear_model, multioutput, neural_network, svm  # noqa: F401


def _list_models(dataset: Dataset) -> dict[str, tuple[_Fit, int]]:
    """List the models that suit a dataset, each with the most rows that it learns from."""
    kind, linear_rows = "logistic" if dataset.target.labels else "linear", linear.limit_linear_rows(dataset)
    models: dict[str, tuple[_Fit, int]] = {f"{kind} regression": (partial(_fit_plain, _fit_linear), linear_rows)}
    if linear.is_small_design(dataset):
        models["quadratic regression"] = partial(_fit_plain, partial(_fit_linear, quadratic=True)), linear_rows
    models["random forest"] = partial(_fit_plain, trees.fit_forest), trees.limit_forest_rows(dataset)
    models["gradient boosting"] = partial(_fit_plain, trees.fit_boosting), trees.limit_boosting_rows(dataset)
    for name, fit, max_rows in (
        ("SVM", textbook.fit_svm, textbook.MAX_SVM_ROWS),
        ("MLP", textbook.fit_mlp, textbook.MAX_ROWS),
        ("single-layer perceptron", textbook.fit_perceptron, textbook.MAX_ROWS),
    ):
        models[name] = partial(_fit_encoded, fit, max_rows), max_rows
    return models


def _make_baseline_learner(fit: _Fit, encoders: Sequence[Encoder], costs: Array | None, seed: int) -> Learner:
    """Make a learner that fits a model, and decides by the same costs as the network."""

    def learn(dataset: Dataset, fold: int) -> Steps[Predictor]:
        _load_scikit_learn()  # In a new worker process, this comes before the timing, which starts with the stream.
        return train(dataset, encoders[fold])

    def train(dataset: Dataset, encoder: Encoder) -> Steps[Predictor]:
        if dataset.target.labels and not np.ptp(dataset.y_true):
            raise StudioError("The training rows of one fold are all of the same class.")
        predict = yield from fit(dataset, seed, encoder)
        if costs is None:
            return Predictor(predict)

        def decide(values: Array) -> tuple[Array, Array]:
            probabilities = predict(values)[1]
            assert probabilities is not None
            return choose_classes(probabilities, costs), probabilities

        return Predictor(decide, tuple(costs.tolist()))

    return learn


def _fit_linear(train: Dataset, seed: int, quadratic: bool = False) -> Steps[Transform]:
    yield Step(caption="Fitting")
    return linear.fit_linear(train, quadratic)


def _fit_plain(
    fit: Callable[[Dataset, int], Steps[Transform]], train: Dataset, seed: int, _encoder: Encoder
) -> Steps[Predict]:
    """Fit a model that encodes the table's columns in its own way."""
    compute_outputs = inputs.find_constant_model(train) or (yield from fit(train, seed))

    def predict(values: Array) -> tuple[Array, Array | None]:
        outputs = compute_outputs(values)
        return (outputs.argmax(axis=1), outputs) if train.target.labels else (outputs, None)

    return predict


def _fit_encoded(
    fit: Callable[[Array, Array, Array, int], Steps[textbook.Fitted]],
    max_rows: int,
    train: Dataset,
    seed: int,
    encoder: Encoder,
) -> Steps[Predict]:
    """Fit a model to the inputs as the network encodes them in the same fold, with numeric targets standardised."""
    n_classes = len(train.target.labels)
    train = inputs.sample_rows(train, max_rows, seed)
    assert train.weights is not None
    y, restore = (train.y_true, np.asarray) if n_classes else inputs.standardise(train.y_true)
    model = yield from fit(encoder.encode(train.values), y, train.weights, seed)
    compute_outputs = inputs.predict_in_blocks(lambda values: model.outputs(encoder.encode(values)), train)

    def predict(values: Array) -> tuple[Array, Array | None]:
        outputs = compute_outputs(values)
        if not n_classes:
            return restore(outputs), None
        classes = np.unique(y)
        return classes[outputs.argmax(axis=1)], inputs.to_all_classes(model.calibrate(outputs), classes, n_classes)

    return predict
