"""Mouse and key handling on the map: hovering, selecting, and moving, resizing, adding or deleting a unit."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from rbfstudio.core.editing import unit_edits
from rbfstudio.core.network import Network
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.panel import MapPanel
from rbfstudio.gui.network.plotting.plot import CLICK_RADIUS, Plot
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.maps.section import Section
from rbfstudio.views.units import format_symbol

_GRAB_RADIUS = 8
"""How near to a centre, in pixels, a press must be to grab it."""
_OUTLINE_GRAB_RADIUS = 6
"""The same distance for the selected unit's outline."""
_STICKY_RADIUS = 16
"""Within this many pixels of the selected row, the views keep showing that row instead of the pointer's position."""
_DRAG_THRESHOLD = 4
"""A press becomes a drag when the mouse has moved this many pixels."""
_MIN_RESIZE_FACTOR = 0.01
"""The least that a drag can multiply a width by, so that the width stays positive."""
_CURSORS = {"Move": Qt.CursorShape.SizeAllCursor, "Resize": Qt.CursorShape.SizeFDiagCursor}


class _Handle(NamedTuple):
    """A part of a unit that can be dragged: its centre, to move it, or its outline, to resize it."""

    action: Literal["Move", "Resize"]
    unit: int


class MapMouse(QObject):
    """An event filter on the map's plots. Events that it does not consume reach the plot, which pans and zooms.

    Positions are in data coordinates, unless their name says pixels.
    """

    def __init__(self, studio: Studio, network_editor: NetworkEditor, panels: Sequence[MapPanel]) -> None:
        super().__init__(panels[0].plot)
        self._studio, self._view_state = studio, studio.view_state
        self._network_editor, self._panels = network_editor, panels
        self._panel = panels[0]  # The one that the mouse was last in.
        self._handle: _Handle | None = None
        self._press_pixel: QPointF | None = None  # This is set only until the press becomes a drag.
        self._last_press: QPointF | None = None
        self._drag_offset = np.zeros(2)
        for panel in panels:
            panel.plot.viewport().installEventFilter(self)
            panel.plot.installEventFilter(self)
            panel.plot.clicked.connect(self._select_nearest)
        studio.scene_changed.connect(self._cancel_press)

    @property
    def is_dragging(self) -> bool:
        """Whether a unit is being dragged."""
        return self._handle is not None and self._press_pixel is None

    @property
    def _plot(self) -> Plot:
        return self._panel.plot

    def add_unit(self) -> None:
        """Add a unit where the map was last pressed or, if that is not in view, in the middle."""
        if not self._panel.plane:
            self._panel = self._panels[0]
        plane = self._panel.plane
        if plane and plane.section:
            visible = self._plot.box.viewRect()
            position = self._last_press if self._last_press and visible.contains(self._last_press) else visible.center()
            self._network_editor.add_unit(plane.section.to_inputs(_to_array(position)[None])[0])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle the map's mouse and keys: a press grabs a unit's handle, and a double click adds a unit."""
        kind = event.type()
        if kind == QEvent.Type.Leave:
            self._view_state.set_pointer(None)
        if isinstance(event, QKeyEvent) and kind == QEvent.Type.KeyPress:
            return self._on_key(Qt.Key(event.key()))
        if not isinstance(event, QMouseEvent):
            return False
        panel = next((panel for panel in self._panels if watched is panel.plot.viewport()), None)
        if not (panel and panel.plane):
            return False
        self._panel = panel
        position = self._plot.box.mapSceneToView(event.position())
        is_left = event.button() == Qt.MouseButton.LeftButton
        if kind == QEvent.Type.MouseMove:
            return self._on_move(event, position)
        if kind == QEvent.Type.MouseButtonRelease:
            return is_left and self._on_release(position)
        self._last_press = position
        handle = self._hit_test(position)
        is_double_click = kind == QEvent.Type.MouseButtonDblClick and is_left
        if is_double_click and not handle and self._plot.box.viewRect().contains(position):
            self.add_unit()
            return True
        if handle and is_left:
            self._handle, self._press_pixel = handle, event.position()
            self._drag_offset = panel.centres[handle.unit] - _to_array(position)
        elif handle:
            self._studio.select(Selection(unit=handle.unit))
        return bool(handle and is_left)

    def _cancel_press(self) -> None:
        """Forget a unit that was pressed but not yet dragged, because the network may have been replaced."""
        if self._press_pixel is not None:
            self._handle = self._press_pixel = None

    def _on_key(self, key: Qt.Key) -> bool:
        """Cancel a drag on Escape, or delete the selected unit on Delete. Return whether the key was consumed."""
        if key == Qt.Key.Key_Escape and self._handle:
            self._handle = None
            self._network_editor.cancel_edit()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._network_editor.delete_unit()
        else:
            return False
        return True

    def _on_move(self, event: QMouseEvent, position: QPointF) -> bool:
        """Hover, or start or continue a drag. Return whether the event was consumed."""
        plane, handle = self._panel.plane, self._handle
        if not (plane and plane.section):
            return False
        if not handle:
            self._hover(plane, plane.section, position, is_button_down=bool(event.buttons()))
            return False
        if self._press_pixel is not None:
            if (event.position() - self._press_pixel).manhattanLength() < _DRAG_THRESHOLD:
                return True
            if not self._network_editor.can_edit:
                self._cancel_press()
                return True
            self._press_pixel = None
            self._studio.select(Selection(unit=handle.unit))
            self._network_editor.begin_drag(handle.unit)
        self._drag(handle, plane.section, _to_array(position))
        return True

    def _hover(self, plane: Plane, section: Section, position: QPointF, is_button_down: bool) -> None:
        """Set the cursor's shape, and have the views evaluate the network at the pointer."""
        handle = self._hit_test(position)
        self._plot.viewport().setCursor(_CURSORS[handle.action] if handle else Qt.CursorShape.ArrowCursor)
        hint = f"Drag to {handle.action.lower()} unit {format_symbol('φ', handle.unit)}." if handle else ""
        self._plot.viewport().setToolTip(hint)
        selected = np.array(self._studio.selection.rows[:1], int)
        _, row_distance = self._plot.find_nearest(
            plane.locate_rows(selected[selected < len(plane.scene.values)]), position
        )
        if self._plot.box.viewRect().contains(position) and row_distance > _STICKY_RADIUS and not is_button_down:
            self._view_state.set_pointer(section.to_inputs(_to_array(position)[None])[0])
        else:
            self._view_state.set_pointer(None)

    def _drag(self, handle: _Handle, section: Section, point: Array) -> None:
        """Move the unit's centre with the pointer, or resize the unit so that its outline passes through `point`."""
        unit, new_centre = handle.unit, point + self._drag_offset

        def move(network: Network) -> Network:
            return unit_edits.move_unit(network, unit, section.move_to(network.centres[unit], new_centre))

        def resize(network: Network) -> Network:
            factor = max(_MIN_RESIZE_FACTOR, section.compute_distance(network.hidden, unit, point))
            return unit_edits.resize_unit(network, unit, factor)

        self._network_editor.drag(move if handle.action == "Move" else resize)

    def _on_release(self, position: QPointF) -> bool:
        """Finish a drag, or treat a press that never moved as a click. Return whether the event was consumed."""
        handle, self._handle = self._handle, None
        if handle and self._press_pixel is not None:
            self._select_nearest(position)
        elif handle:
            self._network_editor.end_drag(f"{handle.action} unit")
        return handle is not None

    def _hit_test(self, position: QPointF) -> _Handle | None:
        """Return the handle at a position: any centre that is shown, or the outline of the selected unit."""
        plane, selected = self._panel.plane, self._view_state.unit
        if not (plane and self._network_editor.can_edit):
            return None
        unit, distance = self._plot.find_nearest(self._panel.centres, position)
        if selected is not None:
            _, selected_distance = self._plot.find_nearest(plane.centres[[selected]], position)
            if selected_distance <= _GRAB_RADIUS:
                return _Handle("Move", selected)
            for outline in plane.compute_outlines(np.array([selected])):
                if plane.has_two_inputs:
                    outline_distance = self._plot.measure_distance(outline, position)
                else:  # Only the ends of the bar are handles.
                    _, outline_distance = self._plot.find_nearest(outline, position)
                if outline_distance <= min(_OUTLINE_GRAB_RADIUS, distance):
                    return _Handle("Resize", selected)
        return _Handle("Move", unit) if distance <= _GRAB_RADIUS else None

    def _select_nearest(self, position: QPointF) -> None:
        """Select the nearest unit or row, or nothing if none is near.

        Where a centre lies on a row, the first click selects the unit and a second click selects the row.
        """
        plane = self._panel.plane
        if not plane:
            return
        unit, unit_distance = self._plot.find_nearest(self._panel.centres, position)
        rows = plane.scene.plotted_rows[: None if self._view_state.shows("rows") else 0]
        index, row_distance = self._plot.find_nearest(plane.locate_rows(rows), position)
        tie_break = -0.5 if unit == self._view_state.unit else 0.5
        if min(unit_distance, row_distance) > CLICK_RADIUS:
            self._studio.select(Selection())
        elif unit_distance <= row_distance + tie_break:
            self._studio.select(Selection(unit=unit))
        else:
            self._studio.select(Selection(rows=(int(rows[index]),)))


def _to_array(position: QPointF) -> Array:
    return np.array([position.x(), position.y()])
