"""Building the Qt actions, the menu bar and the toolbar from the entries in `menus`."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from rbfstudio.gui.shell.menus import edit, evaluate, explore, file, network, plugins, table, view
from rbfstudio.gui.shell.menus import help as help_menu
from rbfstudio.gui.shell.menus import window as window_menu
from rbfstudio.gui.shell.menus.entries import Entry, Submenu
from rbfstudio.gui.shell.toolbar import Toolbar
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.gui.widgets.basic import escape_html, icon
from rbfstudio.project.samples import load_samples

_MENUS = {
    "&File": file.define_entries,
    "&Edit": edit.define_entries,
    "&Table": table.define_entries,
    "&Network": network.define_entries,
    "Ev&aluate": evaluate.define_entries,
    "Expl&ore": explore.define_entries,
    "&Plugins": plugins.define_entries,
    "&View": view.define_entries,
    "&Window": window_menu.define_entries,
    "&Help": help_menu.define_entries,
}


class Actions(dict[str, QAction]):
    """The window's actions, by name. Creating it adds the menus, the context menus and the toolbar to `window`."""

    def __init__(self, window: Workspace) -> None:
        self._window = window
        self._entries: list[Entry | Submenu] = []
        self["samples"] = self._build_samples_menu().menuAction()
        self["colours"] = self._build_colours_menu().menuAction()
        self["recent"] = self._build_recent_menu().menuAction()
        self["targets"] = window.training.targets.menu.menuAction()
        self["paint"] = window.map.tools.menu.menuAction()
        self["copy picture"] = self._build_pictures_menu("Copy Pic&ture Of", window.pictures.copy).menuAction()
        self["save picture"] = self._build_pictures_menu("Sa&ve Picture Of", window.pictures.save).menuAction()
        for title, define_entries in _MENUS.items():
            menu = window.menuBar().addMenu(title)
            for entry in define_entries(window):
                self._add_to_menu(menu, entry)

        window.diagram.view.addActions(self._look_up(network.DIAGRAM_CONTEXT_MENU))
        window.map.picture.addActions(self._look_up(view.MAP_CONTEXT_MENU))
        window.data.cells.set_context_menus(*(self._look_up(names) for names in table.TABLE_CONTEXT_MENUS))
        self.toolbar = Toolbar(self, window.pages.switcher)
        window.addToolBar(self.toolbar)

        studio = window.studio
        for signal in (
            studio.changed,
            studio.selection_changed,
            studio.predictions_changed,
            studio.import_changed,
            studio.view_state.layers_changed,
            window.player.moved,
            window.build.panes_changed,
            window.navigator.changed,
            window.explore.tabs.currentChanged,
            window.explore.exploration.model_changed,
            window.predict.case.answered,
        ):
            signal.connect(self._refresh)
        for signal in (
            studio.trainer.ticked,
            studio.study_worker.ticked,
            studio.search_worker.ticked,
            studio.refit_worker.ticked,
            studio.scene_changed,
        ):
            signal.connect(self._refresh)
        window.menuBar().hovered.connect(self._refresh)
        studio.theme_changed.connect(self._update_icons)
        window.pages.titles_changed.connect(self.toolbar.fit_texts)
        self._refresh()

    def _look_up(self, names: tuple[str, ...]) -> list[QAction]:
        return [self[name] for name in names]

    def _add_to_menu(self, menu: QMenu, entry: Entry | Submenu | str) -> None:
        """Add an action or a submenu. A string is "-" for a separator, or an action's name."""
        if isinstance(entry, Entry):
            menu.addAction(self._build_action(entry))
        elif isinstance(entry, Submenu):
            submenu = menu.addMenu(entry.text)
            submenu.addActions([self._build_action(child) for child in entry.entries])
            self[entry.name] = submenu.menuAction()
            self[entry.name].setIconVisibleInMenu(False)
            self._entries.append(entry)
        elif entry == "-":
            menu.addSeparator()
        else:
            menu.addAction(self[entry])

    def _build_action(self, entry: Entry) -> QAction:
        """Make the action for `entry`, and register it under the entry's name."""
        action = self[entry.name] = QAction(entry.text, self._window, iconVisibleInMenu=False)
        action.setIconText(entry.text.replace("&", ""))
        action.setShortcuts(QKeySequence.listFromString(entry.shortcut) if entry.shortcut else [])
        if entry.shortcut:
            action.setToolTip(f"{action.iconText()} ({action.shortcut().toString()})")
        action.setCheckable(entry.checked is not None)
        if entry.shows:
            action.triggered.connect(lambda: self._window.navigator.show(entry.shows))
        action.triggered.connect(lambda: entry.run())  # The lambda keeps Qt from passing its `checked` argument.
        action.triggered.connect(self._refresh)
        self._entries.append(entry)
        return action

    def _build_samples_menu(self) -> QMenu:
        menu = QMenu("Sam&ples", self._window, toolTipsVisible=True)
        menu.menuAction().setIconVisibleInMenu(False)
        for sample in load_samples().values():
            action = menu.addAction(sample.title)
            action.setToolTip(escape_html(f"{sample.about}\n{sample.credit}"))
            action.triggered.connect(lambda _=False, sample=sample: self._window.storage.open_sample(sample))
        return menu

    def _build_recent_menu(self) -> QMenu:
        menu = QMenu("Open &Recent", self._window)
        files = self._window.files

        def fill() -> None:
            menu.clear()
            for path in files.recent_paths:
                menu.addAction(f"{path.name} — {path.parent}".replace("&", "&&"), partial(files.open, path))
            menu.addSeparator()
            menu.addAction("Clear the List", files.clear_recent).setEnabled(bool(files.recent_paths))

        menu.aboutToShow.connect(fill)
        return menu

    def _build_pictures_menu(self, title: str, on_chosen: Callable[[QWidget], None]) -> QMenu:
        """Make a menu that lists the visible views each time that it opens."""
        menu = QMenu(title, self._window)

        def fill() -> None:
            menu.clear()
            for name, widget in self._window.pictures.visible_views().items():
                menu.addAction(name, partial(on_chosen, widget))

        menu.aboutToShow.connect(fill)
        return menu

    def _build_colours_menu(self) -> QMenu:
        menu = QMenu("&Colours", self._window)
        appearance = self._window.appearance
        group = QActionGroup(menu)
        for scheme, text in {"system": "Follow the &System", "light": "&Light", "dark": "&Dark"}.items():
            action = self[scheme] = QAction(text, group, checkable=True, checked=scheme == appearance.scheme)
            action.triggered.connect(lambda _=False, scheme=scheme: appearance.set_scheme(scheme))
        menu.addActions(group.actions())
        return menu

    def _refresh(self) -> None:
        """Update which actions are enabled and checked, and the texts of Undo and Redo."""
        for entry in self._entries:
            self[entry.name].setEnabled(bool(entry.enabled()))
            if isinstance(entry, Entry) and entry.checked:
                self[entry.name].setChecked(entry.checked())
        project = self._window.studio.project
        for name, edits in (("undo", project.undo_stack), ("redo", project.redo_stack)):
            text = f"{name.title()} {edits[-1].description}" if edits else name.title()
            self[name].setText("&" + text.replace("&", "&&"))
            self[name].setToolTip(escape_html(text))

    def _update_icons(self) -> None:
        """Redraw the icons in the colours and at the size of the current theme."""
        theme = self._window.studio.theme
        self.toolbar.setIconSize(QSize(18, 18) * theme.zoom)
        self["samples"].setIcon(icon("flask", theme))
        for entry in self._entries:
            if entry.icon:
                colour = theme.accent if entry.name == "train" else theme.text
                self[entry.name].setIcon(icon(entry.icon, theme, colour))
        self.toolbar.fit_texts()
