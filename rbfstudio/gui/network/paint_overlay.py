"""A clear sheet over the map on which a tool draws its stroke. Letting go makes the whole stroke one edit."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.network.tools import Tools
from rbfstudio.gui.widgets.basic import having
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.gui.widgets.theme import faded
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits, painting
from rbfstudio.project.selection import Selection
from rbfstudio.views.plane import Plane

GRIP = 12


class PaintOverlay(QWidget):
    """The stroke and the dots that it sprays are in this widget's pixels.

    In Live mode the stroke so far is made an edit again and again, each time from the plane that it began on.
    """

    def __init__(self, studio: Studio, plot: Plot, tools: Tools, live: Callable[[], bool]) -> None:
        super().__init__(plot.viewport())
        having(self, visible=False, mouseTracking=True, cursor=Qt.CursorShape.CrossCursor, accessibleName="Painting")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._studio, self._plot, self._tools, self._live = studio, plot, tools, live
        self._plane: Plane | None = None
        self._pace = QTimer(self, singleShot=True, interval=80)
        self._pace.timeout.connect(self._commit)
        self._rng = np.random.default_rng()
        self._stroke: list[QPointF] = []
        self._dots: list[QPointF] = []
        self._held = np.empty(0, int)
        self._pointer: QPointF | None = None
        self._table, self._committing = studio.state.table, False
        plot.viewport().installEventFilter(self)
        studio.changed.connect(self._on_change)
        tools.chosen.connect(lambda: self.setVisible(tools.tool != "select"))

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.resize(self._plot.viewport().size())
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._studio.surveyor.finish()
        plane, at = self._studio.view_state.plane, event.position()
        if not (plane and event.button() == Qt.MouseButton.LeftButton and self._area.contains(at)):
            return
        self._plane, self._stroke, self._dots, self._held = plane, [at], [], np.empty(0, int)
        self._table = plane.scene.table
        self._studio.project.begin_gesture()
        if self._tools.tool == "move":
            place, distance = self._plot.nearest(plane.rows(plane.scene.drawn), QPointF(*self._to_values([at])[0]))
            if distance <= GRIP:
                row, selected = plane.scene.drawn[place], self._studio.selected_rows()
                self._held = selected if row in selected else np.array([row])
        self._spray(at)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = at = event.position()
        if self._stroke and (at - self._stroke[-1]).manhattanLength() >= (8 if self._tools.tool == "brush" else 1):
            self._stroke.append(at)
            self._spray(at)
            if self._live() and not self._pace.isActive():
                self._pace.start()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._stroke and event.button() == Qt.MouseButton.LeftButton:
            self._stroke.append(event.position())
            self._commit()
            self._drop_stroke()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._drop_stroke()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._tools.erase_selected()
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, _event: QEvent) -> None:
        self._pointer = None
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, tool, plane = self._studio.theme, self._tools.tool, self._plane
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(self._area)
            if self._stroke and tool in ("lasso", "relabel", "erase"):
                self._cover(painter, faded(theme.danger if tool == "erase" else theme.accent, 0.22))
            painter.setPen(QPen(QColor(theme.muted), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for dot in self._dots:
                draw_marker(painter, self._tools.place or 0, dot, 8)
            if plane and self._stroke:
                for x, y in self._to_pixels(plane.rows(self._held[:500])):
                    painter.drawEllipse(QPointF(x, y) + self._stroke[-1] - self._stroke[0], 5, 5)
            if self._pointer and self._tools.size.isVisible():
                painter.drawEllipse(self._pointer, self._tools.size.value(), self._tools.size.value())

    def _spray(self, at: QPointF) -> None:
        if self._tools.tool == "place":
            self._dots = [at]
        elif self._tools.tool == "brush":
            scatter = self._rng.normal(size=(2, 2)).clip(-2, 2) * self._tools.size.value() / 2.2
            self._dots += [dot for x, y in scatter if self._area.contains(dot := at + QPointF(x, y))]
        self.update()

    def _commit(self) -> None:
        studio, tool, label, plane = self._studio, self._tools.tool, self._tools.label.currentText(), self._plane
        if not plane:
            return
        pixel, table = np.array(self._plot.box.viewPixelSize()), plane.scene.table
        self._committing = True
        if tool in ("brush", "place"):
            studio.edit("Paint rows", lambda _: painting.add_points(plane, self._to_values(self._dots), pixel, label))
        elif tool == "move":
            start, end = self._to_values([self._stroke[0], self._stroke[-1]])
            studio.edit("Move rows", lambda _: painting.move_rows(plane, self._held, end - start, pixel))
        elif tool == "lasso":
            studio.select(Selection(rows=tuple(self._covered(plane).tolist())))
        elif tool == "relabel":
            studio.edit("Relabel rows", lambda _: painting.relabel(table, self._covered(plane), label))
        else:
            studio.edit("Erase rows", lambda _: edits.delete_rows(table, self._covered(plane)))
        self._committing, self._table = False, studio.state.table

    def _on_change(self) -> None:
        """A stroke cannot outlive the table that it began on, as when Undo is pressed in the middle of one."""
        if self._plane and not self._committing and self._studio.state.table is not self._table:
            self._drop_stroke()
        self._table = self._studio.state.table

    def _drop_stroke(self) -> None:
        self._pace.stop()
        self._studio.project.end_gesture()
        self._plane, self._stroke, self._dots = None, [], []
        self.update()

    def _cover(self, painter: QPainter, colour: QColor) -> None:
        """Paint the inside of the lasso, or the trail of the brush."""
        if self._tools.tool == "lasso":
            painter.setPen(QPen(colour, 1.5))
            painter.setBrush(colour)
            painter.drawPolygon(QPolygonF(self._stroke), Qt.FillRule.WindingFill)
        else:
            width = 2 * self._tools.size.value()
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(QPolygonF([self._stroke[0] + QPointF(0.01, 0), *self._stroke]))

    def _covered(self, plane: Plane) -> Array:
        """The rows under the stroke, drawn or not: it is painted into a mask, in which each row looks itself up."""
        image = QImage(self.size(), QImage.Format.Format_Grayscale8)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setClipRect(self._area)
            self._cover(painter, QColor("white"))
        mask = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)
        x, y = self._to_pixels(plane.rows(np.arange(len(plane.scene.table)))).T
        within = np.flatnonzero((x >= 0) & (x < image.width()) & (y >= 0) & (y < image.height()))
        return np.asarray(within[mask[y[within].astype(int), x[within].astype(int)] > 0])

    @property
    def _area(self) -> QRectF:
        area: QRectF = self._plot.box.mapRectToScene(self._plot.box.rect())
        return area

    def _scale(self) -> tuple[Array, Array]:
        """The values at this widget's top left corner, and their change from one pixel to the next."""
        corner, beside = (self._plot.box.mapSceneToView(QPointF(n, n)) for n in (0, 100))
        return np.array([corner.x(), corner.y()]), np.array([beside.x() - corner.x(), beside.y() - corner.y()]) / 100

    def _to_values(self, pixels: list[QPointF]) -> Array:
        corner, step = self._scale()
        return np.asarray(corner + step * np.array([(at.x(), at.y()) for at in pixels]).reshape(-1, 2))

    def _to_pixels(self, points: Array) -> Array:
        corner, step = self._scale()
        return np.asarray((points - corner) / step)
