"""`train`, `predict` and `evaluate`."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from rbfstudio.cli.terminal import print_columns, say, source, with_progress, working
from rbfstudio.data.roles import with_targets
from rbfstudio.data.writers import write_csv, write_frame
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.model import api, archive
from rbfstudio.model.model import load
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.files import open_document, open_rows, refuse_overwriting
from rbfstudio.project.state import State


def train(
    data: str,
    reading: Mapping[str, object],
    targets: list[str] | None,
    output: Path | None,
    settings: Mapping[str, object],
) -> None:
    if output:
        refuse_overwriting(output, data)
        if not archive.holds(output):
            raise StudioError(f"A model's file must end in .rbf, and {output} does not.")
        if not output.parent.is_dir():
            raise StudioError(f"Cannot write {output}: there is no folder {output.parent}.")
    with working():
        state = open_document(source(data), **reading).state
        table = with_targets(state.table, targets) if targets else state.table
        run = with_progress(State(table, Recipe.of(state.recipe.settings() | dict(settings))).train())
    model = run.model
    if output:
        model.save(output)
    for note in model.notes:
        say(f"Note: {note}")
    inputs = counted(len(model.encoder.used), "input")
    say(f"Learned {quoted(model.target.names)} from {inputs} and {counted(model.rows, 'row')} in {run.seconds:.1f} s.")
    say(f"Recipe: {model.recipe}")
    print(run.score)
    say(f"Saved {output}." if output else "Add -o FILE.rbf to keep the model.")


def predict(model_file: Path, data: str, reading: Mapping[str, object], output: Path | None) -> None:
    if output:
        refuse_overwriting(output, data, model_file)
    with working():
        model = load(model_file)
        frame = model.annotate(open_rows(source(data), model.encoder.kinds, **reading))
    if output:
        write_frame(frame, output)
        say(f"Wrote {counted(len(frame), 'row')} to {output}.")
    else:
        write_csv(frame, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def evaluate(model_file: Path, data: str, reading: Mapping[str, object], as_json: bool) -> None:
    with working():
        model = load(model_file)
        score = api.evaluate(model, open_rows(source(data), model.encoder.kinds | model.target.kinds, **reading))
    if as_json:
        print(json.dumps(score.summary()))
        return
    print(score, end="\n\n")
    print_columns(score.details())
