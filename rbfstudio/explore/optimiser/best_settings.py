"""The optimiser's answer, and what it says about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rbfstudio.data.fields import format_number
from rbfstudio.data.notes import Note
from rbfstudio.errors import listed, quoted
from rbfstudio.explore.expressions import Constraint
from rbfstudio.explore.factors import to_frame
from rbfstudio.explore.goals import Goal
from rbfstudio.explore.optimiser.problem import Problem
from rbfstudio.model.annotation import append_columns
from rbfstudio.model.prediction_warnings import check_outputs
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class BestSettings:
    """Some settings, with the best first, and what the model predicts for them.

    Attributes
    ----------
    settings, predictions, bounds
        (answers, fields), (answers, responses) and, if the model has intervals, (answers, responses, 2).
    goal_values
        The value of each goal's expression, (answers, goals).
    is_outside
        Whether each answer lies where the data cannot vouch for it.
    is_feasible
        Whether the answers meet the constraints. If not, there is one, the nearest, and the first note says how near.
    notes
        What the user should know, as sentences.
    """

    problem: Problem
    settings: Array
    predictions: Array
    bounds: Array | None
    goal_values: Array
    is_outside: Array
    is_feasible: bool = True
    notes: tuple[Note, ...] = ()

    def to_frame(self) -> pl.DataFrame:
        """Return the inputs, then each target with its interval or the class with the probabilities, then any sums."""
        space, model = self.problem.space, self.problem.space.model
        columns = []
        if model.target.labels:
            decided = model.decide(model.compute_outputs_from_values(self.settings))
            columns.append(pl.Series(model.target.names[0], model.target.classes[decided]))
        for i, name in enumerate(space.responses):
            columns.append(pl.Series(name, self.predictions[:, i]))
            if self.bounds is not None:
                columns += map(pl.Series, space.bound_names[i], self.bounds[:, i].T)
        for goal, values in zip(self.problem.goals, self.goal_values.T, strict=True):
            if list(goal.expression.terms.values()) != [1] or goal.expression.constant:
                columns.append(pl.Series(goal.expression.text, values))
        return append_columns(to_frame(self.problem.factors, self.settings), columns)


def report_answers(problem: Problem, settings: Array, missed: Sequence[Goal]) -> BestSettings:
    """Describe settings that meet the constraints. `missed` are the matches that even the first does not reach."""
    best, notes = _predict(problem, settings), []
    if missed:
        values = (best.goal_values[0, problem.goals.index(goal)] for goal in missed)
        misses = (
            f"{goal.expression.text} is {_format_beside(value, goal.value)} instead of {goal.value:,.12g}"
            for goal, value in zip(missed, values, strict=True)
        )
        notes.append(Note("no-match", f"No setting{_say_where(problem)} is an exact match. At best, {listed(misses)}."))
    if problem.is_trade_off and len(settings) == 1:
        notes.append(Note("no-trade-off", "There is no trade-off: one setting is the best for both objectives."))
    return replace(best, notes=(*notes, *_note_cut_bounds(problem, settings[0]), *best.notes))


def report_nearest(problem: Problem, settings: Array, unmet: Sequence[Constraint], could_leave: bool) -> BestSettings:
    """Describe the one setting that comes nearest to constraints that nothing meets.

    `could_leave` says whether they can be met outside the data.
    """
    columns, shortfalls = problem.compute_columns(settings), []
    for each in unmet:
        value = float(each.expression.evaluate(columns)[0])
        shown = _format_beside(value, min(max(value, each.low), each.high))
        shortfalls.append(f"{each.expression.text} = {shown}, where '{each.text}' was asked for")
    text = f"No setting{_say_where(problem)} meets the constraints."
    if shortfalls:
        text += f" The nearest has {'; and '.join(shortfalls)}."
    if could_leave:
        text += " The model meets them further from the data, where it is less reliable: extrapolate to see where."
    best = _predict(problem, settings)
    return replace(best, is_feasible=False, notes=(Note("infeasible", text), *best.notes))


def _predict(problem: Problem, settings: Array) -> BestSettings:
    """Predict at the settings, and note any that are outside the data."""
    predictions, bounds = problem.space.predict_with_bounds(settings, problem.level)
    columns, is_outside = problem.compute_columns(settings), problem.space.is_outside(settings)
    goal_values = np.column_stack([goal.expression.evaluate(columns) for goal in problem.goals])
    notes = []
    if is_outside.any():
        rows = np.flatnonzero(is_outside)
        subject = f"{_name_answers(rows, len(settings))} {'lies' if len(rows) == 1 else 'lie'}"
        cause = "" if problem.extrapolate else ", because of what is fixed, bounded or constrained"
        notes.append(Note("outside-data", f"{subject} outside the data{cause}. Confirm a prediction there by a run."))
    elif not problem.space.fills_ranges:  # The best of a planned experiment is often better than all of its runs.
        model = problem.space.model
        for warning in check_outputs(model.target, model.target_ranges, predictions):
            subject = _name_answers(warning.rows, len(settings)).lower()
            notes.append(Note("outside-targets", f"For {subject}, {warning.text}. Confirm it by a run."))
    return BestSettings(problem, settings, predictions, bounds, goal_values, is_outside, notes=tuple(notes))


def _note_cut_bounds(problem: Problem, setting: Array) -> list[Note]:
    """Say so if the best setting stops at the end of the data, short of a bound that was asked for."""
    names = [
        factor.name
        for factor, asked, value in zip(problem.factors, problem.asked, setting, strict=True)
        if any(
            end != bound and abs(value - end) <= 1e-6 * (factor.high - factor.low)
            for end, bound in [(factor.low, asked.low), (factor.high, asked.high)]
        )
    ]
    text = f"The search stopped where the data end, short of the bounds of {quoted(names)}. Extrapolate to go further."
    return [Note("bounds-cut", text)] if names else []


def _name_answers(rows: Array, count: int) -> str:
    """Name some of `count` answers by their numbers, unless they are all of them."""
    plural = "s" if len(rows) > 1 else ""
    return f"The answer{plural}" if len(rows) == count else f"Answer{plural} {listed(rows + 1)}"


def _say_where(problem: Problem) -> str:
    return "" if problem.extrapolate else " within the data"


def _format_beside(value: float, wanted: float) -> str:
    """Format a value briefly, or with more digits if it would otherwise look like the one that was wanted."""
    return f"{value:,.9g}" if format_number(value) == format_number(wanted) else format_number(value)
