"""The map, the hidden space and the activations, one at a time."""

from collections.abc import Callable
from functools import cache

from PySide6.QtWidgets import QFrame, QTabBar

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.activations import ActivationsView
from rbfstudio.gui.network.hidden_space import HiddenSpaceView
from rbfstudio.gui.network.map_view import MapView
from rbfstudio.gui.network.view import View
from rbfstudio.gui.widgets.basic import column, having, row


class Views(QFrame):
    """A view is built when it is first turned to."""

    def __init__(self, studio: Studio, network_editor: NetworkEditor, live: Callable[[], bool]) -> None:
        super().__init__()
        self._view_state = studio.view_state
        self.map = MapView(studio, network_editor, live)
        self._makers: dict[str, Callable[[], View]] = {
            "Map": lambda: self.map,
            "Hidden space": cache(lambda: HiddenSpaceView(studio)),
            "Activations": cache(lambda: ActivationsView(studio, network_editor)),
        }
        self.tabs = having(QTabBar(), drawBase=False, expanding=False, usesScrollButtons=False, accessibleName="Views")
        for name in self._makers:
            self.tabs.addTab(name)
        self.current: View = self.map
        self._heading = row(self.tabs, None, self.map.controls)
        self._body = column(self._heading, margins=(4, 2, 8, 5), spacing=3)
        self._body.addWidget(self.map, 1)
        self.setProperty("role", "card")
        self.setLayout(self._body)
        self._stepped_to = ""
        self.tabs.currentChanged.connect(self._on_tab)
        self._view_state.changed.connect(self._follow_steps)

    @property
    def names(self) -> list[str]:
        return list(self._makers)

    def turn_to(self, name: str) -> None:
        self.tabs.setCurrentIndex(self.names.index(name))

    def _on_tab(self, index: int) -> None:
        self.current.hide()
        self.current.controls.hide()
        self.current = view = self._makers[self.names[index]]()
        if not view.parent():
            self._heading.addWidget(view.controls)
            self._body.addWidget(view, 1)
        view.controls.show()
        view.show()

    def _follow_steps(self) -> None:
        """Only when the kind of step changes, so that a view which the user has turned to stays."""
        moment = self._view_state.moment
        wanted = "" if not moment else "Activations" if moment.event in ("activate", "invert") else "Map"
        if wanted != self._stepped_to:
            self._stepped_to = wanted
            if wanted:
                self.turn_to(wanted)
