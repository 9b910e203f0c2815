"""The menus and the toolbar, made from the table of actions."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton, QWidget

from rbfstudio.gui.shell.menus import CONTEXT, ON_MAP, ON_UNITS, TOOLBAR, Entry, Submenu, menus
from rbfstudio.gui.widgets.basic import having, icon, plain
from rbfstudio.project.samples import samples

if TYPE_CHECKING:
    from rbfstudio.gui.shell.window import Window


class Actions(dict[str, QAction]):
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._entries: list[Entry | Submenu] = []
        self["samples"], self["colours"] = self._samples().menuAction(), self._colours().menuAction()
        self["recent"], self["paint"] = self._recent().menuAction(), window.map.tools.menu.menuAction()
        self["copy picture"] = self._pictures("Copy Pic&ture Of", window.pictures.copy).menuAction()
        self["save picture"] = self._pictures("Sa&ve Picture Of", window.pictures.save).menuAction()
        for title, entries in menus(window).items():
            menu = window.menuBar().addMenu(title)
            for entry in entries:
                if isinstance(entry, Entry):
                    menu.addAction(self._make(entry))
                elif isinstance(entry, Submenu):
                    inner = menu.addMenu(entry.text)
                    inner.addActions([self._make(each) for each in entry.entries])
                    self[entry.name] = inner.menuAction()
                    self[entry.name].setIconVisibleInMenu(False)
                    self._entries.append(entry)
                elif entry == "docks":
                    menu.addActions([dock.toggleViewAction() for dock in window.docks])
                elif entry == "-":
                    menu.addSeparator()
                else:
                    menu.addAction(self[entry])
        window.diagram.view.addActions([self[name] for name in ON_UNITS])
        window.map.picture.addActions([self[name] for name in ON_MAP])
        window.data.cells.offer(*([self[name] for name in names] for names in CONTEXT))
        self.toolbar = self._toolbar()
        window.addToolBar(self.toolbar)
        studio = window.studio
        for signal in (studio.changed, studio.selected, studio.predicted, studio.imported, window.player.moved):
            signal.connect(self._refresh)
        for signal in (studio.trainer.ticked, studio.studier.ticked, studio.fitter.ticked, studio.surveyed):
            signal.connect(self._refresh)
        window.menuBar().hovered.connect(self._refresh)
        studio.restyled.connect(self._restyle)
        self._refresh()

    def _make(self, entry: Entry) -> QAction:
        action = self[entry.name] = QAction(entry.text, self._window, iconVisibleInMenu=False)
        action.setIconText(entry.text.replace("&", ""))
        action.setShortcuts(QKeySequence.listFromString(entry.shortcut) if entry.shortcut else [])
        action.setToolTip(f"{action.iconText()} ({action.shortcut().toString()})")
        action.setCheckable(entry.checked is not None)
        action.triggered.connect(lambda: entry.run())
        action.triggered.connect(self._refresh)
        self._entries.append(entry)
        return action

    def _samples(self) -> QMenu:
        menu = QMenu("Sam&ples", self._window, toolTipsVisible=True)
        menu.menuAction().setIconVisibleInMenu(False)
        for sample in samples().values():
            action = menu.addAction(sample.title)
            action.setToolTip(plain(f"{sample.about}\n{sample.credit}"))
            action.triggered.connect(lambda _=False, sample=sample: self._window.storage.open_sample(sample))
        return menu

    def _recent(self) -> QMenu:
        menu, files = QMenu("Open &Recent", self._window), self._window.files

        def fill() -> None:
            menu.clear()
            for path in files.recent:
                menu.addAction(f"{path.name} — {path.parent}".replace("&", "&&"), partial(files.open, path))
            menu.addSeparator()
            menu.addAction("Clear the List", files.forget_recent).setEnabled(bool(files.recent))

        menu.aboutToShow.connect(fill)
        return menu

    def _pictures(self, title: str, take: Callable[[QWidget], None]) -> QMenu:
        menu = QMenu(title, self._window)

        def fill() -> None:
            menu.clear()
            for name, view in self._window.pictures.on_show().items():
                menu.addAction(name, partial(take, view))

        menu.aboutToShow.connect(fill)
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
        for names in TOOLBAR:
            if bar.actions():
                bar.addSeparator()
            bar.addActions([self[name] for name in names])
        for button in bar.findChildren(QToolButton):
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            if (action := button.defaultAction()) and isinstance(menu := action.menu(), QMenu):
                # The menu takes the event that would have told the button that the mouse has left.
                menu.aboutToHide.connect(partial(button.setAttribute, Qt.WidgetAttribute.WA_UnderMouse, False))
        return bar

    def _refresh(self) -> None:
        for entry in self._entries:
            self[entry.name].setEnabled(bool(entry.enabled()))
            if isinstance(entry, Entry) and entry.checked:
                self[entry.name].setChecked(entry.checked())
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
