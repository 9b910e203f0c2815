"""The Build page: the table, the network and its settings, side by side."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.network.tabs import NetworkTabs
from rbfstudio.gui.shell.view_splitter import ViewSplitter
from rbfstudio.gui.widgets.basic import column, with_properties


class BuildPage(QSplitter):
    """Three columns of panes. A pane is visible unless the user has hidden it, or a lesson does not speak of it."""

    def __init__(self, navigator: Navigator, panes: dict[str, QWidget], views: NetworkTabs, step_bar: QWidget) -> None:
        super().__init__(handleWidth=6, childrenCollapsible=False)
        self._navigator, self._views = navigator, views
        self._panes = panes | {"map": views}
        self._hidden = {"steps"}
        left, right = QSplitter(Qt.Orientation.Vertical), QSplitter(Qt.Orientation.Vertical)
        for splitter, name in ((left, "data"), (left, "steps"), (right, "training"), (right, "inspector")):
            splitter.addWidget(panes[name])
        self._sides = {left: ("data", "steps"), right: ("training", "inspector")}
        self.addWidget(left)
        self.addWidget(with_properties(QWidget(), layout=column(ViewSplitter(panes["diagram"], views), step_bar)))
        self.addWidget(right)
        self.setStretchFactor(1, 1)
        navigator.changed.connect(self._refresh)
        navigator.view_requested.connect(self._reveal)
        self.reset_layout()

    def shows_pane(self, name: str) -> bool:
        """Return whether the pane is visible while this page is."""
        only = self._navigator.only_views
        return name not in self._hidden if only is None else name in map(self._pane_of, only)

    def toggle_pane(self, name: str) -> None:
        """Hide the pane if it is visible, and show it otherwise."""
        self._hidden ^= {name}
        self._refresh()

    def reset_layout(self) -> None:
        """Give the panes their default sizes."""
        self._hidden = {"steps"}
        self.setSizes([330, 720, 300])
        self._refresh()

    def _pane_of(self, view: str) -> str:
        return view if view in self._panes else "map"

    def _reveal(self, view: str) -> None:
        if self._pane_of(view) == "map":
            self._views.show_view(view.capitalize())
        if self._navigator.only_views is None:
            self._hidden.discard(view)

    def _refresh(self) -> None:
        for name, pane in self._panes.items():
            pane.setVisible(self.shows_pane(name))
        for side, names in self._sides.items():
            side.setVisible(any(map(self.shows_pane, names)))
