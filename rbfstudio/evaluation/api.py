"""The public functions that score a model or a recipe."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rbfstudio.core.stream import run_steps
from rbfstudio.data.dataset import make_dataset
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_frame, as_target_columns
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.sources import Source, as_table, has_column_names, read_new_rows
from rbfstudio.data.table import Table, get_learned_kinds
from rbfstudio.data.weights import Weight
from rbfstudio.errors import StudioError, counted, warn
from rbfstudio.evaluation.baselines import run_comparison
from rbfstudio.evaluation.cross_validation import compute_full_score, make_learner, record_intervals, score_model
from rbfstudio.evaluation.diagnoses import Diagnosis, train_and_diagnose
from rbfstudio.evaluation.folds import Folds, make_folds
from rbfstudio.evaluation.parallel.threads import count_threads
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.splits import SPLIT_SETTINGS, Split
from rbfstudio.evaluation.sweep import run_sweep
from rbfstudio.evaluation.trials import Trials
from rbfstudio.evaluation.true_values import apply_weights, read_y_true
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.training.api import ColumnNames


def cross_validate(data: Source, y: Source = None, *, target: ColumnNames = None, **settings: object) -> Score:
    """Score a recipe by cross-validation: each row is predicted by a model that was not trained on it.

    Parameters
    ----------
    data, y, target
        The rows and their targets, as for `train`.
    **settings
        Those of `train`, and those that choose the split: `folds`, or a share to `hold_out`; a column of `time` (or
        True, for the rows' order), or of each row's `group`; or else other rows to `test` on. With none of these, the
        split is automatic, in five folds however large the table. `folds="auto"` holds out one fifth of a large table.

    Returns
    -------
    The score, with its metrics, its baseline, each input's permutation importance and the intervals' record.
    """
    folds, recipe = _parse_settings(data, y, target, settings, thorough=settings.get("folds") != "auto")
    return run_steps(compute_full_score(folds, make_learner(recipe), count_threads(folds.dataset, [recipe])))


def sweep(
    data: Source,
    y: Source = None,
    *,
    setting: str,
    values: Iterable[object],
    target: ColumnNames = None,
    **settings: object,
) -> Trials:
    """Score each of several values of one setting, on the same split.

    Parameters
    ----------
    data, y, target, **settings
        As for `cross_validate`.
    setting
        A recipe's setting, such as `units`, or a method's parameter, such as `solver.alpha`.
    values
        The values to try. If a quadratic tail is one of several and cannot be fitted, it is skipped with a warning.

    Returns
    -------
    The score and times for each value.
    """
    folds, recipe = _parse_settings(data, y, target, settings)
    trials = run_steps(run_sweep(folds, recipe, setting, values))
    for note in trials.skipped:
        warn(note)
    return trials


def compare(data: Source, y: Source = None, *, target: ColumnNames = None, **settings: object) -> Trials:
    """Score and time a recipe beside scikit-learn's models, on the same split, and say which differences are clear.

    They are linear or logistic regression, a quadratic for a small design, a random forest, gradient boosting, an SVM,
    an MLP and a single-layer perceptron. The arguments are those of `cross_validate`.
    """
    return run_steps(run_comparison(*_parse_settings(data, y, target, settings)))


def diagnose(data: Source, y: Source = None, *, target: ColumnNames = None, **settings: object) -> list[Diagnosis]:
    """Train and score a recipe, and list what looks wrong with the result. Each diagnosis prints with its fix.

    The arguments are those of `cross_validate`.
    """
    _, _, diagnoses = run_steps(train_and_diagnose(*_parse_settings(data, y, target, settings)))
    return list(diagnoses)


@fork_safe
def evaluate(model: Model, data: Source, y: Source = None, *, weight: Weight = None) -> Score:
    """Score a trained model on rows whose targets are known.

    Parameters
    ----------
    data
        The rows. They must hold the target column, unless `y` is given.
    y
        The targets. Several are matched by name if they have the model's names, and otherwise by position.
    weight
        How much each row counts: the name of a column of `data`, or a number for each row.

    Returns
    -------
    The score on the rows that have a target, with the record of any intervals. Other rows are left out with a warning.
    """
    target = model.target
    if isinstance(weight, str):
        if not has_column_names(data):
            raise StudioError(f"An array has no column '{weight}' of weights. Give a weight for each row instead.")
        data = read_new_rows(data, model.encoder.kinds | (target.kinds if y is None else {}))
    if y is None:
        if not has_column_names(data):
            raise StudioError("An array has no target column. Give the targets too: evaluate(model, x, y).")
        target_table = data = read_new_rows(data, model.encoder.kinds | target.kinds)
    else:
        columns = as_target_columns(y)
        if len(columns) != len(target.names):
            raise StudioError(f"The model has {counted(len(target.names), 'target')}, but y has {len(columns)}.")
        if sorted(cells.name for cells in columns) == sorted(target.names):
            columns.sort(key=lambda cells: target.names.index(cells.name))
        target_table = as_table(as_frame(dict(zip(target.names, columns, strict=True))), target.kinds)
    values = model.encoder.read(data)
    if len(values) != len(target_table):
        raise StudioError(f"There are {counted(len(values), 'row')} of inputs, but {len(target_table):,} of targets.")
    rows, y_true = read_y_true(target_table, target)
    rows, y_true, weights = apply_weights(data if isinstance(data, Table) else target_table, weight, rows, y_true)
    score = score_model(model, values[rows], y_true, rows, weights)
    return replace(score, intervals=record_intervals(model, values[rows], y_true, weights))


def _parse_settings(
    data: Source, y: Source, target: ColumnNames, settings: dict[str, Any], thorough: bool = False
) -> tuple[Folds, Recipe]:
    """Turn the arguments of a public function into folds and a recipe. This consumes `settings`."""
    if settings.get("folds") == "auto":
        del settings["folds"]
    test = settings.pop("test", None)
    split = Split(**{name: settings.pop(name, None) for name in SPLIT_SETTINGS})
    rules = Rules.from_switches(settings.pop("literal", None))
    weight = settings.pop("weight", None)
    recipe = Recipe.from_settings(settings)
    dataset = make_dataset(data, y, target, recipe.task, rules, weight, split.group)
    if test is not None:
        if not has_column_names(test):
            raise StudioError("'test' must be a table that holds the inputs and the target under their names.")
        training_kinds = get_learned_kinds(dataset.table) if dataset.table else {}
        test_table = read_new_rows(test, training_kinds | dataset.target.kinds)
        if not isinstance(test, str | os.PathLike):
            test_table = replace(test_table, name="the test rows")
        split = replace(split, test=test_table)
    return make_folds(dataset, split, recipe.seed, thorough), recipe
