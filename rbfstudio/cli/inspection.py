"""`inspect`."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.cli.terminal import print_columns, say_notes, source, working
from rbfstudio.data.fields import figure
from rbfstudio.data.inference.kinds import convert
from rbfstudio.data.inference.numbers import plain_numbers
from rbfstudio.data.table import Column, Table
from rbfstudio.errors import counted, quoted
from rbfstudio.project.files import open_document, outdated_in
from rbfstudio.project.state import out_of_date


def show(file: str, reading: Mapping[str, object], as_json: bool) -> None:
    with working():
        document = open_document(source(file), **reading)
        changed = outdated_in(document)
    table, run = document.state.table, document.state.run
    targets = table.names("target")
    found: dict[str, Any] = {
        "rows": run.model.rows if run and not document.path else len(table),
        "task": document.state.task,
        "target": targets[0] if len(targets) == 1 else targets or None,
        "columns": [_facts(table, column) for column in table.columns],
    }
    decided = table.decided.options() if table.decided else {}
    found["read"] = decided
    if run:
        found |= {"recipe": run.model.recipe.settings(), "score": run.score and run.score.summary()}
        found["stale"] = changed or None
    say_notes(table.notes, [*(run.model.notes if run else ()), *document.state.missing])
    if as_json:
        print(json.dumps(found, default=str))
        return

    goal = f"{found['task']} of {quoted(targets)}" if targets else "no target"
    print(f"{table.name}: {counted(found['rows'], 'row')}, {goal}" + f": {table.task_why}" * bool(table.task_why))
    if decided:
        given = [(option, each) for option, value in decided.items() for each in np.atleast_1d(value)]
        print("Read with", *(f"--{option} {shlex.quote(str(value))}" for option, value in given))
    if document.sample:
        print(document.sample.about, f"Credit: {document.sample.credit}", sep="\n")
    if run:
        print(f"Recipe: {run.model.recipe}", *filter(None, [run.score, out_of_date(changed)]), sep="\n")
    print()
    rows = [(*list(c.values())[:4], "" if c["mean"] is None else figure(c["mean"]), c["why"]) for c in found["columns"]]
    print_columns(
        [row if len(table) else row[:3] for row in [("column", "kind", "role", "missing", "mean", ""), *rows]]
    )


def _facts(table: Table, column: Column) -> dict[str, Any]:
    cells = table.frame[column.name]
    numbers = plain_numbers(cells) if cells.dtype == pl.String else cells
    mean = convert(numbers, "number").mean() if numbers is not None and numbers.dtype.is_numeric() else None
    return {
        "name": column.name,
        "kind": column.kind,
        "role": column.role,
        "missing": cells.null_count(),
        "mean": mean,
        "why": column.why,
    }
