"""Φ above the weights, column for column, with the outputs that they make beside it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip

from rbfstudio.data.fields import figure
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.heat_map import CENTRE, HeatMap, write
from rbfstudio.gui.network.view import View
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import Choice, having, plain, row
from rbfstudio.gui.widgets.grid import LEFT
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.project.selection import Selection
from rbfstudio.views.matrices import Matrices


class ActivationsView(View):
    def __init__(self, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__(studio, "Activations")
        having(self, mouseTracking=True, minimumHeight=110)
        self._network_editor = network_editor
        self.matrices: Matrices | None = None
        self.inline_editor, self.which = InlineEditor(self, studio), Choice("Matrix")
        self.which.setMinimumContentsLength(17)
        self.controls.setLayout(row(self.which))
        self.which.activated.connect(self.draw)
        pictures.offer(self, "Activations")

    def draw(self) -> None:
        view_state, scene = self._view_state, self._view_state.scene
        inverse = view_state.moment.event == "invert" if view_state.moment else bool(self.which.value)
        self.matrices = None
        if scene and scene.sized:
            self.matrices = Matrices.of(
                scene, view_state.order, view_state.readout, self._studio.selection.row, inverse
            )
        self.which.offer(
            [("Φ, the activations", False), ("Φ⁺, transposed", True)], bool(self.matrices and self.matrices.inverse)
        )
        self.which.setVisible(bool(self.matrices and self.matrices.whole))
        self.update()

    def heats(self) -> dict[str, HeatMap]:
        """Those of `phi`, the `sums` and the `weights` that have anything in them."""
        if not (found := self.matrices):
            return {}
        metrics, (rows, columns), outputs = self.fontMetrics(), found.phi.values.shape, len(found.weights.down)
        line = metrics.height()
        names = [*found.weights.down.names[:40], *(found.phi.down.names if rows * line < self.height() else ()), "0000"]
        left = min(max(map(metrics.horizontalAdvance, names)) + 2 * line, 0.25 * self.width())
        room, height = self.width() - left - 0.5 * line - 2, self.height() - (4.8 if outputs else 3) * line
        beside = min(5 * line * len(found.sums.across), max(0.22, 2 / (4 + columns)) * room)
        below = min(1.5 * line * outputs, max(0.3, outputs / max(1, outputs + rows)) * height)
        phi = QRectF(
            left, 2.2 * line, min(room - beside, 6 * line * columns), min(height - below + line, 2 * line * rows)
        )
        heats = {
            "phi": HeatMap(found.phi, phi),
            "sums": HeatMap(found.sums, QRectF(phi.right() + 0.5 * line, phi.top(), beside, phi.height())),
            "weights": HeatMap(found.weights, QRectF(left, phi.bottom() + 1.35 * line, phi.width(), below)),
        }
        return {name: heat for name, heat in heats.items() if heat.matrix.values.size}

    def paintEvent(self, _event: QPaintEvent) -> None:
        heats, theme, line = self.heats(), self._studio.theme, self.fontMetrics().height()
        with QPainter(self) as painter:
            if not heats:
                painter.setPen(QColor(theme.muted))
                painter.drawText(self.rect(), CENTRE, "A network's activations and weights are shown here.")
            for name, heat in heats.items():
                left, width = heat.box.left(), self.width() if name == "weights" else heat.box.width()
                title = QRectF(left, heat.box.top() - 1.1 * line if name == "weights" else 0, width, line)
                painter.setPen(QColor(theme.muted))
                write(painter, title, heat.matrix.title, CENTRE if name == "sums" else LEFT)
                heat.paint(painter, theme)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for name, heat in heats.items():
                painter.setPen(QPen(QColor(theme.text), 1.5))
                if name != "weights":
                    heat.name_columns(painter)
                    chosen = np.isin(heat.matrix.down.numbers, self._studio.selected_rows(), kind="table")
                    for down in np.flatnonzero(chosen)[:30].tolist():
                        painter.drawRect(heat.row(down))
                if name != "sums":
                    heat.name_rows(painter)
                    for across in np.flatnonzero(heat.matrix.across.numbers == self._view_state.unit).tolist():
                        painter.drawRect(heat.column(across))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        text = ""
        if hit := self._cell_at(event.position()):
            _, heat, (down, across) = hit
            matrix = heat.matrix
            text = f"{matrix.down.names[down]} · {matrix.across.names[across]}: {figure(matrix.values[down, across])}"
        QToolTip.showText(event.globalPosition().toPoint(), plain(text), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A weight, or the heading above Φ, stands for its unit; any other cell for its row."""
        if event.button() != Qt.MouseButton.LeftButton:
            return
        at, phi = event.position(), self.heats().get("phi")
        above = phi and at.y() < phi.box.top()
        hit = self._cell_at(QPointF(at.x(), phi.box.top() + 1) if phi and above else at)
        if not hit:
            self._studio.select(Selection())
            return
        name, heat, (down, across) = hit
        if name == "weights" or (above and name == "phi"):
            units, column = (
                self._view_state.scene and self._view_state.scene.units,
                int(heat.matrix.across.numbers[across]),
            )
            self._studio.select(Selection(unit=column if units and column < units.count else None))
        else:
            self._studio.select(Selection(rows=(int(heat.matrix.down.numbers[down]),)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (hit := self._cell_at(event.position())) and hit[0] == "weights":
            _, heat, (down, across) = hit
            take = partial(self._network_editor.type_weight, int(heat.matrix.across.numbers[across]), down)
            self.inline_editor.ask(heat.cell(down, across).center(), heat.matrix.values[down, across], take)

    def _cell_at(self, at: QPointF) -> tuple[str, HeatMap, tuple[int, int]] | None:
        return next(((name, heat, place) for name, heat in self.heats().items() if (place := heat.place(at))), None)
