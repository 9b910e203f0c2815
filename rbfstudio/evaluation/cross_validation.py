"""Honest scores: every choice is made again on a part of the rows, and judged on the rest."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rbfstudio.core.stream import relay, within
from rbfstudio.data.dataset import Dataset
from rbfstudio.errors import StudioError
from rbfstudio.evaluation import importance
from rbfstudio.evaluation.folds import Folds, divide
from rbfstudio.evaluation.score import Answer, Score
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.pipeline import training

Learner = Callable[[Dataset], Steps[Answer]]


def scored_training(dataset: Dataset, recipe: Recipe, folds: Folds | None = None) -> Steps[tuple[Model, Score]]:
    """The model from all the rows, and the recipe's score on `folds`, or else on the default split."""
    folds = folds or divide(dataset, Split(), recipe.seed)
    share = 1 / (1 + 0.8 * _trainings(folds)) if folds.test is None else 0.95
    model = yield from within(0, share, training(dataset, recipe))
    yield Step(model, "Trained on all the rows", share, stage="score")
    if not folds.tested:
        score = score_of(model, dataset.values, dataset.truth, dataset.rows)
        return model, replace(score, on="training", repetitive=folds.repetitive, pure_error=folds.pure_error)

    def trained(_: Dataset) -> Steps[Answer]:
        yield Step(caption="Predicting")
        return partial(answer, model)

    learner = learner_of(recipe) if folds.test is None else trained
    return model, (yield from within(share, 1, full_score(folds, learner)))


def full_score(folds: Folds, learn: Learner) -> Steps[Score]:
    """The held-out score, with the inputs' importance and, where the rows come in clumps, the score on new clumps."""
    share = folds.tested / max(1, _trainings(folds))
    score = yield from within(0, share, held_out(folds, learn, weigh=True))
    if folds.by_clump is None:
        return score
    steps = relay(held_out(folds.by_clump, learn), lambda step: replace(step, caption=f"New clumps. {step.caption}"))
    return replace(score, new_clumps=(yield from within(share, 1, steps)))


def _trainings(folds: Folds) -> int:
    return folds.tested + (folds.by_clump.tested if folds.by_clump else 0)


def learner_of(recipe: Recipe, then: Callable[[Model], object] = lambda model: None) -> Learner:
    """`then` is shown each model that is trained."""

    def learn(dataset: Dataset) -> Steps[Answer]:
        then(model := (yield from training(dataset, recipe)))
        return partial(answer, model)

    return learn


def held_out(folds: Folds, learn: Learner, weigh: bool = False) -> Steps[Score]:
    """The score of whatever `learn` makes of each training part. To `weigh` is to find the inputs' importance too."""
    if not (tested := folds.tested):
        raise StudioError("The table has too few different rows to hold any out.")
    dataset, parts, chances, shuffled, learning, predicting = folds.dataset, [], [], [], 0.0, 0.0
    for fold, (train, test, groups) in enumerate(folds.parts()):
        label = f"Fold {fold + 1} of {tested}" if tested > 1 else "Hold-out"

        def as_scoring(step: Step, label: str = label) -> Step:
            return replace(step, value=None, caption=f"{label}. {step.caption}", stage="score")

        start = time.perf_counter()
        respond = yield from within(fold / tested, (fold + 1) / tested, relay(learn(train), as_scoring))
        learned = time.perf_counter()
        predicted, probabilities = respond(test.values)
        learning, predicting = learning + learned - start, predicting + time.perf_counter() - learned
        alone = folds.test is None and not np.ptp(groups)
        # Without one row, the commonest class of a balanced table is always another: no one would guess so badly.
        guess = dataset.baseline if alone and dataset.target.labels else train.baseline
        parts.append((test.rows, test.truth, predicted, np.broadcast_to(guess, predicted.shape), groups))
        chances += [] if probabilities is None else [probabilities]
        if weigh and len(dataset.fields) <= importance.MAX_COLUMNS:
            shuffled.append(
                importance.shuffled_losses(respond, test, tested, train.values if alone else None) * len(test)
            )
    rows, truth, predicted, guessed, groups = map(np.concatenate, zip(*parts, strict=True))
    return Score(
        dataset.target,
        "held-out" if folds.test is None else "test",
        tested,
        rows,
        truth,
        predicted,
        guessed,
        folds.repetitive,
        np.concatenate(chances) if chances else None,
        groups,
        folds.where,
        folds.how,
        tuple(field.name for field in dataset.fields) if shuffled else (),
        importance.rises(np.sum(shuffled, axis=0) / len(rows), dataset.target) if shuffled else None,
        learning / tested,
        predicting / len(rows),
        folds.pure_error,
    )


def score_of(model: Model, values: Array, truth: Array, rows: Array) -> Score:
    predicted, probabilities = answer(model, values)
    guessed = np.broadcast_to(model.baseline, predicted.shape)
    return Score(model.target, "given", 0, rows, truth, predicted, guessed, probabilities=probabilities)


def answer(model: Model, values: Array) -> tuple[Array, Array | None]:
    outputs = model.respond(values)
    if not model.target.labels:
        return outputs, None
    return outputs.argmax(axis=1), model.network.probabilities(outputs).astype(np.float32)
