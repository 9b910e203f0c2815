"""The commands `plan` and `suggest`, which choose the runs of an experiment."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from rbfstudio.cli.arguments import check_table_output, split_pair
from rbfstudio.cli.options import Options
from rbfstudio.cli.terminal import capturing_output, input_source, print_columns, say, say_notes, with_progress
from rbfstudio.data.fields import cells_to_text
from rbfstudio.data.table import Table
from rbfstudio.data.writers.appending import append_rows
from rbfstudio.data.writers.tables import write_csv, write_frame
from rbfstudio.errors import StudioError, counted
from rbfstudio.explore.experiments import plans
from rbfstudio.explore.experiments.runs import make_rows, with_failures
from rbfstudio.explore.experiments.suggestions import Suggestions, run_suggestion
from rbfstudio.project.files import open_document
from rbfstudio.project.tables import apply_column_options

Texts = Sequence[str] | None


def plan(factors: Texts, runs: int | None, target: Texts, seed: int, output: Path | None, force: bool) -> None:
    """Write a plan to `output`, or else as CSV to the standard output."""
    check_table_output(output, force)
    pairs = _split(factors, "each factor as NAME=LOW..HIGH or NAME=LEVEL,LEVEL")
    plans.check_names([name for name, _ in pairs])
    bounds = {name: plans.parse_factor(text) for name, text in pairs}
    frame = plans.plan(bounds, runs, target=target or (), seed=seed)
    for name, ends in bounds.items():
        if isinstance(ends, tuple) and frame[name].dtype.is_integer():
            say(f"Note: '{name}' takes whole numbers. For any number in its range, write {ends[0]}.0..{ends[1]}.0.")
    if output:
        write_frame(frame, output)
        say(f"Wrote {counted(len(frame), 'run')} to {output}.")
    else:
        write_csv(frame, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def suggest(
    data: str,
    options: Options,
    *,
    target: Texts,
    ignore: Texts,
    match: Texts,
    fix: Texts,
    bounds: Texts,
    add: bool,
    output: Path | None,
    as_json: bool,
    force: bool,
    **arguments: Any,
) -> None:
    """Print the next runs, and `add` them to the file or write them to `output`.

    The other `arguments` go to `run_suggestion` as they are.
    """
    check_table_output(output, force, input_source(data))
    with capturing_output():
        document = open_document(input_source(data), **options["reading"])
        if add and not document.source:
            raise StudioError("--add needs a table's file, and not a sample, a project or piped text.")
        if not target and document.state.table.decided:
            raise StudioError("Say which columns hold the results, as in --target yield. Repeat it for several.")
        table = apply_column_options(document, target or (), ignore=ignore or ())
        if document.source:
            table = with_failures(table, document.source)
        steps = run_suggestion(
            table,
            match=dict(_split(match, "--match as NAME=VALUE")),
            fix=dict(_split(fix, "--fix as FACTOR=VALUE", table.frame.columns)),
            bounds=dict(_parse_bounds(table, bounds)),
            **arguments,
        )
        suggestions = with_progress(steps)
    say_notes([*table.notes, *suggestions.notes])
    if as_json:
        runs = suggestions.to_frame().to_dicts()
        print(json.dumps({"summary": suggestions.summary, "runs": runs, "notes": suggestions.notes}, default=str))
    else:
        _print_runs(suggestions)
    sys.stdout.flush()
    count = counted(len(suggestions.settings), "run")
    if output:
        write_frame(suggestions.to_frame(), output)
        say(f"Wrote {count} to {output}.")
    if add and document.source:
        append_rows(document.source, table, make_rows(table, suggestions.settings))
        say(f"Added {count} to {data}.")


def _split(texts: Texts, usage: str, names: Sequence[str] = ()) -> list[tuple[str, str]]:
    return [split_pair(text, usage, names) for text in texts or ()]


def _parse_bounds(table: Table, texts: Texts) -> Iterator[tuple[str, Any]]:
    """Parse each `FACTOR=LOW..HIGH`, where an end may be left out, or `FACTOR=LEVEL,LEVEL`."""
    for name, text in _split(texts, "--bounds as FACTOR=LOW..HIGH or FACTOR=LEVEL,LEVEL", table.frame.columns):
        is_category = table.column(name).kind == "category" and table.frame[table.column(name).name].count()
        yield name, [level.strip() for level in text.split(",")] if is_category else plans.parse_factor(text)


def _print_runs(suggestions: Suggestions) -> None:
    """Print how the experiment stands, and a line for each run. Its settings are in full, to be copied."""
    columns = [[cells.name, *cells_to_text(cells)] for cells in suggestions.settings]
    for i, name in enumerate(suggestions.responses):
        expected = suggestions.expected[:, 3 * i : 3 * i + 3]
        if expected[:, 0].count():
            texts = pl.DataFrame(list(map(cells_to_text, expected))).rows()
            columns.append([f"expected {name}", *(f"{value} ({low} to {high})" for value, low, high in texts)])
    print(suggestions.summary, end="\n\n")
    print_columns(list(zip(*columns, ["why", *suggestions.reasons], strict=True)))
