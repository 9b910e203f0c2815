"""A monkey test: a random user whose walk replays exactly from its seed.

`WANDER=20x500 pytest tests/gui/wandering` makes twenty walks of 500 actions. A failed walk prints its actions.
"""

import gc
import os
import random
import threading
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMessageBox
from shiboken6 import isValid

from rbfstudio.data.fields import extract_values
from rbfstudio.errors import collecting_warnings

WALKS, ACTIONS = map(int, os.environ.get("WANDER", "2x120").split("x"))
LEFT, NO_BUTTON, NO_MODIFIER = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
SAMPLES = ["xor", "curve:rows=30", "moons:rows=60", "blobs:rows=50", "penguins", "iris"]
SETTINGS = {
    "preset": ["quick", "classic", "classic", "exact", "grow", "pnn", "grnn", "auto"],
    "units": [None, 0, 1, 2, 5, 30],
    "basis": [None, "bump", "bump", "multiquadric", "thin-plate", "wendland"],
    "solver": [None, None, "lms:passes=5", "logistic", "perceptron:passes=5", "svm"],
    "clustering": [None, "random", "ols", "kmeans:start=partition", "grid"],
    "widths": [None, 1e-3, 1.0, 50.0, "cluster"],
    "tail": [None, "none", "linear"],
    "scale": [None, "none", "warped"],
    "normalised": [None, None, True],
    "task": [None, None, "regression", "classification"],
}
PLUGIN_BODIES = ["1 / (1 + r**2)", "1 / (1 + r**4)", "1 / (1 + r", "1 / r", "r[0]"]
TEXTS = ["0", "1.5", "-3", "1e9", "A", "<b>", "2024-01-02", " "]
KEYS = [Qt.Key.Key_Delete, Qt.Key.Key_Escape, Qt.Key.Key_Down, Qt.Key.Key_Plus, Qt.Key.Key_Return]
SKIPPED_COMMANDS = (
    "quit",
    "plugin folder",
    "lesson separability",
    "lesson rivals",
    "lesson auto",
    "lesson experiment",
    "rank plugin",
    "export .onnx",
    "export .xlsx",
)
"""These are slow, or act outside the window."""


