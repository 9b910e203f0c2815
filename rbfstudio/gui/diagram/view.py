"""The mouse and keyboard handling of the network diagram."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.diagram import tooltips
from rbfstudio.gui.diagram.canvas import DiagramCanvas
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.gui.diagram.layout import Layout, Node
from rbfstudio.gui.diagram.links import Link
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.project.selection import Selection
from rbfstudio.views.inspector import describe_unit_briefly

Key = Qt.Key

_WHEEL_ZOOM = 1.4
"""The zoom factor of one notch of the mouse wheel."""

_DRAG_THRESHOLD = 5
"""A press becomes a drag, and no longer a click, once it has moved more than this many pixels."""

_LINK_HIT_RADIUS = 6
"""The mouse is on a link if it is within this many pixels."""

_SCROLL_MEMBERS = 3
"""One notch of the wheel scrolls a ranked layer by this many members."""


class Diagram(DiagramCanvas):
    """The network diagram. The wheel zooms the layer under the mouse, and a drag pans it."""

    def __init__(self, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__(studio)
        self._network_editor = network_editor
        self.inline_editor = InlineEditor(self, studio)
        self._drag: tuple[Layer, QPointF] | None = None
        self._has_panned = False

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
        elif card and (card.fold_box.contains(point) or self.arrangement.holds_classes(card.bundle)):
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
            holds_classes = self.arrangement.holds_classes(card.bundle)
            return "Click to see the next classes." if holds_classes else tooltips.describe_card(card, point)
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
