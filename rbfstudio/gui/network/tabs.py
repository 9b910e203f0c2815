"""The tabs that switch between the map, the hidden space and the activations."""

from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QTabBar

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.activations import ActivationsView
from rbfstudio.gui.network.hidden_space import HiddenSpaceView
from rbfstudio.gui.network.map_view import MapView
from rbfstudio.gui.network.view import NetworkView
from rbfstudio.gui.widgets.basic import column, row, with_properties


class NetworkTabs(QFrame):
    """A tab bar above the current view. Each view but the map is built when it is first shown.

    Parameters
    ----------
    is_live
        Returns whether Live mode, which trains again after every edit, is on.
    """

    def __init__(self, studio: Studio, network_editor: NetworkEditor, is_live: Callable[[], bool]) -> None:
        super().__init__()
        self._view_state = studio.view_state
        self.map = MapView(studio, network_editor, is_live)
        self._factories: dict[str, Callable[[], NetworkView]] = {
            "Map": lambda: self.map,
            "Hidden space": cache(lambda: HiddenSpaceView(studio)),
            "Activations": cache(lambda: ActivationsView(studio, network_editor)),
        }
        self.tabs = with_properties(
            QTabBar(), drawBase=False, expanding=False, usesScrollButtons=False, accessibleName="Views"
        )
        for name in self._factories:
            self.tabs.addTab(name)
        self.current: NetworkView = self.map
        self._heading = row(self.tabs, spacing=3)
        self._heading.addWidget(self.map.controls, alignment=Qt.AlignmentFlag.AlignRight)
        self._body = column(self._heading, margins=(4, 2, 8, 5), spacing=3)
        self._body.addWidget(self.map, 1)
        self.setProperty("role", "card")
        self.setLayout(self._body)
        self._step_view = ""
        self.tabs.currentChanged.connect(self._on_tab_changed)
        self._view_state.changed.connect(self._follow_playback)

    @property
    def names(self) -> list[str]:
        """The names of the views, in the order of their tabs."""
        return list(self._factories)

    def show_view(self, name: str) -> None:
        """Switch to the view with this name."""
        self.tabs.setCurrentIndex(self.names.index(name))

    def event(self, event: QEvent) -> bool:
        """Put the view's controls on a line of their own whenever they would be squeezed beside the tabs."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            needed = self.tabs.sizeHint().width() + self.current.controls.sizeHint().width() + self._heading.spacing()
            fits = needed <= self.rect().marginsRemoved(self._body.contentsMargins()).width()
            direction = QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom
            self._heading.setDirection(direction)
        return super().event(event)

    def _on_tab_changed(self, index: int) -> None:
        """Show the tab's view and its controls. A view is built when it is first shown."""
        self.current.hide()
        self.current.controls.hide()
        self.current = view = self._factories[self.names[index]]()
        if not view.parent():
            self._heading.addWidget(view.controls, alignment=Qt.AlignmentFlag.AlignRight)
            self._body.addWidget(view, 1)
        view.controls.show()
        view.show()

    def _follow_playback(self) -> None:
        """Switch to the view that best shows the current training step.

        This happens only when the best view changes, so a view that the user has chosen stays until then.
        """
        moment = self._view_state.playback_frame
        if not moment:
            best_view = ""
        elif moment.event in ("activate", "invert"):
            best_view = "Activations"
        else:
            best_view = "Map"
        if best_view != self._step_view:
            self._step_view = best_view
            if best_view:
                self.show_view(best_view)
