"""How an experiment stands: which runs await their result, which failed, and the best so far by run."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, counted
from rbfstudio.explore.experiments import wording
from rbfstudio.explore.experiments.beliefs import Beliefs
from rbfstudio.explore.experiments.experiment import Experiment, read_experiment
from rbfstudio.explore.experiments.suggestions import Suggestions
from rbfstudio.explore.goals import Goal
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import CLASS_COLOURS, Chart, Series
from rbfstudio.views.explore.goal_columns import GoalColumns
from rbfstudio.views.explore.goal_spec import GoalSpec
from rbfstudio.views.predict.answer import count_decimals, format_decimals

_MAX_DOTS = 2000
"""Of more runs than this, the chart draws an even selection, and each that was the best so far."""


@dataclass(frozen=True, eq=False)
class RunHistory:
    """A table, read as the runs of an experiment with a goal.

    Attributes
    ----------
    pending, failed
        The indices of the rows that await their result, and of those that failed.
    best_row
        The best run that meets the constraints, if the goal has one objective.
    chart
        Each result against its row's number, and the best so far. Until there is a result, it shows the plan.
    missed
        The points, (runs, 2), of the finished runs that miss a constraint or a range. The chart leaves them out.
    """

    table: Table
    columns: GoalColumns
    pending: frozenset[int]
    failed: frozenset[int]
    n_finished: int
    best_row: int | None
    summary: str
    notes: tuple[str, ...]
    chart: Chart
    missed: Array

    @property
    def shows_results(self) -> bool:
        """Whether the chart is of the results, and not of the plan."""
        return self.chart.title != "Plan"


def read_history(table: Table, goal: GoalSpec) -> RunHistory:
    """Read a table as runs. A faulty goal is left out, but a table that cannot be an experiment raises an error."""
    experiment = read_experiment(table)
    columns = _list_columns(experiment)
    with suppress(StudioError):
        experiment = read_experiment(table, **columns.to_arguments(goal, goal.learn))
    beliefs = Beliefs(experiment, {}, None)
    best, rows, results = wording.find_best_run(beliefs), experiment.rows, experiment.results
    return RunHistory(
        table,
        columns,
        frozenset(rows[experiment.is_pending].tolist()),
        frozenset(rows[results.is_failed].tolist()),
        int(results.is_finished.sum()),
        None if best is None or _is_class(experiment.goals[0], experiment) else int(rows[best]),
        wording.summarise(experiment, best),
        experiment.notes,
        *_plot_history(beliefs, columns.default),
    )


def _is_class(goal: Goal, experiment: Experiment) -> bool:
    """Return whether a goal is about a class. A run has the class or not, so no run is the best."""
    return not experiment.results.classes.isdisjoint(goal.expression.terms)


def _list_columns(experiment: Experiment) -> GoalColumns:
    """Describe what a goal for the next runs may name."""
    results, factors = experiment.results, experiment.region.factors
    usual = {}
    for name, values in results.values.items():
        known = values[~np.isnan(values)]
        usual[name] = 0.5 if name in results.classes else float(np.median(known)) if len(known) else 0.0
    numbers = (factor.name for factor in factors if not factor.is_category)
    if not results.usual:
        raise StudioError("The target has no class yet. Enter the results of some runs.")
    return GoalColumns(factors, usual, (*numbers, *usual), results.usual[0])


def _plot_history(beliefs: Beliefs, default: str) -> tuple[Chart, Array]:
    """Plot the objective by run, or else the `default` response. Return the runs that miss a constraint apart."""
    experiment = beliefs.experiment
    goals = sorted(experiment.goals, key=lambda goal: not experiment.names_response(goal.expression))
    name = goals[0].expression.text if goals else default
    values = goals[0].expression.evaluate(experiment.columns) if goals else experiment.columns[default]
    points = np.column_stack([experiment.rows + 1.0, values])
    is_known = experiment.results.is_finished & ~np.isnan(values)
    if not is_known.any():
        return _plot_plan(experiment), points[:0]
    is_allowed = is_known & wording.find_feasible(beliefs) & experiment.region.contains(experiment.settings)
    is_drawn = is_known & (np.cumsum(is_known) % -(-is_known.sum() // _MAX_DOTS) == 0)
    series = []
    if goals and is_allowed.any() and not _is_class(goals[0], experiment):
        records = _find_records(goals[0], experiment, is_allowed)
        is_drawn[records] = True
        x = np.repeat([*points[records, 0], points[is_known, 0].max()], 2)[1:-1]
        series.append(Series("best so far", "line", np.column_stack([x, np.repeat(values[records], 2)])))
    series.append(Series("runs", "dots", points[is_drawn & is_allowed]))
    missed = points[is_drawn & ~is_allowed]
    sentences = {
        "Each dot is a finished run.": True,
        "A hollow one misses a constraint or a range.": len(missed),
        "Yellow runs are awaited.": experiment.is_pending.any(),
        "Red runs failed.": experiment.results.is_failed.any(),
    }
    caption = " ".join(sentence for sentence, applies in sentences.items() if applies)
    return Chart("Results by run", "run", name, tuple(series), caption=caption), missed


def _plot_plan(experiment: Experiment) -> Chart:
    """Plot the runs on the first two numeric factors, with a series for each level of the first category."""
    factors, columns = experiment.region.factors, experiment.columns
    axes = [(factor.name, columns[factor.name]) for factor in factors if factor.field.kind == "number"][:2]
    category = next((factor for factor in factors if 1 < len(factor.codes) <= len(CLASS_COLOURS)), None)
    numbers, ticks = experiment.rows + 1.0, tuple[str, ...]()
    if len(axes) < 2:
        axes.insert(0, ("run", numbers))
    if len(axes) < 2:  # No factor is a number.
        axes.insert(0, (factors[0].name, columns[factors[0].name]))
        ticks = factors[0].field.levels
    (x_name, x), (y_name, y) = axes
    points = np.column_stack([x, y])[:_MAX_DOTS]
    series = [Series("runs", "dots", points)]
    if category:
        codes, levels = columns[category.name][:_MAX_DOTS], category.field.levels
        series = [Series(f"{category.name} {levels[i]}", "dots", points[codes == i], i) for i in category.codes]
    heading, caption = f"A plan of {counted(len(numbers), 'run')}", "Each dot is a run that has yet to give a result."
    return Chart("Plan", x_name, y_name, tuple(series), ticks, heading, caption)


def _find_records(goal: Goal, experiment: Experiment, is_allowed: Array) -> Array:
    """Return the indices of the allowed runs that were better than every one before them."""
    least = np.minimum.accumulate(np.where(is_allowed, goal.loss(experiment.columns), np.inf))
    return np.flatnonzero(least < np.r_[np.inf, least[:-1]])


def format_suggestions(suggestions: Suggestions, first_run: int) -> tuple[list[str], list[list[str]]]:
    """Return the headers, and a line for each suggested run: its number, settings, expected results and reason."""
    headers, cells = ["run"], [[f"{first_run + i:,}" for i in range(len(suggestions.reasons))]]
    for factor in suggestions.settings:
        headers.append(factor.name)
        cells.append([f"{value:.10g}" if isinstance(value, float) else str(value) for value in factor])
    for name in suggestions.responses:
        expected = suggestions.expected[[f"{name}_{part}" for part in ("expected", "low", "high")]].to_numpy()
        if np.isfinite(expected).all():
            decimals = count_decimals(float(np.median(expected[:, 2] - expected[:, 1])), 2)
            decimals = min(decimals, count_decimals(float(abs(expected).max()), 5))
            headers.append(f"expected {name}")
            texts = ([format_decimals(number, decimals) for number in triple] for triple in expected)
            cells.append([f"{value}  ({low} to {high})" for value, low, high in texts])
    return [*headers, "why"], [list(line) for line in zip(*cells, suggestions.reasons, strict=True)]
