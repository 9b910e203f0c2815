"""Opening samples, tables and .rbf files, and saving a project."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import polars as pl

from rbfstudio.data.readers import read_table
from rbfstudio.data.table import Column, Habit, Kind, Table, known
from rbfstudio.errors import StudioError, unknown, warn
from rbfstudio.model import archive
from rbfstudio.model.diagnoses import Diagnosis
from rbfstudio.model.model import Model
from rbfstudio.model.readout import Readout
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.score import Score
from rbfstudio.model.splits import Split
from rbfstudio.plugin.catalogue import catalogue
from rbfstudio.plugin.method import spelled, split
from rbfstudio.project.samples import Sample, samples
from rbfstudio.project.state import Document, Run, State, versions

_SCORE = [field.name for field in fields(Score) if field.name != "target"]


def open_document(name: str | Path | TextIO | BinaryIO, **options: Any) -> Document:
    """A .rbf file, a table in any format, or, where there is no such file, a sample such as `moons:noise=0.3`.

    `options` are the keywords of `read_table`.
    """
    if not isinstance(name, str | Path):
        return Document(State(read_table(name, **options), Recipe()))
    path, word = Path(name).expanduser(), spelled(str(name).partition(":")[0].replace(" ", "-"))
    if word in samples() and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        return open_sample(samples()[word], split(str(name))[1])
    if str(name) == path.stem and not os.path.exists(path):  # noqa: PTH110
        raise unknown("file or sample", name, samples())
    if archive.holds(path):
        return _open_archive(path)
    return Document(State(read_table(path, **options), Recipe()), source=path)


def open_sample(sample: Sample, settings: Mapping[str, object] | None = None) -> Document:
    return Document(State(sample.table(settings), Recipe.of(sample.recipe), generated=settings or {}), sample=sample)


def open_rows(name: str | Path | BinaryIO, kinds: Mapping[str, Kind], **options: Any) -> Table:
    """Rows for a trained model, read with its own `kinds`. What reading them mended becomes a warning."""
    table = open_document(name, kinds=kinds, as_given=True, **options).state.table
    for note in table.notes:
        warn(note)
    return table


def tested_on(path: Path, table: Table) -> Split:
    """The split that scores a model of `table` on the rows of another file."""
    kinds = {column.name: known(column.kind, column.habit) for column in table.columns if column.role != "ignored"}
    return Split(test=open_rows(path, kinds), file=str(path.absolute()))


def refuse_overwriting(output: Path, *inputs: str | Path | None) -> None:
    if output.exists() and any(path and Path(path).exists() and output.samefile(path) for path in inputs):
        raise StudioError(f"{output} is also an input. Choose another file to write.")


def save_project(path: Path, state: State, runs: Sequence[Run], origin: archive.Record | None = None) -> None:
    runs = list(dict.fromkeys([*runs, *filter(None, [state.run])]))  # A network edited by hand is not among them.
    current = runs.index(state.run) if state.run else None
    with archive.writing(path, None if current is None else f"runs/{current}/model", "project") as writer:
        if origin:
            writer.put("origin", origin)
        # Each once, since a split may hold a whole test table.
        splits = list(dict.fromkeys([state.split, *(run.split for run in runs)]))
        entries = [
            {
                "recipe": run.recipe.settings(),
                "revision": run.revision,
                "seconds": run.seconds,
                "split": splits.index(run.split),
                "diagnoses": [asdict(diagnosis) for diagnosis in run.diagnoses],
                "by_hand": run.by_hand,
            }
            for run in runs
        ]
        writer.put(
            "project",
            {
                **_table_record(state.table),
                "revision": state.revision,
                "recipe": state.recipe.settings(),
                "splits": [{**each.settings(), "file": each.file} for each in splits],
                "runs": entries,
                "current": current,
                "readout": asdict(state.readout),
            },
        )
        for i, each in enumerate(splits):
            if each.test is not None:
                writer.put(f"tests/{i}", _table_record(each.test))
        for i, run in enumerate(runs):
            writer.put(f"runs/{i}/model", run.model.record())
            writer.put(f"runs/{i}/score", {name: getattr(run.score, name) for name in _SCORE} if run.score else {})


def _table_record(table: Table) -> archive.Record:
    return {
        "name": table.name,
        "table": table.frame,
        "columns": [asdict(column) for column in table.columns],
        "task": table.task,
        "notes": table.notes,
        "task_why": table.task_why,
    }


def _table_from(saved: archive.Record) -> Table:
    columns = tuple(Column(**column | {"habit": Habit(**column["habit"])}) for column in saved["columns"])
    frame = saved["table"][[column.name for column in columns]]
    return Table(frame, columns, saved["task"], saved["name"], tuple(saved["notes"]), saved["task_why"])


def _open_archive(path: Path) -> Document:
    with archive.reading(path) as reader:
        if not reader.manifest["project"]:
            return _around(Model.from_record(reader.get(reader.manifest["model"]), path.name), path)
        saved = reader.get(reader.manifest["project"])
        # A copy that was kept against a crash has a name that means nothing to the user.
        name = reader.get("origin")["name"] if "origin.json" in reader.zip.namelist() else path.name
        runs, splits = [], []
        for i, entry in enumerate(saved.get("splits", [{"file": ""}])):
            splits.append(Split(**entry, test=_table_from(reader.get(f"tests/{i}")) if entry["file"] else None))
        for i, entry in enumerate(saved["runs"]):
            model, scored = Model.from_record(reader.get(f"runs/{i}/model"), name), reader.get(f"runs/{i}/score")
            score = Score(model.target, **scored) if scored else None
            found = tuple(Diagnosis(**d | {"ignore": tuple(d["ignore"])}) for d in entry.get("diagnoses", ()))
            recipe, used = Recipe.of(entry["recipe"]), splits[entry.get("split", 0)]
            by_hand, plugins = entry.get("by_hand", ""), versions(model, catalogue())
            runs.append(Run(model, score, recipe, entry["revision"], entry["seconds"], used, found, by_hand, plugins))
        run = None if saved["current"] is None else runs[saved["current"]]
        table, recipe, readout = _table_from(saved), Recipe.of(saved["recipe"]), Readout(**saved.get("readout", {}))
        state = State(table, recipe, run, saved["revision"], split=splits[0], readout=readout)
        return Document(state, tuple(runs), path, None, path)


def _around(model: Model, path: Path) -> Document:
    """A model that was saved alone, with an empty table of its columns."""
    columns = [Column(field.name, field.kind, "input") for field in model.encoder.used]
    columns += [Column(field.name, field.kind, "target") for field in model.target.fields]
    types = {"number": pl.Float64, "date": pl.Date}
    frame = pl.DataFrame(schema={column.name: types.get(column.kind, pl.String) for column in columns})
    run = Run(model, None, model.recipe, 0, 0)
    return Document(State(Table(frame, tuple(columns), model.target.task, path.name), model.recipe, run), (run,), path)
