"""Cross-validation. All of training, with its searches, is repeated on each fold, so no test row affects it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rbfstudio.core.stopwatch import Stopwatch
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.errors import StudioError
from rbfstudio.evaluation import importance
from rbfstudio.evaluation.baseline_models.linear import fit_linear_for_verdict
from rbfstudio.evaluation.folds import Folds, make_folds
from rbfstudio.evaluation.parallel.outcomes import Task
from rbfstudio.evaluation.parallel.tasks import start_tasks
from rbfstudio.evaluation.parallel.threads import count_threads
from rbfstudio.evaluation.predictors import Learner, Predictor
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.coverage import LEVELS, Coverage, measure_coverage
from rbfstudio.evaluation.score.significance import compare_with_linear
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.pipeline import train_stepwise

_FOLD_COST = 0.8
"""For the progress bar: the time to train on one fold, relative to training on all the rows."""

_TRAINING_SHARE_WITH_TEST_FILE = 0.95
"""For the progress bar: a test file needs no more training, so scoring it is quick."""

_MAX_INTERVAL_ROWS = 20_000
"""The intervals are checked on about this many rows at most, which gives their record to a fifth of a percent."""


class FinalModelStep(Step):
    """The step whose value is the model from all the rows. It comes before any scoring, so it can be shown at once."""


def train_and_score(dataset: Dataset, recipe: Recipe, folds: Folds | None = None) -> Steps[tuple[Model, Score]]:
    """Train a model on all the rows, and score its recipe on `folds`, or else on the automatic split."""
    folds = folds or make_folds(dataset, Split(), recipe.seed)
    share = 1 / (1 + _FOLD_COST * _count_trainings(folds)) if folds.test is None else _TRAINING_SHARE_WITH_TEST_FILE
    model = yield from scale_progress(0, share, train_stepwise(dataset, recipe))
    yield FinalModelStep(model, "Trained on all the rows", share, stage="score")
    if not folds.n_tested:
        score = score_model(model, dataset.values, dataset.y_true, dataset.rows, dataset.weights)
        return model, replace(score, on="training", repetitive=folds.repetitive, pure_error=folds.pure_error)

    def reuse_model(_train: Dataset, _fold: int) -> Steps[Predictor]:
        yield Step(caption="Predicting")
        return _as_predictor(model)

    learner = make_learner(recipe) if folds.test is None else reuse_model
    steps = compute_full_score(folds, learner, count_threads(dataset, [recipe]))
    return model, (yield from scale_progress(share, 1, steps))


def compute_full_score(folds: Folds, learn: Learner, threads: int = 1) -> Steps[Score]:
    """Compute the held-out score in full, with a linear model's score and any score on new clumps."""
    share = folds.n_tested / max(1, _count_trainings(folds))
    score = yield from scale_progress(0, share, score_held_out(folds, learn, threads, in_full=True))
    yield Step(caption="Comparing with a linear model", progress=share, stage="score")
    outputs = np.concatenate([fit_linear_for_verdict(train)(test.values) for train, test, _ in folds.iter_parts()])
    score = replace(score, linear=compare_with_linear(score, outputs))
    if score.linear and score.target.labels:
        score = replace(score, linear_probabilities=outputs.astype(np.float32))
    if folds.by_clump is None:
        return score
    steps = map_steps(
        score_held_out(folds.by_clump, learn, threads),
        lambda step: replace(step, caption=f"New clumps. {step.caption}"),
    )
    return replace(score, new_clumps=(yield from scale_progress(share, 1, steps)))


def _count_trainings(folds: Folds) -> int:
    return folds.n_tested + (folds.by_clump.n_tested if folds.by_clump else 0)


def make_learner(recipe: Recipe, report: Callable[[Model], object] = lambda model: None) -> Learner:
    """Make a learner that trains with this recipe. What `report` takes from each model is what it has `learned`."""

    def learn(dataset: Dataset, _fold: int) -> Steps[Predictor]:
        model = yield from train_stepwise(dataset, recipe)
        return _as_predictor(model)._replace(learned=report(model))

    return learn


