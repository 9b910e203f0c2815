"""The command `inspect`."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.cli.models import summarise_run
from rbfstudio.cli.terminal import capturing_output, input_source, print_columns, say_notes
from rbfstudio.data.fields import format_number
from rbfstudio.data.inference.kinds import convert_cells
from rbfstudio.data.inference.numbers import parse_plain_numbers
from rbfstudio.data.table import Column, Table
from rbfstudio.errors import counted, quoted
from rbfstudio.model.decisions import NO_COSTS, describe_costs, name_costs
from rbfstudio.model.model import Model
from rbfstudio.project.files import find_outdated_reason, open_document
from rbfstudio.project.quoting import quote_for_shell
from rbfstudio.project.state import format_outdated_warning


def show(file: str, reading: Mapping[str, object], as_json: bool) -> None:
    """Print how a table is read, with each column's kind and role; for a .rbf file, its verdict and recipe too."""
    with capturing_output():
        document = open_document(input_source(file), **reading)
        changed = find_outdated_reason(document)
        table, run = document.state.table, document.state.run
        result = run and summarise_run(run, document)
    targets = table.names("target")
    summary: dict[str, Any] = {
        "rows": run.model.rows if run and not document.path else len(table),
        "task": document.state.task,
        "target": targets[0] if len(targets) == 1 else targets or None,
        "columns": [_column_summary(table, column) for column in table.columns],
    }
    decided = table.decided.options() if table.decided else {}
    summary["read"] = decided
    if run and result:
        summary |= {"verdict": asdict(result.verdict), "recipe": run.model.recipe.settings(), "score": result.metrics}
        summary["stale"] = changed or None
        summary["costs"] = name_costs(run.model.recipe.costs, run.model.target)
        summary["intervals"] = run.model.intervals is not None
    say_notes(table.notes, [*(run.model.notes if run else ()), *document.state.missing_plugin_messages])
    if as_json:
        print(json.dumps(summary, default=str))
        return

    goal = f"{summary['task']} of {quoted(targets)}" if targets else "no target"
    reason = f", because {table.task_why}" if table.task_why else ""
    print(f"{table.name}: {counted(summary['rows'], 'row')}, {goal}{reason}")
    if decided:
        given = [(option, each) for option, value in decided.items() for each in np.atleast_1d(value)]
        print("Read with", *(f"--{option} {quote_for_shell(str(value))}" for option, value in given))
    if document.sample:
        print(document.sample.about, f"Credit: {document.sample.credit}", sep="\n")
    if run and result:
        print("", *filter(None, [format_outdated_warning(changed), *result.verdict.sentences]), "", sep="\n")
        if result.score_line:
            print(f"Score: {result.score_line}")
        print(_describe_answers(run.model))
        print(f"Recipe: {run.model.recipe}")
    print()
    lines = [("column", "kind", "role", "missing", "mean", "")]
    for column in summary["columns"]:
        mean = "" if column["mean"] is None else format_number(column["mean"])
        lines.append((column["name"], column["kind"], column["role"], column["missing"], mean, column["why"]))
    # A model that was saved alone has no rows to count or average.
    print_columns(lines if len(table) else [line[:3] for line in lines])


def _describe_answers(model: Model) -> str:
    """Say how a model chooses its class, or whether it has intervals."""
    if model.target.labels:
        return f"Costs: {describe_costs(model.recipe.costs, model.target) or NO_COSTS}"
    if not model.intervals:
        return f"Intervals: {model.no_intervals_reason}"
    return f"Intervals: At any level, calibrated on {counted(model.intervals.rows, 'held-out error')}."


def _column_summary(table: Table, column: Column) -> dict[str, Any]:
    """Summarise one column. Codes that are kept as text, such as `007`, still get a mean."""
    cells = table.frame[column.name]
    numbers = parse_plain_numbers(cells) if cells.dtype == pl.String else cells
    mean = convert_cells(numbers, "number").mean() if numbers is not None and numbers.dtype.is_numeric() else None
    return {
        "name": column.name,
        "kind": column.kind,
        "role": column.role,
        "missing": cells.null_count(),
        "mean": mean,
        "why": column.why,
    }
