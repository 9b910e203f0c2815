"""An experiment: its runs so far, what is sought, and the settings that the next run may have."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.fields import MAX_MAGNITUDE, Field
from rbfstudio.data.notes import Note
from rbfstudio.data.table import Column, Table
from rbfstudio.errors import StudioError, listed, quoted
from rbfstudio.explore.experiments.region import Region
from rbfstudio.explore.experiments.runs import (
    Results,
    find_factor_columns,
    name_rows,
    read_results,
    with_unseen_classes,
)
from rbfstudio.explore.experiments.surrogate import Coding
from rbfstudio.explore.experiments.wild_values import find_wild_values
from rbfstudio.explore.expressions import Constraint, Expression
from rbfstudio.explore.factors import MAX_WHOLE, Factor
from rbfstudio.explore.goals import Goal, Texts, as_mapping, read_constraints, read_goals
from rbfstudio.model.recipe import format_label
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_MAX_LEFT_OUT_SHARE = 0.25
"""Runs with an empty factor are left out, unless they are more than this share of all."""
_MAX_CODED_LEVELS = 3
"""A column of floats with no more whole values than this, such as −1, 0 and 1, is a range sampled at a few points."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """The runs so far, as numbers, with the goals and the constraints.

    Attributes
    ----------
    region
        The factors, and the constraints that name only those.
    rows, settings
        Each run's index in the table, and its setting, (runs, factors).
    results
        What the runs gave. A wild value is NaN here, and its run has failed.
    goals, constraints
        What is sought, and the constraints that name a response.
    """

    region: Region
    coding: Coding
    rows: Array
    settings: Array
    results: Results
    goals: tuple[Goal, ...]
    constraints: tuple[Constraint, ...]
    notes: tuple[Note, ...] = ()

    @property
    def is_pending(self) -> Array:
        """Which runs await their result."""
        return np.asarray(~self.results.is_finished & ~self.results.is_failed)

    @cached
    def columns(self) -> dict[str, Array]:
        """The factors and the responses of the runs, as an expression reads them."""
        return self.region.by_name(self.settings) | self.results.values

    @property
    def expressions(self) -> list[Expression]:
        """The expressions of the goals and of the constraints."""
        return [goal.expression for goal in self.goals] + [each.expression for each in self.constraints]

    @cached
    def responses(self) -> list[str]:
        """The responses that the goals or constraints name, and those of the other targets."""
        named = {name for expression in self.expressions for name in expression.terms}
        covered = {self.results.targets.get(name) for name in named}
        usual = [name for name in self.results.usual if self.results.targets[name] not in covered]
        return [name for name in self.results.values if name in named or name in usual]

    def names_response(self, expression: Expression) -> bool:
        """Return whether an expression's value is known only once a run is made."""
        return any(name in self.results.values for name in expression.terms)

    def find_better_end(self, expression: Expression) -> int:
        """Return 1 if a goal seeks higher values of this expression, −1 if it seeks lower ones, and otherwise 0."""
        for goal in self.goals:
            shared = sum(weight * goal.expression.terms.get(name, 0) for name, weight in expression.terms.items())
            if goal.kind != "match" and shared:
                return int(np.sign(shared)) * (1 if goal.kind == "maximise" else -1)
        return 0


def read_experiment(
    table: Table,
    maximise: Texts = None,
    minimise: Texts = None,
    match: Mapping[str, Any] | None = None,
    subject_to: Texts = None,
    fix: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
) -> Experiment:
    """Read an experiment from a table and the arguments of `suggest`, or raise an error that says what is wrong."""
    fix, bounds = (
        {table.column(str(name)).name: value for name, value in as_mapping(argument, keyword).items()}
        for keyword, argument in (("fix", fix), ("bounds", bounds))
    )
    results = with_unseen_classes(read_results(table), repr([maximise, minimise, match, subject_to]))
    factors, columns, choices = list[Factor](), list[Array](), dict[int, Array]()
    for column in find_factor_columns(table, results, [*fix, *bounds]):
        name, wanted = column.name, bounds.get(column.name)
        factor, values = _read_factor(column, table.frame[name], wanted, fix.get(name))
        if name in fix:
            factor = _fix(factor, fix[name])
        elif not factor.is_category and _lists_choices(factor, wanted, values):
            choices[len(factors)] = levels = np.unique([factor.read(level) for level in bounds[name]])
            factor = replace(factor, is_whole=factor.is_whole and not (levels % 1).any()).narrow(levels[[0, -1]])
        elif wanted is not None:
            factor = factor.narrow(wanted)
        if np.isnan(factor.typical):
            raise StudioError(f"'{name}' is empty. Give its bounds, or fix it.")
        factors.append(factor)
        columns.append(values)
    if not any(factor.varies for factor in factors):
        raise StudioError("No factor is free to vary. Give the bounds of the columns that a run may change.")

    names = [factor.name for factor in factors if not factor.is_category] + list(results.values)
    goals, constraints = read_goals(names, maximise, minimise, match), read_constraints(names, subject_to)
    on_factors = tuple(each for each in constraints if results.values.keys().isdisjoint(each.expression.terms))
    on_results = tuple(each for each in constraints if each not in on_factors)
    if goals and not on_results and all(results.values.keys().isdisjoint(goal.expression.terms) for goal in goals):
        raise StudioError(
            f"No run is needed to {listed(goals)}, since that depends on no result. The results are "
            f"{quoted(results.values)}: name one in a goal or a constraint, or choose another target."
        )

    settings = np.column_stack(columns)
    rows = np.flatnonzero(~np.isnan(settings).all(axis=1))
    is_incomplete, notes = np.isnan(settings[rows]).any(axis=1), []
    if is_incomplete.any():
        summary, outcome = f"A factor is empty in {name_rows(rows[is_incomplete])}", "A typical value was assumed."
        if is_incomplete.mean() <= _MAX_LEFT_OUT_SHARE:
            rows, outcome = rows[~is_incomplete], "Such a run is left out."
        notes.append(Note("missing-settings", f"{summary}. {outcome}"))
    settings = np.where(np.isnan(settings[rows]), [factor.typical for factor in factors], settings[rows])
    values_by_name = {name: values[rows] for name, values in results.values.items()}
    results = replace(
        results, values=values_by_name, is_finished=results.is_finished[rows], is_failed=results.is_failed[rows]
    )
    region, coding = Region(tuple(factors), on_factors, choices), Coding.covering(factors, settings)
    return _without_wild_values(Experiment(region, coding, rows, settings, results, goals, on_results, tuple(notes)))


