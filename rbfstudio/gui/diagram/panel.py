"""The panel that holds the network diagram and its controls."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from PySide6.QtWidgets import QFrame, QToolButton

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.diagram.view import Diagram
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, column, label, row, with_properties
from rbfstudio.gui.widgets.fields import ParameterField
from rbfstudio.plugin.parameters import Parameter, Range
from rbfstudio.views.readout import Readout
from rbfstudio.views.summary.bundles import format_share
from rbfstudio.views.units import MAX_UNSORTED_UNITS, Order

_THRESHOLD = Parameter(
    "threshold",
    float,
    0.0,
    Range(-1e100, 1e100),
    help="An output shows as 1 above it, or else as 0. No prediction changes.",
)


class DiagramPanel(QFrame):
    """The diagram under a heading, which sorts the units and warns if the network is outdated or set by hand."""

    def __init__(self, studio: Studio, network_editor: NetworkEditor, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio = studio
        self.view = Diagram(studio, network_editor)
        self._legend, self.order = ElidedLabel("hint"), ComboBox("Arrangement of the units")
        self.retrain_button, self.solve_button = (with_properties(QToolButton(), visible=False) for _ in range(2))
        self.solve_button.setText("Weights set by hand: solve again")
        for chip in (self.retrain_button, self.solve_button):
            chip.setProperty("role", "chip")
        self.threshold, self._threshold_label = (
            with_properties(ParameterField(_THRESHOLD), maximumWidth=64),
            label("display threshold", "hint"),
        )
        self.fit_button = with_properties(QToolButton(), text="Show All", toolTip="Go back to the whole network (Esc).")
        self.order.setMinimumContentsLength(12)
        chips = row(
            self.retrain_button, self.solve_button, self._threshold_label, self.threshold, self.order, self.fit_button
        )
        self.setProperty("role", "card")
        heading = row(label("Network", "title"), self._legend, chips, spacing=10)
        heading.setStretch(1, 1)
        self.setLayout(column(heading, self.view, margins=(10, 4, 8, 2), spacing=1))
        pictures.register_view(self.view, "Network diagram")

        self.retrain_button.clicked.connect(train)
        self.solve_button.clicked.connect(network_editor.solve)
        self.fit_button.clicked.connect(self.view.zoom_to_fit)
        self.order.activated.connect(lambda: studio.view_state.sort(cast(Order, self.order.value)))
        self.threshold.edited.connect(
            lambda value: studio.project.edit_readout(replace(studio.state.readout, threshold=value))
        )
        for signal in (self.view.viewport_changed, studio.changed, studio.view_state.pointer_moved):
            signal.connect(self._refresh)

    def toggle_signed(self) -> None:
        """Switch between showing two classes as two outputs and as one signed output."""
        readout = self._studio.state.readout
        self._set_readout(replace(readout, signed=not readout.signed), readout.threshold is not None)

    def toggle_threshold(self) -> None:
        """Switch the threshold on the displayed outputs on or off."""
        self._set_readout(self._studio.state.readout, self._studio.state.readout.threshold is None)

    def _set_readout(self, readout: Readout, use_threshold: bool) -> None:
        """Apply `readout`, with its default threshold or with none."""
        if model := self._studio.state.model:
            threshold = readout.get_default_threshold(model.target, model.baseline) if use_threshold else None
            self._studio.project.edit_readout(replace(readout, threshold=threshold))

    def _refresh(self) -> None:
        """Update the heading's buttons, legend and choices from the current state."""
        state, view_state, units = self._studio.state, self._studio.view_state, self.view.units
        changed_part = state.outdated_reason
        has_manual_weights = bool(state.run and state.run.by_hand == "weights" and len(state.table))
        self.retrain_button.setText(f"The {changed_part} changed: train again")
        self.retrain_button.setVisible(bool(changed_part))
        self.solve_button.setVisible(has_manual_weights and not changed_part)
        for widget in (self._threshold_label, self.threshold):
            widget.setVisible(state.readout.threshold is not None)
        self.threshold.display(state.readout.threshold or 0.0)
        shows_legend = units and units.learned == "weights" and not (changed_part or has_manual_weights)
        self._legend.setText(self._describe_links() if shows_legend else "")
        if units:
            names = {"rows": "kind of row", "profile": "class's rule", "importance": "share"}
            if not units.model.target.labels:
                names["class"] = "centre" if units.model.network.centres.shape[1] == 1 else "prediction"
            options = ((f"by {names.get(order, order)}", order) for order in units.list_orders())
            self.order.set_options(options, units.resolve_order(view_state.order))
        self.order.setVisible(bool(units and (units.count > MAX_UNSORTED_UNITS or (units.count and units.is_large))))
        self.fit_button.setVisible(bool(units) and self.view.arrangement.is_zoomed)

    def _describe_links(self) -> str:
        """Return the legend that says what the links show at present."""
        units, bundles = self.view.units, self.view.arrangement.bundles
        if units and (summary := units.summary) and bundles:
            if bundles[0].is_unit:
                return "The rows that each unit answers to, and what it adds there"
            if not bundles[0].effect:
                return "Each kind of unit, and its share of the work"
            made_up = "" if len(summary.all_values) else " (on made-up rows)"
            if units.resolve_order(self._studio.view_state.order) == "profile":
                return f"The rule that best marks out each class, clearest first{made_up}"
            fit = format_share(summary.fits[len(bundles) - 2])
            return f"{len(bundles)} rules explain {fit} of how its predictions vary{made_up}"
        if self._studio.view_state.pointer is not None:
            return "Lines: what each unit adds at the pointer"
        selected_row = self._studio.selection.row
        if selected_row is not None:
            return f"Lines: what each unit adds for row {selected_row + 1:,}"
        return "Lines: the weights, dashed if negative"
