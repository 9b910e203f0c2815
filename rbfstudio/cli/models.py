"""The commands `train`, `evaluate` and `export`."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from rbfstudio.cli.costs import load_with_options, parse_costs
from rbfstudio.cli.options import Options
from rbfstudio.cli.terminal import capturing_output, input_source, print_columns, say, say_notes, with_progress
from rbfstudio.data.fields import format_number
from rbfstudio.data.writers.overwriting import check_output
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.evaluation import api
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.verdict import Verdict, make_verdict
from rbfstudio.export import formats
from rbfstudio.export.report.summary import ReportSummary, save_with_summary, summarise
from rbfstudio.model import archive
from rbfstudio.model.decisions import describe_costs, name_costs
from rbfstudio.model.model import Model, describe_unless_model, load
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.files import open_document, open_rows, read_test_split, refuse_overwriting
from rbfstudio.project.state import Document, Run, State
from rbfstudio.project.tables import apply_column_options
from rbfstudio.views.charts import build_charts


def state_from_options(data: str, options: Options) -> State:
    """Open the data, and apply the options over whatever recipe and split a sample or a project brings."""
    document = open_document(input_source(data), **options["reading"])
    columns, settings, split = (dict(options[group]) for group in ("columns", "recipe", "split"))
    kinds = {}
    for text in columns.pop("kind", ()):
        if "=" not in text:
            raise StudioError(f"Write --kind as COLUMN=KIND, not '{text}'.")
        name, _, kinds[name] = text.rpartition("=")
    table = apply_column_options(document, kinds=kinds, **columns)
    costs = settings.pop("costs", None)
    defaults = State(table, Recipe()) if settings.pop("fresh") else document.state
    if split.pop("in_order") and split.setdefault("time", True) is not True:
        raise StudioError("Give either --time or --in-order, not both.")
    test = split.pop("test", None)
    chosen = replace(read_test_split(test, table), **split) if test else defaults.split.with_changes(split)
    state = State(table, Recipe.from_settings(defaults.recipe.settings() | settings), split=chosen)
    if not (costs or state.recipe.costs):
        return state
    # A project's own costs for another target are dropped, but those that are typed must fit.
    target = state.build_dataset().target
    recipe = (
        replace(state.recipe, costs=name_costs(parse_costs(costs), target)) if costs else state.build_recipe(target)
    )
    return replace(state, recipe=recipe)


def train(data: str, options: Options, output: Path | None, report: bool, as_json: bool, force: bool) -> None:
    """Train and score a network, print the result, and save the model if there is an `output`."""
    if output:
        refuse_overwriting(output, input_source(data), options["split"].get("test"))
    with capturing_output():
        if output:
            check_model_output(output, force)
        state = state_from_options(data, options)
        run = with_progress(state.train())
    model, score, verdict = run.model, run.score, run.verdict
    assert score
    say_notes(state.table.notes, model.notes)  # Before saving, since one may say that the file reveals training rows.
    if output:
        with capturing_output():
            check_output(output, describe_unless_model, force)  # Training takes time, and the file may have changed.
        save_with_summary(model, summarise(model, score, state.table, verdict=verdict), output)
    if as_json:
        diagnoses = [asdict(diagnosis) for diagnosis in run.diagnoses]
        summary = _summary(model, score, verdict) | {"recipe": model.recipe.settings(), "diagnoses": diagnoses}
        print(json.dumps(summary, default=str))
    else:
        _print_result(verdict, score, in_detail=report)
    for diagnosis in run.diagnoses:
        say(f"Diagnosis: {diagnosis}")
    inputs = counted(len(model.encoder.used_fields), "input")
    say(f"\nMethod: {score.method}" if report else f"Method: {score.method}")
    if model.recipe.costs:
        say(f"Costs: {describe_costs(model.recipe.costs, model.target)}")
    say(f"Recipe: {model.recipe}")
    say(f"Learned {quoted(model.target.names)} from {inputs} and {counted(model.rows, 'row')} in {run.seconds:.1f} s.")
    say(f"Saved {output}." if output else "Add -o FILE.rbf to keep the model.")


def check_model_output(output: Path, force: bool) -> None:
    """Raise an error unless a model may be saved as `output`."""
    if not archive.is_rbf_file(output):
        raise StudioError(f"A model's file must end in .rbf, and {output} does not.")
    check_output(output, describe_unless_model, force)


def evaluate(model_file: Path, data: str, options: Options, weight: str | None, as_json: bool) -> None:
    """Print a saved model's score on the rows of `data`."""
    with capturing_output():
        model = load_with_options(model_file, options)
        rows = open_rows(input_source(data), model.encoder.kinds | model.target.kinds, **options["reading"])
        score = api.evaluate(model, rows, weight=weight)
    verdict = make_verdict(score)
    if as_json:
        print(json.dumps(_summary(model, score, verdict)))
    else:
        _print_result(verdict, score, in_detail=True)


def export(model_file: Path, output: Path, force: bool) -> None:
    """Export a saved model in the format that the suffix of `output` names."""

    def evidence() -> ReportSummary:
        document = open_document(model_file) if archive.is_rbf_file(model_file) else None
        return summarise_run(run, document) if document and (run := document.state.run) else summarise(model)

    refuse_overwriting(output, model_file)
    formats.check_destination(output, force)
    with capturing_output():
        model = load(model_file)
    if note := formats.get_privacy_warning(model, output):
        say(f"Note: {note}")
    with capturing_output():
        formats.write_export(model, output, evidence)
    say(f"Wrote {output}.")


def summarise_run(run: Run, document: Document) -> ReportSummary:
    """Summarise the current run of a project, or of a model that was saved alone."""
    state, outdated = document.state, document.state.score_outdated_reason
    if run.saved_summary:
        return replace(run.saved_summary, outdated=outdated)
    return summarise(run.model, run.score, state.table, bool(run.by_hand), outdated, document.source, run.verdict)


def _summary(model: Model, score: Score, verdict: Verdict) -> dict[str, Any]:
    """Return the verdict, the score and its plots as plain values, for JSON."""
    plots = {chart.title: chart.summary() for chart in build_charts(model, score)}
    return {"verdict": asdict(verdict)} | score.summary() | {"plots": plots}


def _print_result(verdict: Verdict, score: Score, in_detail: bool) -> None:
    """Print the verdict, a sentence to a line, and then the score."""
    print(*verdict.sentences, "", f"Score: {score}", sep="\n")
    if in_detail:
        _print_details(score)
    sys.stdout.flush()  # The messages that follow must not overtake it where both streams go to one file.


def _print_details(score: Score) -> None:
    """Print the score in detail: by class or target, the confusion matrix, and the inputs' importance."""
    target, tables = score.target, [score.details()]
    if target.labels:
        counts = zip(target.outputs, score.confusion, strict=True)
        tables.append([("true \\ predicted", *target.outputs), *((name, *map(str, line)) for name, line in counts)])
    if score.importance:
        headings = [score.importance_label]
        if len(target.names) > 1:
            headings = [f"{name}: {score.importance_label}" for name in target.names]
        as_text: Callable[[float], str] = "{:z.4f}".format if target.labels else format_number
        lines = [(name, *map(as_text, np.ravel(loss))) for name, loss in score.importance.items()]
        tables.append([("input", *headings), *lines])
    for table in tables:
        print()
        print_columns(table)
