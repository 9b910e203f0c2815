"""The widget of the network diagram, with its mouse and keyboard handling."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted, listed
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.diagram import tiles
from rbfstudio.gui.diagram.drawing import Drawing
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.gui.diagram.layout import Layout, Node
from rbfstudio.gui.diagram.links import Link, build_links
from rbfstudio.gui.widgets.basic import escape_html, with_properties
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.gui.widgets.markers import unit_colours
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.views.inspector import describe_unit_briefly, get_design_column_name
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

_MAX_TOOLTIP_NAMES = 12
"""How many members of a shared node its tooltip lists."""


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
        self.layers = [Layer(), Layer(), Layer()]
        self.inline_editor = InlineEditor(self, studio)
        self._hovered: int | None = None
        self._drag: tuple[Layer, QPointF] | None = None
        self._has_panned = False
        self._thumbnail_cache: tuple[object, Array] | None = None
        self._view_state.changed.connect(self._on_view_state_changed)
        studio.selection_changed.connect(self._on_selection)
        studio.trainer.ticked.connect(lambda: self.units or self.update())
        for signal in (self._view_state.pointer_moved, studio.theme_changed, self.viewport_changed):
            signal.connect(self.update)

    def compute_layout(self) -> Layout:
        """Compute the layout for the current size and zoom."""
        assert self.units
        outputs, by_class = (
            self._view_state.readout.get_output_names(self.units.model.target),
            self._view_state.order == "class",
        )
        return Layout.compute(self.size(), self.fontMetrics(), self.units, outputs, self.layers, by_class)

    def compute_links(self, layout: Layout) -> list[Link]:
        """Build the links to the outputs for the current selection."""
        assert self.units
        return build_links(
            layout, self.units, self._view_state.readout, self._view_state.forward_pass, self._view_state.unit
        )

    def zoom_to_fit(self) -> None:
        """Zoom every layer out to show all its members."""
        for layer in self.layers:
            layer.set_range(0, len(layer.members))
        self.viewport_changed.emit()

    def zoom(self, factor: float) -> None:
        """Zoom the hidden layer by `factor`, keeping the selected unit in view."""
        self.layers[1].zoom(factor, 0)
        self._on_selection()

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, view_state, units = self._studio.theme, self._view_state, self.units
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not (units and view_state.scene):
                painter.setPen(QColor(theme.muted))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._get_placeholder_text())
                return
            layout, selected = self.compute_layout(), view_state.unit
            drawing = Drawing(painter, self.size(), theme, units, view_state.readout, layout, view_state.forward_pass)
            links, colours = self.compute_links(layout), unit_colours(units, view_state.scene, theme)
            # The selected unit's links are drawn over the tiles, and all the others under them.
            behind = [link for link in links if link.is_faint or selected is None]
            in_front = [link for link in links if not link.is_faint and selected is not None]
            drawing.draw_headings(self.layers)
            drawing.draw_input_links(selected)
            drawing.draw_output_links(behind)
            drawing.draw_hidden_layer(self._get_thumbnails(layout), colours, selected, self._hovered)
            drawing.draw_output_links(in_front, min_opacity=0.7)
            drawing.draw_link_values(links)
            drawing.draw_inputs()
            drawing.draw_outputs()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom the layer under the pointer."""
        if self.units:
            point, layout = event.position(), self.compute_layout()
            layer, unit = self._find_layer_and_node(layout, point)[0], layout.unit_at(point)
            anchor = point.y() / self.height() if unit is None else (layer.shown.index(unit) + 0.5) / len(layer.shown)
            layer.zoom(_WHEEL_ZOOM ** (event.angleDelta().y() / 120), anchor)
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
            QToolTip.showText(event.globalPosition().toPoint(), escape_html(self.get_tooltip(layout, point)), self)
            if (unit := layout.unit_at(point)) != self._hovered:
                self._hovered = unit
                self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End a pan. A click selects a unit, and a click on the background clears the selection."""
        clicked = self._drag and not self._has_panned
        self._drag = None
        if clicked and self.units:
            layout, point = self.compute_layout(), event.position()
            if (unit := layout.unit_at(point)) is not None or not self._find_link(layout, point):
                self._studio.select(Selection(unit=unit))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Zoom in on a shared node, or open an editor for the weight under the mouse."""
        if not self.units:
            return
        layout, point = self.compute_layout(), event.position()
        layer, node = self._find_layer_and_node(layout, point)
        if node and len(node.members) > 1:
            layer.zoom_to(node.members)
            self.viewport_changed.emit()
        elif (link := self._find_link(layout, point)) and len(link.columns) == 1:
            model, (column,) = self.units.model, link.columns
            weight = self._view_state.readout.to_displayed(model.target, model.network.coefficients[column])[
                link.output
            ]
            self.inline_editor.ask(point, weight, partial(self._network_editor.set_weight, column, link.output))

    def leaveEvent(self, _event: QEvent) -> None:
        self._hovered = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Select the next unit with the arrows, zoom with + and −, and remove a unit with Delete."""
        key, order, unit = Key(event.key()), self.layers[1].members, self._view_state.unit
        if key in (Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right) and order:
            step = 1 if key in (Key.Key_Down, Key.Key_Right) else -1
            self._studio.select(Selection(unit=order[0 if unit is None else (order.index(unit) + step) % len(order)]))
        elif key in (Key.Key_Plus, Key.Key_Equal, Key.Key_Minus):
            self.zoom(0.5 if key == Key.Key_Minus else 2)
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
        outputs = readout.get_output_names(model.target)
        layer, node = self._find_layer_and_node(layout, point)
        if node and layer is not self.layers[1]:
            names = [field.name for field in model.encoder.used_fields] if layer is self.layers[0] else outputs
            text = listed((names[i] for i in node.members), _MAX_TOOLTIP_NAMES)
            return f"{text}\nDouble-click to open." if len(node.members) > 1 else text
        link = self._find_link(layout, point)
        if not link:
            return ""
        effect = f"{outputs[link.output]}: {'adds' if reading else 'weight'} {format_number(link.value)}"
        if len(link.columns) == 1:
            return f"{get_design_column_name(model, link.columns[0])} → {effect}\nDouble-click to type it."
        return f"{counted(len(link.columns), 'link')} together → {effect}"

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
        plane, shown = self._view_state.plane, self.layers[1].shown
        size = min(round(layout.tile_size * self.devicePixelRatioF()), _MAX_THUMBNAIL_SIZE)
        key = plane, shown, size
        if not self._thumbnail_cache or self._thumbnail_cache[0] != key:
            self._thumbnail_cache = key, tiles.compute_intensities(plane, shown, size)
        return self._thumbnail_cache[1]

    def _on_view_state_changed(self) -> None:
        """Take the units from the new scene, and refill the three layers."""
        self._thumbnail_cache = None
        self.units = units = self._view_state.scene.units if self._view_state.scene else None
        if units:
            outputs = self._view_state.readout.get_output_names(units.model.target)
            members = (
                np.arange(len(units.model.encoder.used_fields)),
                units.sort_indices(self._view_state.order),
                np.arange(len(outputs)),
            )
            for layer, indices in zip(self.layers, members, strict=True):
                layer.set_members(indices.tolist())
        self._on_selection()

    def _on_selection(self) -> None:
        """Scroll the selected unit into view."""
        if (unit := self._view_state.unit) is not None:
            self.layers[1].reveal(unit)
        self.viewport_changed.emit()
