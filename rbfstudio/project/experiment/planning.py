"""Starting a project from no data: the texts of the plan form, and the table of runs that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rbfstudio.data.table import Column, Table, name_key
from rbfstudio.errors import StudioError
from rbfstudio.explore.experiments.plans import plan
from rbfstudio.explore.factors import read_number
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.state import State
from rbfstudio.views.explore.goal_spec import GoalSpec, Range

FactorKind = Literal["number", "whole", "levels"]


@dataclass(frozen=True)
class FactorSpec:
    """A factor as it is typed. `levels` are separated by commas."""

    name: str
    kind: FactorKind = "number"
    low: str = ""
    high: str = ""
    levels: str = ""

    def to_bounds(self) -> Any:
        """Return the range or the levels as `plan` takes them, or raise an error that says what is lacking."""
        if not self.name:
            raise StudioError("Give each factor a name.")
        if self.kind == "levels":
            levels = split_names(self.levels)
            if len(set(map(name_key, levels))) < max(2, len(levels)):
                raise StudioError(f"Give '{self.name}' two or more different levels, with commas between them.")
            return levels
        if not (self.low and self.high):
            raise StudioError(f"Give '{self.name}' a low and a high end.")
        low, high = (read_number(end, f"'{self.name}'") for end in (self.low, self.high))
        if low >= high:
            raise StudioError(f"The low end of '{self.name}' must be below its high end.")
        if self.kind == "number":
            return low, high
        if low % 1 or high % 1:
            raise StudioError(f"'{self.name}' takes whole numbers, so its ends must be whole.")
        return int(low), int(high)

    def to_range(self) -> Range:
        """Return the range that later searches keep to."""
        if self.kind == "levels":
            return Range(self.name, levels=tuple(split_names(self.levels)))
        return Range(self.name, self.low, self.high)


def split_names(text: str) -> list[str]:
    """Split a list of names or levels at its commas."""
    return [name for part in text.split(",") if (name := " ".join(part.split()))]


def read_runs(text: str) -> int:
    """Read a typed number of runs."""
    runs = read_number(text, "The number of runs")
    if runs < 1 or runs % 1:
        raise StudioError("The number of runs must be a whole number, 1 or more.")
    return int(runs)


def build_plan(factors: Sequence[FactorSpec], responses: Sequence[str], runs: int | None = None) -> State:
    """Build a project whose table is a space-filling plan, with an empty numeric target for each response."""
    if not factors:
        raise StudioError("Name at least one factor: something that you can set.")
    bounds = {factor.name: factor.to_bounds() for factor in factors}
    if not responses:
        raise StudioError("Name at least one response: something that you will measure.")
    if len(bounds) < len(factors):
        raise StudioError("Two factors have the same name. Give each a name of its own.")
    # The roles are known, so nothing is inferred: whole numbers that never repeat would look like an ID.
    inputs = (
        Column(factor.name, "category" if factor.kind == "levels" else "number", "input", reason="chosen")
        for factor in factors
    )
    columns = (*inputs, *(Column(name, "number", "target") for name in responses))
    table = Table(plan(bounds, runs, target=responses), columns, "regression", "Experiment")
    return State(table, Recipe(), goal=GoalSpec(ranges=tuple(factor.to_range() for factor in factors)))
