"""Φ above the weights, column for column, with the outputs that they make beside it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip

from rbfstudio.data.fields import figure
from rbfstudio.gui import pictures
from rbfstudio.gui.grid import LEFT, RIGHT
from rbfstudio.gui.hands import Hands
from rbfstudio.gui.marks import draw_marker
from rbfstudio.gui.network.heat import Heat, draw_cells
from rbfstudio.gui.network.view import View
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.theme import palette
from rbfstudio.gui.typist import Typist
from rbfstudio.gui.widgets import Choice, having, plain, row
from rbfstudio.model.matrices import Matrices
from rbfstudio.model.particulars import column_name
from rbfstudio.project.selection import Selection

CENTRE = Qt.AlignmentFlag.AlignCenter


class ActivationsView(View):
    def __init__(self, studio: Studio, hands: Hands) -> None:
        super().__init__(studio, "Activations")
        having(self, mouseTracking=True, minimumHeight=110)
        self._hands = hands
        self.matrices: Matrices | None = None
        self.typist, self.which = Typist(self, studio), Choice("Matrix")
        self.which.setMinimumContentsLength(17)
        self.controls.setLayout(row(self.which))
        self.which.activated.connect(self.draw)
        pictures.offer(self, "Activations")

    def draw(self) -> None:
        sight, scene = self._sight, self._sight.scene
        inverse = sight.moment.event == "invert" if sight.moment else bool(self.which.value)
        self.matrices = None
        if scene and scene.sized:
            self.matrices = Matrices.of(scene, sight.order, sight.readout, self._studio.selection.row, inverse)
        self.which.offer(
            [("Φ, the activations", False), ("Φ⁺, transposed", True)], bool(self.matrices and self.matrices.inverse)
        )
        self.which.setVisible(bool(self.matrices and self.matrices.whole))
        self.update()

    def heats(self) -> tuple[Heat, Heat, Heat]:
        """Of Φ, the outputs and the weights."""
        assert self.matrices
        found, metrics = self.matrices, self.fontMetrics()
        line, outputs = metrics.height(), len(found.weights)
        names = [*found.outputs[:40], *(found.labels if len(found.rows) * line < self.height() else ()), "0000"]
        left = min(max(map(metrics.horizontalAdvance, names)) + 2 * line, 0.25 * self.width())
        room = self.width() - left - 0.5 * line - 2
        beside = min(5 * line * found.sums.shape[1], max(0.22, 1 / (2 + len(found.columns) / 2)) * room)
        width = min(room - beside, 6 * line * len(found.columns))
        height = self.height() - (4.8 if outputs else 3) * line
        below = min(1.5 * line * outputs, max(0.3, outputs / (outputs + len(found.rows) + 1e-9)) * height)
        phi = QRectF(left, 2.2 * line, width, min(height - below + line, 2 * line * len(found.rows)))
        return (
            Heat(found.phi, phi),
            Heat(found.sums, QRectF(phi.right() + 0.5 * line, phi.top(), beside, phi.height())),
            Heat(found.weights, QRectF(left, phi.bottom() + 1.35 * line, width, below)),
        )

    def paintEvent(self, _event: QPaintEvent) -> None:
        found, theme, line = self.matrices, self._studio.theme, self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.muted))
            if not found:
                painter.drawText(
                    self.rect(), CENTRE, "Once there is a network, its activations and weights are shown here."
                )
                return
            phi, sums, weights = self.heats()
            self._write(
                painter,
                QRectF(phi.box.x(), 0, phi.box.width() + sums.box.width() * (not found.sums.size), line),
                found.title,
                LEFT,
            )
            if len(found.weights):
                self._write(painter, QRectF(sums.box.x(), 0, sums.box.width(), line), found.sums_title, CENTRE)
                title = "Weights; double-click one to type it"
                self._write(painter, QRectF(phi.box.x(), weights.box.y() - 1.1 * line, self.width(), line), title, LEFT)
            for heat in (phi, sums, weights):
                heat.paint(painter, theme)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            names = [column_name(found.model, column) for column in found.columns[:60]]
            self._margin(painter, Heat(np.empty((1, len(found.columns))), phi.box), names, found.leanings, top=True)
            self._margin(painter, sums, found.sum_names, found.sum_places, top=True)
            self._margin(painter, phi, found.labels, found.places, top=False)
            self._margin(painter, weights, found.outputs, found.output_places, top=False)
            painter.setPen(QPen(QColor(theme.text), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for across in np.flatnonzero(found.columns == self._sight.unit).tolist():
                for heat in (phi, weights):
                    painter.drawRect(heat.strip(across=across))
            for down in np.flatnonzero(np.isin(found.rows, self._studio.selected_rows(), kind="table"))[:30].tolist():
                for heat in (phi, sums):
                    painter.drawRect(heat.strip(down=down))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        QToolTip.showText(event.globalPosition().toPoint(), plain(self.describe(event.position())), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A cell of Φ or of the outputs stands for its row, and a weight or a heading for its unit."""
        if not (found := self.matrices) or event.button() != Qt.MouseButton.LeftButton:
            return
        (phi, sums, _), at = self.heats(), event.position()
        columns = Heat(np.empty((1, len(found.columns))), QRectF(phi.box.x(), 0, phi.box.width(), self.height()))
        if place := phi.place(QPointF(max(at.x(), phi.box.x()), at.y())) or sums.place(at):
            self._studio.select(Selection(rows=(int(found.rows[place[0]]),)))
        elif (place := columns.place(at)) and found.columns[place[1]] < found.model.network.units:
            self._studio.select(Selection(unit=int(found.columns[place[1]])))
        else:
            self._studio.select(Selection())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (found := self.matrices) and (place := (weights := self.heats()[2]).place(event.position())):
            take = partial(self._hands.type_weight, int(found.columns[place[1]]), place[0])
            self.typist.ask(weights.cell(*place).center(), weights.values[place], take)

    def describe(self, at: QPointF) -> str:
        if not (found := self.matrices):
            return ""
        phi, sums, weights = self.heats()
        for heat in (phi, sums, weights):
            if place := heat.place(at):
                down = f"to {found.outputs[place[0]]}" if heat is weights else f"row {found.rows[place[0]] + 1:,}"
                across = (
                    found.sum_names[place[1]] if heat is sums else column_name(found.model, found.columns[place[1]])
                )
                return f"{across}, {down}: {figure(heat.values[place])}"
        return ""

    def _margin(self, painter: QPainter, heat: Heat, names: list[str], places: np.ndarray, top: bool) -> None:
        """Names above or beside a heat map where they fit, and otherwise a strip of their classes' colours."""
        if not heat.values.size:
            return
        line, cell, count = self.fontMetrics().height(), heat.cell(0, 0), heat.values.shape[top]
        widest = max(map(self.fontMetrics().horizontalAdvance, names[:60]), default=0) if top else 0
        if len(names) >= count and (cell.width() >= min(widest, 2.2 * line) if top else cell.height() >= line - 1):
            painter.setPen(QColor(self._studio.theme.text))
            for i, (name, place) in enumerate(zip(names, places.tolist(), strict=True)):
                if top:
                    self._write(
                        painter, QRectF(heat.cell(0, i).x(), cell.y() - 1.1 * line, cell.width(), line), name, CENTRE
                    )
                else:
                    box = QRectF(0, heat.cell(i, 0).y(), cell.x() - (0.3 if place < 0 else 1.2) * line, cell.height())
                    self._write(painter, box, name, RIGHT)
                    if place >= 0:
                        draw_marker(painter, place, QPointF(cell.x() - 0.6 * line, box.center().y()), 0.6 * line)
            return
        strip = np.c_[palette(places), 255 * (places >= 0)]
        box = (
            QRectF(heat.box.x(), cell.y() - 9, heat.box.width(), 6)
            if top
            else QRectF(cell.x() - 9, cell.y(), 6, heat.box.height())
        )
        draw_cells(painter, box, strip[None] if top else strip[:, None])

    def _write(self, painter: QPainter, box: QRectF, text: str, alignment: Qt.AlignmentFlag) -> None:
        text = self.fontMetrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, int(box.width()) + 1)
        painter.drawText(box, alignment | Qt.TextFlag.TextDontClip, text)
