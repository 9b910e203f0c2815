"""Every action of the window, in one table, and the menus and the toolbar that are made from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

from rbfstudio.gui.widgets import having, icon, plain
from rbfstudio.project.samples import samples

if TYPE_CHECKING:
    from rbfstudio.gui.window import Window


@dataclass(frozen=True)
class Entry:
    name: str
    text: str
    run: Callable[[], object]
    shortcut: str = ""
    icon: str = ""
    enabled: Callable[[], object] = lambda: True


def _table(window: "Window") -> dict[str, list[Entry | str]]:
    """Each menu's entries; a text stands for a submenu, or "-" for a line."""
    studio, files, look = window.studio, window.files, window.look

    def trained() -> bool:
        return studio.state.run is not None

    return {
        "&File": [
            Entry("open", "&Open…", files.open, "Ctrl+O", "folder-open"),
            "samples",
            "-",
            Entry("save", "&Save", files.save, "Ctrl+S", "floppy-disk"),
            Entry("save as", "Save &As…", files.save_as, "Ctrl+Shift+S"),
            Entry("save model", "Save &Model Only…", files.save_model, enabled=trained),
            "-",
            Entry("quit", "&Quit", window.close, "Ctrl+Q"),
        ],
        "&Edit": [
            Entry(
                "undo",
                "&Undo",
                lambda: studio.project.undo(),
                "Ctrl+Z",
                "arrow-counter-clockwise",
                lambda: studio.project.done,
            ),
            Entry(
                "redo",
                "&Redo",
                lambda: studio.project.redo(),
                "Ctrl+Shift+Z; Ctrl+Y",
                "arrow-clockwise",
                lambda: studio.project.undone,
            ),
        ],
        "&Network": [
            Entry("train", "&Train", window.train, "Ctrl+R; F5", "play", lambda: not studio.trainer.busy),
            Entry("stop", "&Stop", studio.stop, "Ctrl+.", "stop", lambda: studio.trainer.busy),
            Entry("reset recipe", "&Reset Settings to Auto", lambda: studio.project.reset_recipe()),
            "-",
            Entry("predict", "&Predict…", files.predict, "Ctrl+P", "magic-wand", trained),
            Entry("save predictions", "Save Pre&dictions…", files.save_predictions, enabled=lambda: studio.predictions),
        ],
        "&View": [
            "docks",
            Entry("reports", "&Results and Runs", window.reports.toggle, "Ctrl+J"),
            Entry("fit", "&Fit Map to Rows", window.map.fit, "Ctrl+0"),
            Entry("reset layout", "Reset &Layout", window.reset_layout),
            "-",
            "colours",
            Entry("presentation", "&Presentation Mode", look.toggle_presentation, "Ctrl+Shift+P"),
        ],
        "&Help": [Entry("about", "&About This Sample and RBF Studio", window.about)],
    }


_TOOLBAR = ("open", "samples", "save", "-", "undo", "redo", "-", "train", "stop", "-", "predict")


class Actions(dict[str, QAction]):
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._entries: list[Entry] = []
        self["samples"], self["colours"] = self._samples().menuAction(), self._colours().menuAction()
        for title, entries in _table(window).items():
            menu = window.menuBar().addMenu(title)
            for entry in entries:
                if isinstance(entry, Entry):
                    menu.addAction(self._make(entry))
                elif entry == "docks":
                    menu.addActions([dock.toggleViewAction() for dock in window.docks])
                elif entry == "-":
                    menu.addSeparator()
                else:
                    menu.addAction(self[entry])
        self["presentation"].setCheckable(True)
        self.toolbar = self._toolbar()
        window.addToolBar(self.toolbar)
        studio = window.studio
        for signal in (studio.changed, studio.predicted, studio.trainer.ticked):
            signal.connect(self._refresh)
        studio.restyled.connect(self._restyle)
        self._refresh()

    def _make(self, entry: Entry) -> QAction:
        action = self[entry.name] = QAction(entry.text, self._window, iconVisibleInMenu=False)
        action.setIconText(entry.text.replace("&", ""))
        action.setShortcuts(QKeySequence.listFromString(entry.shortcut) if entry.shortcut else [])
        action.setToolTip(f"{action.iconText()} ({action.shortcut().toString()})")
        action.triggered.connect(lambda: entry.run())
        self._entries.append(entry)
        return action

    def _samples(self) -> QMenu:
        menu = QMenu("Sam&ples", self._window, toolTipsVisible=True)
        menu.menuAction().setIconVisibleInMenu(False)
        for sample in samples().values():
            action = menu.addAction(sample.title)
            action.setToolTip(plain(f"{sample.about}\n{sample.credit}"))
            action.triggered.connect(lambda _=False, sample=sample: self._window.files.open_sample(sample))
        return menu

    def _colours(self) -> QMenu:
        menu, look = QMenu("&Colours", self._window), self._window.look
        group = QActionGroup(menu)
        for scheme, text in {"system": "Follow the &System", "light": "&Light", "dark": "&Dark"}.items():
            action = self[scheme] = QAction(text, group, checkable=True, checked=scheme == look.scheme)
            action.triggered.connect(lambda _=False, scheme=scheme: look.choose(scheme))
        menu.addActions(group.actions())
        return menu

    def _toolbar(self) -> QToolBar:
        bar = having(QToolBar("Toolbar"), objectName="toolbar", movable=False)
        bar.toggleViewAction().setVisible(False)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for name in _TOOLBAR:
            if name == "-":
                bar.addSeparator()
            else:
                bar.addAction(self[name])
        button = bar.widgetForAction(self["samples"])
        assert isinstance(button, QToolButton)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return bar

    def _refresh(self) -> None:
        for entry in self._entries:
            self[entry.name].setEnabled(bool(entry.enabled()))
        project = self._window.studio.project
        for name, edits in (("undo", project.done), ("redo", project.undone)):
            text = f"{name.title()} {edits[-1].description}" if edits else name.title()
            self[name].setText("&" + text.replace("&", "&&"))
            self[name].setToolTip(plain(text))

    def _restyle(self) -> None:
        theme = self._window.studio.theme
        self.toolbar.setIconSize(QSize(18, 18) * theme.zoom)
        self["samples"].setIcon(icon("flask", theme))
        for entry in self._entries:
            if entry.icon:
                self[entry.name].setIcon(icon(entry.icon, theme, theme.accent if entry.name == "train" else ""))
