"""Saving a project as the records of a .rbf file, and opening it again."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import polars as pl

from rbfstudio.data.inference.kinds import convert_cells
from rbfstudio.data.table import Column, Table, is_polars_pattern
from rbfstudio.evaluation.splits import Split
from rbfstudio.export.report.summary import ReportSummary, read_summary, write_summary
from rbfstudio.model import archive
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.schema import as_record, read_dataclass, read_notes, read_value, require
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.project.score_records import read_score, read_studies, write_score, write_study
from rbfstudio.project.state import Document, Run, State, find_plugin_versions, merge_runs
from rbfstudio.views.explore.goal_spec import GoalSpec
from rbfstudio.views.explore.remembered import Remembered
from rbfstudio.views.readout import Readout

_DTYPES_WHEN_EMPTY = {"number": pl.Float64, "date": pl.Date}


def save_project(path: Path, state: State, runs: Sequence[Run]) -> None:
    """Write a state and a history of runs as a .rbf file."""
    save_document(path, Document(state, tuple(runs)))


def save_document(path: Path, document: Document, origin: archive.Record | None = None) -> None:
    """Write a whole project as a .rbf file. For a backup, `origin` says where the work came from."""
    state, studies = document.state, document.studies
    # A network that was edited by hand is not among the runs.
    runs = merge_runs(document.runs, state.run)
    current = runs.index(state.run) if state.run else None
    with archive.writing(path, None if current is None else f"runs/{current}/model", "project") as writer:
        if origin:
            writer.put("origin", origin)
        # Each split is saved once, since it may hold a whole test table.
        splits = list(dict.fromkeys([state.split, *(run.split for run in runs), *(s.split for s in studies.values())]))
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
                "remembered": [asdict(settings) for settings in state.remembered],
                "goal": asdict(state.goal),
            },
        )
        for i, each in enumerate(splits):
            if each.test is not None:
                writer.put(f"tests/{i}", _table_record(each.test))
        for i, run in enumerate(runs):
            writer.put(f"runs/{i}/model", run.model.to_record())
            writer.put(f"runs/{i}/score", write_score(run.score) if run.score else {})
            if run.score and run.score.new_clumps:
                writer.put(f"runs/{i}/new_clumps", write_score(run.score.new_clumps))
            if run.saved_summary:
                write_summary(writer, f"runs/{i}/evidence", run.model, run.saved_summary)
        for kind, study in studies.items():
            write_study(writer, kind, study, splits)


def _table_record(table: Table) -> archive.Record:
    return {
        "name": table.name,
        "table": table.frame,
        "columns": [as_record(column) for column in table.columns],
        "task": table.task,
        "notes": table.notes,
        "public_notes": [note.public for note in table.notes],
        "note_codes": [note.code for note in table.notes],
        "task_why": table.task_why,
    }


def open_archive(path: Path) -> Document:
    """Open a .rbf file, whether it holds a project or a model alone."""
    with archive.reading(path) as reader:
        if not reader.manifest["project"]:
            model = Model.from_record(reader.get(reader.manifest["model"]), path.name)
            return _document_for_model(model, read_summary(reader, "evidence", model), path)
        defaults: archive.Record = {"splits": [{"file": ""}], "readout": {}, "remembered": [], "goal": {}}
        saved = defaults | reader.get(reader.manifest["project"])
        # A copy that was kept against a crash has a name that means nothing to the user.
        name = read_value(reader.get("origin"), "name", str) if reader.has("origin") else path.name
        splits = [
            read_dataclass(Split, entry, test=_read_table(reader.get(f"tests/{i}")) if entry["file"] else None)
            for i, entry in enumerate(saved["splits"])
        ]
        runs = [_read_run(reader, f"runs/{i}", entry, splits, name) for i, entry in enumerate(saved["runs"])]
        current, revision = read_value(saved, "current", int | None), read_value(saved, "revision", int)
        table, recipe, readout = (
            _read_table(saved),
            Recipe.from_settings(saved["recipe"]),
            read_value(saved, "readout", Readout),
        )
        for run in runs:
            if run.score and run.score.on != "test" and run.revision == revision and not run.by_hand:
                require(run.score.rows.max() < len(table), "a score is of rows that the table does not have")
        state = State(table, recipe, None if current is None else runs[current], revision, {}, splits[0], readout)
        state = replace(state, remembered=read_value(saved, "remembered", tuple[Remembered, ...]))
        state = replace(state, goal=read_value(saved, "goal", GoalSpec))
        return Document(state, tuple(runs), path, None, path, studies=read_studies(reader, splits))


def _read_table(saved: archive.Record) -> Table:
    """Read a table's record."""
    columns = tuple(read_dataclass(Column, column) for column in saved["columns"])
    by_name = {cells.name: cells for cells in saved["table"]}
    frame = pl.DataFrame({column.name: _read_cells(column, by_name) for column in columns})
    require(frame.width == len(columns), "two columns have the same name")
    plain = {key: saved[key] for key in ("task", "name", "task_why")}
    notes = read_notes(saved)
    return read_dataclass(Table, plain, frame=frame, columns=columns, notes=notes)


def _read_cells(column: Column, by_name: Mapping[str, pl.Series]) -> pl.Series:
    """Return a column's saved cells, checking that they are of its kind."""
    require(column.name in by_name and not is_polars_pattern(column.name), f"the column '{column.name}' is missing")
    cells = by_name[column.name]
    number, text = cells.dtype.is_numeric(), cells.dtype == pl.String
    fits = {
        "number": number,
        "date": cells.dtype in (pl.Date, pl.Datetime),
        "category": number or text or cells.dtype == pl.Boolean,
        "text": text,
    }
    if not fits[column.kind]:
        require(not cells.count(), f"the {column.kind} column '{column.name}' holds {cells.dtype}")
        return pl.Series(column.name, [None] * len(cells), _DTYPES_WHEN_EMPTY.get(column.kind, pl.String))
    return cells if text else convert_cells(cells, column.kind)


def _read_run(reader: archive.Reader, name: str, entry: archive.Record, splits: Sequence[Split], file: str) -> Run:
    """Read the run whose records start with `name`. `file` names the file in messages."""
    model, scored = Model.from_record(reader.get(f"{name}/model"), file), reader.get(f"{name}/score")
    score = read_score(scored, model.target) if scored else None
    if score and reader.has(f"{name}/new_clumps"):
        score = replace(score, new_clumps=read_score(reader.get(f"{name}/new_clumps"), model.target))
    return read_dataclass(
        Run,
        entry,
        model=model,
        score=score,
        recipe=Recipe.from_settings(entry["recipe"]),
        split=splits[entry.get("split", 0)],
        plugins=find_plugin_versions(model, current_registry()),
        saved_summary=read_summary(reader, f"{name}/evidence", model),
    )


def _document_for_model(model: Model, summary: ReportSummary | None, path: Path) -> Document:
    """Make a document for a model that was saved alone, with an empty table of its columns."""
    named = {field.name: Column(field.name, field.kind, "input") for field in model.encoder.used_fields}
    # A target that was given apart from the inputs may share its name with one.
    named |= {field.name: Column(field.name, field.kind, "target") for field in model.target.fields}
    columns = named.values()
    frame = pl.DataFrame(schema={column.name: _DTYPES_WHEN_EMPTY.get(column.kind, pl.String) for column in columns})
    run = Run(model, None, model.recipe, 0, 0, saved_summary=summary)
    return Document(State(Table(frame, tuple(columns), model.target.task, path.name), model.recipe, run), (run,), path)
