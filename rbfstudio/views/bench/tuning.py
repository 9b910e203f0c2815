"""Searching for a basis's best parameter values, with nothing but the rows that it is about to be trained on."""

from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import hide_values
from rbfstudio.data.dataset import Dataset
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.cross_validation import make_learner, score_held_out
from rbfstudio.evaluation.folds import make_folds
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.parameters import Parameter, Value
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.views.slider_range import choose_slider_range

_MAX_ROWS = 2000
"""The search trains many networks, so it uses a sample of about this many rows."""
_INNER_FOLDS = 3
_MIN_ROWS_FOR_ONE_FOLD = 600
"""From this many rows, one of the inner folds is enough to tell good values from bad."""
_GRID_POINTS = 5
"""A number is tried at this many points of its slider."""
_OUTWARD_FACTOR, _MAX_OUTWARD_STEPS = 4, 5
"""While the best value is the largest or smallest tried, the search goes on outwards by this factor, so many times."""
_SWEEPS = 2
"""Parameters are varied one at a time. A second sweep lets the first respond to the values chosen for the others."""


def has_searchable_parameters(method: Method) -> bool:
    """Return whether any parameter of the method has values to try."""
    return any(map(_list_candidates, method.plugin.parameters))


def tune_basis(method: Method, dataset: Dataset, recipe: Recipe, split: Split) -> Steps[Method]:
    """Choose a basis's parameter values by cross-validation within `dataset` (coordinate search).

    Parameters
    ----------
    method
        The basis, with the values to start from. They stay unless others do better, or if the rows are too few to tell.
    recipe
        The other settings. `quick` stands in for `auto`, which would take minutes.
    split
        The user's split, whose groups or order in time the inner folds keep.
    """
    if (sample := dataset.sample_indices(_MAX_ROWS, recipe.seed)) is not None:
        dataset = dataset.take(sample)
    try:
        folds = make_folds(dataset, Split(_INNER_FOLDS, time=split.time, group=split.group), recipe.seed)
    except StudioError:
        return method
    if len(dataset) >= _MIN_ROWS_FOR_ONE_FOLD and not folds.forward:
        folds = replace(folds, n_tested=1)
    if recipe.preset == "auto":
        recipe = replace(recipe, preset="quick")
    losses: dict[str, float] = {}

    def evaluate(candidate: Method) -> Steps[float]:
        text = str(candidate)
        if text not in losses:
            steps = score_held_out(folds, make_learner(replace(recipe, basis=text)))
            try:
                losses[text] = _compute_loss((yield from hide_values(steps, "score", f"Tuning: {text}")))
            except StudioError:  # A basis need not work at every value that its range allows.
                losses[text] = np.inf
        return losses[text]

    for _ in range(_SWEEPS):
        for parameter in method.plugin.parameters:
            method = yield from _search_parameter(method, parameter, evaluate)
    return method


def _search_parameter(
    method: Method, parameter: Parameter, evaluate: Callable[[Method], Generator[Step, None, float]]
) -> Steps[Method]:
    """Return the method with the best value of one parameter. Of equally good values, the present one stays."""

    def with_value(value: Value) -> Method:
        return method.plugin.with_settings({**method.values, parameter.name: value})

    losses: dict[Value, float] = {}
    for value in (method.values[parameter.name], *_list_candidates(parameter)):
        losses[value] = yield from evaluate(with_value(value))
    for _ in range(_MAX_OUTWARD_STEPS):
        if (further := _step_outwards(parameter, losses)) is None:
            break
        losses[further] = yield from evaluate(with_value(further))
    return with_value(min(losses, key=losses.__getitem__))


def _list_candidates(parameter: Parameter) -> list[Value]:
    """List the values to try first: every choice, or points along the parameter's slider."""
    if parameter.choices:
        return list(parameter.choices)
    if parameter.type is bool:
        return [False, True]
    slider = choose_slider_range(parameter)
    return [slider.to_value(float(fraction)) for fraction in np.linspace(0, 1, _GRID_POINTS)] if slider else []


def _step_outwards(parameter: Parameter, losses: dict[Value, float]) -> float | None:
    """Return a new value beyond the best one, if that is at an end of the numbers tried and the range allows it."""
    best = min(losses, key=losses.__getitem__)
    if parameter.choices or parameter.type not in (int, float) or not isinstance(best, int | float):
        return None
    tried = [value for value in losses if isinstance(value, int | float)]
    for factor in (_OUTWARD_FACTOR, 1 / _OUTWARD_FACTOR):
        value: float = parameter.type(float(f"{best * factor:.2g}"))
        is_beyond = best == max(tried) < value or value < min(tried) == best
        if is_beyond and value in parameter.range:
            return value
    return None


def _compute_loss(score: Score) -> float:
    """Compute the Brier score, which separates values better than a count of mistakes, or the relative RMSE."""
    if score.probabilities is not None:
        errors = np.square(score.probabilities - np.eye(len(score.target.labels))[score.truth])
        loss = np.average(errors.mean(axis=1), weights=score.weights)
    else:
        loss = np.mean(score.rmse / np.maximum(score.baseline, 1e-150))
    return float(np.nan_to_num(loss, nan=np.inf))
