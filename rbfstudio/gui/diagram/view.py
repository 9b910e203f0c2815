"""The diagram's widget: what the mouse and the keys do to it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rbfstudio.data.fields import figure
from rbfstudio.errors import counted, listed
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.diagram import tiles
from rbfstudio.gui.diagram.drawing import Drawing
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.gui.diagram.layout import Layout, Node
from rbfstudio.gui.diagram.links import Link, links
from rbfstudio.gui.widgets.basic import having, plain
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.gui.widgets.markers import unit_colours
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.views.inspector import column_name, unit_in_brief
from rbfstudio.views.units import Units

Key = Qt.Key


class Diagram(QWidget):
    """`lanes` are the inputs, the units and the outputs. The wheel zooms the one under the mouse; a drag pans it."""

    framed = Signal()

    def __init__(self, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__(accessibleName="Network diagram", focusPolicy=Qt.FocusPolicy.StrongFocus, minimumHeight=110)
        having(self, mouseTracking=True).setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._studio, self._view_state, self._network_editor = studio, studio.view_state, network_editor
        self.units: Units | None = None
        self.lanes = [Layer(), Layer(), Layer()]
        self.inline_editor = InlineEditor(self, studio)
        self._hovered: int | None = None
        self._pressed: tuple[Layer, QPointF] | None = None
        self._panned = False
        self._pictured: tuple[object, Array] | None = None
        self._view_state.changed.connect(self._on_sight)
        studio.selected.connect(self._on_selection)
        studio.trainer.ticked.connect(lambda: self.units or self.update())
        for signal in (self._view_state.pointed, studio.restyled, self.framed):
            signal.connect(self.update)

    def arranged(self) -> Layout:
        assert self.units
        outputs, by_class = self._view_state.readout.names(self.units.model.target), self._view_state.order == "class"
        return Layout.of(self.size(), self.fontMetrics(), self.units, outputs, self.lanes, by_class)

    def links(self, layout: Layout) -> list[Link]:
        assert self.units
        return links(layout, self.units, self._view_state.readout, self._view_state.reading, self._view_state.unit)

    def fit(self) -> None:
        for lane in self.lanes:
            lane.frame(0, len(lane.members))
        self.framed.emit()

    def zoom(self, factor: float) -> None:
        """The units, about the selected one."""
        self.lanes[1].zoom(factor, 0)
        self._on_selection()

    def paintEvent(self, _event: QPaintEvent) -> None:
        studio, view_state, units = self._studio, self._view_state, self.units
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not (units and view_state.scene):
                painter.setPen(QColor(studio.theme.muted))
                waiting = studio.trainer.busy or studio.state.run
                hint = "" if waiting else "Press Train, and the network appears here."
                hint = "The network waits for its basis." if studio.state.run and not studio.state.model else hint
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter, "No units yet." if view_state.moment else hint
                )
                return
            layout = self.arranged()
            drawing = Drawing(painter, self.size(), studio.theme, units, view_state.readout, layout, view_state.reading)
            weights, colours = self.links(layout), unit_colours(units, view_state.scene, studio.theme)
            drawing.headings(self.lanes)
            drawing.feeds(view_state.unit)
            drawing.weights([link for link in weights if link.faint or view_state.unit is None])
            drawing.hidden(self._pictures(layout), colours, view_state.unit, self._hovered)
            drawing.weights([link for link in weights if not (link.faint or view_state.unit is None)], least=0.7)
            drawing.numbers(weights)
            drawing.inputs()
            drawing.outputs()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.units:
            at, layout = event.position(), self.arranged()
            lane, unit = self._lane_at(layout, at)[0], layout.unit_at(at)
            about = at.y() / self.height() if unit is None else (lane.shown.index(unit) + 0.5) / len(lane.shown)
            lane.zoom(1.4 ** (event.angleDelta().y() / 120), about)
            self.framed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.units:
            layout, at = self.arranged(), event.position()
            if event.button() == Qt.MouseButton.LeftButton:
                self._pressed, self._panned = (self._lane_at(layout, at)[0], at), False
            elif (unit := layout.unit_at(at)) is not None:
                self._studio.select(Selection(unit=unit))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._pressed:
            lane, before = self._pressed
            if self._panned or abs(at.y() - before.y()) > 5:
                lane.pan((before.y() - at.y()) / self.height())
                self._pressed, self._panned = (lane, at), True
                self.framed.emit()
        elif self.units:
            layout = self.arranged()
            QToolTip.showText(event.globalPosition().toPoint(), plain(self.describe(layout, at)), self)
            if (unit := layout.unit_at(at)) != self._hovered:
                self._hovered = unit
                self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked, self._pressed = self._pressed and not self._panned, None
        if clicked and self.units:
            layout, at = self.arranged(), event.position()
            if (unit := layout.unit_at(at)) is not None or not self._link_at(layout, at):
                self._studio.select(Selection(unit=unit))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Types over one weight, or opens a group."""
        if not self.units:
            return
        layout, at = self.arranged(), event.position()
        lane, node = self._lane_at(layout, at)
        if node and len(node.members) > 1:
            lane.open(node.members)
            self.framed.emit()
        elif (link := self._link_at(layout, at)) and len(link.columns) == 1:
            model, (column,) = self.units.model, link.columns
            weight = self._view_state.readout.shown(model.target, model.network.coefficients[column])[link.output]
            self.inline_editor.ask(at, weight, partial(self._network_editor.type_weight, column, link.output))

    def leaveEvent(self, _event: QEvent) -> None:
        self._hovered = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, order, unit = Key(event.key()), self.lanes[1].members, self._view_state.unit
        if key in (Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right) and order:
            by = 1 if key in (Key.Key_Down, Key.Key_Right) else -1
            self._studio.select(Selection(unit=order[0 if unit is None else (order.index(unit) + by) % len(order)]))
        elif key in (Key.Key_Plus, Key.Key_Equal, Key.Key_Minus):
            self.zoom(0.5 if key == Key.Key_Minus else 2)
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            self._network_editor.delete()
        else:
            super().keyPressEvent(event)

    def describe(self, layout: Layout, at: QPointF) -> str:
        """What is under the mouse, in numbers."""
        assert self.units
        model, reading, readout = self.units.model, self._view_state.reading, self._view_state.readout
        (lane, node), outputs = self._lane_at(layout, at), readout.names(model.target)
        if (unit := layout.unit_at(at)) is not None:
            return unit_in_brief(self.units, unit, readout, reading)
        if node and lane is not self.lanes[1]:
            names = [field.name for field in model.encoder.used] if lane is self.lanes[0] else outputs
            return listed((names[i] for i in node.members), 12) + "\nDouble-click to open." * (len(node.members) > 1)
        if not (link := self._link_at(layout, at)):
            return ""
        one, what = len(link.columns) == 1, "adds" if reading else "weight"
        source = column_name(model, link.columns[0]) if one else f"{counted(len(link.columns), 'link')} together"
        return f"{source} → {outputs[link.output]}: {what} {figure(link.value)}" + "\nDouble-click to type it." * one

    def _lane_at(self, layout: Layout, at: QPointF) -> tuple[Layer, Node | None]:
        place = (at.x() > layout.inputs[0].box.right() + 12) + (at.x() > layout.outputs[0].box.left() - 4)
        nodes = (layout.inputs, layout.units, layout.outputs)[place]
        beside = (n for n in nodes if n.box.contains(at) or (place != 1 and abs(n.box.center().y() - at.y()) < 9))
        return self.lanes[place], next(beside, None)

    def _link_at(self, layout: Layout, at: QPointF) -> Link | None:
        near = [link for link in self.links(layout) if link.distance(at) < 6]
        return min(near, key=lambda link: (link.faint, link.distance(at)), default=None)

    def _pictures(self, layout: Layout) -> Array:
        plane, shown, size = (
            self._view_state.plane,
            self.lanes[1].shown,
            min(round(layout.tile * self.devicePixelRatioF()), 128),
        )
        if not self._pictured or self._pictured[0] != (plane, shown, size):
            self._pictured = (plane, shown, size), tiles.levels_of(plane, shown, size)
        return self._pictured[1]

    def _on_sight(self) -> None:
        self._pictured = None
        self.units = units = self._view_state.scene.units if self._view_state.scene else None
        if units:
            outputs = self._view_state.readout.names(units.model.target)
            members = (
                np.arange(len(units.model.encoder.used)),
                units.ordered(self._view_state.order),
                np.arange(len(outputs)),
            )
            for lane, own in zip(self.lanes, members, strict=True):
                lane.hold(own.tolist())
        self._on_selection()

    def _on_selection(self) -> None:
        if (unit := self._view_state.unit) is not None:
            self.lanes[1].reveal(unit)
        self.framed.emit()
