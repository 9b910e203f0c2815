"""The Build page: the table, the network and its settings, side by side."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.network.tabs import NetworkTabs
from rbfstudio.gui.shell.view_splitter import DEFAULT_DIAGRAM_FRACTION, ViewSplitter
from rbfstudio.gui.widgets.basic import column, with_properties

_DEFAULT_PANES = frozenset({"data", "diagram", "map", "training", "inspector"})
_PRESENTATION_PANES = frozenset({"diagram", "map"})
_DEFAULT_SHARES = {"columns": [2450, 5400, 2150], "left": [6400, 3600], "right": [6850, 3150]}
"""The parts of each splitter, out of 10,000. Qt keeps their proportions if they exceed the real sizes in pixels."""


class BuildPage(QSplitter):
    """Three columns of panes: the data above the steps, the diagram above the map, and training above the inspector.

    The user chooses which panes are visible. A lesson or a presentation shows others for as long as it lasts.

    Parameters
    ----------
    panes
        The panes "data", "steps", "diagram", "training" and "inspector".
    views
        The pane "map", which also holds the hidden space and the activations.
    step_bar
        The controls of playback, which go under the map.
    """

    panes_changed = Signal()

    def __init__(
        self, navigator: Navigator, player: Player, panes: Mapping[str, QWidget], views: NetworkTabs, step_bar: QWidget
    ) -> None:
        super().__init__(handleWidth=6, childrenCollapsible=False)
        self.setAccessibleName("Build")
        self._navigator, self._player, self._views = navigator, player, views
        self._panes = {**panes, "map": views}
        self._own_panes = set(_DEFAULT_PANES)
        self._temporary_panes: set[str] = set()
        self._limit: frozenset[str] | None = None
        self._is_presenting = self._is_playing_back = self._lists_playback = False

        self._network = ViewSplitter(panes["diagram"], views)
        centre = column(self._network, step_bar)
        centre.setStretch(0, 1)
        self._centre = with_properties(QWidget(), layout=centre)
        self._left, self._right = _stack(panes["data"], panes["steps"]), _stack(panes["training"], panes["inspector"])
        self._splitters = {"columns": self, "left": self._left, "right": self._right}
        for part in (self._left, self._centre, self._right):
            self.addWidget(part)
        navigator.changed.connect(self._refresh)
        navigator.view_requested.connect(self._reveal)
        player.moved.connect(self._follow_playback)
        self.reset_layout()

    def shows_pane(self, name: str) -> bool:
        """Return whether the pane is visible whenever this page is."""
        comes_with_playback = name == "steps" and self._lists_playback and self._limit is None
        return comes_with_playback or name in self._chosen_panes

    def is_on_screen(self, name: str) -> bool:
        """Return whether the user can see the pane now."""
        return self._navigator.is_on("Build") and self.shows_pane(name)

    def toggle_pane(self, name: str) -> None:
        """Hide the pane if it is visible, and show it otherwise."""
        if self.shows_pane(name):
            self._chosen_panes.discard(name)
            self._lists_playback &= name != "steps"
            self._refresh()
        else:
            self._navigator.show(name)

    def set_presenting(self, is_presenting: bool) -> None:
        """Show only the network, for an audience, or bring back the user's own panes."""
        self._is_presenting = is_presenting
        self._refresh()

    def reset_layout(self) -> None:
        """Bring back the default panes, at their default sizes."""
        self._own_panes = set(_DEFAULT_PANES)
        self._temporary_panes = set(self._limit or ())
        self._refresh()
        for name, splitter in self._splitters.items():
            splitter.setSizes(_DEFAULT_SHARES[name])
        self._network.divide(DEFAULT_DIAGRAM_FRACTION)

    def save_layout(self, settings: QSettings) -> None:
        """Save the user's own panes and their sizes."""
        for name, splitter in self._splitters.items():
            settings.setValue(f"build/{name}", splitter.saveState())
        settings.setValue("build/panes", " ".join(sorted(self._own_panes)))
        settings.setValue("build/diagram", self._network.diagram_fraction)

    def restore_layout(self, settings: QSettings) -> None:
        """Restore what `save_layout` saved. Whatever is missing or damaged keeps its default."""
        for name, splitter in self._splitters.items():
            if isinstance(state := settings.value(f"build/{name}"), QByteArray):
                splitter.restoreState(state)
        saved_panes = set(str(settings.value("build/panes", "")).split()) & set(self._panes)
        self._own_panes = saved_panes | _PRESENTATION_PANES if saved_panes else set(_DEFAULT_PANES)
        fraction = settings.value("build/diagram", DEFAULT_DIAGRAM_FRACTION, float)
        if isinstance(fraction, float) and 0 < fraction < 1:
            self._network.divide(fraction)
        self._refresh()

    @property
    def _chosen_panes(self) -> set[str]:
        return self._own_panes if self._limit is None else self._temporary_panes

    def _find_pane(self, view: str) -> str:
        return view if view in self._panes else "map"

    def _reveal(self, view: str) -> None:
        """Add the pane that holds `view` to the visible ones."""
        self._update_limit()
        pane = self._find_pane(view)
        if pane == "map":
            self._views.show_view(view.capitalize())
        self._chosen_panes.add(pane)

    def _follow_playback(self) -> None:
        """List the steps from the moment that playback opens until it closes."""
        is_playing_back = self._player.position is not None
        if is_playing_back != self._is_playing_back:
            self._is_playing_back = self._lists_playback = is_playing_back
            self._refresh()

    def _update_limit(self) -> None:
        """Start again from the panes of the lesson or the presentation, if those have changed."""
        limit = _PRESENTATION_PANES if self._is_presenting else None
        if (views := self._navigator.only_views) is not None:
            limit = frozenset(map(self._find_pane, views))
        if limit != self._limit:
            self._limit, self._temporary_panes = limit, set(limit or ())

    def _refresh(self) -> None:
        """Show the chosen panes, and hide each column that has none."""
        self._update_limit()
        shows = self.shows_pane
        for name, pane in self._panes.items():
            pane.setVisible(shows(name))
        self._left.setVisible(shows("data") or shows("steps"))
        self._right.setVisible(shows("training") or shows("inspector"))
        self._centre.setVisible(shows("diagram") or shows("map") or self._is_playing_back)
        self.panes_changed.emit()


def _stack(upper: QWidget, lower: QWidget) -> QSplitter:
    splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
    splitter.addWidget(upper)
    splitter.addWidget(lower)
    return splitter
