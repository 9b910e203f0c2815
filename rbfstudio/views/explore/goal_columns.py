"""The columns that a goal may name, and what the goal form's texts mean for them."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rbfstudio.data.table import name_key
from rbfstudio.errors import StudioError
from rbfstudio.explore.expressions import parse_constraint, parse_expression
from rbfstudio.explore.factors import Factor, read_number
from rbfstudio.plugin.cached import cached
from rbfstudio.views.explore.goal_spec import GoalSpec, Objective, Range

_SIGNS_BY_TITLE = {"At Least": ">=", "At Most": "<=", "Equal To": "="}
_COMPARISON = re.compile(r"(?:<=|>=|==|[<>=≤≥])(?=[^<>=≤≥]*$)")
"""The last comparison of a constraint. What is compared ends just before it."""


@dataclass(frozen=True, eq=False)
class GoalColumns:
    """The inputs and responses of a model, or of a table of runs.

    Attributes
    ----------
    responses
        A usual value of each target or class probability, by name, for a new constraint to start from.
    names
        Everything that an objective or a constraint may name.
    default
        The response that is maximised until the user sets an objective.
    interval_ends
        The names of the low and the high end of each response's interval, if it has one.
    """

    factors: tuple[Factor, ...]
    responses: Mapping[str, float]
    names: tuple[str, ...]
    default: str
    interval_ends: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    @cached
    def usual_values(self) -> dict[str, float]:
        """A usual value of each response and each numeric input, by name."""
        names = set(self.names)
        inputs = {factor.name: factor.typical for factor in self.factors if factor.name in names}
        return {**self.responses, **inputs}

    def get_objectives(self, goal: GoalSpec) -> tuple[Objective, ...]:
        """Return the goal's objectives, or else the default one."""
        return goal.objectives or (Objective("maximise", self.default),)

    def to_arguments(self, goal: GoalSpec, learn: bool = False) -> dict[str, Any]:
        """Return the keywords that `optimise` and `suggest` share. To `learn` the most, there is no objective."""
        objectives = () if learn else self.get_objectives(goal)
        bounds = {factor.name: _to_bounds(factor, goal.get_range(factor.name)) for factor in self.factors}
        return {
            "maximise": [each.expression for each in objectives if each.kind == "maximise"],
            "minimise": [each.expression for each in objectives if each.kind == "minimise"],
            "match": {each.expression: each.value for each in objectives if each.kind == "match"},
            "subject_to": list(goal.constraints),
            "bounds": {name: each for name, each in bounds.items() if each},
        }

    def check_objective(self, objective: Objective) -> str:
        """Return what is wrong with an objective, or an empty text."""
        if not objective.expression:
            return f"Choose what to {objective.kind}."
        error = self._check_text(objective.expression, parse_expression)
        if error or objective.kind != "match":
            return error
        return _catch_error(lambda: read_number(objective.value, "A match"))

    def check_constraint(self, text: str) -> str:
        """Return what is wrong with a constraint, or an empty text."""
        return self._check_text(text, parse_constraint)

    def check_range(self, factor: Factor, chosen: Range) -> str:
        """Return what is wrong with an input's range, or an empty text."""
        bounds = _to_bounds(factor, chosen)
        return _catch_error(lambda: factor.narrow(bounds)) if bounds else ""

    def write_value(self, name: str) -> str:
        """Return a round, usual value of a column, for the user to type over."""
        value = self.usual_values.get(name, 0)
        return f"{float(f'{value:.2g}'):.12g}" if math.isfinite(value) else "0"

    def write_constraint(self, name: str, comparison: str) -> str:
        """Return a constraint that compares a column with a usual value of it."""
        return f"{self._quote(name)} {comparison} {self.write_value(name)}"

    def list_constraints(self, name: str) -> dict[str, str]:
        """Return the constraints on a column that a menu offers, by their titles."""
        offered = {title: self.write_constraint(name, sign) for title, sign in _SIGNS_BY_TITLE.items()}
        if name in self.interval_ends:
            low, high = map(self._quote, self.interval_ends[name])
            offered["At Least, with Its Whole Interval"] = f"{low} >= {self.write_value(name)}"
            offered["At Most, with Its Whole Interval"] = f"{high} <= {self.write_value(name)}"
        return offered

    def add_term(self, constraint: str, name: str) -> str:
        """Return a constraint with one more column in its sum."""
        comparison = _COMPARISON.search(constraint)
        end = comparison.start() if comparison else len(constraint)
        return f"{constraint[:end].rstrip()} + {self._quote(name)} {constraint[end:]}".rstrip()

    def _quote(self, name: str) -> str:
        """Put a name in backticks, if it could be read as something else."""
        with suppress(StudioError):
            if not _COMPARISON.search(name) and parse_expression(f"0 + {name}", self.names).terms == {name: 1}:
                return name
        return f"`{name}`"

    def _check_text(self, text: str, parse: Callable[[str, tuple[str, ...]], object]) -> str:
        error = _catch_error(lambda: parse(text, self.names))
        subject = name_key(_COMPARISON.split(text)[0])
        for factor in self.factors:
            if error and factor.is_category and name_key(factor.name) == subject:
                return f"'{factor.name}' is a category. Choose its levels under Ranges."
        return error


def _to_bounds(factor: Factor, chosen: Range) -> list[str] | tuple[str | None, str | None] | None:
    """Return a range as `bounds=` takes it, or None if it sets nothing. A level that no row has yet is left out."""
    if factor.is_category:
        return [level for level in chosen.levels if level in factor.field.levels] or None
    return (chosen.low or None, chosen.high or None) if chosen.low or chosen.high else None


def _catch_error(read: Callable[[], object]) -> str:
    try:
        read()
    except StudioError as error:
        return str(error)
    return ""
