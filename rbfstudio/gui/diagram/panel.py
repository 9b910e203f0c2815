"""The diagram under its heading, which sorts the units and says when the network is not as it was trained."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast, get_args

from PySide6.QtWidgets import QFrame, QToolButton

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.diagram.view import Diagram
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import Choice, Line, column, having, label, row
from rbfstudio.gui.widgets.fields import Field
from rbfstudio.plugin.parameters import Parameter, Range
from rbfstudio.views.readout import Readout
from rbfstudio.views.units import Order

_THRESHOLD = Parameter(
    "threshold", float, 0.0, Range(-1e100, 1e100), help="An output shows as 1 above it, or else as 0."
)


class DiagramPanel(QFrame):
    def __init__(self, studio: Studio, network_editor: NetworkEditor, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio = studio
        self.view = Diagram(studio, network_editor)
        self._key, self.order = Line("hint"), Choice("Order of the units")
        self.outdated, self.typed = (having(QToolButton(), visible=False) for _ in range(2))
        self.typed.setText("Weights set by hand: solve again")
        for chip in (self.outdated, self.typed):
            chip.setProperty("role", "chip")
        self.threshold, self._above = having(Field(_THRESHOLD), maximumWidth=64), label("threshold", "hint")
        self.fit = having(
            QToolButton(), text="Fit", toolTip="Show everything. Scroll to zoom a layer, and drag to pan."
        )
        self.order.setMinimumContentsLength(10)
        chips = row(self.outdated, self.typed, self._above, self.threshold, self.order, self.fit)
        self.setProperty("role", "card")
        heading = row(label("Network", "title"), self._key, chips, spacing=10)
        heading.setStretch(1, 1)
        self.setLayout(column(heading, self.view, margins=(10, 4, 8, 2), spacing=1))
        pictures.offer(self.view, "Network diagram")

        self.outdated.clicked.connect(train)
        self.typed.clicked.connect(network_editor.solve)
        self.fit.clicked.connect(self.view.fit)
        self.order.activated.connect(lambda: studio.view_state.sort(cast(Order, self.order.value)))
        self.threshold.edited.connect(
            lambda at: studio.project.edit_readout(replace(studio.state.readout, threshold=at))
        )
        for signal in (self.view.framed, studio.changed, studio.view_state.pointed):
            signal.connect(self._refresh)

    def toggle_signed(self) -> None:
        readout = self._studio.state.readout
        self._read_out(replace(readout, signed=not readout.signed), readout.threshold is not None)

    def toggle_threshold(self) -> None:
        self._read_out(self._studio.state.readout, self._studio.state.readout.threshold is None)

    def _read_out(self, readout: Readout, through: bool) -> None:
        if model := self._studio.state.model:
            threshold = readout.usual_threshold(model.target, model.baseline) if through else None
            self._studio.project.edit_readout(replace(readout, threshold=threshold))

    def _refresh(self) -> None:
        state, view_state, units = self._studio.state, self._studio.view_state, self.view.units
        changed, typed = state.outdated, bool(state.run and state.run.by_hand == "weights" and len(state.table))
        self.outdated.setText(f"The {changed} changed: train again")
        self.outdated.setVisible(bool(changed))
        self.typed.setVisible(typed and not changed)
        for widget in (self._above, self.threshold):
            widget.setVisible(state.readout.threshold is not None)
        self.threshold.display(state.readout.threshold or 0.0)
        picked = self._studio.selection.row
        at = (
            "under the pointer"
            if view_state.pointer is not None
            else ""
            if picked is None
            else f"for row {picked + 1:,}"
        )
        key = f"links: w·φ {at}" if at else "links: weights, dashed if negative"
        self._key.setText(key if units and units.learned == "weights" and not (changed or typed) else "")
        names: dict[str, str] = {order: order for order in get_args(Order)}
        if units and not units.model.target.labels:
            names["class"] = "centre" if units.model.network.centres.shape[1] == 1 else "output"
        self.order.offer(((f"by {name}", order) for order, name in names.items()), view_state.order)
        self.order.setVisible(bool(units and units.count > 4))
        self.fit.setEnabled(any(lane.zoomed for lane in self.view.lanes))
