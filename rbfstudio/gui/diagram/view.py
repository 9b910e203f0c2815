"""The widget of the network diagram, with its mouse and keyboard handling."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.diagram import tiles, tooltips
from rbfstudio.gui.diagram.arrangement import Arrangement
from rbfstudio.gui.diagram.drawing import Drawing
from rbfstudio.gui.diagram.input_links import draw_input_links
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.gui.diagram.layout import Layout, Node, count_bundles
from rbfstudio.gui.diagram.links import Link, build_links
from rbfstudio.gui.widgets.basic import escape_html, with_properties
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.gui.widgets.markers import unit_colours
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.views.inspector import describe_unit_briefly
from rbfstudio.views.summary.bundles import Bundle
from rbfstudio.views.summary.rules import Rule
from rbfstudio.views.units import Units

Key = Qt.Key

_WHEEL_ZOOM = 1.4
"""The zoom factor of one notch of the mouse wheel."""

_DRAG_THRESHOLD = 5
"""A press becomes a drag, and no longer a click, once it has moved more than this many pixels."""

_LINK_HIT_RADIUS = 6
"""The mouse is on a link if it is within this many pixels."""

_MAX_THUMBNAIL_SIZE = 128
"""A larger tile is scaled up from a thumbnail with this many pixels on a side."""

_SCROLL_MEMBERS = 3
"""One notch of the wheel scrolls a ranked layer by this many members."""


class Diagram(QWidget):
    """The network diagram. The wheel zooms the layer under the mouse, and a drag pans it.

    Attributes
    ----------
    layers
        The zoom and pan of the inputs, the units and the outputs, in that order.
    """

    viewport_changed = Signal()

    def __init__(self, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__(accessibleName="Network diagram", focusPolicy=Qt.FocusPolicy.StrongFocus, minimumHeight=110)
        with_properties(self, mouseTracking=True).setSizePolicy(
            QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding
        )
        self._studio, self._view_state, self._network_editor = studio, studio.view_state, network_editor
        self.units: Units | None = None
        self.arrangement = Arrangement()
        self.layers = self.arrangement.layers
        self.inline_editor = InlineEditor(self, studio)
        self._hovered: int | None = None
        self._drag: tuple[Layer, QPointF] | None = None
        self._has_panned = False
        self._chosen_rule: Rule | None = None
        self._thumbnail_cache: tuple[object, Array] | None = None
        self._view_state.changed.connect(self._on_view_state_changed)
        studio.selection_changed.connect(self._on_selection)
        studio.theme_changed.connect(self._refill_layers)
        studio.trainer.ticked.connect(lambda: self.units or self.update())
        for signal in (self._view_state.pointer_moved, studio.theme_changed, self.viewport_changed):
            signal.connect(self.update)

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

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom the layer under the pointer or, if its weakest members are folded, scroll through them."""
        if self.units:
            point, layout, notches = event.position(), self.compute_layout(), event.angleDelta().y() / 120
            layer, unit = self._find_layer_and_node(layout, point)[0], layout.unit_at(point)
            anchor = point.y() / self.height() if unit is None else (layer.shown.index(unit) + 0.5) / len(layer.shown)
            if layer.is_ranked:
                self._scroll(layer, notches)
            else:
                layer.zoom(_WHEEL_ZOOM**notches, anchor)
                self.viewport_changed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begin to pan with the left button. Another button selects the unit under the pointer."""
        if self.units:
            layout, point = self.compute_layout(), event.position()
            if event.button() == Qt.MouseButton.LeftButton:
                self._drag, self._has_panned = (self._find_layer_and_node(layout, point)[0], point), False
            elif (unit := layout.unit_at(point)) is not None:
                self._studio.select(Selection(unit=unit))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Pan a layer while dragging. Otherwise highlight what is under the pointer, with a tooltip."""
        point = event.position()
        if self._drag:
            layer, previous = self._drag
            if self._has_panned or abs(point.y() - previous.y()) > _DRAG_THRESHOLD:
                layer.pan((previous.y() - point.y()) / self.height())
                self._drag, self._has_panned = (layer, point), True
                self.viewport_changed.emit()
        elif self.units:
            layout = self.compute_layout()
            if QToolTip.isVisible() or not layout.cards:  # A card's long tooltip waits until the mouse rests.
                QToolTip.showText(event.globalPosition().toPoint(), escape_html(self.get_tooltip(layout, point)), self)
            if (unit := layout.unit_at(point)) != self._hovered:
                self._hovered = unit
                self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End a pan. A click selects a unit or a card's rows, or opens a fold. Elsewhere it clears the selection."""
        clicked = self._drag and not self._has_panned
        self._drag = None
        if not (clicked and self.units):
            return
        layout, point = self.compute_layout(), event.position()
        unit, card = layout.unit_at(point), layout.card_at(point)
        if unit is not None or not (card or self._find_link(layout, point)):
            self._studio.select(Selection(unit=unit))
        elif card and card.fold_box.contains(point):
            self.open_bundle(card.bundle)
        elif card and card.bundle.effect:
            self.select_rows(card.bundle)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Open a card or a shared node, or open an editor for the weight under the mouse."""
        if not self.units:
            return
        layout, point = self.compute_layout(), event.position()
        layer, node = self._find_layer_and_node(layout, point)
        if card := layout.card_at(point):
            self.open_bundle(card.bundle)
        elif node and len(node.members) > 1:
            layer.zoom_to(node.members)
            self.viewport_changed.emit()
        elif (link := self._find_link(layout, point)) and len(link.columns) == 1:
            model, (column,) = self.units.model, link.columns
            weight = self._view_state.readout.to_displayed(model.target, model.network.coefficients[column])[
                link.output
            ]
            self.inline_editor.ask(point, weight, partial(self._network_editor.set_weight, column, link.output))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent) and self.units:
            text = self.get_tooltip(self.compute_layout(), QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), escape_html(text), self)
            return True
        return super().event(event)

    def leaveEvent(self, _event: QEvent) -> None:
        self._hovered = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Select a unit with the arrows, open its card with Enter, zoom with + and −, and remove it with Delete."""
        key, order, unit = Key(event.key()), self.layers[1].members, self._view_state.unit
        if key in (Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right) and order:
            step = 1 if key in (Key.Key_Down, Key.Key_Right) else -1
            self._studio.select(Selection(unit=order[0 if unit is None else (order.index(unit) + step) % len(order)]))
        elif key in (Key.Key_Plus, Key.Key_Equal, Key.Key_Minus):
            self.zoom(0.5 if key == Key.Key_Minus else 2)
        elif key in (Key.Key_Return, Key.Key_Enter):
            self.open_bundle()
        elif key in (Key.Key_PageUp, Key.Key_PageDown) and self.layers[0].is_ranked and not event.modifiers():
            self._scroll(self.layers[0], 1 if key == Key.Key_PageUp else -1)
        elif key == Key.Key_Escape and self.arrangement.is_zoomed:
            self.zoom_to_fit()
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            self._network_editor.delete_unit()
        else:
            super().keyPressEvent(event)

    def get_tooltip(self, layout: Layout, point: QPointF) -> str:
        """Return the tooltip for the unit, node or link at `point`, or "" if there is none."""
        assert self.units
        model, reading, readout = self.units.model, self._view_state.forward_pass, self._view_state.readout
        unit = layout.unit_at(point)
        if unit is not None:
            return describe_unit_briefly(self.units, unit, readout, reading)
        if card := layout.card_at(point):
            return tooltips.describe_card(card, point)
        outputs = readout.get_output_names(model.target)
        layer, node = self._find_layer_and_node(layout, point)
        if node and layer is self.layers[0]:
            return tooltips.describe_input(self.units, node, reading)
        if node and layer is self.layers[2]:
            return tooltips.list_members(outputs, node)
        link = self._find_link(layout, point)
        return (
            tooltips.describe_link(self.units, link, outputs[link.output], bool(reading and not layout.cards))
            if link
            else ""
        )

    def _scroll(self, layer: Layer, notches: float) -> None:
        """Scroll a ranked layer up, or down for as long as it has folded members."""
        layout = self.compute_layout()
        if notches > 0 or len((layout.inputs if layer is self.layers[0] else layout.outputs)[-1].members) > 1:
            layer.skip(-_SCROLL_MEMBERS * notches)
            self.viewport_changed.emit()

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
        if state.run or self._studio.trainer.busy:
            return ""
        return "Press Train, and the network appears here."

    def _find_layer_and_node(self, layout: Layout, point: QPointF) -> tuple[Layer, Node | None]:
        """Hit-test the layers and their nodes. The label beside an input or an output counts as part of its node."""
        index = 0
        if point.x() > layout.inputs[0].box.right() + 12:
            index += 1
        if point.x() > layout.outputs[0].box.left() - 4:
            index += 1
        for node in (layout.inputs, layout.units, layout.outputs)[index]:
            is_on_label = index != 1 and abs(node.box.center().y() - point.y()) < 9
            if node.box.contains(point) or is_on_label:
                return self.layers[index], node
        return self.layers[index], None

    def _find_link(self, layout: Layout, point: QPointF) -> Link | None:
        """Hit-test the links. Return the nearest, preferring one that is not faint."""
        near = [link for link in self.compute_links(layout) if link.distance_to(point) < _LINK_HIT_RADIUS]
        return min(near, key=lambda link: (link.is_faint, link.distance_to(point)), default=None)

    def _get_thumbnails(self, layout: Layout) -> Array:
        """Return the thumbnails of the visible units, which are cached between repaints."""
        plane, shown = self._view_state.plane, layout.pictured_units
        size = min(round(layout.tile_size * self.devicePixelRatioF()), _MAX_THUMBNAIL_SIZE)
        key = plane, shown, size
        if not self._thumbnail_cache or self._thumbnail_cache[0] != key:
            self._thumbnail_cache = key, tiles.compute_intensities(plane, shown, size)
        return self._thumbnail_cache[1]

    def _on_view_state_changed(self) -> None:
        """Take the units from the new scene, and refill the three layers."""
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
