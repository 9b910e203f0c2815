"""Painting the network diagram."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from rbfstudio.data.fields import figure
from rbfstudio.errors import counted
from rbfstudio.gui.diagram import tiles
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.gui.diagram.layout import Layout, Node, tail_name
from rbfstudio.gui.diagram.links import Link, curve
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.gui.widgets.theme import Theme, class_colour, faded
from rbfstudio.plugin.types import Array
from rbfstudio.views.readout import Readout
from rbfstudio.views.units import Reading, Units, named

CENTRE = Qt.AlignmentFlag.AlignCenter
MAX_NUMBERED = 8


@dataclass(frozen=True)
class Drawing:
    """One repaint. A `reading` lights up the units that it activates, and puts numbers on the nodes."""

    painter: QPainter
    size: QSize
    theme: Theme
    units: Units
    readout: Readout
    layout: Layout
    reading: Reading | None

    def headings(self, lanes: list[Layer]) -> None:
        layout, basis = self.layout, self.units.model.network.hidden.basis.method.plugin.name
        places = layout.inputs[0].box.center().x(), layout.middle, layout.outputs[0].box.center().x()
        self.painter.setPen(QColor(self.theme.muted))
        for x, lane, noun in zip(places, lanes, ("input", f"{basis} unit", "output"), strict=True):
            text = counted(len(lane.members), noun) if lane.members else "no hidden units"
            if lane.zoomed:
                text = f"{len(lane.shown):,} of {text}"
            box = QRectF(0, 0, self.painter.fontMetrics().horizontalAdvance(text) + 4, self._line)
            box.moveLeft(min(max(0, x - box.width() / 2), self.size.width() - box.width()))
            self.painter.drawText(box, CENTRE, text)

    def feeds(self, chosen: int | None) -> None:
        layout = self.layout
        ends = [node.left for node in layout.units]
        if layout.tail and len(layout.tail.members) > 1:
            ends.append(layout.tail.left)
        alpha = float(np.clip(4 / np.sqrt(1 + len(layout.inputs) * len(ends)), 0.25, 0.8))
        own = None if chosen is None else layout.tile_of(chosen)
        self._fan(ends, faded(self.theme.faint, alpha * (0.4 if own else 1)))
        if own:
            self._fan([Node([], own).left], QColor(self.theme.muted))

    def weights(self, links: list[Link], least: float = 0.3) -> None:
        """`least` is the opacity of a weight of 0."""
        for link in links:
            if link.size > 0.02 or len(links) <= 3 * MAX_NUMBERED:
                positive = link.value >= 0
                alpha = (least + (0.95 - least) * link.size) * (0.2 if link.faint else 1) * (1 if positive else 0.75)
                width = self.theme.zoom * (0.6 + (3.2 if positive else 2.2) * link.size)
                pen = QPen(faded(self._colour(link.output) if positive else self.theme.muted, alpha), width)
                pen.setCapStyle(Qt.PenCapStyle.FlatCap)
                if not positive:
                    pen.setDashPattern([5 / width, 3.5 / width])
                self.painter.strokePath(link.path, pen)

    def numbers(self, links: list[Link]) -> None:
        """On the links that stand out, where they are few, each where it leaves the others clear."""
        links, taken = [link for link in links if not link.faint], list[QRectF]()
        single = all(len(node.members) == 1 for node in self.layout.units)
        fanned = len(self.layout.outputs) > 1
        for link in reversed(links if single and len(links) <= MAX_NUMBERED / (1 + fanned) else []):
            text = (f"{link.value:+.3g}" if abs(link.value) < 999 else figure(link.value)).replace("-", "−")
            box = QRectF(0, 0, self.painter.fontMetrics().horizontalAdvance(text) + 6, self._line - 2)
            for along in (0.72, 0.5, 0.3, 0.87, 0.15) if fanned else (0.3, 0.5, 0.7, 0.15, 0.85):
                box.moveCenter(link.path.pointAtPercent(along))
                if box.left() > link.start.x() and not any(box.intersects(other) for other in taken):
                    taken.append(box)
                    self._pill(box, text, self.theme.text, Qt.PenStyle.NoPen)
                    break

    def inputs(self) -> None:
        encoder = self.units.model.encoder
        fields, places = encoder.used, np.unique(encoder.sources)
        values = self.reading.values if self.reading else None
        for node in self.layout.inputs:
            self._node(node, QColor(self.theme.muted))
            self._text(node.left, -7, _spanning([fields[i].name for i in node.members]), self.theme.text)
            if values is not None and len(node.members) == 1:
                number = values[places[node.members[0]]]
                value = "gap" if np.isnan(number) else fields[node.members[0]].text(number)
                room = int(0.6 * (self.layout.middle - node.right.x()) - 20)
                value = self.painter.fontMetrics().elidedText(value, Qt.TextElideMode.ElideRight, room)
                self._text(node.right, 4, value, self.theme.text, backed=True)

    def hidden(self, levels: Array, colours: Array, chosen: int | None, hovered: int | None) -> None:
        """`levels` are the pictures of the units on show, in order."""
        layout, reading, done = self.layout, self.reading, 0
        lit, glow = np.ones(self.units.count), np.zeros(self.units.count)
        if reading and self.units.count:
            sizes = abs(reading.activations)
            sizes = (sizes / (sizes.max() or 1)) ** (1 if self.units.count <= 10 else 1.5)
            lit, glow = 0.18 + 0.82 * sizes, (0.3 if self.units.count <= 10 else 0.9) * sizes
        pixels = round(layout.tile * self.painter.device().devicePixelRatioF())
        for node in layout.units:
            own, done = levels[done : done + len(node.members)], done + len(node.members)
            self.painter.fillRect(node.box.adjusted(1, 1, -1, -1), QColor(self.theme.surface))
            size = own.shape[1] if own.shape[1] > 1 else pixels
            own = np.maximum(own, glow[node.members, None, None])
            self.painter.drawImage(node.box, tiles.box_image(node, own, colours[node.members], lit[node.members], size))
            if node.across == len(node.members) == 1:
                unit = node.members[0]
                phi = reading.activations[unit] if reading else 0
                value = (f" = {phi:.4f}" if abs(phi) < 10 else f" = {figure(phi)}") if reading else ""
                self._text(
                    node.left, -2, named("φ", unit) + value, self.theme.text if value else self.theme.muted, True
                )
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        for ringed, pen in ((hovered, QPen(QColor(self.theme.muted), 1.2)), (chosen, QPen(QColor(self.theme.text), 2))):
            if ringed is not None and (box := layout.tile_of(ringed)):
                self.painter.setPen(pen)
                self.painter.drawRoundedRect(box, layout.tile / 6, layout.tile / 6)
        if layout.tail:
            self._pill(layout.tail.box, tail_name(self.units), self.theme.muted, QPen(QColor(self.theme.faint)))

    def outputs(self) -> None:
        target, nodes, line = self.units.model.target, self.layout.outputs, self._line
        names, reading = self.readout.names(target), self.reading if self.units.learned == "weights" else None
        roomy = len(nodes) == 1 or nodes[1].box.top() - nodes[0].box.top() >= 2.2 * line
        sums = self.readout.shown(target, reading.outputs) if reading else None
        for node in nodes:
            output = node.members[0] if sums is None else max(node.members, key=sums.__getitem__)
            place, alone = self.readout.place(target, output), len(node.members) == 1
            self._node(node, self._colour(output) if alone or reading else QColor(self.theme.muted))
            if place is not None and (alone or reading):
                draw_marker(self.painter, place, node.box.center(), node.box.width() / 2)
            elif alone:
                self.painter.setBrush(self._colour(output))
                self.painter.drawEllipse(node.box.center(), node.box.width() / 5, node.box.width() / 5)
            if not reading or sums is None:
                self._text(node.right, 6, _spanning([names[i] for i in node.members]), self.theme.text)
                continue
            total, threshold = figure(sums[output]).replace("-", "−"), self.readout.threshold
            answer = f"{reading.answers[place]:.0%}" if place is not None else "" if roomy else f"= {total}"
            if threshold is not None:
                answer = f"→ {int(sums[output] > threshold)}"
            beaten = place is not None and len(names) > 1 and sums[output] < sums.max()
            shift = QPointF(0, line / 2 * roomy)
            colour = self.theme.muted if beaten else self.theme.text
            self._text(node.right - shift, 6, names[output], colour, after=f" {answer}")
            if roomy:
                self._text(node.right + shift, 6, f"Σ = {total}", self.theme.muted)

    @property
    def _line(self) -> int:
        return self.painter.fontMetrics().height()

    def _colour(self, output: int) -> QColor:
        place = self.readout.place(self.units.model.target, output)
        return QColor(self.theme.accent) if place is None else class_colour(place)

    def _fan(self, ends: list[QPointF], colour: QColor) -> None:
        path = QPainterPath()
        for node in self.layout.inputs:
            for end in ends:
                path.addPath(curve(node.right, end))
        self.painter.strokePath(path, QPen(colour, 1))

    def _node(self, node: Node, colour: QColor) -> None:
        """One that stands for several is a small pile."""
        self.painter.setPen(QPen(colour, 1.3))
        self.painter.setBrush(QColor(self.theme.surface))
        for depth in (2.5, 0)[len(node.members) == 1 :]:
            self.painter.drawEllipse(node.box.translated(depth, -depth / 2))

    def _pill(self, box: QRectF, text: str, colour: str, rim: QPen | Qt.PenStyle) -> None:
        self.painter.setPen(rim)
        self.painter.setBrush(faded(self.theme.surface, 0.92))
        self.painter.drawRoundedRect(box, 4, 4)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, CENTRE, text)

    def _text(self, at: QPointF, offset: float, text: str, colour: str, backed: bool = False, after: str = "") -> None:
        """Beside a point, to its left if `offset` is negative; shortened to stay in view, but never what is `after`."""
        metrics, x = self.painter.fontMetrics(), at.x() + offset
        room = (x if offset < 0 else self.size.width() - x) - metrics.horizontalAdvance(after) - 2
        text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, int(room)) + after
        width = metrics.horizontalAdvance(text) + 2
        box = QRectF(x - width if offset < 0 else x, at.y() - self._line / 2, width, self._line)
        if backed:
            self.painter.fillRect(box.adjusted(-1, 1, 1, 0), faded(self.theme.surface, 0.95))
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, CENTRE, text)


def _spanning(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 2 else f"{names[0]} … {names[-1]}"
