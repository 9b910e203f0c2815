"""The fixtures that open the real window, and the simulated user who operates it."""

import gc
import sys
import threading

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.shell.launch import SWITCH_INTERVAL_SECONDS
from rbfstudio.gui.shell.window import Window
from rbfstudio.project.samples import load_samples

LEFT = Qt.MouseButton.LeftButton
TIMEOUT_MS = 180_000
"""Only a test that hangs should ever wait this long, however busy the machine is, and under Wine too."""


class User:
    """Operates the real window with the mouse and the keyboard. Most methods then wait until the window is idle."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.studio = qtbot, window, window.studio

    @property
    def is_busy(self):
        """Whether a job is running, or a view has yet to redraw."""
        window = self.window
        parts = (window.map, window.diagram.view, window.inspector, *window.findChildren(Worker))
        return any(part.busy for part in parts)

    def wait_until(self, condition):
        """Run the event loop until `condition()` is true."""
        self.qtbot.waitUntil(condition, timeout=TIMEOUT_MS)

    def wait(self):
        """Run the event loop until the window is idle."""
        self.wait_until(lambda: not self.is_busy)
        QApplication.processEvents()

    def click(self, widget, at=None, wait=True):
        """Click a visible, enabled widget, at its centre unless `at` is given."""
        QApplication.processEvents()
        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, pos=at or widget.rect().center())
        if wait:
            self.wait()

    def press(self, name, wait=True):
        """Click the toolbar button of the command `name`, or else trigger its menu entry."""
        commands = self.window.commands
        if button := commands.toolbar.widgetForAction(commands[name]):
            self.click(button, wait=wait)
        else:
            assert commands[name].isEnabled()
            commands[name].trigger()
            self.wait()

    def keys(self, *keys, modifier=Qt.KeyboardModifier.NoModifier):
        """Send texts and key codes to the widget that has the focus."""
        for key in keys:
            target = QApplication.focusWidget()
            if isinstance(key, str):
                self.qtbot.keyClicks(target, key, modifier)
            else:
                self.qtbot.keyClick(target, key, modifier)
        QApplication.processEvents()

    def retype(self, editor, text):
        """Replace the text of a line editor, without pressing Enter."""
        self.click(editor)
        editor.selectAll()
        self.keys(Qt.Key.Key_Delete, text)
        self.wait()

    def pick(self, choice, text):
        """Choose the option with this text in a combo box."""
        self.click(choice, wait=False)
        row = choice.findText(text)
        assert row >= 0, text
        choice.view().setCurrentIndex(choice.model().index(row, 0))
        self.qtbot.keyClick(choice.view(), Qt.Key.Key_Return)
        self.window.activateWindow()
        self.wait()

    def click_cell(self, view, row, column):
        QApplication.processEvents()
        index = view.model().index(row, column)
        view.scrollTo(index)
        view.setFocus()
        self.click(view.viewport(), view.visualRect(index).center())

    def type_over(self, row, column, text):
        """Type `text` into a cell of the data table, and press Enter."""
        self.click_cell(self.window.data.cells, row, column)
        self.keys(text[0], text[1:], Qt.Key.Key_Return)
        self.wait()

    def select(self, top, left, bottom, right):
        """Select a range of the data table, by a click and a Shift-click."""
        view = self.window.data.cells
        self.click_cell(view, top, left)
        corner = view.model().index(bottom, right)
        view.scrollTo(corner)
        self.qtbot.mouseClick(
            view.viewport(), LEFT, Qt.KeyboardModifier.ShiftModifier, view.visualRect(corner).center()
        )

    def stroke(self, tool, *points):
        """Drag a tool of the map through points in the table's own units."""
        panel = self.window.map
        self.click(panel.tools.toolbar.widgetForAction(panel.tools.actions[tool]))
        first, *rest = (panel.plot.box.mapViewToScene(QPointF(*point)).toPoint() for point in points)
        self.qtbot.mousePress(panel.paint_overlay, LEFT, pos=first)
        for at in rest:
            self.qtbot.mouseMove(panel.paint_overlay, at)
        panel.paint_overlay.grab()
        self.qtbot.mouseRelease(panel.paint_overlay, LEFT, pos=[first, *rest][-1])
        self.wait()

    def on_map(self, *point):
        """Return the pixel of the map's viewport at a point in the table's own units."""
        plot = self.window.map.plot
        return plot.mapFromScene(plot.box.mapViewToScene(QPointF(*point)))

    def point_at(self, widget, at):
        """Move the mouse with no button down. The event is made by hand, since the offscreen platform sends none."""
        at, none = QPointF(at), Qt.MouseButton.NoButton
        event = QMouseEvent(
            QEvent.Type.MouseMove, at, widget.mapToGlobal(at), none, none, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(widget, event)
        self.wait()

    def hold(self, start, *path):
        """Press on the map and drag through points, without releasing the button."""
        viewport = self.window.map.plot.viewport()
        self.qtbot.mousePress(viewport, LEFT, pos=self.on_map(*start))
        for point in path:
            self._drag_position = self.on_map(*point)
            self.qtbot.mouseMove(viewport, self._drag_position)
            self.wait()

    def let_go(self):
        """Release the button after `hold`."""
        self.qtbot.mouseRelease(self.window.map.plot.viewport(), LEFT, pos=self._drag_position)
        self.wait()

    def double_click(self, widget, at):
        self.qtbot.mouseDClick(widget, LEFT, pos=at)
        self.qtbot.mouseRelease(widget, LEFT, pos=at)
        self.wait()

    def turn_to(self, name):
        """Click the tab of the view `name`, and return that view."""
        views = self.window.views
        self.click(views.tabs, views.tabs.tabRect(views.names.index(name)).center())
        return views.current

    def go_to(self, name):
        """Click the toolbar's tab of the page `name`, and return that page."""
        pages = self.window.pages
        self.click(pages.tabs, pages.tabs.tabRect(pages.names.index(name)).center())
        return pages.currentWidget()

    def train(self, **recipe):
        """Change these settings, press Train, and return the model."""
        self.studio.project.edit_recipe(**recipe)
        self.press("train")
        return self.studio.state.model

    @property
    def frame(self):
        """The data frame of the open table."""
        return self.studio.state.table.frame

    def choose_from_menu(self, text):
        """Click the entry with this text in the open popup menu."""
        menu = QApplication.activePopupWidget()
        action = next(action for action in menu.actions() if action.text() == text)
        self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        self.window.activateWindow()
        self.wait()

    def will_answer(self, *answers):
        """Answer the next dialogs in turn: with a path for a file dialog, or a button for a question."""
        self._answer_when_shown(answers, previous_dialog=None)

    def _answer_when_shown(self, answers, previous_dialog):
        """Poll for a dialog other than the one that was last answered, and give it the first of the `answers`."""
        answer, *later_answers = answers

        def respond():
            dialog = QApplication.activeModalWidget()
            if not dialog or dialog is previous_dialog:
                QTimer.singleShot(5, self.window, respond)
                return
            if later_answers:  # This comes first, because answering may open the next dialog and block.
                self._answer_when_shown(later_answers, dialog)
            if isinstance(dialog, QFileDialog):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
                dialog.accept()
            else:
                assert isinstance(dialog, QMessageBox)
                self.qtbot.mouseClick(dialog.button(answer), LEFT)
            self.window.activateWindow()

        QTimer.singleShot(0, self.window, respond)

    def open(self, path):
        """Open a file through the Open dialog."""
        self.will_answer(path)
        self.press("open")

    def sample(self, name):
        """Open a sample by name."""
        self.window.storage.open(name)
        self.wait()

    @property
    def status(self):
        """The text of the status bar."""
        return self.window.status.text.text()

    @property
    def message(self):
        """The text of the banner, or "" if it is hidden."""
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""


@pytest.fixture
def launch(qtbot, tmp_path):
    """Give a function that opens a window at 1366 × 768. Afterwards, check that no job's thread is left running."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    # These two settings match the application's. A collection in a job's thread could destroy a Qt object.
    gc.disable()
    gc.freeze()  # The collection at the end then looks only at this test's objects.
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
    windows = []

    def launch(name="penguins", wait=True):
        window = Window(tmp_path / "home")
        windows.append(window)
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1366, 768)
        with qtbot.waitActive(window, timeout=TIMEOUT_MS):
            window.show()
        user = User(qtbot, window)
        window.begin(name)
        if wait:
            user.wait()
        return user

    yield launch
    for window in windows:
        window.studio.close()
        window.plugin_bar.watchdog.close()
        window.recovery.shut_down()
        window.hide()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.unfreeze()
    gc.enable()
    sys.setswitchinterval(switch_interval)
    qtbot.waitUntil(lambda: not any(thread.name == "job" for thread in threading.enumerate()), timeout=TIMEOUT_MS)


@pytest.fixture
def user(launch):
    """Open a window on the trained penguins sample."""
    return launch()


@pytest.fixture
def cheap_samples(monkeypatch):
    """Make the samples that use the `auto` preset cheap: iris trains with little effort, and the rest by `quick`."""
    for name, sample in load_samples().items():
        if name == "iris":
            monkeypatch.setitem(sample.recipe, "effort", 0.02)
        elif "preset" not in sample.recipe:
            monkeypatch.setitem(sample.recipe, "preset", "quick")


@pytest.fixture
def graded_csv(graded, tmp_path):
    """Write the `graded` table to a CSV file."""
    graded.write_csv(tmp_path / "graded.csv")
    return tmp_path / "graded.csv"
