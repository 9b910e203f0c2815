"""A seeded random user. `WANDER=20x500 pytest tests/gui/test_wandering.py` makes twenty walks of 500 actions."""

import gc
import os
import random
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from rbfstudio.data.fields import values_of
from rbfstudio.errors import listening

WALKS, ACTIONS = map(int, os.environ.get("WANDER", "2x120").split("x"))
LEFT, NONE, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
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
BODIES = ["1 / (1 + r**2)", "1 / (1 + r**4)", "1 / (1 + r", "1 / r", "r[0]"]
TEXTS = ["0", "1.5", "-3", "1e9", "A", "<b>", "2024-01-02", " "]
KEYS = [Qt.Key.Key_Delete, Qt.Key.Key_Escape, Qt.Key.Key_Down, Qt.Key.Key_Plus, Qt.Key.Key_Return]
SLOW_OR_OUTSIDE = ("quit", "plugin folder", "lesson separability", "lesson rivals", "export .onnx", "export .xlsx")


class Wanderer:
    """Acts without waiting for the window, so that most actions land in the middle of some job."""

    def __init__(self, launch, seed, files, plugins):
        self.launch, self.random, self.files, self.plugins = launch, random.Random(seed), files, plugins
        self.user, self.log = launch(self.random.choice(SAMPLES)), []
        self.timer = QTimer(interval=10, timeout=self.answer)
        self.timer.start()

    def act(self):
        weights = {"command": 30, "mouse": 24, "drag_unit": 8, "setting": 8, "train": 8, "type": 8, "open": 2}
        weights |= {"tool": 3, "target": 1, "plugin": 2, "undo": 4, "check": 8, "close": 0.3}
        (name,) = self.random.choices(list(weights), list(weights.values()))
        self.log.append(name)
        getattr(self, name)()
        self.user.qtbot.wait(self.random.choice([0, 0, 3, 20]))

    def answer(self):
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            self.random.choice(dialog.buttons()).click()
        elif isinstance(dialog, QFileDialog):
            known = sorted(path for path in self.files.iterdir() if path.suffix in (".csv", ".rbf"))
            saving = dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave
            path = self.files / f"file{len(list(self.files.iterdir()))}" if saving else self.random.choice(known)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            QTimer.singleShot(0, dialog, dialog.accept)  # It may ask a question, which this timer must answer.
        elif popup := QApplication.activePopupWidget():
            popup.close()

    def command(self):
        commands = self.user.window.commands
        name = self.random.choice([name for name in commands if name not in SLOW_OR_OUTSIDE])
        self.log[-1] = name
        commands[name].trigger()

    def train(self):
        self.user.window.commands[self.random.choice(["train", "train", "train", "stop", "step"])].trigger()

    def undo(self):
        self.user.window.commands[self.random.choice(["undo", "undo", "redo"])].trigger()

    def setting(self):
        name = self.random.choice(list(SETTINGS))
        changes = {name: self.random.choice(SETTINGS[name]), "effort": 0.02}
        self.log[-1] = str(changes)
        self.user.studio.attempt(lambda: self.user.studio.project.edit_recipe(**changes))

    def tool(self):
        actions = self.user.window.map.tools.actions
        actions[self.random.choice([*actions, *["select"] * 5])].trigger()

    def target(self):
        choice = self.user.window.training.target
        choice.setCurrentIndex(self.random.randrange(max(1, choice.count())))
        choice.activated.emit(choice.currentIndex())

    def open(self):
        self.user.window.storage.open(self.random.choice([*SAMPLES, *map(str, sorted(self.files.glob("*.rbf")))]))

    def plugin(self):
        body = self.random.choice(BODIES)
        (self.plugins / "bump.py").write_text(f"from rbfstudio import basis\n@basis\ndef bump(r):\n    return {body}\n")
        self.user.window.commands["reload plugins"].trigger()

    def close(self):
        if self.user.window.close():
            self.user = self.launch(self.random.choice(SAMPLES))

    def type(self):
        widget = self.user.window.focusWidget()
        if widget and widget.isVisible() and widget.isEnabled():
            if self.random.random() < 0.5:
                self.user.qtbot.keyClick(widget, self.random.choice(KEYS))
            else:
                self.user.qtbot.keyClicks(widget, self.random.choice(TEXTS))
                self.user.qtbot.keyClick(self.user.window.focusWidget() or widget, Qt.Key.Key_Return)

    def mouse(self):
        window = self.user.window
        areas = [window.views, window.views, window.diagram, window.data, window.inspector, window.reports]
        area = self.random.choice([*areas, window.step_bar, window.lesson, window.training])
        at = QPoint(self.random.randrange(max(1, area.width())), self.random.randrange(max(1, area.height())))
        widget = area.childAt(at) if area.isVisible() else None
        if widget and widget.isEnabled() and widget.property("text") not in ("Folder", "Next Lesson"):
            self.log[-1] = f"mouse on {type(widget).__name__} of {type(area).__name__}"
            self.gesture(
                widget, QPointF(widget.mapFrom(area, at)), self.random.choice(["click", "drag", "double", "wheel"])
            )

    def drag_unit(self):
        panel = self.user.window.map
        if panel.isVisible() and panel.plane and len(centres := panel.plane.centres):
            at = self.user.on_map(*np.nan_to_num(self.random.choice(centres)).clip(-1e6, 1e6))
            self.gesture(panel.plot.viewport(), QPointF(at), "drag")

    def gesture(self, widget, at, kind):
        alive = [widget]
        widget.destroyed.connect(alive.clear)

        def send(event, button, buttons, where=at):
            if alive:
                QApplication.sendEvent(
                    widget, QMouseEvent(event, where, widget.mapToGlobal(where), button, buttons, PLAIN)
                )

        send(QEvent.Type.MouseMove, NONE, NONE)
        if kind == "wheel":
            turn = QPoint(0, self.random.choice([-240, 120, 600]))
            QApplication.sendEvent(
                widget, QWheelEvent(at, at, QPoint(), turn, NONE, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
            )
            return
        widget.setFocus()
        send(QEvent.Type.MouseButtonPress, LEFT, LEFT)
        for _ in range(3 * (kind == "drag")):
            at += QPointF(self.random.uniform(-40, 40), self.random.uniform(-30, 30))
            send(QEvent.Type.MouseMove, NONE, LEFT, at)
            self.user.qtbot.wait(self.random.choice([0, 5]))
            if self.random.random() < 0.1:
                self.random.choice([self.undo, self.train])()
        send(QEvent.Type.MouseButtonRelease, LEFT, NONE, at)
        if kind == "double":
            send(QEvent.Type.MouseButtonDblClick, LEFT, LEFT)
            send(QEvent.Type.MouseButtonRelease, LEFT, NONE)

    def check(self):
        """At rest, all that is shown is of the table and the network that are open."""
        window, studio = self.user.window, self.user.studio
        QApplication.processEvents()  # An editor hands its text over a moment after Enter.
        studio.studier.cancel()
        self.user.wait()
        state, scene, view_state = studio.state, studio.scene, studio.view_state
        assert scene.table is state.table
        assert (scene.units and scene.units.model) is state.model
        assert view_state.moment or not view_state.passing
        assert bool(view_state.moment) == window.step_bar.isVisible()
        assert window.diagram.view.units is view_state.scene.units
        if scene.model and len(state.table):
            with listening():
                outputs = state.model.network.outputs(
                    state.model.encoder.encode(values_of(state.table, scene.fields, state.model.encoder.used))
                )
            assert scene.predicted == pytest.approx(
                outputs.argmax(axis=1)[:, None] if scene.classes else outputs, nan_ok=True
            )
        if state.run and state.run.by_hand:
            assert not state.run.score or state.run.score.on == "training"
        if state.run and state.run.revision != state.revision:
            assert window.status.outdated.isVisible()
        window.grab()


@pytest.mark.parametrize("seed", range(WALKS))
def test_random_actions_raise_nothing_show_nothing_stale_and_leak_nothing(
    seed, launch, qtbot, plugin_folder, graded_csv
):
    walker = Wanderer(launch, seed, graded_csv.parent, plugin_folder)
    try:
        with qtbot.capture_exceptions() as raised:
            for _ in range(ACTIONS):
                walker.act()
                if raised:
                    raise raised[0][1]
        walker.check()

        def start_afresh():
            walker.user.window.storage.may_discard = lambda: True
            walker.user.sample("xor")
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            gc.collect()
            return len(walker.user.window.findChildren(QObject))

        former = [weakref.ref(kept) for kept in (walker.user.studio.project, walker.user.studio.state.table)]
        assert start_afresh() >= start_afresh()
        assert [kept() for kept in former] == [None, None]
    finally:
        walker.timer.stop()
        print(*walker.log[-25:], sep="\n")
