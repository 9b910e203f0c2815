"""What must hold of any file: it is refused with a message that names it, or what it gives then works."""

import io
import json
from contextlib import suppress

import numpy as np

import rbfstudio as rbf
from rbfstudio.errors import collecting_warnings
from rbfstudio.explore.profiles import compute_profile
from rbfstudio.explore.space import Space
from rbfstudio.export import formats
from rbfstudio.export.report.summary import summarise
from rbfstudio.model.decisions import describe_costs
from rbfstudio.project import backups
from rbfstudio.project.files import open_document
from rbfstudio.project.project import Project
from rbfstudio.project.records import save_project
from rbfstudio.views.charts import build_charts
from rbfstudio.views.scene import build_scene


def judge(path, rng):
    """Says "refused" or "used". Any exception is a fault."""
    name = "pasted rows" if path.suffix == ".pasted" else path.name
    with collecting_warnings():
        try:
            document = _open(path)
            kept = document.state.model and summarise(document.state.model, source=path)
        except rbf.StudioError as error:
            assert name in str(error), f"the message does not name the file: {error}"
            return "refused"
        state, scratch = document.state, path.with_name("scratch.rbf")
        for run in document.runs:
            _use_run(run, state, scratch)
        if state.model:
            with suppress(rbf.StudioError):
                formats.write_export(
                    state.model, scratch.with_suffix(rng.choice([".html", ".html", ".py", ".c"])), lambda: kept
                )
        _use_state(document, scratch, rng)
    return "used"


def _open(path):
    if path.suffix == ".pasted":
        return open_document(io.StringIO(path.read_bytes().decode(errors="replace")))
    return backups.recover_backup(path) if path.stem == "backup" else open_document(path)


def _use_state(document, scratch, rng):
    project, state, table = Project(document), document.state, document.state.table
    _show(
        project.name,
        state.outdated_reason,
        state.recipe,
        state.split,
        *state.missing_plugin_messages,
        *table.notes,
        *table.frame.rows(),
    )
    assert [column.name for column in table.columns] == table.frame.columns
    with suppress(rbf.StudioError):
        scene = build_scene(table, state.task, state.model)
        _show(
            scene.colour_range,
            scene.wrong_rows,
            *(
                field.format_value(v)
                for field, v in zip(scene.fields, scene.values[:1].ravel(), strict=False)
                if v == v
            ),
        )
    with suppress(rbf.StudioError):
        model = rbf.train(table, preset="classic", units=2, clustering="first-rows")
        assert np.isfinite(model.outputs(table)).all()
        summarise(model, table=table)
    if document.runs:
        with suppress(rbf.StudioError):
            state.build_folds()
        for diagnosis in document.runs[0].diagnoses:
            with suppress(rbf.StudioError):
                project.apply_fix(diagnosis)
    if document.runs or rng.random() < 0.3:
        save_project(scratch, state, document.runs)
        assert open_document(scratch).state.table.frame.equals(table.frame)


def _use_run(run, state, scratch):
    model, score = run.model, run.score
    _show(
        run.outcome,
        f"{run.seconds:.1f}",
        model,
        model.unusable_reason,
        *model.notes,
        *(d.advice for d in run.diagnoses),
    )
    _show(
        *state.readout.get_output_names(model.target), state.readout.get_default_threshold(model.target, model.baseline)
    )
    if score:
        _show(score, score.method, score.details(), json.dumps(score.summary()))
    for output in range(len(model.target.names)):
        build_charts(model, score, output)
    if not model.unusable_reason:
        assert np.isfinite(model.compute_outputs_from_values(np.full((1, len(model.encoder.fields)), np.nan))).all()
        model.encoder.decode(model.network.centres)
        with suppress(rbf.StudioError):
            model.annotate(state.table)
        with suppress(rbf.StudioError):
            typical = {field.name: [None] for field in model.encoder.fields}
            assert np.isfinite(model.explain(typical, model.target.outputs[0]).to_numpy()).all()
        with suppress(rbf.StudioError):
            space = Space(model)
            assert np.isfinite(compute_profile(space, space.typical, points=3).prediction).all()
        if model.intervals:
            bounds = model.compute_bounds_from_values(np.full((1, len(model.encoder.fields)), np.nan))
            assert (bounds[..., 0] <= bounds[..., 1]).all()
        _show(model.no_intervals_reason, describe_costs(model.recipe.costs, model.target))
        model.save(scratch, force=True)


def _show(*things):
    """As a terminal or a window would."""
    return " ".join(map(str, things)).encode()
