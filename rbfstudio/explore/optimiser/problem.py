"""An optimisation problem: the goals, the constraints, and the values that each factor may take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from rbfstudio.errors import StudioError, listed
from rbfstudio.explore.expressions import Constraint, Expression
from rbfstudio.explore.factors import Factor, find_factor
from rbfstudio.explore.goals import Goal, Texts, as_mapping, read_constraints, read_goals
from rbfstudio.explore.space import Space
from rbfstudio.model.intervals import DEFAULT_LEVEL, check_level
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Problem:
    """A question for the optimiser.

    Attributes
    ----------
    asked
        The space's factors, with the bounds and the locks that were asked for.
    extrapolate
        Whether the answers may leave the data.
    level
        The level of the intervals.
    """

    space: Space
    asked: tuple[Factor, ...]
    goals: tuple[Goal, ...]
    constraints: tuple[Constraint, ...]
    extrapolate: bool = False
    level: float = DEFAULT_LEVEL

    @cached
    def factors(self) -> tuple[Factor, ...]:
        """The factors to search. Unless extrapolating, bounds that reach beyond the data end where the data do."""
        if self.extrapolate:
            return self.asked
        return tuple(map(_cut_to_limits, self.asked, *self.space.limits))

    @cached
    def objectives(self) -> tuple[tuple[Goal, ...], ...]:
        """The goals of each objective. All the matches together are one, and every other goal is its own."""
        matches = tuple(goal for goal in self.goals if goal.kind == "match")
        others = [(goal,) for goal in self.goals if goal.kind != "match"]
        return (*others, matches) if matches else tuple(others)

    @property
    def is_trade_off(self) -> bool:
        """Whether there are two objectives, so that the answer is a curve."""
        return len(self.objectives) == 2

    @cached
    def named(self) -> frozenset[str]:
        """The inputs, responses and ends of intervals that the goals and the constraints name."""
        return frozenset(name for each in self.goals + self.constraints for name in each.expression.terms)

    @cached
    def input_indices(self) -> dict[str, int]:
        """The index of each factor that a goal or a constraint names."""
        return {factor.name: i for i, factor in enumerate(self.asked) if factor.name in self.named}

    def is_on_inputs(self, constraint: Constraint) -> bool:
        """Whether a constraint names only inputs, so that it is linear and needs no prediction."""
        return all(name in self.input_indices for name in constraint.expression.terms)

    def compute_columns(self, values: Array) -> dict[str, Array]:
        """Compute everything that the goals and the constraints name, by name, at some settings."""
        space = self.space
        columns = {name: values[:, i] for name, i in self.input_indices.items()}
        if any(not self.named.isdisjoint(ends) for ends in space.bound_names):
            predictions, bounds = space.predict_with_bounds(values, self.level)
            assert bounds is not None
            for i, ends in enumerate(space.bound_names):
                columns.update(zip(ends, bounds[:, i].T, strict=True))
        else:
            predictions = space.predict(values)
        return columns | dict(zip(space.responses, predictions.T, strict=True))


def read_problem(
    space: Space,
    maximise: Texts = None,
    minimise: Texts = None,
    match: Mapping[str, Any] | None = None,
    subject_to: Texts = None,
    fix: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    label: object = None,
    extrapolate: bool = False,
    level: float = DEFAULT_LEVEL,
) -> Problem:
    """Read and check the arguments of `rbf.optimise`."""
    check_level(level)
    if label is not None:
        space.find_response(label)
    target = space.model.target
    others = {factor.name: factor.field.kind for factor in space.factors if factor.field.kind != "number"}
    names = [*space.names, *others, *(target.names if target.labels else ())]

    def resolve(expression: Expression) -> Expression:
        if name := next((name for name in expression.terms if name in others), ""):
            raise StudioError(f"'{name}' is a {others[name]}, so it cannot be in a sum. Fix it, or give it bounds.")
        return _name_class(expression, space, label) if target.labels else expression

    goals = read_goals(names, maximise, minimise, match)
    problem = Problem(
        space,
        _read_factors(space, as_mapping(fix, "fix"), as_mapping(bounds, "bounds")),
        tuple(replace(goal, expression=resolve(goal.expression)) for goal in goals),
        tuple(replace(each, expression=resolve(each.expression)) for each in read_constraints(names, subject_to)),
        bool(extrapolate),
        level,
    )
    if not goals:
        raise StudioError("Say what to maximise, to minimise or to match.")
    if len(problem.objectives) > 2:
        raise StudioError(
            f"At most two objectives can be traded off, and these are more: {listed(goals)}. "
            "Turn some into constraints, or add them up in one expression."
        )
    for name, i in problem.input_indices.items():
        if math.isnan(problem.asked[i].typical):
            raise StudioError(f"'{name}' is fixed as missing, so no goal or constraint can use it.")
    return problem


def _read_factors(space: Space, fix: Mapping[str, Any], bounds: Mapping[str, Any]) -> tuple[Factor, ...]:
    """Apply the bounds, and then the locks, to the space's factors."""
    factors, bounded = list(space.factors), set()
    for name, ends in bounds.items():
        i = find_factor(factors, name)
        factors[i] = factors[i].narrow(ends)
        bounded.add(i)
    for name, given in fix.items():
        i = find_factor(factors, name)
        factor, value = factors[i], factors[i].read(given)
        if i in bounded and not (value in factor.codes or factor.low <= value <= factor.high):
            raise StudioError(f"'{factor.name}' is fixed at {factor.field.format_value(value)}, outside its bounds.")
        end = math.nan if factor.is_category else value
        factors[i] = replace(factor, low=end, high=end, typical=value, codes=())
    return tuple(factors)


def _name_class(expression: Expression, space: Space, label: object) -> Expression:
    """Where an expression names a target of classes, make it mean the probability of the class `label`."""
    (name,), terms = space.model.target.names, dict(expression.terms)
    if name not in terms:
        return expression
    if label is None:
        example = space.responses[-1]
        raise StudioError(f"'{name}' holds classes. Give one as the label, or name its probability, as in {example}.")
    response = space.responses[space.find_response(label)]
    terms[response] = terms.get(response, 0) + terms.pop(name)
    return replace(
        expression, text=response if list(expression.terms) == [expression.text] else expression.text, terms=terms
    )


def _cut_to_limits(factor: Factor, low: float, high: float) -> Factor:
    """Cut a factor's range to these limits, unless nothing would be left of it."""
    low, high = max(factor.low, low), min(factor.high, high)
    if factor.is_whole and low < high:
        low, high = math.ceil(low), math.floor(high)
    return replace(factor, low=low, high=high, typical=min(max(factor.typical, low), high)) if low < high else factor
