"""The commands `predict`, `explain` and `decide`, which use a saved model."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from rbfstudio.cli.costs import apply_decision_options, load_with_options
from rbfstudio.cli.models import check_model_output, summarise_run
from rbfstudio.cli.options import Options
from rbfstudio.cli.terminal import capturing_output, input_source, print_columns, say, say_notes
from rbfstudio.data.fields import format_number
from rbfstudio.data.table import Table
from rbfstudio.data.writers.overwriting import check_output
from rbfstudio.data.writers.tables import find_writer, write_csv, write_frame
from rbfstudio.errors import StudioError, collecting_warnings, counted, quoted, warn
from rbfstudio.export.earlier_predictions import describe_unless_predictions
from rbfstudio.export.report.summary import save_with_summary
from rbfstudio.model import annotation
from rbfstudio.model.decisions import NO_COSTS, describe_costs
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model, load
from rbfstudio.model.reasons.explainer import describe_value, format_share
from rbfstudio.project.files import open_document, open_rows, refuse_overwriting


def predict(
    model_file: Path, data: str, options: Options, output: Path | None, level: float | None, reasons: bool, force: bool
) -> None:
    """Write the rows of `data` with their predictions, to `output` or else to the standard output."""
    _check_table_output(output, data, model_file, force)
    with capturing_output():
        model = load_with_options(model_file, options)
        if level is not None and model.no_intervals_reason:
            raise StudioError(f"--level cannot be used. {model.no_intervals_reason}")
        rows = open_rows(input_source(data), model.encoder.kinds, **options["reading"])
        frame = model.annotate(rows, DEFAULT_LEVEL if level is None else level, reasons)
    if model.no_intervals_reason and not model.target.labels:
        say(f"Note: {model.no_intervals_reason}")
    _write_table(frame, output)


def explain(
    model_file: Path, data: str, options: Options, output: Path | None, row: int | None, label: str | None, force: bool
) -> None:
    """Write each column's share of every row's prediction as a table, or print those of one `row` for reading."""
    _check_table_output(output, data, model_file, force)
    with capturing_output():
        model = load_with_options(model_file, options)
        if label is None and len(model.target.names) > 1:
            raise StudioError(f"This model has several targets. Name one with --label: {quoted(model.target.names)}.")
        table = open_rows(input_source(data), model.encoder.kinds, **options["reading"])
        if row is not None:
            if not 1 <= row <= len(table):
                raise StudioError(f"There is no row {row}: {table.name} has {counted(len(table), 'row')}.")
            table = replace(table, frame=table.frame[row - 1], notes=())
        with collecting_warnings() as warnings:
            frame = _build_shares(model, table, label)
        for warning in warnings:
            warn(warning if row is None else warning.replace("Row 1:", f"Row {row}:", 1))
    if row is None or output:
        _write_table(frame, output)
    else:
        with collecting_warnings():
            _print_shares(model, table, label, frame.row(0))


def decide(model_file: Path, options: Options, output: Path | None, force: bool) -> None:
    """Print how a model chooses its class, with any new costs or threshold, and save it if there is an `output`."""
    with capturing_output():
        if output:
            check_model_output(output, force)
        original = load(model_file)
        if not original.target.labels:
            raise StudioError(f"{model_file} predicts numbers, so it has no classes to decide between.")
        model, document = apply_decision_options(original, options), open_document(model_file)
        assert document.state.run
        run = document.state.run.with_costs(model.recipe.costs)
        # A model that was saved alone keeps its summary, which is shown as out of date while the costs differ.
        summary = run.saved_summary or summarise_run(run, document)
    print(describe_costs(model.recipe.costs, model.target) or NO_COSTS)
    if run.score:
        print(f"Score: {run.score}")
    sys.stdout.flush()
    shown = ("balanced-costs", "centres-are-rows") if output else ("balanced-costs",)
    say_notes((), [note for note in model.notes if note.code in shown])
    if output:
        save_with_summary(model, summary, output)
        say(f"Saved {output}.")
    elif model.recipe.costs != original.recipe.costs:
        say("Add -o FILE.rbf to keep the change.")


def _build_shares(model: Model, table: Table, label: str | None) -> pl.DataFrame:
    """Return the shares as `Model.explain` does, followed by the prediction and any probabilities."""
    shares, outputs, target = model.explain(table, label), model.outputs(table), model.target
    if target.labels:
        columns = annotation.build_prediction_columns(target, target.classes[model.decide(outputs)])
        columns += annotation.build_probability_columns(target, model.network.probabilities(outputs))
    else:
        columns = [pl.Series("prediction", outputs[:, model.explainer.choose_outputs(label, None)])]
    return annotation.append_columns(shares, columns)


def _print_shares(model: Model, table: Table, label: str | None, cells: tuple[float, ...]) -> None:
    """Print one row's prediction, and the steps from a typical row to it. `cells` is its row of `_build_shares`."""
    target, fields, values = model.target, model.encoder.fields, model.encoder.read(table)[0]
    is_class = bool(target.labels)
    decided = model.decide(model.outputs(table)) if is_class else None
    name = target.outputs[int(np.ravel(model.explainer.choose_outputs(label, decided))[0])]
    base, shares = cells[0], np.array(cells[1 : len(fields) + 1])
    as_text = "{:.1%}".format if is_class else format_number
    if decided is not None:
        print(f"Prediction: {target.outputs[decided[0]]}")
        if model.recipe.costs:
            print(describe_costs(model.recipe.costs, target))
        print()
    lines = [("", f"probability of '{name}'" if is_class else name), ("typical row", as_text(base))]
    for i in np.argsort(-abs(shares), kind="stable"):
        lines.append((describe_value(fields[i], values[i]), format_share(shares[i], is_class) if shares[i] else "0"))
    print_columns([*lines, ("this row", as_text(base + shares.sum()))])


def _check_table_output(output: Path | None, data: str, model_file: Path, force: bool) -> None:
    if output:
        refuse_overwriting(output, input_source(data), model_file)
        find_writer(output)
        check_output(output, describe_unless_predictions, force)


def _write_table(frame: pl.DataFrame, output: Path | None) -> None:
    if output:
        write_frame(frame, output)
        say(f"Wrote {counted(len(frame), 'row')} to {output}.")
    else:
        write_csv(frame, sys.stdout.buffer)
        sys.stdout.buffer.flush()
