"""The diagram under its heading, which pages through the units and says when the network is out of date."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QToolButton

from rbfstudio.gui.network.diagram import Diagram
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Line, column, having, label, row


class DiagramPanel(QFrame):
    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio = studio
        self.view = Diagram(studio)
        self._key, self._page = Line("hint"), label(role="hint")
        self.outdated = having(QToolButton(), visible=False)
        self.outdated.setProperty("role", "chip")
        self.back = having(QToolButton(), text="‹", accessibleName="Stronger units", toolTip="Stronger units")
        self.forward = having(QToolButton(), text="›", accessibleName="Weaker units", toolTip="Weaker units")
        heading = row(
            label("Network", "title"),
            self._key,
            self.outdated,
            self._page,
            row(self.back, self.forward, spacing=0),
            spacing=10,
        )
        self.setProperty("role", "card")
        self.setLayout(column(heading, self.view, margins=(10, 4, 6, 2), spacing=2))
        self.outdated.clicked.connect(train)
        self.back.clicked.connect(lambda: self.view.turn(-1))
        self.forward.clicked.connect(lambda: self.view.turn(1))
        self.view.paged.connect(self._refresh)
        studio.changed.connect(self._refresh)

    def _refresh(self) -> None:
        view, changed = self.view, self._studio.state.outdated
        self.outdated.setText(f"The {changed} changed: train again")
        self.outdated.setVisible(bool(changed))
        self._key.setText("solid: positive weight · dashed: negative" if view.units and not changed else "")
        total, first = len(view.units.ranking) if view.units else 0, view.page * view.per_page
        self._page.setText(f"strongest units {first + 1}–{min(first + view.per_page, total)}" if view.pages > 1 else "")
        self.back.setEnabled(view.page > 0)
        self.forward.setEnabled(view.page + 1 < view.pages)
        for button in (self.back, self.forward):
            button.setVisible(view.pages > 1)
