"""Painting the network diagram."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QRadialGradient

from rbfstudio.data.fields import figure
from rbfstudio.errors import counted
from rbfstudio.gui.marks import draw_marker
from rbfstudio.gui.theme import Theme, class_colour, faded
from rbfstudio.model.scene import Reading, Units

Align = Qt.AlignmentFlag
BIAS = -1
MORE = -2


@dataclass(frozen=True)
class Layout:
    """Where each node is, by its index. BIAS stands among the units, and MORE for the inputs or outputs left out."""

    inputs: dict[int, QPointF]
    units: dict[int, QPointF]
    outputs: dict[int, QPointF]
    radius: float


@dataclass(frozen=True)
class Drawing:
    """One repaint. A `selected` unit's links stand out; a `reading` of a row lights up the units that it activates."""

    painter: QPainter
    theme: Theme
    units: Units
    layout: Layout
    selected: int | None
    reading: Reading | None

    def draw(self) -> None:
        self._feeds()
        self._weights()
        self._inputs()
        self._hidden()
        self._outputs()

    def _feeds(self) -> None:
        alpha = float(np.clip(5 / np.sqrt(1 + len(self.layout.inputs) * len(self.layout.units)), 0.25, 0.8))
        for unit, end in self.layout.units.items():
            colour = (
                QColor(self.theme.muted)
                if unit == self.selected
                else faded(self.theme.faint, alpha * self._emphasis(unit))
            )
            for start in self.layout.inputs.values() if unit != BIAS else ():
                self._link(start, end, QPen(colour, 1))

    def _weights(self) -> None:
        model, layout = self.units.model, self.layout
        network = model.network
        sources = [
            (at, network.bias if u == BIAS else network.weights[u], self._emphasis(u)) for u, at in layout.units.items()
        ]
        if network.links is not None:
            fields = np.unique(model.encoder.sources)
            for place, at in layout.inputs.items():
                if place != MORE:
                    own = network.links[model.encoder.sources == fields[place]]
                    sources.append((at, own[abs(own).argmax(axis=0), np.arange(own.shape[1])], self._emphasis(BIAS)))
        # Classes' outputs compare with each other; numeric targets each have units of their own.
        sizes = abs(np.array([weights for _, weights, _ in sources]))
        sizes /= sizes.max(axis=None if model.target.labels else 0) + 1e-300
        for (start, weights, emphasis), shares in zip(sources, sizes, strict=True):
            for output, end in layout.outputs.items():
                if output != MORE and (share := shares[output]) > 0.02:
                    positive = weights[output] > 0
                    colour = self._colour(output) if positive else QColor(self.theme.muted)
                    alpha = (0.25 + 0.7 * share) * emphasis * (1 if positive else 0.7)
                    pen = QPen(faded(colour, alpha), self.theme.zoom * (0.6 + (3.2 if positive else 2.2) * share))
                    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
                    if not positive:
                        pen.setDashPattern([4 / pen.widthF(), 3 / pen.widthF()])
                    self._link(start, end, pen)

    def _inputs(self) -> None:
        fields = self.units.model.encoder.used
        self._caption(self.layout.inputs, counted(len(fields), "input"))
        for place, at in self.layout.inputs.items():
            self._disc(at, 0.3 * self._line, QColor(self.theme.surface), QPen(QColor(self.theme.muted), 1.4))
            name = f"and {len(fields) - len(self.layout.inputs) + 1} more" if place == MORE else fields[place].name
            self._text(at, -0.75 * self._line, name, self.theme.muted if place == MORE else self.theme.text)

    def _hidden(self) -> None:
        network, radius = self.units.model.network, self.layout.radius
        self._caption(self.layout.units, counted(network.units, f"{network.hidden.basis.method.plugin.name} unit"))
        for unit, at in self.layout.units.items():
            surface = QColor(self.theme.surface)
            if unit == BIAS:
                box = QRectF(0, 0, self.painter.fontMetrics().horizontalAdvance("bias") + 10, self._line + 2)
                box.moveCenter(at)
                self.painter.setPen(QColor(self.theme.faint))
                self.painter.setBrush(surface)
                self.painter.drawRoundedRect(box, 4, 4)
                self.painter.setPen(QColor(self.theme.muted))
                self.painter.drawText(box, Align.AlignCenter, "bias")
                continue
            colour = self._colour(int(self.units.leaning[unit]) if self.units.model.target.labels else 0)
            glow = QRadialGradient(at, radius)
            strength = self._emphasis(unit) if self.reading else 1
            for i, height in enumerate(self.units.profile):
                glow.setColorAt(i / (len(self.units.profile) - 1), faded(colour, height * strength))
            self._disc(at, radius, surface, QPen(Qt.PenStyle.NoPen))
            self._disc(
                at, radius, glow, QPen(QColor(self.theme.text), 2.4) if unit == self.selected else QPen(colour, 1.2)
            )
            name = f"φ{unit + 1}".translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
            value = f" = {self.reading.activations[unit]:.2f}" if self.reading else ""
            self._text(at, -radius - 3, name + value, self.theme.text if value else self.theme.muted, backed=True)

    def _outputs(self) -> None:
        target = self.units.model.target
        self._caption(self.layout.outputs, counted(len(target.outputs), "output"))
        radius = min(0.8 * self._line, 0.47 * self.painter.device().height() / (len(self.layout.outputs) + 2))
        for output, at in self.layout.outputs.items():
            if output == MORE:
                self._text(
                    at, radius + 6, f"and {len(target.outputs) - len(self.layout.outputs) + 1} more", self.theme.muted
                )
                continue
            self._disc(at, radius, QColor(self.theme.surface), QPen(self._colour(output), 1.4))
            if target.labels:
                draw_marker(self.painter, output, at, radius)
            else:
                self._disc(at, radius / 2, self._colour(output), QPen(Qt.PenStyle.NoPen))
            value = ""
            if self.reading:
                answer = self.reading.answers[output]
                value = f": {answer:.0%}" if target.labels else f" = {figure(answer)}"
            self._text(at, radius + 6, target.outputs[output] + value, self.theme.text)

    @property
    def _line(self) -> int:
        return self.painter.fontMetrics().height()

    def _emphasis(self, unit: int) -> float:
        if self.reading and unit != BIAS:
            sizes = abs(self.reading.activations)
            return float(0.12 + 0.88 * sizes[unit] / (sizes.max() or 1))
        return 1 if self.selected in (None, unit) else 0.22

    def _colour(self, output: int) -> QColor:
        return class_colour(output) if self.units.model.target.labels else QColor(self.theme.accent)

    def _link(self, start: QPointF, end: QPointF, pen: QPen) -> None:
        path, middle = QPainterPath(start), (start.x() + end.x()) / 2
        path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
        self.painter.strokePath(path, pen)

    def _disc(self, at: QPointF, radius: float, fill: QColor | QRadialGradient, pen: QPen) -> None:
        self.painter.setPen(pen)
        self.painter.setBrush(fill)
        self.painter.drawEllipse(at, radius, radius)

    def _caption(self, nodes: dict[int, QPointF], text: str) -> None:
        if nodes:
            self.painter.setPen(QColor(self.theme.muted))
            self.painter.drawText(
                QRectF(next(iter(nodes.values())).x() - 200, 0, 400, self._line), Align.AlignCenter, text
            )

    def _text(self, at: QPointF, offset: float, text: str, colour: str, backed: bool = False) -> None:
        """Beside a node: to its left if `offset` is negative, and shortened to stay within the widget."""
        metrics, x = self.painter.fontMetrics(), at.x() + offset
        room = x if offset < 0 else self.painter.device().width() - x
        text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, int(room) - 4)
        width = metrics.horizontalAdvance(text) + 2
        box = QRectF(x - width if offset < 0 else x, at.y() - self._line / 2, width, self._line)
        if backed:
            self.painter.fillRect(box.adjusted(-2, 1, 1, 0), faded(self.theme.surface, 0.9))
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, Align.AlignCenter, text)
