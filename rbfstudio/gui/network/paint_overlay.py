"""The transparent widget over the map on which the painting tools draw."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.plotting.plot import Plot
from rbfstudio.gui.network.tools import MapTools
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import with_properties
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits, painting
from rbfstudio.project.selection import Selection
from rbfstudio.views.maps.plane import Plane

_GRAB_RADIUS = 12
"""How near to a row, in pixels, a press with the Move tool must be to grab it."""
_THROTTLE_MS = 80
"""In Live mode, the time between commits of a stroke that is still being drawn."""
_BRUSH_SPACING = 8
"""The brush adds rows each time that the mouse has moved this many pixels."""
_DOTS_PER_STEP = 2
"""The number of rows that the brush adds each time."""
_BRUSH_RADIUS_IN_STDS = 2.2
"""The brush's radius, in standard deviations of the Gaussian that scatters its rows."""
_MAX_PREVIEWED_ROWS = 500
"""Only this many of the rows that are being moved are drawn under the pointer."""


class PaintOverlay(QWidget):
    """Records and previews a stroke of the current tool, and commits it as one edit when the button is released.

    The stroke, and the dots that will become new rows, are stored in this widget's pixels. In Live mode, the stroke
    so far is committed repeatedly, each time starting from the table as it was when the stroke began.
    """

    def __init__(self, studio: Studio, plot: Plot, tools: MapTools, is_live: Callable[[], bool]) -> None:
        super().__init__(plot.viewport())
        with_properties(
            self, visible=False, mouseTracking=True, cursor=Qt.CursorShape.CrossCursor, accessibleName="Painting"
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._studio, self._plot, self._tools, self._is_live = studio, plot, tools, is_live
        self._plane: Plane | None = None
        self._throttle = QTimer(self, singleShot=True, interval=_THROTTLE_MS)
        self._throttle.timeout.connect(self._commit)
        self._rng = np.random.default_rng()
        self._stroke: list[QPointF] = []
        self._dots: list[QPointF] = []
        self._moved_rows = np.empty(0, int)
        self._pointer: QPointF | None = None
        self._table = studio.state.table
        self._is_committing = False
        plot.viewport().installEventFilter(self)
        studio.changed.connect(self._on_project_changed)
        tools.chosen.connect(lambda: self.setVisible(tools.tool != "select"))

    @property
    def is_stroking(self) -> bool:
        """Whether a stroke is being drawn."""
        return bool(self._stroke)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.resize(self._plot.viewport().size())
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begin a stroke. The move tool grabs the nearest row, or the selection that it is in."""
        self._studio.scene_worker.finish()
        plane, position = self._studio.view_state.plane, event.position()
        if not (plane and event.button() == Qt.MouseButton.LeftButton and self._plot_area.contains(position)):
            return
        self._plane = plane
        self._stroke, self._dots = [position], []
        self._moved_rows = np.empty(0, int)
        self._table = plane.scene.table
        self._studio.project.begin_gesture()
        if self._tools.tool == "move":
            point = QPointF(*self._to_data([position])[0])
            index, distance = self._plot.find_nearest(plane.locate_rows(plane.scene.plotted_rows), point)
            if distance <= _GRAB_RADIUS:
                row, selected = plane.scene.plotted_rows[index], self._studio.selected_rows()
                self._moved_rows = selected if row in selected else np.array([row])
        self._add_dots(position)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Extend the stroke, once the pointer has moved far enough."""
        self._pointer = position = event.position()
        spacing = _BRUSH_SPACING if self._tools.tool == "brush" else 1
        if self._stroke and (position - self._stroke[-1]).manhattanLength() >= spacing:
            self._stroke.append(position)
            self._add_dots(position)
            if self._is_live() and not self._throttle.isActive():
                self._throttle.start()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Apply the stroke to the table."""
        if self._stroke and event.button() == Qt.MouseButton.LeftButton:
            self._stroke.append(event.position())
            self._commit()
            self._end_stroke()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """End the stroke on Escape, and erase the selected rows on Delete or Backspace."""
        if event.key() == Qt.Key.Key_Escape:
            self._end_stroke()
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
            painter.setClipRect(self._plot_area)
            if self._stroke and tool in ("lasso", "relabel", "erase"):
                self._draw_stroke(painter, with_alpha(theme.danger if tool == "erase" else theme.accent, 0.22))
            painter.setPen(QPen(QColor(theme.muted), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for dot in self._dots:
                draw_marker(painter, self._tools.class_index or 0, dot, 8)
            if plane and self._stroke:
                for x, y in self._to_pixels(plane.locate_rows(self._moved_rows[:_MAX_PREVIEWED_ROWS])):
                    painter.drawEllipse(QPointF(x, y) + self._stroke[-1] - self._stroke[0], 5, 5)
            if self._pointer and self._tools.brush_size.isVisible():
                radius = self._tools.brush_size.value()
                painter.drawEllipse(self._pointer, radius, radius)

    def _add_dots(self, position: QPointF) -> None:
        """Add dots for new rows: one exactly here for the Place tool, or a few nearby for the brush."""
        if self._tools.tool == "place":
            self._dots = [position]
        elif self._tools.tool == "brush":
            noise = self._rng.normal(size=(_DOTS_PER_STEP, 2)).clip(-2, 2)
            for x, y in noise * self._tools.brush_size.value() / _BRUSH_RADIUS_IN_STDS:
                dot = position + QPointF(x, y)
                if self._plot_area.contains(dot):
                    self._dots.append(dot)
        self.update()

    def _commit(self) -> None:
        """Apply the stroke so far: edit the table or, for the lasso, select rows."""
        studio, plane = self._studio, self._plane
        tool, label = self._tools.tool, self._tools.label_box.currentText()
        if not plane:
            return
        pixel_size, table = np.array(self._plot.box.viewPixelSize()), plane.scene.table
        self._is_committing = True
        if tool in ("brush", "place"):
            studio.edit(
                "Paint rows", lambda _: painting.add_points(plane, self._to_data(self._dots), pixel_size, label)
            )
        elif tool == "move":
            start, end = self._to_data([self._stroke[0], self._stroke[-1]])
            studio.edit("Move rows", lambda _: painting.move_rows(plane, self._moved_rows, end - start, pixel_size))
        elif tool == "lasso":
            studio.select(Selection(rows=tuple(self._find_covered_rows(plane).tolist())))
        elif tool == "relabel":
            studio.edit("Relabel rows", lambda _: painting.relabel(table, self._find_covered_rows(plane), label))
        else:
            studio.edit("Erase rows", lambda _: edits.delete_rows(table, self._find_covered_rows(plane)))
        self._is_committing = False
        self._table = studio.state.table

    def _on_project_changed(self) -> None:
        """End the stroke if something else has changed the table, such as Undo in the middle of it."""
        if self._plane and not self._is_committing and self._studio.state.table is not self._table:
            self._end_stroke()
        self._table = self._studio.state.table

    def _end_stroke(self) -> None:
        self._throttle.stop()
        self._studio.project.end_gesture()
        self._plane, self._stroke, self._dots = None, [], []
        self.update()

    def _draw_stroke(self, painter: QPainter, colour: QColor) -> None:
        """Fill the inside of the lasso, or the area that the brush has passed over."""
        if self._tools.tool == "lasso":
            painter.setPen(QPen(colour, 1.5))
            painter.setBrush(colour)
            painter.drawPolygon(QPolygonF(self._stroke), Qt.FillRule.WindingFill)
        else:
            width = 2 * self._tools.brush_size.value()
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            # The tiny first segment gives a single click a length, so that it is drawn.
            painter.drawPolyline(QPolygonF([self._stroke[0] + QPointF(0.01, 0), *self._stroke]))

    def _find_covered_rows(self, plane: Plane) -> Array:
        """Return the rows under the stroke, including any that are not plotted.

        The stroke is drawn into a mask, and each row's position is looked up in that.
        """
        image = QImage(self.size(), QImage.Format.Format_Grayscale8)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setClipRect(self._plot_area)
            self._draw_stroke(painter, QColor("white"))
        mask = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)
        x, y = self._to_pixels(plane.locate_rows(np.arange(len(plane.scene.table)))).T
        in_view = np.flatnonzero((x >= 0) & (x < image.width()) & (y >= 0) & (y < image.height()))
        return np.asarray(in_view[mask[y[in_view].astype(int), x[in_view].astype(int)] > 0])

    @property
    def _plot_area(self) -> QRectF:
        area: QRectF = self._plot.box.mapRectToScene(self._plot.box.rect())
        return area

    def _get_transform(self) -> tuple[Array, Array]:
        """Return the data coordinates of this widget's top left corner, and how much one pixel changes them."""
        corner = self._plot.box.mapSceneToView(QPointF(0, 0))
        change = self._plot.box.mapSceneToView(QPointF(100, 100)) - corner
        return np.array([corner.x(), corner.y()]), np.array([change.x(), change.y()]) / 100

    def _to_data(self, pixels: list[QPointF]) -> Array:
        """Convert positions on the screen to the map's coordinates, (points, 2)."""
        corner, step = self._get_transform()
        return np.asarray(
            corner + step * np.array([(position.x(), position.y()) for position in pixels]).reshape(-1, 2)
        )

    def _to_pixels(self, points: Array) -> Array:
        corner, step = self._get_transform()
        return np.asarray((points - corner) / step)
