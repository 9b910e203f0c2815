"""An unchanged copy of a built-in plugin behaves as the original does, because nothing depends on its name."""

import pytest

import rbfstudio as rbf
from rbfstudio.core.editing import unit_edits
from rbfstudio.core.stream import run_steps
from rbfstudio.data.dataset import dataset_from_table
from rbfstudio.data.sources import as_table
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.authoring import create_plugin_file, plugins_in
from rbfstudio.plugin.discovery import current_registry, make_built_in_registry
from rbfstudio.training.pipeline import train_stepwise
from rbfstudio.training.refitting import Refitting
from rbfstudio.views import inspector
from rbfstudio.views.history import History
from rbfstudio.views.playback import build_frames
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import build_scene
from rbfstudio.views.worked_formulas import build_worked_example

SETTINGS = {"lms": ":passes=2", "perceptron": ":passes=2", "ols": ":goal=0.03", "neighbours": ":p=3,average=mean"}


def observe(table, recipe):
    """Return all that a user sees of training, of playing it back, of inspecting a unit and of dragging it."""
    history = History()
    model = run_steps(train_stepwise(dataset_from_table(table), recipe), lambda step, _: history.add(step))
    scene, readout = build_scene(table, table.task, model), Readout()
    frames = build_frames(history.steps, model)
    refitting = Refitting(model, recipe, scene.values, scene.y_true, None)
    drag, moved = (
        refitting.make_drag_refitter(0),
        unit_edits.move_unit(model.network, 0, model.network.centres[0] + 0.3),
    )
    return {
        "probabilities": model.predict_proba(table).tolist(),
        "search": [frame.caption for frame in frames if frame.stage == "widths"],
        "playback": [(frame.event, build_worked_example(frame, frame.to_scene(scene), readout)) for frame in frames],
        "inspector": inspector.inspect_unit(scene, 0, readout),
        "drag": (type(drag), drag(moved).coefficients.tolist()),
        "release": run_steps(refitting.build_edited_model(moved, refit_weights=True)).network.coefficients.tolist(),
    }


@pytest.mark.parametrize(("kind", "name"), make_built_in_registry().plugins)
def test_a_copy_behaves_as_the_original(plugin_folder, graded, kind, name):
    current_registry().adopt(*plugins_in(create_plugin_file(kind, f"my-{name}", copy=name)))
    table = as_table(graded.head(40))
    # `quick` searches for a width, and `pnn` puts a unit on every row.
    preset = "pnn" if name in ("all", "targets") else "quick"
    units = None if kind == "clustering" else 5
    original, copy = (
        observe(table, Recipe(preset, units=units, **{kind: text + SETTINGS.get(name, "")}))
        for text in (name, f"my-{name}")
    )
    assert copy == original


def test_a_changed_average_is_not_worked_out_as_the_original_one(plugin_folder, graded):
    path = create_plugin_file("widths", "wider", copy="neighbours")
    path.write_text(path.read_text("utf-8").replace("asarray(widths)", "asarray(2 * widths)"), "utf-8")
    current_registry().adopt(*plugins_in(path))
    playback = observe(as_table(graded.head(40)), Recipe("classic", widths="wider"))["playback"]
    assert "from the distances" in dict(playback)["size"][1]


def test_a_trait_must_name_a_numeric_setting():
    with pytest.raises(rbf.StudioError, match="'penalty' must be the name of one of the function's numeric settings"):
        rbf.solver(penalty="alpha")(lambda design, strength=1.0: design.start)


def test_a_solver_whose_penalty_is_on_auto_must_report_its_error(plugin_folder, wave):
    @rbf.solver(penalty="alpha")
    def silent(design, alpha: float | None = None):
        return design.start

    with pytest.raises(rbf.StudioError, match="'silent' gave no error"):
        rbf.train(*wave, preset="quick", solver=silent)
