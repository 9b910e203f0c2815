"""The public functions that score a model or a recipe."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rbfstudio.core.stream import follow
from rbfstudio.data.dataset import make_dataset
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_frame, columns_of
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.sources import Source, as_table, has_names, new_rows
from rbfstudio.data.table import kinds_like
from rbfstudio.errors import StudioError, counted
from rbfstudio.evaluation.baselines import comparing
from rbfstudio.evaluation.cross_validation import full_score, learner_of, score_of
from rbfstudio.evaluation.diagnoses import Diagnosis, diagnosed_training
from rbfstudio.evaluation.folds import Folds, divide, known_truth
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.splits import CHOICES, Split
from rbfstudio.evaluation.sweep import sweeping
from rbfstudio.evaluation.trials import Trials
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.training.api import Names


def cross_validate(data: Source, y: Source = None, *, target: Names = None, **settings: object) -> Score:
    """The score of a recipe, with each row predicted by a model that never saw it.

    Besides those of `train`, `settings` choose the split: `folds` or a share to `hold_out`; a column of `time` (or
    True, for the rows' order) or of each row's `group`; or else other rows to `test` on. With none of them, it is the
    automatic split, in five folds however large the table; `folds="auto"` holds out one fifth of a large one.
    """
    folds, recipe = _divided(data, y, target, settings, thorough=settings.get("folds") != "auto")
    return follow(full_score(folds, learner_of(recipe)))


def sweep(
    data: Source, y: Source = None, *, setting: str, values: Iterable[object], target: Names = None, **settings: object
) -> Trials:
    """The score for each of the `values` of one `setting`, such as `units` or `solver.alpha`, on the same split."""
    return follow(sweeping(*_divided(data, y, target, settings), setting, values))


def compare(data: Source, y: Source = None, *, target: Names = None, **settings: object) -> Trials:
    """The recipe's score and times beside those of a single-layer perceptron, an MLP and an SVM, on the same split."""
    return follow(comparing(*_divided(data, y, target, settings)))


def diagnose(data: Source, y: Source = None, *, target: Names = None, **settings: object) -> list[Diagnosis]:
    """Train and score a recipe, and say what looks wrong with the result. Each finding prints with its fix."""
    _, _, found = follow(diagnosed_training(*_divided(data, y, target, settings)))
    return list(found)


@fork_safe
def evaluate(model: Model, data: Source, y: Source = None) -> Score:
    """The model's score on rows that hold its target column, or whose targets are given as `y`."""
    target = model.target
    if y is None:
        if not has_names(data):
            raise StudioError("An array has no target column. Give the targets too: evaluate(model, x, y).")
        answers = data = new_rows(data, model.encoder.kinds | target.kinds)
    elif len(columns := columns_of(y)) == len(target.names):
        if sorted(cells.name for cells in columns) == sorted(target.names):
            columns.sort(key=lambda cells: target.names.index(cells.name))
        answers = as_table(as_frame(dict(zip(target.names, columns, strict=True))), target.kinds)
    else:
        raise StudioError(f"The model has {counted(len(target.names), 'target')}, but y has {len(columns)}.")
    if len(values := model.encoder.read(data)) != len(answers):
        raise StudioError(f"There are {counted(len(values), 'row')} of inputs, but {len(answers):,} of targets.")
    rows, truth = known_truth(answers, target)
    return score_of(model, values[rows], truth, rows)


def _divided(
    data: Source, y: Source, target: Names, settings: dict[str, Any], thorough: bool = False
) -> tuple[Folds, Recipe]:
    if settings.get("folds") == "auto":
        del settings["folds"]
    test, split = settings.pop("test", None), Split(**{name: settings.pop(name, None) for name in CHOICES})
    rules, weight = Rules.without(settings.pop("literal", None)), settings.pop("weight", None)
    recipe = Recipe.of(settings)
    dataset = make_dataset(data, y, target, recipe.task, rules, weight, split.group)
    if test is not None:
        if not has_names(test):
            raise StudioError("'test' must be a table that holds the inputs and the target under their names.")
        rows = new_rows(test, (kinds_like(dataset.table) if dataset.table else {}) | dataset.target.kinds)
        split = replace(
            split, test=rows if isinstance(test, str | os.PathLike) else replace(rows, name="the test rows")
        )
    return divide(dataset, split, recipe.seed, thorough), recipe
