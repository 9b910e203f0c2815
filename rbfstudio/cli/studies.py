"""The commands `sweep`, `compare` and `runs`."""

import json
from pathlib import Path

from rbfstudio.cli.models import state_from_options
from rbfstudio.cli.options import Options
from rbfstudio.cli.terminal import capturing_output, print_columns, say, say_notes, with_progress
from rbfstudio.errors import StudioError, counted
from rbfstudio.evaluation.baselines import run_comparison
from rbfstudio.evaluation.sweep import run_sweep
from rbfstudio.evaluation.trials import Trials
from rbfstudio.project.files import open_document
from rbfstudio.project.scripts import to_python_script, to_shell_command


def sweep(data: str, options: Options, setting: str, values: list[str], as_json: bool) -> None:
    """Score one setting at each of the `values`, and print the table."""
    with capturing_output():
        state = state_from_options(data, options)
        trials = with_progress(run_sweep(state.build_folds(), state.recipe, setting, values))
    say_notes(state.table.notes)
    _print_trials(trials, as_json)


def compare(data: str, options: Options, as_json: bool) -> None:
    """Score the recipe beside the baseline models, and print the table."""
    with capturing_output():
        state = state_from_options(data, options)
        trials = with_progress(run_comparison(state.build_folds(), state.recipe))
    say_notes(state.table.notes)
    _print_trials(trials, as_json)


def runs(file: Path, python: int | None, command: int | None) -> None:
    """List a project's runs, or print the Python or the command that repeats the run with the given number."""
    with capturing_output():
        document = open_document(file)
    if not (saved_runs := document.runs):
        raise StudioError(f"{file} holds no runs. They are kept in a project that the window has saved.")
    if python is None and command is None:
        lines = []
        for i, run in enumerate(saved_runs, 1):
            score = run.outcome
            if changed := document.state.changed_since(run):
                score += f" (out of date: the {changed} changed)"
            lines.append((i, score, f"{run.seconds:.1f} s", run.split, run.model.recipe))
        print_columns([("run", "score", "time", "split", "recipe"), *lines])
    for number, script in ((python, to_python_script), (command, to_shell_command)):
        if number is not None:
            if not 1 <= number <= len(saved_runs):
                raise StudioError(f"There is no run {number}: {file} holds {counted(len(saved_runs), 'run')}.")
            with capturing_output():
                text = script(document, saved_runs[number - 1])
            print(text, end="")


def _print_trials(trials: Trials, as_json: bool) -> None:
    say(trials.conclusion)
    print(json.dumps(trials.summary()) if as_json else trials)
