import gc
import threading

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.shell.window import Window

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works the real window with the mouse and the keyboard."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.studio = qtbot, window, window.studio

    def wait(self):
        workers = self.window.findChildren(Worker)
        self.qtbot.waitUntil(
            lambda: not (self.window.map.busy or self.window.inspector.busy or any(w.busy for w in workers)),
            timeout=60_000,
        )
        QApplication.processEvents()

    def click(self, widget, at=None, wait=True):
        QApplication.processEvents()
        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, pos=at or widget.rect().center())
        if wait:
            self.wait()

    def press(self, name, wait=True):
        """A toolbar button, or else the entry of a menu."""
        commands = self.window.commands
        if button := commands.toolbar.widgetForAction(commands[name]):
            self.click(button, wait=wait)
        else:
            assert commands[name].isEnabled()
            commands[name].trigger()
            self.wait()

    def keys(self, *keys, modifier=Qt.KeyboardModifier.NoModifier):
        for key in keys:
            target = QApplication.focusWidget()
            (self.qtbot.keyClicks if isinstance(key, str) else self.qtbot.keyClick)(target, key, modifier)
        QApplication.processEvents()

    def retype(self, editor, text):
        self.click(editor)
        editor.selectAll()
        self.keys(Qt.Key.Key_Delete, text)

    def pick(self, choice, text):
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
        self.click_cell(self.window.data.cells, row, column)
        self.keys(text[0], text[1:], Qt.Key.Key_Return)
        self.wait()

    def select(self, top, left, bottom, right):
        """A range of the table, by a click and a shifted click."""
        view = self.window.data.cells
        self.click_cell(view, top, left)
        view.scrollTo(corner := view.model().index(bottom, right))
        self.qtbot.mouseClick(
            view.viewport(), LEFT, Qt.KeyboardModifier.ShiftModifier, view.visualRect(corner).center()
        )

    def stroke(self, tool, *points):
        """Drag a tool of the map through points in the table's own units."""
        panel = self.window.map
        self.click(panel.tools.strip.widgetForAction(panel.tools.actions[tool]))
        first, *rest = (panel.plot.box.mapViewToScene(QPointF(*point)).toPoint() for point in points)
        self.qtbot.mousePress(panel.canvas, LEFT, pos=first)
        for at in rest:
            self.qtbot.mouseMove(panel.canvas, at)
        panel.canvas.grab()
        self.qtbot.mouseRelease(panel.canvas, LEFT, pos=[first, *rest][-1])
        self.wait()

    def on_map(self, *point):
        """The pixel of the map's viewport at a point in the table's own units."""
        plot = self.window.map.plot
        return plot.mapFromScene(plot.box.mapViewToScene(QPointF(*point)))

    def point_at(self, widget, at):
        """Offscreen, moving the cursor with no button down sends no event."""
        at, none = QPointF(at), Qt.MouseButton.NoButton
        event = QMouseEvent(
            QEvent.Type.MouseMove, at, widget.mapToGlobal(at), none, none, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(widget, event)
        self.wait()

    def hold(self, start, *path):
        """Press on the map and drag through points, without letting go."""
        viewport = self.window.map.plot.viewport()
        self.qtbot.mousePress(viewport, LEFT, pos=self.on_map(*start))
        for point in path:
            self._held = self.on_map(*point)
            self.qtbot.mouseMove(viewport, self._held)
            self.wait()

    def let_go(self):
        self.qtbot.mouseRelease(self.window.map.plot.viewport(), LEFT, pos=self._held)
        self.wait()

    def double_click(self, widget, at):
        self.qtbot.mouseDClick(widget, LEFT, pos=at)
        self.qtbot.mouseRelease(widget, LEFT, pos=at)
        self.wait()

    def turn_to(self, name):
        views = self.window.views
        self.click(views.tabs, views.tabs.tabRect(views.names.index(name)).center())
        return views.current

    def train(self, **recipe):
        self.studio.project.edit_recipe(**recipe)
        self.press("train")
        return self.studio.state.model

    @property
    def frame(self):
        return self.studio.state.table.frame

    def choose_from_menu(self, text):
        menu = QApplication.activePopupWidget()
        action = next(action for action in menu.actions() if action.text() == text)
        self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        self.window.activateWindow()
        self.wait()

    def will_answer(self, *answers):
        """Answer the next dialogs in turn: with a path for a file dialog, or a button for a question."""
        answer, *later = answers

        def respond():
            dialog = QApplication.activeModalWidget()
            if not dialog:
                QTimer.singleShot(5, self.window, respond)
                return
            if later:
                QTimer.singleShot(20, self.window, lambda: self.will_answer(*later))
            if isinstance(dialog, QFileDialog):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
                dialog.accept()
            else:
                assert isinstance(dialog, QMessageBox)
                self.qtbot.mouseClick(dialog.button(answer), LEFT)
            self.window.activateWindow()

        QTimer.singleShot(0, self.window, respond)

    def open(self, path):
        self.will_answer(path)
        self.press("open")

    def sample(self, name):
        self.window.storage.open(name)
        self.wait()

    @property
    def status(self):
        return self.window.status.text.text()

    @property
    def message(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""


@pytest.fixture
def launch(qtbot, tmp_path):
    """Opens windows at 1366 × 768, and afterwards checks that they leave no thread behind."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    gc.disable()  # As in the application: a collection in a worker could destroy a Qt object.
    windows = []

    def launch(name="penguins"):
        window = Window(tmp_path / "home")
        windows.append(window)
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1366, 768)
        with qtbot.waitActive(window):
            window.show()
        user = User(qtbot, window)
        window.begin(name)
        user.wait()
        return user

    yield launch
    for window in windows:
        window.studio.close()
        window.plugin_bar.watchdog.close()
        window.recovery.forget()
        window.hide()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()
    qtbot.waitUntil(lambda: not any(thread.name == "job" for thread in threading.enumerate()))


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def graded_csv(graded, tmp_path):
    graded.write_csv(tmp_path / "graded.csv")
    return tmp_path / "graded.csv"
