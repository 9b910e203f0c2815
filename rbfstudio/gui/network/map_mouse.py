"""The mouse on the map: it reads the network where it points, picks rows and units, and drags or resizes a unit."""

from typing import Literal

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from rbfstudio.core.editing import unit_edits
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.plot import Plot
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection

Type = QEvent.Type
Hold = tuple[Literal["Move", "Resize"], int]
NEAR = 8


class MapMouse(QObject):
    """Whatever it does not take is left to the plot, which pans and zooms."""

    def __init__(self, studio: Studio, network_editor: NetworkEditor, plot: Plot) -> None:
        super().__init__(plot)
        self._studio, self._view_state, self._network_editor, self._plot = (
            studio,
            studio.view_state,
            network_editor,
            plot,
        )
        self._held: Hold | None = None
        self._from: QPointF | None = None
        self._spot: QPointF | None = None
        self._offset = np.zeros(2)
        plot.viewport().installEventFilter(self)
        plot.installEventFilter(self)
        plot.clicked.connect(self._pick)
        studio.surveyed.connect(self._lose_hold)

    def add_unit(self) -> None:
        """Where the map was last pressed, or else in its middle."""
        if (plane := self._view_state.plane) and plane.section:
            view = self._plot.box.viewRect()
            at = self._spot if self._spot and view.contains(self._spot) else view.center()
            self._network_editor.add(plane.section.lift(_point(at)[None])[0])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == Type.Leave:
            self._view_state.point(None)
        if isinstance(event, QKeyEvent) and kind == Type.KeyPress:
            return self._on_key(Qt.Key(event.key()))
        if not (isinstance(event, QMouseEvent) and watched is not self._plot and self._view_state.plane):
            return False
        at, left = self._plot.box.mapSceneToView(event.position()), event.button() == Qt.MouseButton.LeftButton
        if kind == Type.MouseMove:
            return self._on_move(event, at)
        if kind == Type.MouseButtonRelease:
            return left and self._on_release(at)
        self._spot, hold = at, self._hold_at(at)
        if kind == Type.MouseButtonDblClick and left and not hold and self._plot.box.viewRect().contains(at):
            self.add_unit()
            return True
        if hold and left:
            self._held, self._from = hold, event.position()
            self._offset = self._view_state.plane.centres[hold[1]] - _point(at)
        elif hold:
            self._studio.select(Selection(unit=hold[1]))
        return bool(hold and left)

    def _lose_hold(self) -> None:
        """A unit that was pressed, but not yet moved, may be another network's by now."""
        if self._from is not None:
            self._held = self._from = None

    def _on_key(self, key: Qt.Key) -> bool:
        if key == Qt.Key.Key_Escape and self._held:
            self._held = None
            self._network_editor.drop()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._network_editor.delete()
        else:
            return False
        return True

    def _on_move(self, event: QMouseEvent, at: QPointF) -> bool:
        plane = self._view_state.plane
        if not (plane and (section := plane.section)):
            return False
        if not self._held:
            hold, inside = self._hold_at(at), self._plot.box.viewRect().contains(at)
            shapes = {"Move": Qt.CursorShape.SizeAllCursor, "Resize": Qt.CursorShape.SizeFDiagCursor}
            self._plot.viewport().setCursor(shapes[hold[0]] if hold else Qt.CursorShape.ArrowCursor)
            # A row that has just been picked stays lit until the mouse leaves it.
            picked = np.array(self._studio.selection.rows[:1], int)
            inside &= self._plot.nearest(plane.rows(picked[picked < len(plane.scene.values)]), at)[1] > 2 * NEAR
            self._view_state.point(section.lift(_point(at)[None])[0] if inside and not event.buttons() else None)
            return False
        (how, unit), point = self._held, _point(at)
        if self._from is not None:
            if (event.position() - self._from).manhattanLength() < 4:
                return True
            if not self._network_editor.free:
                self._lose_hold()
                return True
            self._from = None
            self._studio.select(Selection(unit=unit))
            self._network_editor.grab(unit)
        if how == "Move":
            point += self._offset
            self._network_editor.drag(
                lambda network: unit_edits.moved(network, unit, section.moved(network.centres[unit], point))
            )
        else:
            self._network_editor.drag(
                lambda network: unit_edits.resized(
                    network, unit, max(0.01, section.distance(network.hidden, unit, point))
                )
            )
        return True

    def _on_release(self, at: QPointF) -> bool:
        held, self._held = self._held, None
        if held and self._from is not None:
            self._pick(at)
        elif held:
            self._network_editor.release(f"{held[0]} unit")
        return held is not None

    def _hold_at(self, at: QPointF) -> Hold | None:
        """A centre, or the outline of the selected unit."""
        plane, chosen = self._view_state.plane, self._view_state.unit
        if not (plane and self._network_editor.free):
            return None
        unit, distance = self._plot.nearest(plane.centres, at)
        if chosen is not None:
            if self._plot.nearest(plane.centres[[chosen]], at)[1] <= NEAR:
                return "Move", chosen
            for outline in plane.outlines(np.array([chosen])):
                between = np.linspace(outline[:-1], outline[1:], 12).reshape(-1, 2) if plane.flat else outline
                if self._plot.nearest(between, at)[1] <= min(NEAR - 2, distance):
                    return "Resize", chosen
        return ("Move", unit) if distance <= NEAR else None

    def _pick(self, at: QPointF) -> None:
        """Where a centre sits on a row, a second click takes the row."""
        if not (plane := self._view_state.plane):
            return
        unit, to_unit = self._plot.nearest(plane.centres, at)
        place, to_row = self._plot.nearest(plane.rows(plane.scene.drawn), at)
        if min(to_unit, to_row) > NEAR + 2:
            self._studio.select(Selection())
        elif to_unit <= to_row + (-0.5 if unit == self._view_state.unit else 0.5):
            self._studio.select(Selection(unit=unit))
        else:
            self._studio.select(Selection(rows=(int(plane.scene.drawn[place]),)))


def _point(at: QPointF) -> Array:
    return np.array([at.x(), at.y()])