class FoldResult(NamedTuple):
    """What one fold adds to a score. It holds neither the model nor the inputs, so it is cheap to keep and to send.

    Attributes
    ----------
    predictions
        The held-out rows' indices, true values, predictions, baseline guesses and groups.
    shuffled_losses, intervals
        Only for a score in full.
    """

    predictions: tuple[Array, ...]
    probabilities: Array | None
    weights: Array
    shuffled_losses: Array | None
    intervals: "_IntervalCheck | None"
    costs: tuple[float, ...]
    learned: Any
    training_time: float
    prediction_time: float


def score_held_out(folds: Folds, learn: Learner, threads: int = 1, in_full: bool = False) -> Steps[Score]:
    """Train on each fold's training rows, and score the predictions for all the held-out rows together.

    `threads` is as for `start_tasks`. A score `in_full` also has the inputs' importance and the intervals' record.
    """
    with start_tasks(list_fold_tasks(folds, learn, in_full), threads) as streams:
        return combine_folds(folds, (yield from follow_folds(streams)))


def list_fold_tasks(folds: Folds, learn: Learner, in_full: bool = False) -> list[Task[FoldResult]]:
    """List a task for each fold. Each copies its rows only when it starts."""
    return [partial(_score_fold, folds, fold, learn, in_full) for fold in range(folds.n_tested)]


def follow_folds(streams: Sequence[Steps[FoldResult]]) -> Steps[list[FoldResult]]:
    """Yield the steps of each fold's task in turn, under the fold's name, and return their results."""
    if not streams:
        raise StudioError("The table has too few different rows to hold any out.")
    results, n_folds = [], len(streams)
    for fold, stream in enumerate(streams):
        label = f"Fold {fold + 1} of {n_folds}" if n_folds > 1 else "Hold-out"

        def label_step(step: Step, label: str = label) -> Step:
            return replace(step, caption=f"{label}. {step.caption}", stage="score")

        results.append((yield from scale_progress(fold / n_folds, (fold + 1) / n_folds, map_steps(stream, label_step))))
    return results


def _score_fold(folds: Folds, fold: int, learn: Learner, in_full: bool) -> Steps[FoldResult]:
    """Train on one fold's training rows, and predict its held-out rows."""
    dataset, n_folds = folds.dataset, folds.n_tested
    train, test, groups = folds.take_parts(fold)
    steps = map_steps(learn(train, fold), lambda step: replace(step, value=None))
    with Stopwatch() as training:
        model = yield from steps
    with Stopwatch() as predicting:
        y_pred, probabilities = model.predict(test.values)

    is_single_group = folds.test is None and not np.ptp(groups)
    # Leaving one row out of a balanced table makes its class the rarest, so that baseline would always be wrong.
    guess = dataset.baseline if is_single_group and dataset.target.labels else train.baseline
    predictions = test.rows, test.y_true, y_pred, np.broadcast_to(guess, y_pred.shape), groups
    weights = np.ones(len(test)) if test.weights is None else test.weights
    losses = check = None
    if in_full:
        losses = importance.compute_shuffled_losses(model.predict, train, test, n_folds, is_single_group)
        losses = losses * weights.sum()
        check = _check_intervals(model, test.values, test.y_true, groups, weights, n_folds)
    times = training.seconds, predicting.seconds
    return FoldResult(predictions, probabilities, weights, losses, check, model.costs, model.learned, *times)


