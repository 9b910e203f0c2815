"""The public functions that explore a model: `profile`, `sensitivity` and `optimise`."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from rbfstudio.core.stream import run_steps
from rbfstudio.data.forks import fork_safe
from rbfstudio.errors import StudioError, warn
from rbfstudio.explore.goals import Texts
from rbfstudio.explore.optimiser.problem import read_problem
from rbfstudio.explore.optimiser.search import DEFAULT_ANSWERS, find_best_settings
from rbfstudio.explore.profiles import DEFAULT_POINTS, compute_profile
from rbfstudio.explore.sensitivity import Sensitivity, measure_labelled_sensitivity
from rbfstudio.explore.space import Space
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model


class InfeasibleError(StudioError):
    """No setting meets the constraints. `nearest` is a frame of the one that comes nearest."""

    def __init__(self, message: str, nearest: pl.DataFrame) -> None:
        super().__init__(message)
        self.nearest = nearest

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.nearest)


@fork_safe
def profile(
    model: Model,
    at: Mapping[str, Any] | None = None,
    *,
    label: object = None,
    level: float = DEFAULT_LEVEL,
    points: int = DEFAULT_POINTS,
) -> dict[str, pl.DataFrame]:
    """Show how the prediction changes along each input, while the others are held.

    Parameters
    ----------
    model
        A trained model.
    at
        Where to hold the inputs, such as `{"age": 28}`. Those that are left out are typical, and None is missing.
    label
        The class whose probability is wanted, or one of several targets. By default it is the second of two classes,
        and otherwise all of them, each with its name after those of its columns.
    level
        The level of the intervals.
    points
        The most points on a curve. A category has one for each level.

    Returns
    -------
    dict
        For each input, with the most important first, a frame of that input, `prediction`, the interval's `low` and
        `high` (null if there is none), and `outside`, which is true where the curve has left the data.
    """
    space = Space(model)
    wants_all = label is None and len(model.target.labels) != 2
    responses = range(len(space.responses)) if wants_all else [space.find_response(label)]
    curves = compute_profile(space, space.read_setting(at), points=points, level=level).curves
    return {space.factors[curve.factor].name: curve.to_frame(space, responses) for curve in curves}


def sensitivity(model: Model, *, label: object = None) -> Sensitivity:
    """Share the variance of the prediction among the inputs, by Sobol's method.

    Each input is drawn independently, from its distribution in the training rows.

    Parameters
    ----------
    model
        A trained model.
    label
        The class whose probability is shared, or one of several targets. By default, all the classes are pooled.

    Returns
    -------
    Sensitivity
        `first` and `total` by column, `pairs` by (column, later column), and `notes` on strongly correlated inputs.
    """
    return run_steps(measure_labelled_sensitivity(Space(model), label))


@fork_safe
def optimise(
    model: Model,
    *,
    maximise: Texts = None,
    minimise: Texts = None,
    match: Mapping[str, float] | None = None,
    subject_to: Texts = None,
    fix: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    label: object = None,
    extrapolate: bool = False,
    answers: int = DEFAULT_ANSWERS,
    level: float = DEFAULT_LEVEL,
    seed: int = 0,
) -> pl.DataFrame:
    """Find the settings of the inputs that best meet a goal, or the trade-off between two goals.

    Parameters
    ----------
    model
        A trained model.
    maximise, minimise
        A target, an input, a probability such as `P(good)`, or a weighted sum of them; or a list of two.
    match
        Values to come as near to as possible, such as `{"ph": 7}`. Together they count as one goal.
    subject_to
        Constraints, such as `["strength >= 60", "water <= 0.5 * cement"]`. They are parsed, never run as code.
    fix
        Inputs to hold, such as `{"age": 28}`.
    bounds
        A low and a high end for a number or a date, or a list of levels for a category. By default, those in training.
    label
        The class whose probability the target's name stands for.
    extrapolate
        Whether the answers may leave the region that the training rows filled.
    answers
        The most distinct answers to give. A trade-off has up to 15 points instead.
    level
        The level of the intervals.
    seed
        The seed of the search.

    Returns
    -------
    polars.DataFrame
        A row for each answer, with the best first: the inputs, and then each target with its `_low` and `_high`, or
        the class and its probabilities. If nothing meets the constraints, `InfeasibleError` says how near one can get.
    """
    problem = read_problem(Space(model), maximise, minimise, match, subject_to, fix, bounds, label, extrapolate, level)
    best = run_steps(find_best_settings(problem, answers, seed))
    if not best.is_feasible:
        raise InfeasibleError(" ".join(best.notes), best.to_frame())
    for note in best.notes:
        warn(note)
    return best.to_frame()
