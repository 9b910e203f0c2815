"""What must hold of any file: it is refused with a message that names it, or what it gives then works."""

import io
import json
from contextlib import suppress

import numpy as np

import rbfstudio as rbf
from rbfstudio.errors import listening
from rbfstudio.export import formats
from rbfstudio.export.report.summary import gather
from rbfstudio.project import backups
from rbfstudio.project.files import open_document, save_project
from rbfstudio.project.project import Project
from rbfstudio.views.charts import charts
from rbfstudio.views.scene import survey


def judge(path, rng):
    """Says "refused" or "used". Any exception is a fault."""
    name = "pasted rows" if path.suffix == ".pasted" else path.name
    with listening():
        try:
            document = _open(path)
            kept = document.state.model and gather(document.state.model, source=path)
        except rbf.StudioError as error:
            assert name in str(error), f"the message does not name the file: {error}"
            return "refused"
        state, scratch = document.state, path.with_name("scratch.rbf")
        for run in document.runs:
            _use_run(run, state, scratch)
        if state.model:
            with suppress(rbf.StudioError):
                formats.write(
                    state.model, scratch.with_suffix(rng.choice([".html", ".html", ".py", ".c"])), lambda: kept
                )
        _use_state(document, scratch, rng)
    return "used"


def _open(path):
    if path.suffix == ".pasted":
        return open_document(io.StringIO(path.read_bytes().decode(errors="replace")))
    return backups.recover(path) if path.stem == "backup" else open_document(path)


def _use_state(document, scratch, rng):
    project, state, table = Project(document), document.state, document.state.table
    _show(project.name, state.outdated, state.recipe, state.split, *state.missing, *table.notes, *table.frame.rows())
    assert [column.name for column in table.columns] == table.frame.columns
    with suppress(rbf.StudioError):
        scene = survey(table, state.task, state.model)
        _show(
            scene.scale,
            scene.wrong,
            *(field.text(v) for field, v in zip(scene.fields, scene.values[:1].ravel(), strict=False) if v == v),
        )
    with suppress(rbf.StudioError):
        model = rbf.train(table, preset="classic", units=2, clustering="first-rows")
        assert np.isfinite(model.outputs(table)).all()
        gather(model, table=table)
    if document.runs:
        with suppress(rbf.StudioError):
            state.folds()
        for diagnosis in document.runs[0].diagnoses:
            with suppress(rbf.StudioError):
                project.fix(diagnosis)
    if document.runs or rng.random() < 0.3:
        save_project(scratch, state, document.runs)
        assert open_document(scratch).state.table.frame.equals(table.frame)


def _use_run(run, state, scratch):
    model, score = run.model, run.score
    _show(run.outcome, f"{run.seconds:.1f}", model, model.lack, *model.notes, *(d.advice for d in run.diagnoses))
    _show(*state.readout.names(model.target), state.readout.usual_threshold(model.target, model.baseline))
    if score:
        _show(score, score.method, score.details(), json.dumps(score.summary()))
    for output in range(len(model.target.names)):
        charts(model, score, output)
    if not model.lack:
        assert np.isfinite(model.respond(np.full((1, len(model.encoder.fields)), np.nan))).all()
        model.encoder.decode(model.network.centres)
        with suppress(rbf.StudioError):
            model.annotate(state.table)
        model.save(scratch, force=True)


def _show(*things):
    """As a terminal or a window would."""
    return " ".join(map(str, things)).encode()
