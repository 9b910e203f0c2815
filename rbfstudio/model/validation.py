"""Honest scores: every choice is made again on a part of the rows, and judged on the rest."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.geometry import row_keys
from rbfstudio.core.stream import relay, within
from rbfstudio.data.examples import Examples
from rbfstudio.errors import StudioError
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.score import Score
from rbfstudio.model.training import training
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

FOLDS = 5
FEWEST_TO_HOLD_OUT = 20
ENOUGH_FOR_ONE_FOLD = 2500


def scored_training(examples: Examples, recipe: Recipe) -> Steps[tuple[Model, Score]]:
    """The model from all the rows, and the recipe's score: on five folds, or on one where the rows are many."""
    folds, distinct = deal(examples, FOLDS, recipe.seed)
    tested = 0 if distinct < FEWEST_TO_HOLD_OUT else FOLDS if distinct < ENOUGH_FOR_ONE_FOLD else 1
    share = 1 / (1 + 0.8 * tested)
    model = yield from within(0, share, training(examples, recipe))
    yield Step(model, "Trained on all the rows", share, stage="score")
    if tested:
        score = yield from within(share, 1, held_out(examples, recipe, folds, tested))
    else:
        score = Score(model.target, "training", 0, examples.rows, examples.truth, *answer(model, examples.values))
    return model, replace(score, repetitive=distinct < len(examples) / 2)


def cross_validation(examples: Examples, recipe: Recipe, folds: int) -> Steps[Score]:
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise StudioError(f"'folds' must be a whole number of at least 2, not {folds!r}.")
    dealt, distinct = deal(examples, int(folds), recipe.seed)
    if distinct < max(folds, 4):
        raise StudioError(f"Only {distinct} rows have different inputs: too few for {folds} folds.")
    score = yield from held_out(examples, recipe, dealt, int(folds))
    return replace(score, repetitive=distinct < len(examples) / 2)


def deal(examples: Examples, folds: int, seed: int) -> tuple[Array, int]:
    """Each row's fold, and the number of groups that were dealt.

    Rows with the same inputs form a group and stay together. Groups are dealt by size and then by target, so that
    every fold gets its share of the rows, of each class and of each range of values.
    """
    _, group, sizes = np.unique(row_keys(examples.values), return_inverse=True, return_counts=True)
    if len(sizes) >= FEWEST_TO_HOLD_OUT:
        # Inputs that over a tenth of the rows share are a common case and no copy; together they would swamp a fold.
        common = sizes[group] > max(20, len(examples) / 10)
        group[common] = len(sizes) + np.arange(common.sum())
    _, first, group, sizes = np.unique(group, return_index=True, return_inverse=True, return_counts=True)
    rng = np.random.default_rng(seed)
    target = examples.truth.reshape(len(examples), -1)[first, 0]
    order = np.lexsort((rng.random(len(first)), target, -np.log2(sizes).astype(int)))
    rounds = np.tile(np.arange(folds), (-(-len(first) // folds), 1))
    fold = np.empty(len(first), np.intp)
    fold[order] = (rounds if examples.target.labels else rng.permuted(rounds, axis=1)).ravel()[: len(first)]
    return fold[group], len(first)


def held_out(examples: Examples, recipe: Recipe, folds: Array, tested: int) -> Steps[Score]:
    parts = []
    for fold in range(tested):
        test, label = examples.take(folds == fold), f"Fold {fold + 1} of {tested}" if tested > 1 else "Hold-out"

        def as_scoring(step: Step, label: str = label) -> Step:
            return replace(step, value=None, caption=f"{label}. {step.caption}", stage="score")

        steps = relay(training(examples.take(folds != fold), recipe), as_scoring)
        model = yield from within(fold / tested, (fold + 1) / tested, steps)
        parts.append((test.rows, test.truth, *answer(model, test.values)))
    rows, truth, predicted, guessed = map(np.concatenate, zip(*parts, strict=True))
    return Score(examples.target, "held-out", tested, rows, truth, predicted, guessed)


def answer(model: Model, values: Array) -> tuple[Array, Array]:
    """The model's answers and its baseline's, in the form of the truth."""
    outputs = model.respond(values)
    predicted = outputs.argmax(axis=1) if model.target.labels else outputs
    return predicted, np.broadcast_to(model.baseline, predicted.shape)
