"""Playing out the made-up experiment of the sample `reaction`, for the lesson that goes from plan to optimum."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.core.stream import scale_progress
from rbfstudio.data.generators import REACTION_FACTORS, run_reaction
from rbfstudio.explore.experiments.suggestions import run_suggestion
from rbfstudio.plugin.step import Steps
from rbfstudio.project.edits import set_cells
from rbfstudio.project.state import State
from rbfstudio.views.explore.goal_spec import GoalSpec, Range
from rbfstudio.views.explore.run_history import read_history

_BATCH = 3
"""The runs in each round, which is also what the window suggests by default."""


def _format_ends(ends: Any) -> tuple[str, str]:
    return f"{ends[0]:g}", f"{ends[1]:g}"


def play_experiment(
    state: State, subject_to: str, rounds: int = 0, has_results: bool = True
) -> Steps[tuple[State, Mapping[str, Any]]]:
    """Take the experiment to some stage, with the goal of the highest yield.

    Parameters
    ----------
    state
        A project whose table is the planned runs, with their results.
    subject_to
        The goal's constraint.
    rounds
        How many batches of runs to suggest and carry out.
    has_results
        If false, the plan has yet to be carried out.

    Returns
    -------
    The project, and values for the page's text: the number of `runs`, how many were `planned`, and the `first_best`
    and the `best` run, each by column and with its `row`.
    """
    ranges = (
        Range(name, levels=tuple(each)) if isinstance(each, list) else Range(name, *_format_ends(each))
        for name, each in REACTION_FACTORS.items()
    )
    table, goal = state.table, GoalSpec(constraints=(subject_to,), ranges=tuple(ranges))
    history = first = read_history(table, goal)
    for i in range(rounds):
        steps = run_suggestion(table, runs=_BATCH, **history.columns.to_arguments(goal))
        suggestions = yield from scale_progress(i / rounds, (i + 1) / rounds, steps)
        frame = pl.concat([table.frame, run_reaction(suggestions.settings, seed=i + 1)], how="vertical_relaxed")
        table = replace(table, frame=frame)
        history = read_history(table, goal)
    values: dict[str, Any] = {"runs": len(table), "planned": len(state.table)}
    for name, row in (("first_best", first.best_row), ("best", history.best_row)):
        assert row is not None
        values[name] = table.frame.row(row, named=True) | {"row": row + 1}
    if not has_results:
        for name in table.names("target"):
            table = set_cells(table, np.arange(len(table)), name, [None])
    return replace(state, table=table, goal=goal), values
