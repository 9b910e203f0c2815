"""The best settings as the window shows them: a card for each answer, and the curve of a trade-off."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfstudio.explore.factors import Factor
from rbfstudio.explore.optimiser.best_settings import BestSettings
from rbfstudio.explore.optimiser.problem import Problem, read_problem
from rbfstudio.explore.optimiser.search import find_best_settings
from rbfstudio.explore.space import Space
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import Chart, Series
from rbfstudio.views.current_row import Cell, CurrentRow
from rbfstudio.views.explore.axis import Axis
from rbfstudio.views.explore.goal_columns import GoalColumns
from rbfstudio.views.explore.goal_spec import GoalSpec
from rbfstudio.views.predict.answer import count_decimals, format_decimals

_MAX_RESPONSES, _MAX_INPUTS = 4, 20
"""A card shows this many of the responses, and of the most important inputs. A saved table has them all."""
_DIGITS = 3
"""A response is written to this many significant digits of its range."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """One response of one answer.

    Attributes
    ----------
    response
        Its index among the targets or the classes.
    value, interval
        The prediction, and its interval if it has one, as text.
    places, limits
        Where the interval's low end, the prediction and the high end lie on a scale from 0 to 1, which all the
        answers share, and where the ends of any constraint on the response do.
    """

    response: int
    name: str
    value: str
    interval: str
    places: Array
    limits: Array


@dataclass(frozen=True, eq=False)
class Answer:
    """One setting of the inputs. `inputs` has the names and values to show, and `cells` has them all for a profiler."""

    headline: str
    predictions: tuple[Prediction, ...]
    inputs: tuple[tuple[str, str], ...]
    cells: dict[str, Cell]
    is_outside: bool


@dataclass(frozen=True, eq=False)
class Answers:
    """The result of a search. Unless it is a `trade_off`, whose points are the answers, the best is first."""

    found: BestSettings
    answers: tuple[Answer, ...]
    trade_off: Chart | None
    level: float
    has_classes: bool


def list_model_columns(space: Space, response: int) -> GoalColumns:
    """Describe what a goal for a model may name. By default it maximises the `response` with this index."""
    usual = dict(zip(space.responses, space.response_ranges.mean(axis=1).tolist(), strict=True))
    factors = tuple(factor for factor in space.factors if factor.varies)
    ends = dict(zip(space.responses, space.bound_names, strict=False))
    return GoalColumns(factors, usual, space.names, space.responses[response], ends)


def find_answers(
    space: Space, columns: GoalColumns, goal: GoalSpec, locked: Mapping[str, Cell], level: float
) -> Steps[Answers]:
    """Search for the settings that best meet a goal. A lock overrules its input's range."""
    arguments = columns.to_arguments(goal)
    arguments["bounds"] = {name: each for name, each in arguments["bounds"].items() if name not in locked}
    fix = {factor.name: _to_argument(factor, locked[factor.name]) for factor in space.factors if factor.name in locked}
    problem = read_problem(space, **arguments, fix=fix, extrapolate=goal.extrapolate, level=level)
    found = yield from find_best_settings(problem)
    predictions = [_describe_response(space, problem, found, i) for i in _choose_responses(space, problem)]
    answers = tuple(
        Answer(
            _write_headline(space, problem, found.goal_values[i]),
            tuple(each[i] for each in predictions),
            tuple((space.factors[j].name, Axis(space.factors[j]).format(setting[j])) for j in _choose_inputs(space)),
            CurrentRow(space.model.encoder.fields, setting, "user").cells,
            bool(found.is_outside[i]),
        )
        for i, setting in enumerate(found.settings)
    )
    has_curve = problem.is_trade_off and len(answers) > 1
    trade_off = _plot_trade_off(problem, found) if has_curve else None
    return Answers(found, answers, trade_off, level, bool(space.model.target.labels))


def _to_argument(factor: Factor, cell: Cell) -> Any:
    """Convert a cell to what `fix=` takes, in which a date is text."""
    return factor.field.format_value(cell) if isinstance(cell, float) and factor.field.kind == "date" else cell


def _choose_inputs(space: Space) -> list[int]:
    return list(space.order[:_MAX_INPUTS])


def _choose_responses(space: Space, problem: Problem) -> list[int]:
    """Return the responses that the problem names and then, for numbers, the others."""
    is_named = [name in problem.named for name in space.responses]
    order = sorted(range(len(is_named)), key=lambda i: not is_named[i])
    count = sum(is_named) if space.model.target.labels and any(is_named) else len(order)
    return order[: min(count, _MAX_RESPONSES)]


def _describe_response(space: Space, problem: Problem, found: BestSettings, response: int) -> list[Prediction]:
    """Describe one response of every answer, on a scale that holds its training range, the intervals and the limits."""
    name, values = space.responses[response], found.predictions[:, response]
    low, high = (values, values) if found.bounds is None else found.bounds[:, response].T
    triples = np.column_stack([low, values, high])
    on_it = [each for each in problem.constraints if each.expression.terms == {name: 1}]
    limits = np.array([end - each.expression.constant for each in on_it for end in (each.low, each.high)])
    limits = limits[np.isfinite(limits)]
    shown = np.concatenate([space.response_ranges[response], triples.ravel(), limits])
    shown = shown[np.isfinite(shown)]
    start, length = shown.min(), np.ptp(shown) or 1
    predictions = []
    for triple in triples:
        first, value, last = (_format_response(space, response, number) for number in triple)
        interval = "" if found.bounds is None else f"{first} to {last}"
        places = ((triple - start) / length).clip(0, 1)
        predictions.append(Prediction(response, name, value, interval, places, (limits - start) / length))
    return predictions


def _format_response(space: Space, response: int, value: float) -> str:
    if space.model.target.labels:
        return f"{value:.1%}"
    return format_decimals(value, count_decimals(float(np.ptp(space.response_ranges[response])), _DIGITS))


def _write_headline(space: Space, problem: Problem, values: Array) -> str:
    """Write the value of each objective, with as many digits as its column has elsewhere on the card."""
    factors = {factor.name: factor for factor in space.factors if factor.varies}
    parts = []
    for goal, value in zip(problem.goals, values, strict=True):
        text = goal.expression.text
        name = next((name for name in goal.expression.terms if goal.expression.terms == {name: 1}), None)
        if name in space.responses:
            number = _format_response(space, space.responses.index(name), value)
        elif name in factors:
            number = Axis(factors[name]).format(value)
        else:
            number = format_decimals(value, count_decimals(abs(value), _DIGITS + 1))
        parts.append(f"{text} {number}")
    return " · ".join(parts)


def _plot_trade_off(problem: Problem, found: BestSettings) -> Chart:
    """Plot one objective against the other. If only one is of the inputs, it runs along x."""
    axes = [0, 1] if problem.input_indices.keys() >= problem.goals[0].expression.terms.keys() else [1, 0]
    x, y = (problem.goals[i].expression.text for i in axes)
    curve = Series("trade-off", "joined", found.goal_values[:, axes])
    caption = "Along the curve, one improves only as the other worsens. Click a point, or drag along it."
    return Chart("Trade-off", x, y, (curve,), caption=caption)
