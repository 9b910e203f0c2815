"""The widget that arranges and paints the network diagram. `view.py` adds the mouse and the keyboard."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.diagram import tiles
from rbfstudio.gui.diagram.arrangement import Arrangement
from rbfstudio.gui.diagram.drawing import Drawing
from rbfstudio.gui.diagram.input_links import draw_input_links
from rbfstudio.gui.diagram.layout import Layout, count_bundles
from rbfstudio.gui.diagram.links import Link, build_links
from rbfstudio.gui.widgets.basic import with_properties
from rbfstudio.gui.widgets.markers import unit_colours
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.views.summary.bundles import Bundle
from rbfstudio.views.summary.rules import Rule
from rbfstudio.views.units import Units

_MAX_THUMBNAIL_SIZE = 128
"""A larger tile is scaled up from a thumbnail with this many pixels on a side."""
_DRAG_INTERVAL_MS = 80
"""While a unit is dragged on the map, the diagram follows only this often, which leaves the time to the map."""


class DiagramCanvas(QWidget):
    """Paints the network, and keeps its arrangement in step with the scene, the selection and the size.

    Attributes
    ----------
    layers
        The zoom and pan of the inputs, the units and the outputs, in that order.
    """

    viewport_changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="Network diagram", focusPolicy=Qt.FocusPolicy.StrongFocus, minimumHeight=110)
        with_properties(self, mouseTracking=True).setSizePolicy(
            QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding
        )
        self._studio, self._view_state = studio, studio.view_state
        self.units: Units | None = None
        self.arrangement = Arrangement()
        self.layers = self.arrangement.layers
        self._hovered: int | None = None
        self._chosen_rule: Rule | None = None
        self._thumbnail_cache: tuple[object, Array] | None = None
        self._throttle = QTimer(self, singleShot=True, interval=_DRAG_INTERVAL_MS)
        self._throttle.timeout.connect(self._take_scene)
        self._view_state.changed.connect(self._on_view_state_changed)
        studio.selection_changed.connect(self._on_selection)
        studio.theme_changed.connect(self._refill_layers)
        studio.trainer.ticked.connect(lambda: self.units or self.update())
        for signal in (self._view_state.pointer_moved, studio.theme_changed, self.viewport_changed):
            signal.connect(self.update)

    @property
    def busy(self) -> bool:
        """Whether the latest frame of a drag is still to be shown."""
        return self._throttle.isActive()

    def compute_layout(self) -> Layout:
        """Compute the layout for the current size and zoom."""
        assert self.units
        units, view_state = self.units, self._view_state
        outputs = view_state.readout.get_output_names(units.model.target)
        by_class = units.resolve_order(view_state.order) == "class"
        bundles = self.arrangement.bundles
        layout = Layout.compute(
            self.size(), self.fontMetrics(), units, outputs, self.layers, by_class, bundles, view_state.unit
        )
        return replace(layout, marked=self._mark(bundles))

    def compute_links(self, layout: Layout) -> list[Link]:
        """Build the links to the outputs for the current selection."""
        assert self.units
        return build_links(
            layout, self.units, self._view_state.readout, self._view_state.forward_pass, self._view_state.unit
        )

    def zoom_to_fit(self) -> None:
        """Zoom every layer out to show all its members."""
        self.arrangement.show_all()
        self._refill_layers()

    def zoom(self, factor: float) -> None:
        """Zoom the hidden layer by `factor`, keeping the selected unit in view."""
        self.layers[1].zoom(factor, 0)
        self._reveal_selected()

    def select_rows(self, bundle: Bundle | None = None) -> None:
        """Select the rows of a bundle's rule. By default it is that of the selected unit's card, or the unit's own."""
        scene, unit, summary = self._view_state.scene, self._view_state.unit, self.units.summary if self.units else None
        bundle = bundle or self._find_bundle(unit)
        effect = bundle.effect if bundle else None
        if not effect and summary and unit is not None:
            effect = summary.describe_unit(unit)
        if scene and effect and effect.n_rows:
            self._studio.select(Selection(rows=tuple(np.flatnonzero(effect.rule.matches(scene.values)).tolist())))
            self._chosen_rule = effect.rule
            self.update()

    def open_bundle(self, bundle: Bundle | None = None) -> None:
        """Show the units of a bundle, which is by default that of the selected unit."""
        if bundle := bundle or self._find_bundle(self._view_state.unit):
            self.arrangement.open(bundle)
            self._refill_layers()

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, view_state, units = self._studio.theme, self._view_state, self.units
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not (units and view_state.scene):
                painter.setPen(QColor(theme.muted))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._get_placeholder_text())
                return
            layout, selected = self.compute_layout(), view_state.unit
            readout, reading = view_state.readout, view_state.forward_pass
            drawing = Drawing(painter, self.size(), theme, units, readout, layout, self.layers, reading)
            links, colours = self.compute_links(layout), unit_colours(units, view_state.scene, theme)
            # The selected unit's links are drawn over the tiles, and all the others under them.
            behind = [link for link in links if link.is_faint or selected is None]
            in_front = [link for link in links if not link.is_faint and selected is not None]
            drawing.draw_headings()
            draw_input_links(painter, theme, units, layout, selected)
            drawing.draw_output_links(behind)
            drawing.draw_hidden_layer(self._get_thumbnails(layout), colours, selected, self._hovered)
            drawing.draw_output_links(in_front, min_opacity=0.7)
            drawing.draw_link_values(links)
            drawing.draw_inputs()
            drawing.draw_outputs()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._refill_layers()

    def _find_bundle(self, unit: int | None) -> Bundle | None:
        return next((bundle for bundle in self.arrangement.bundles if unit in bundle.units), None)

    def _mark(self, bundles: list[Bundle]) -> list[bool]:
        """Mark the selected unit's bundle, or those whose rules hold for the current point or were clicked."""
        unit, rules = self._view_state.unit, [bundle.effect and bundle.effect.rule for bundle in bundles]
        if unit is not None:
            return [unit in bundle.units for bundle in bundles]
        if bundles and (reading := self._view_state.forward_pass):
            return [bool(rule and rule.matches(reading.values[None])[0]) for rule in rules]
        return [bool(rule) and rule == self._chosen_rule for rule in rules]

    def _get_placeholder_text(self) -> str:
        """Return the text to show when there is no network to draw."""
        state = self._studio.state
        if self._view_state.playback_frame:
            return "No units yet."
        if state.run and not state.model:
            return "The network cannot be shown until its basis plugin is available."
        if state.run:
            return ""
        if self._studio.trainer.busy:
            return "Training… The network appears here as soon as it is ready."
        return "Press Train, and the network appears here."

    def _get_thumbnails(self, layout: Layout) -> Array:
        """Return the thumbnails of the visible units, which are cached between repaints."""
        plane, shown = self._view_state.plane, layout.pictured_units
        size = min(round(layout.tile_size * self.devicePixelRatioF()), _MAX_THUMBNAIL_SIZE)
        key = plane, shown, size
        if not self._thumbnail_cache or self._thumbnail_cache[0] != key:
            self._thumbnail_cache = key, tiles.compute_intensities(plane, shown, size)
        return self._thumbnail_cache[1]

    def _on_view_state_changed(self) -> None:
        view_state = self._view_state
        units = view_state.scene.units if view_state.scene else None
        is_dragged = view_state.is_preview and not view_state.playback_frame
        if not (is_dragged and units and self.units and units.model.network.units == self.units.model.network.units):
            self._take_scene()
        elif not self.busy:
            self._throttle.start()

    def _take_scene(self) -> None:
        """Take the units from the new scene, and refill the three layers."""
        self._throttle.stop()
        self._thumbnail_cache = None
        self.units = self._view_state.scene.units if self._view_state.scene else None
        self._refill_layers()
        self._reveal_selected()

    def _refill_layers(self) -> None:
        """Arrange the network for the present size, and put the cards' words where a screen reader finds them."""
        metrics, view_state = self.fontMetrics(), self._view_state
        for are_tall in (False, True):  # Long titles take two lines, which leaves room for fewer cards.
            if not self.units:
                break
            room = count_bundles(self.size(), metrics, are_tall)
            self.arrangement.refill(self.units, view_state.order, view_state.readout, room)
            if not (
                self.arrangement.bundles and any(card.is_title_cut(metrics) for card in self.compute_layout().cards)
            ):
                break
        bundles = self.arrangement.bundles if self.units else []
        self.setAccessibleDescription(" ".join(f"{b.title}: {b.claim} {b.detail}." for b in bundles))
        self.viewport_changed.emit()

    def _on_selection(self) -> None:
        self._chosen_rule = None
        self._reveal_selected()

    def _reveal_selected(self) -> None:
        """Scroll the selected unit into view."""
        if (unit := self._view_state.unit) is not None:
            self.layers[1].reveal(unit)
        self.viewport_changed.emit()