class Wanderer:
    """Acts without waiting for the window, so that most actions land in the middle of some job."""

    def __init__(self, launch, clock, seed, data_folder, plugin_folder):
        self.launch, self.clock = launch, clock
        self.data_folder, self.plugin_folder = data_folder, plugin_folder
        self.seeds = random.Random(seed)
        self.random = random.Random(self.seeds.random())
        self.log = []
        self.open_window()
        # A modal dialog blocks the action that opened it, so only a timer can answer it.
        self.dialog_timer = QTimer(interval=0, timeout=self.answer_dialog)
        self.dialog_timer.start()

    def act(self):
        """Take one random action, and let a random amount of time pass."""
        weights = {
            self.trigger_command: 30,
            self.use_mouse: 24,
            self.drag_unit: 8,
            self.change_setting: 8,
            self.train_or_stop: 8,
            self.type_keys: 8,
            self.check_views: 8,
            self.undo_or_redo: 4,
            self.turn_page: 8,
            self.choose_tool: 3,
            self.use_decision_panel: 4,
            self.seek_goal: 4,
            self.plan_experiment: 1,
            self.predict_file: 2,
            self.use_predict_page: 5,
            self.use_explore_page: 7,
            self.turn_section: 3,
            self.open_document: 2,
            self.rewrite_plugin: 2,
            self.choose_target: 1,
            self.close_window: 0.3,
        }
        # Each action has its own generator, so a change to the window does not reshuffle the rest of the walk.
        self.random = random.Random(self.seeds.random())
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.log.append(action.__name__)
        action()
        self.pass_time(self.random.choice([0, 0, 1, 3]))

    def pass_time(self, ticks):
        self.clock.process_events(self.user.window)
        for _ in range(ticks):
            self.clock.tick(self.user.window, self.random)

    def wait(self):
        self.clock.run_until_idle(self.user)

    def open_window(self):
        self.user = self.launch(self.random.choice(SAMPLES), wait=False)
        self.user.window.setAnimated(False)  # Qt would move the docks in real time.
        self.wait()

    def answer_dialog(self):
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            self.random.choice(dialog.buttons()).click()
        elif isinstance(dialog, QFileDialog):
            if dialog.property("answered"):
                return
            dialog.setProperty("answered", True)
            files = sorted(self.data_folder.iterdir())
            if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                path = self.data_folder / f"file{len(files)}"
            else:
                path = self.random.choice([path for path in files if path.suffix in (".csv", ".rbf")])
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            QTimer.singleShot(0, dialog, dialog.accept)  # It may ask a question, which this timer must answer.
        elif popup := QApplication.activePopupWidget():
            popup.close()

    def trigger_command(self):
        commands = self.user.window.commands
        name = self.random.choice([name for name in commands if name not in SKIPPED_COMMANDS])
        self.log[-1] = name
        commands[name].trigger()

    def train_or_stop(self):
        self.user.window.commands[self.random.choice(["train", "train", "train", "stop", "step"])].trigger()

    def turn_page(self):
        pages = self.user.window.pages
        name = self.log[-1] = self.random.choice([*pages.names, "Build", "Build"])
        self.make_gesture(pages.tabs, QPointF(pages.tabs.tabRect(pages.names.index(name)).center()), "click")

    def undo_or_redo(self):
        self.user.window.commands[self.random.choice(["undo", "undo", "redo"])].trigger()

    def change_setting(self):
        name = self.random.choice(list(SETTINGS))
        changes = {name: self.random.choice(SETTINGS[name]), "effort": 0.02}
        self.log[-1] = str(changes)
        self.user.studio.attempt(lambda: self.user.studio.project.edit_recipe(**changes))

    def choose_tool(self):
        actions = self.user.window.map.tools.actions
        names = [*actions] + ["select"] * 5
        actions[self.random.choice(names)].trigger()

    def use_decision_panel(self):
        """Type a cost, or drag the threshold."""
        self.user.window.commands["decision"].trigger()
        self.pass_time(0)
        panel = self.user.window.results.decision
        editors = [editor for editor in panel.findChildren(QLineEdit) if editor.isVisible() and editor.isEnabled()]
        if editors and self.random.random() < 0.6:
            editor = self.random.choice(editors)
            editor.setFocus()
            editor.selectAll()
            self.user.qtbot.keyClicks(editor, self.random.choice([*TEXTS, "5", "5", "0.2"]))
            self.user.qtbot.keyClick(editor, Qt.Key.Key_Return)
        elif panel.plot and panel.plot.isVisible():
            position = QPoint(int(self.random.random() * panel.plot.width()), panel.plot.height() // 2)
            widget = panel.plot.childAt(position) or panel.plot
            self.make_gesture(widget, QPointF(widget.mapFrom(panel.plot, position)), "drag")

    def seek_goal(self):
        """Type into the goal form of the best settings or of the next runs, and search."""
        window = self.user.window
        command = self.log[-1] = self.random.choice(["best settings", "suggest runs"])
        window.commands[command].trigger()
        self.pass_time(self.random.choice([1, 3]))
        for box in window.explore.findChildren(QLineEdit):
            if box.accessibleName() == "Constraint" and box.isVisible() and box.isEnabled():
                name = self.random.choice(self.user.frame.columns)
                box.setFocus()
                box.setText(self.random.choice([f"{name} >= 1", f"{name} <= 0.5", f"{name} = 1e9", *TEXTS]))
                self.user.qtbot.keyClick(box, Qt.Key.Key_Return)
                break
        self.pass_time(self.random.choice([0, 3, 10]))
        window.commands[self.random.choice(["add runs", "remember answer", "fail runs"])].trigger()

    def plan_experiment(self):
        self.user.window.commands["new experiment"].trigger()
        form = self.user.window.explore.next_runs.plan_form
        for line, name in zip(form.lines, "ab", strict=False):
            for box, text in ((line.name, name), (line.low, self.random.choice(TEXTS[:3])), (line.high, "5")):
                box.setText(text)
        form.responses.setText(self.random.choice(["y", "y, z", "a"]))
        form.make_plan()

    def predict_file(self):
        """Predict a copy of the open table, so that the Predict page has rows to explain."""
        path = self.data_folder / f"rows{len(self.log)}.csv"
        self.user.frame.write_csv(path)
        self.user.window.navigator.show("Predict")
        self.user.window.storage.predict(path)

    def use_predict_page(self):
        """Type in a box, choose a row of the file, a level or a class, ask for every row's reasons, or reset."""
        self.user.window.navigator.show("Predict")
        self.pass_time(1)
        page = self.user.window.predict
        form, file = page.typed_row, page.predictions
        boxes = list(form.boxes.values())[:3]
        controls = [*boxes, form.answer.level, page.reasons.output, form.reset_button, file.reasons, file.grid]
        if usable := [control for control in controls if control.isVisible() and control.isEnabled()]:
            control = self.random.choice(usable)
            self.log[-1] = f"use {type(control).__name__} {control.accessibleName()!r} on Predict"
            control.setFocus()
            if control in boxes:
                control.selectAll()
                self.user.qtbot.keyClicks(control, self.random.choice(TEXTS))
            else:
                is_button = isinstance(control, QAbstractButton)
                self.user.qtbot.keyClick(control, Qt.Key.Key_Space if is_button else Qt.Key.Key_Down)

    def use_explore_page(self):
        """Drag in the profiler, on a bar or on a surface, or press a key there."""
        page = self.user.window.explore
        page.show_tab(self.random.choice(["Profiler", "Profiler", "What matters"]))
        self.pass_time(self.random.choice([0, 3, 6]))
        if page.tab == "Profiler":
            views = [page.profiler.canvas] * 4 + [
                page.profiler.remember_button,
                page.profiler.remembered.table.viewport(),
            ]
        else:
            shares, surface = page.what_matters.figure, page.what_matters.surface
            views = [shares.inputs, shares.pairs, surface.figure.contours.viewport(), surface.figure.relief]
            views += surface.modes.buttons()
        if views := [view for view in views if view.isVisible()]:
            view = self.random.choice(views)
            self.log[-1] = f"use {type(view).__name__} on Explore"
            position = QPointF(self.random.random() * view.width(), self.random.random() * view.height())
            self.make_gesture(view, position, self.random.choice(["click", "drag"]))
            self.user.qtbot.keyClick(view, self.random.choice([*KEYS, Qt.Key.Key_Left, Qt.Key.Key_Space]))

    def turn_section(self):
        results = self.user.window.results
        shown = [section for i, section in enumerate(results.sections) if results.tabs.isTabVisible(i)]
        results.show_panel(self.random.choice(shown))

    def choose_target(self):
        choice = self.user.window.training.target
        choice.setCurrentIndex(self.random.randrange(max(1, choice.count())))
        choice.activated.emit(choice.currentIndex())

    def open_document(self):
        projects = [str(path) for path in sorted(self.data_folder.glob("*.rbf"))]
        self.user.window.storage.open(self.random.choice(SAMPLES + projects))

    def rewrite_plugin(self):
        body = self.random.choice(PLUGIN_BODIES)
        source = f"from rbfstudio import basis\n@basis\ndef bump(r):\n    return {body}\n"
        (self.plugin_folder / "bump.py").write_text(source)
        self.user.window.commands["reload plugins"].trigger()

    def close_window(self):
        if self.user.window.close():
            self.open_window()

    def type_keys(self):
        widget = self.user.window.focusWidget()
        if widget and widget.isVisible() and widget.isEnabled():
            if self.random.random() < 0.5:
                self.user.qtbot.keyClick(widget, self.random.choice(KEYS))
            else:
                self.user.qtbot.keyClicks(widget, self.random.choice(TEXTS))
                self.user.qtbot.keyClick(self.user.window.focusWidget() or widget, Qt.Key.Key_Return)

    def use_mouse(self):
        window = self.user.window
        areas = [window.pages.currentWidget()] * 6
        if window.build.isVisible():
            areas = [window.views, window.views, window.diagram, window.data, window.inspector, window.training]
            areas += [window.steps, window.step_bar]
        area = self.random.choice([*areas, window.lesson, window.import_bar])
        position = QPoint(int(self.random.random() * area.width()), int(self.random.random() * area.height()))
        widget = area.childAt(position) if area.isVisible() else None
        if widget and widget.isEnabled() and widget.property("text") not in ("Folder", "Next Lesson"):
            kind = self.random.choice(["click", "drag", "double", "wheel"])
            self.log[-1] = f"{kind} on {type(widget).__name__} of {type(area).__name__} at {position.toTuple()}"
            self.make_gesture(widget, QPointF(widget.mapFrom(area, position)), kind)

    def drag_unit(self):
        panel = self.user.window.map
        if panel.isVisible() and panel.plane and len(panel.plane.centres):
            centre = np.nan_to_num(self.random.choice(panel.plane.centres)).clip(-1e6, 1e6)
            self.make_gesture(panel.plot.viewport(), QPointF(self.user.on_map(*centre)), "drag")

    def make_gesture(self, widget, position, kind):
        def send(event_type, button, buttons):
            if isValid(widget):  # The gesture may have destroyed it.
                on_screen = widget.mapToGlobal(position)
                QApplication.sendEvent(
                    widget, QMouseEvent(event_type, position, on_screen, button, buttons, NO_MODIFIER)
                )

        send(QEvent.Type.MouseMove, NO_BUTTON, NO_BUTTON)
        if kind == "wheel":
            angle = QPoint(0, self.random.choice([-240, 120, 600]))
            phase = Qt.ScrollPhase.NoScrollPhase
            QApplication.sendEvent(
                widget, QWheelEvent(position, position, QPoint(), angle, NO_BUTTON, NO_MODIFIER, phase, False)
            )
            return
        widget.setFocus()
        send(QEvent.Type.MouseButtonPress, LEFT, LEFT)
        if kind == "drag":
            for _ in range(3):
                position += QPointF(self.random.uniform(-40, 40), self.random.uniform(-30, 30))
                send(QEvent.Type.MouseMove, NO_BUTTON, LEFT)
                self.pass_time(self.random.choice([0, 1]))
                if self.random.random() < 0.1:
                    self.random.choice([self.undo_or_redo, self.train_or_stop])()
        send(QEvent.Type.MouseButtonRelease, LEFT, NO_BUTTON)
        if kind == "double":
            send(QEvent.Type.MouseButtonDblClick, LEFT, LEFT)
            send(QEvent.Type.MouseButtonRelease, LEFT, NO_BUTTON)

    def check_views(self):
        """Check that, once the window is idle, every view shows the table and the network that are open."""
        window, studio = self.user.window, self.user.studio
        self.pass_time(0)  # An editor commits its text one event after Enter.
        studio.study_worker.cancel()
        self.wait()
        state, scene, view_state = studio.state, studio.scene, studio.view_state
        assert scene.table is state.table
        assert (scene.units and scene.units.model) is state.model
        assert view_state.playback_frame or not view_state.is_preview
        assert bool(view_state.playback_frame) == window.step_bar.isVisibleTo(window.build)
        assert window.pages.names[window.pages.currentIndex()] == window.navigator.page
        assert window.predict.predictions.warnings.isHidden() or studio.predictions.warnings
        if window.predict.isVisible() and (answer := window.predict.case.answer):
            assert answer.model is state.model
        if window.explore.shows_model("Profiler") and (profiler := window.explore.profiler.live.profiler):
            assert profiler.scene.has_model_and_rows_of(scene)
        if window.explore.shows_model("What matters") and (
            surface := window.explore.what_matters.surface.figure.surface
        ):
            assert surface.profiler.scene.has_model_and_rows_of(scene)
        if window.diagram.isVisible():
            assert window.diagram.view.units is view_state.scene.units
        if scene.model and len(state.table):
            with collecting_warnings():
                values = extract_values(state.table, scene.fields, state.model.encoder.used_fields)
                outputs = state.model.network.outputs(state.model.encoder.encode(values))
            expected = state.model.decide(outputs)[:, None] if scene.classes else outputs
            assert scene.predicted == pytest.approx(expected, nan_ok=True)
        if state.run and state.run.score and state.run.score.target.labels:
            costs = state.run.model.class_costs
            assert list(state.run.score.costs) == ([] if costs is None else costs.tolist())
        if state.run and state.run.by_hand:
            assert not state.run.model.intervals
            assert not state.run.score or state.run.score.on == "training"
        if state.run and state.run.revision != state.revision:
            assert window.status.outdated.isVisible()
        window.grab()

    def reopen_and_count_objects(self):
        self.user.window.storage.may_discard = lambda: True
        self.user.window.storage.open("xor")
        self.wait()
        self.user.wait_until(lambda: not any(thread.name == "job" for thread in threading.enumerate()))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        return len(self.user.window.findChildren(QObject))


@pytest.fixture
def seeded_brush(monkeypatch):
    """Give a seed to generators that have none, such as the one that scatters the brush's points."""
    default_rng = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=0: default_rng(seed))


@pytest.mark.usefixtures("cheap_samples", "seeded_brush")
@pytest.mark.parametrize("seed", range(WALKS))
def test_random_actions_raise_nothing_show_nothing_stale_and_leak_nothing(
    seed, clock, launch, qtbot, plugin_folder, graded_csv
):
    wanderer = Wanderer(launch, clock, seed, graded_csv.parent, plugin_folder)
    try:
        with qtbot.capture_exceptions() as raised:
            for _ in range(ACTIONS):
                wanderer.act()
                if raised:
                    raise raised[0][1]
        wanderer.check_views()

        old_project = weakref.ref(wanderer.user.studio.project)
        old_table = weakref.ref(wanderer.user.studio.state.table)
        assert wanderer.reopen_and_count_objects() >= wanderer.reopen_and_count_objects()
        assert [old_project(), old_table()] == [None, None]
    finally:
        wanderer.dialog_timer.stop()
        print(*wanderer.log, sep="\n")
