"""The goal that the best settings and the next runs share, as the user typed it. It is kept with the project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

ObjectiveKind = Literal["maximise", "minimise", "match"]


@dataclass(frozen=True)
class Objective:
    """A column, or a sum of columns, to maximise, to minimise, or to bring as near to `value` as possible."""

    kind: ObjectiveKind
    expression: str
    value: str = ""


@dataclass(frozen=True)
class Range:
    """The values that an input may take. An empty end, or no levels, leaves it as the data have it."""

    name: str
    low: str = ""
    high: str = ""
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class GoalSpec:
    """The texts of the goal form. They are checked only when used, since the table's columns can change under them.

    Attributes
    ----------
    objectives
        One objective, or two to trade off. With none, the chosen target is maximised.
    extrapolate
        Whether the best settings may lie where the model has seen no rows.
    learn
        Whether the next runs set the objectives aside, and aim to learn the most.
    """

    objectives: tuple[Objective, ...] = ()
    constraints: tuple[str, ...] = ()
    ranges: tuple[Range, ...] = ()
    extrapolate: bool = False
    learn: bool = False

    def get_range(self, name: str) -> Range:
        """Return an input's range, which is empty if it has none."""
        return next((each for each in self.ranges if each.name == name), Range(name))

    def with_range(self, new: Range) -> "GoalSpec":
        """Return a copy in which `new` replaces the range of its input. An empty range is not kept."""
        ranges = {each.name: each for each in (*self.ranges, new)}
        return replace(self, ranges=tuple(each for each in ranges.values() if each != Range(each.name)))

    def follow_rename(self, before: Sequence[str], after: Sequence[str]) -> "GoalSpec":
        """Given the columns' names before and after an edit, move a renamed column's range and objective with it."""
        changes = [(old, new) for old, new in zip(before, after, strict=False) if old != new]
        if len(before) != len(after) or len(changes) != 1:
            return self
        old, new = changes[0]
        objectives = (replace(each, expression=new) if each.expression == old else each for each in self.objectives)
        ranges = (replace(each, name=new) if each.name == old else each for each in self.ranges)
        return replace(self, objectives=tuple(objectives), ranges=tuple(ranges))
