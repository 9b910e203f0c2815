"""`sweep`, `compare` and `runs`."""

import json
from pathlib import Path

from rbfstudio.cli.models import state_of
from rbfstudio.cli.options import Options
from rbfstudio.cli.terminal import print_columns, say, say_notes, with_progress, working
from rbfstudio.errors import StudioError, counted
from rbfstudio.evaluation.baselines import comparing
from rbfstudio.evaluation.sweep import sweeping
from rbfstudio.evaluation.trials import Trials
from rbfstudio.project.files import open_document
from rbfstudio.project.scripts import as_command, as_python


def sweep(data: str, options: Options, setting: str, values: list[str], as_json: bool) -> None:
    with working():
        state = state_of(data, options)
        trials = with_progress(sweeping(state.folds(), state.recipe, setting, values))
    say_notes(state.table.notes)
    _show(trials, as_json)


def compare(data: str, options: Options, as_json: bool) -> None:
    with working():
        state = state_of(data, options)
        trials = with_progress(comparing(state.folds(), state.recipe))
    say_notes(state.table.notes)
    _show(trials, as_json)


def runs(file: Path, python: int | None, command: int | None) -> None:
    with working():
        document = open_document(file)
    if not (found := document.runs):
        raise StudioError(f"{file} holds no runs. They are kept in a project that the window has saved.")
    if python is None and command is None:
        lines = []
        for i, run in enumerate(found, 1):
            score = run.outcome
            if changed := document.state.changed_since(run):
                score += f" (out of date: the {changed} changed)"
            lines.append((i, score, f"{run.seconds:.1f} s", run.split, run.model.recipe))
        print_columns([("run", "score", "time", "split", "recipe"), *lines])
    for number, script in ((python, as_python), (command, as_command)):
        if number is not None:
            if not 1 <= number <= len(found):
                raise StudioError(f"There is no run {number}: {file} holds {counted(len(found), 'run')}.")
            with working():
                text = script(document, found[number - 1])
            print(text, end="")


def _show(trials: Trials, as_json: bool) -> None:
    say(trials.conclusion)
    print(json.dumps(trials.summary()) if as_json else trials)