def combine_folds(folds: Folds, results: Sequence[FoldResult]) -> Score:
    """Score the predictions of all the folds together."""
    dataset, n_folds = folds.dataset, folds.n_tested
    fold_probabilities = [each.probabilities for each in results if each.probabilities is not None]
    shuffled_losses = [each.shuffled_losses for each in results if each.shuffled_losses is not None]
    predictions = [each.predictions for each in results]
    rows, y_true, y_pred, y_baseline, groups = map(np.concatenate, zip(*predictions, strict=True))
    weights = np.concatenate([each.weights for each in results])
    input_names: tuple[str, ...] = ()
    importances = None
    if shuffled_losses:
        input_names = tuple(field.name for field in dataset.fields)
        importances = importance.compute_importance(np.sum(shuffled_losses, axis=0) / weights.sum(), dataset.target)
    return Score(
        target=dataset.target,
        on="held-out" if folds.test is None else "test",
        folds=n_folds,
        rows=rows,
        truth=y_true,
        predicted=y_pred,
        guessed=y_baseline,
        repetitive=folds.repetitive,
        probabilities=np.concatenate(fold_probabilities) if fold_probabilities else None,
        groups=groups,
        where=folds.where,
        how=folds.how,
        inputs=input_names,
        rises=importances,
        rises_of="log loss" if dataset.target.labels else "error",
        n_seen=folds.n_seen,
        training_time=sum(each.training_time for each in results) / n_folds,
        prediction_time=sum(each.prediction_time for each in results) / len(rows),
        pure_error=folds.pure_error,
        weights=weights if np.ptp(weights) else None,
        costs=results[-1].costs,
        intervals=_record_intervals([each.intervals for each in results]),
    )


def score_model(model: Model, values: Array, y_true: Array, rows: Array, weights: Array | None = None) -> Score:
    """Score a trained model on the given rows.

    Parameters
    ----------
    values
        The input values, (rows, inputs), before encoding.
    y_true
        Class indices, (rows,), or numbers, (rows, targets).
    rows
        The indices of these rows in their table.
    weights
        Their weights, or None if all count equally.
    """
    predictor = _as_predictor(model)
    y_pred, probabilities = predictor.predict(values)
    y_baseline = np.broadcast_to(model.baseline, y_pred.shape)
    score = Score(model.target, "given", 0, rows, y_true, y_pred, y_baseline, probabilities=probabilities)
    return replace(score, weights=weights, costs=predictor.costs)


def record_intervals(model: Model, values: Array, y_true: Array, weights: Array | None) -> tuple[Coverage, ...]:
    """Measure a trained model's intervals on the given rows. The result is empty if it has none."""
    weights = np.ones(len(values)) if weights is None else weights
    check = _check_intervals(_as_predictor(model), values, y_true, np.arange(len(values)), weights, 1)
    return _record_intervals([check])


class _IntervalCheck(NamedTuple):
    """One fold's intervals, (rows, levels, targets, 2), with what is needed to measure them."""

    bounds: Array
    y_true: Array
    groups: Array
    weights: Array


def _check_intervals(
    model: Predictor, values: Array, y_true: Array, groups: Array, weights: Array, n_folds: int
) -> _IntervalCheck | None:
    """Compute a model's intervals at each level, for its fold or for a sample of a large one."""
    if model.compute_bounds is None:
        return None
    rows = np.random.default_rng(0).permutation(len(values))[: max(1, _MAX_INTERVAL_ROWS // n_folds)]
    bounds = np.stack([model.compute_bounds(values[rows], level) for level in LEVELS], axis=1)
    return _IntervalCheck(bounds, y_true[rows], groups[rows], weights[rows] * len(values) / len(rows))


def _record_intervals(checks: list[_IntervalCheck | None]) -> tuple[Coverage, ...]:
    """Measure the intervals of all the folds together. A fold whose model has none is left out."""
    if not any(checks):
        return ()
    bounds, y_true, groups, weights = map(np.concatenate, zip(*filter(None, checks), strict=True))
    return tuple(measure_coverage(level, bounds[:, i], y_true, groups, weights) for i, level in enumerate(LEVELS))


def _as_predictor(model: Model) -> Predictor:
    def predict(values: Array) -> tuple[Array, Array | None]:
        outputs = model.compute_outputs_from_values(values)
        if not model.target.labels:
            return outputs, None
        return model.decide(outputs), model.network.probabilities(outputs).astype(np.float32)

    costs = () if model.class_costs is None else tuple(model.class_costs.tolist())
    return Predictor(predict, costs, model.compute_bounds_from_values if model.intervals else None)
