"""What each picture shows. A walk's scene follows the steps of its page in docs/walks."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from rbfstudio.data.writers.tables import write_frame
from rbfstudio.project.selection import Selection
from scripts.screenshot.camera import Camera


def show_overview(camera: Camera) -> None:
    """The Build and Explore pages, for the README."""
    camera.window.resize(1440, 860)
    camera.open("penguins")
    camera.window.studio.select(Selection(rows=(4,)))
    camera.take("window")

    camera.open("reaction")
    camera.press("profiler")
    camera.press("best settings")
    camera.take("explore")


def teach(camera: Camera) -> None:
    """A small network in presentation mode, its playback, and a lesson."""
    window = camera.window
    camera.open("moons")
    window.studio.project.edit_recipe(units=8)
    camera.press("train")
    camera.press("presentation")
    window.studio.select(Selection(rows=(1,)))
    camera.take("walks/teaching-network")

    window.studio.select(Selection())
    for _ in range(3):
        camera.press("step")
    camera.take("walks/teaching-steps")

    camera.press("close steps")
    camera.press("lesson xor-two-units")
    camera.take("walks/teaching-lesson")


def model_a_spreadsheet(camera: Camera) -> None:
    """The verdict, a cost, and the reasons for one row of a file."""
    window = camera.window
    camera.open("breast-cancer")
    camera.press("page Results")
    camera.take("walks/spreadsheet-verdict")

    camera.press("decision")
    camera.enter(window.results.decision.form.fields["malignant"], "10")
    camera.take("walks/spreadsheet-cost")

    path = camera.folder / "biopsies.csv"
    write_frame(window.studio.state.table.frame, path)
    camera.press("page Predict")
    window.storage.predict(path)
    camera.wait()
    grid = window.predict.predictions.grid
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=grid.visualRect(grid.model().index(1, 0)).center())
    camera.take("walks/spreadsheet-reasons")


def find_best_settings(camera: Camera) -> None:
    """A plan, the suggested runs, and the profiler at the optimum."""
    explore = camera.window.explore
    camera.open("reaction")
    camera.press("new experiment")
    for text in ["heat", "", "50", "90", "time", "W", "10", "60", "catalyst", "L", "A, B, C"]:  # W and L pick kinds.
        QTest.keyClicks(QApplication.focusWidget(), text)
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    explore.next_runs.plan_form.responses.setText("yield, impurity")
    camera.take("walks/best-settings-plan")

    explore.next_runs.stop_planning()
    camera.wait()
    camera.enter(explore.next_runs.experiment.form.constraints.lines[-1].box, "impurity <= 2")
    camera.take("walks/best-settings-runs")

    camera.press("model runs")
    camera.press("best settings")
    camera.take("walks/best-settings-profiler")


def try_a_basis(camera: Camera) -> None:
    """A new basis beside its network, and its ranking."""
    camera.open("curve")
    camera.press("new basis")
    workshop = camera.window.plugins.open_workshop()
    camera.enter(workshop.new_plugin_bar.name_edit, "mesa")
    editor = workshop.source_pane.editor
    for old, new in [("r²", "r⁴"), ("r**2", "r**4")]:
        if not editor.find(old):
            raise LookupError(f"The template of a basis no longer has {old}.")
        editor.insertPlainText(new)
    camera.press("train with plugin")
    camera.take("walks/new-basis-editor")

    camera.press("rank plugin")
    camera.take("walks/new-basis-ranking")


SCENES: dict[str, Callable[[Camera], None]] = {
    "overview": show_overview,
    "teaching": teach,
    "spreadsheet": model_a_spreadsheet,
    "best-settings": find_best_settings,
    "new-basis": try_a_basis,
}