def _read_factor(column: Column, cells: pl.Series, bounds: Any, fixed: Any) -> tuple[Factor, Array]:
    """Describe a column as a factor, with the range or the levels that it has had so far, and return its values."""
    if not cells.count() and (bounds is not None or fixed is not None):
        if bounds is None:
            bounds = [fixed] if isinstance(fixed, str) else (fixed, fixed)
        return Factor.from_bounds(column.name, bounds), np.full(len(cells), np.nan)
    field = Field.from_column(column, cells)
    values = field.to_numbers(cells)
    values = np.where(abs(values) < MAX_MAGNITUDE, values, np.nan)
    known = values[~np.isnan(values)]
    if not len(known):
        return Factor(field, np.nan, np.nan, np.nan), values
    if field.kind == "category":
        if isinstance(bounds, list):  # A list may add levels that no run has had yet.
            new = Factor.from_bounds(column.name, bounds).field
            added = [new.levels[code] for key, code in new.codes_by_key.items() if key not in field.codes_by_key]
            field = replace(field, levels=(*field.levels, *added))
        commonest = float(np.bincount(known.astype(int)).argmax())
        return Factor(field, np.nan, np.nan, commonest, codes=tuple(range(len(field.levels)))), values
    is_whole = not (known % 1).any() and abs(known).max() < MAX_WHOLE
    if cells.dtype.is_float():
        has_float_bounds = isinstance(bounds, tuple) and any(isinstance(end, float) for end in bounds)
        is_whole = is_whole and len(np.unique(known)) > _MAX_CODED_LEVELS and not has_float_bounds
    return Factor(field, known.min(), known.max(), float(np.median(known)), bool(is_whole)), values


def _fix(factor: Factor, value: Any) -> Factor:
    """Return a factor that takes only this value, even if that is not a whole number."""
    if value is None:
        raise StudioError(f"Give the value at which to fix '{factor.name}'.")
    if factor.is_category:
        return factor.narrow([format_label(value)])
    return replace(factor, is_whole=factor.is_whole and not factor.read(value) % 1).narrow((value, value))


def _lists_choices(factor: Factor, bounds: Any, values: Array) -> bool:
    """Return whether a number's bounds list the only values that it takes. Two do so if it has had just those."""
    if not isinstance(bounds, list) or not bounds or None in bounds:
        return False
    return len(bounds) != 2 or set(values[~np.isnan(values)]) == set(map(factor.read, bounds))


def _without_wild_values(experiment: Experiment) -> Experiment:
    """Count each run with a wild result as failed, and note that."""
    results, inputs, notes = experiment.results, experiment.coding(experiment.settings), list(experiment.notes)
    values, is_failed = dict(results.values), results.is_failed.copy()
    for name in results.usual:
        better = experiment.find_better_end(Expression(name, {name: 1.0}))
        if name not in results.classes and (is_wild := find_wild_values(inputs, values[name], better)).any():
            rows, examples = experiment.rows[is_wild], listed(f"{value:g}" for value in values[name][is_wild])
            summary = f"'{name}' is far from every other result in {name_rows(rows)}"
            advice = "That counts as a failed run. If it is a slip, correct it."
            notes.append(Note("wild-values", f"{summary}: {examples}. {advice}", f"{summary}.", column=name, rows=rows))
            values[name] = np.where(is_wild, np.nan, values[name])
            is_failed |= is_wild
    results = replace(results, values=values, is_finished=results.is_finished & ~is_failed, is_failed=is_failed)
    return replace(experiment, results=results, notes=tuple(notes))
