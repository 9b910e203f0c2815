"""What a search aims for, and the constraints on it, read from the arguments of the public functions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from reprlib import repr as short_repr
from typing import Any, Literal

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.explore.expressions import Constraint, Expression, parse_constraint, parse_expression
from rbfstudio.explore.factors import read_number
from rbfstudio.plugin.types import Array

Texts = str | Sequence[str] | None


@dataclass(frozen=True)
class Goal:
    """An expression to maximise, to minimise, or to bring as near to `value` as possible."""

    kind: Literal["maximise", "minimise", "match"]
    expression: Expression
    value: float = 0.0

    def __str__(self) -> str:
        return f"{self.kind} {self.expression.text}" + (f" to {self.value:g}" if self.kind == "match" else "")

    def loss(self, columns: Mapping[str, Array]) -> Array:
        """Compute a number that is lower the better the goal is met."""
        values = self.expression.evaluate(columns)
        if self.kind == "match":
            return np.asarray(abs(values - self.value))
        return -values if self.kind == "maximise" else values


def read_goals(
    names: Iterable[str], maximise: Texts = None, minimise: Texts = None, match: Mapping[str, Any] | None = None
) -> tuple[Goal, ...]:
    """Parse the goals, which may name the columns `names`. There may be none."""
    names = list(names)
    goals = [Goal("maximise", parse_expression(text, names)) for text in _as_list(maximise)]
    goals += [Goal("minimise", parse_expression(text, names)) for text in _as_list(minimise)]
    for text, value in as_mapping(match, "match").items():
        expression = parse_expression(text, names)
        goals.append(Goal("match", expression, read_number(value, f"A match of '{expression.text}'")))
    return tuple(goals)


def read_constraints(names: Iterable[str], subject_to: Texts) -> tuple[Constraint, ...]:
    """Parse one constraint, or a list of them, on the columns `names`."""
    names = list(names)
    return tuple(parse_constraint(text, names) for text in _as_list(subject_to))


def as_mapping(argument: Mapping[str, Any] | None, keyword: str) -> Mapping[str, Any]:
    """Check an argument that gives something for each of some columns. `keyword` names it in an error."""
    if argument is not None and not isinstance(argument, Mapping):
        raise StudioError(f"{keyword}= takes a dictionary whose keys are columns, not {short_repr(argument)}.")
    return argument or {}


def _as_list(texts: Any) -> list[Any]:
    if texts is None:
        return []
    return list(texts) if isinstance(texts, list | tuple) else [texts]
