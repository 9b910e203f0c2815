"""`train`, `evaluate` and `cross_validate`."""

from collections.abc import Sequence

import numpy as np

from rbfstudio.core.stream import follow
from rbfstudio.data.examples import examples_of
from rbfstudio.data.fields import refuse_infinity, values_of
from rbfstudio.data.sources import Source, as_frame, as_table, columns_of, has_names, new_rows
from rbfstudio.errors import StudioError, counted, quoted, warn
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.score import Score
from rbfstudio.model.training import training
from rbfstudio.model.validation import FOLDS, answer, cross_validation

Names = str | Sequence[str] | None


def train(data: Source, y: Source = None, *, target: Names = None, **settings: object) -> Model:
    """Learn from every row of `data`: a path, a Table, a polars or pandas frame, or an array.

    Name the column to predict as `target` (several, for several numeric outputs), or give its values as `y`.
    `settings` are those of a recipe: preset, task, scale, units, centres, clustering, per_class, widths, basis,
    normalised, solver, tail and seed. The preset chooses whatever is left unset.
    """
    recipe = Recipe.of(settings)
    return follow(training(examples_of(data, y, target, recipe.task), recipe))


def cross_validate(
    data: Source, y: Source = None, *, target: Names = None, folds: int = FOLDS, **settings: object
) -> Score:
    """The score of a recipe, with each row predicted by a model that never saw it. The rest is as for `train`."""
    recipe = Recipe.of(settings)
    return follow(cross_validation(examples_of(data, y, target, recipe.task), recipe, folds))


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
    values, truth = model.encoder.read(data), values_of(answers, target.fields)
    if len(values) != len(truth):
        raise StudioError(f"There are {counted(len(values), 'row')} of inputs, but {len(truth):,} of targets.")

    refuse_infinity(truth, target.names)
    known = ~np.isnan(truth).any(axis=1)
    if target.labels:  # A class that the model has never seen is a wrong answer, and no gap.
        known = answers.frame[answers.column(target.names[0]).name].is_not_null().to_numpy()
        truth = np.nan_to_num(truth[:, 0], nan=-1).astype(np.intp)
    if not known.any():
        raise StudioError(f"No row has a value for {quoted(target.names)}, so there is nothing to score.")
    if not known.all():
        message = f"Left out {counted(int((~known).sum()), 'row')} with no {quoted(target.names)}."
        warn(message)
    return Score(target, "given", 0, np.flatnonzero(known), truth[known], *answer(model, values[known]))
