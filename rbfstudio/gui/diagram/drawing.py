"""Painting the network diagram."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted
from rbfstudio.gui.diagram import tiles
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.gui.diagram.layout import Layout, Node, get_tail_label
from rbfstudio.gui.diagram.links import Link, make_curve
from rbfstudio.gui.theme import Theme, class_colour, with_alpha
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.plugin.types import Array
from rbfstudio.views.readout import Readout
from rbfstudio.views.units import ForwardPass, Units, format_symbol

_ALIGN_CENTRE = Qt.AlignmentFlag.AlignCenter

_MAX_LABELLED_LINKS = 8
"""Links show their values only if they are at most this many, or half as many with several outputs."""

_MIN_LINK_STRENGTH, _MANY_LINKS = 0.02, 24
"""A link no stronger than the first is skipped if there are more links than the second."""

_MANY_UNITS = 10
"""With more units than this, the most active ones are highlighted more strongly."""


@dataclass(frozen=True)
class Drawing:
    """One repaint of the diagram. The forward pass of the current point, if any, highlights units and adds values."""

    painter: QPainter
    size: QSize
    theme: Theme
    units: Units
    readout: Readout
    layout: Layout
    reading: ForwardPass | None

    def draw_headings(self, layers: list[Layer]) -> None:
        """Draw the number of inputs, units and outputs above each layer."""
        layout, names = self.layout, {basis.method.plugin.name for basis in self.units.model.network.hidden.bases}
        basis = names.pop() if len(names) == 1 else "radial"
        positions = layout.inputs[0].box.center().x(), layout.centre_x, layout.outputs[0].box.center().x()
        self.painter.setPen(QColor(self.theme.muted))
        for x, layer, noun in zip(positions, layers, ("input", f"{basis} unit", "output"), strict=True):
            text = counted(len(layer.members), noun) if layer.members else "no hidden units"
            if layer.is_zoomed:
                text = f"{len(layer.shown):,} of {text}"
            box = QRectF(0, 0, self.painter.fontMetrics().horizontalAdvance(text) + 4, self._line_height)
            box.moveLeft(min(max(0, x - box.width() / 2), self.size.width() - box.width()))
            self.painter.drawText(box, _ALIGN_CENTRE, text)

    def draw_input_links(self, selected: int | None) -> None:
        """Draw the lines from the inputs to the hidden layer, and highlight those that the selected unit uses."""
        layout = self.layout
        ends = [node.left for node in layout.units]
        if layout.tail and len(layout.tail.members) > 1:
            ends.append(layout.tail.left)
        # The more lines there are, the fainter each is.
        alpha = float(np.clip(4 / np.sqrt(1 + len(layout.inputs) * len(ends)), 0.25, 0.8))
        selected_tile = None if selected is None else layout.get_tile_rect(selected)
        self._draw_fan(layout.inputs, ends, with_alpha(self.theme.faint, alpha * (0.4 if selected_tile else 1)))
        if selected is not None and selected_tile:
            _, field_positions = np.unique(self.units.model.encoder.sources, return_inverse=True)
            used = set(field_positions[self.units.find_used_inputs(selected)].tolist())
            starts = [node for node in layout.inputs if used.intersection(node.members)]
            self._draw_fan(starts, [Node([], selected_tile).left], QColor(self.theme.muted))

    def draw_output_links(self, links: list[Link], min_opacity: float = 0.3) -> None:
        """Draw links in their output's colour, or grey and dashed if negative. A weight of 0 has `min_opacity`."""
        for link in links:
            if not (link.strength > _MIN_LINK_STRENGTH or len(links) <= _MANY_LINKS):
                continue
            alpha = min_opacity + (0.95 - min_opacity) * link.strength
            if link.is_faint:
                alpha *= 0.2
            if link.value >= 0:
                width = self.theme.zoom * (0.6 + 3.2 * link.strength)
                pen = QPen(with_alpha(self._get_output_colour(link.output), alpha), width)
            else:
                width = self.theme.zoom * (0.6 + 2.2 * link.strength)
                pen = QPen(with_alpha(self.theme.muted, alpha * 0.75), width)
                pen.setDashPattern([5 / width, 3.5 / width])
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            self.painter.strokePath(link.path, pen)

    def draw_link_values(self, links: list[Link]) -> None:
        """Label the links that are not faint, if they are few. Each label takes the first free spot on its link."""
        links = [link for link in links if not link.is_faint]
        has_several_outputs = len(self.layout.outputs) > 1
        max_links = _MAX_LABELLED_LINKS // 2 if has_several_outputs else _MAX_LABELLED_LINKS
        if len(links) > max_links or any(len(node.members) != 1 for node in self.layout.units):
            return
        fractions = (0.72, 0.5, 0.3, 0.87, 0.15) if has_several_outputs else (0.3, 0.5, 0.7, 0.15, 0.85)
        taken: list[QRectF] = []
        for link in reversed(links):
            text = (f"{link.value:+.3g}" if abs(link.value) < 999 else format_number(link.value)).replace("-", "−")
            box = QRectF(0, 0, self.painter.fontMetrics().horizontalAdvance(text) + 6, self._line_height - 2)
            for fraction in fractions:
                box.moveCenter(link.path.pointAtPercent(fraction))
                if box.left() > link.start.x() and not any(box.intersects(other) for other in taken):
                    taken.append(box)
                    self._draw_badge(box, text, self.theme.text, Qt.PenStyle.NoPen)
                    break

    def draw_inputs(self) -> None:
        """Draw the input nodes with their names, and the values of the current point, if any."""
        encoder = self.units.model.encoder
        fields, field_indices = encoder.used_fields, np.unique(encoder.sources)
        values = self.reading.values if self.reading else None
        for node in self.layout.inputs:
            self._draw_node(node, QColor(self.theme.muted))
            self._draw_text(node.left, -7, _label_group([fields[i].name for i in node.members]), self.theme.text)
            if values is not None and len(node.members) == 1:
                number = values[field_indices[node.members[0]]]
                value = "missing" if np.isnan(number) else fields[node.members[0]].format_value(number)
                max_width = int(0.6 * (self.layout.centre_x - node.right.x()) - 20)
                value = self.painter.fontMetrics().elidedText(value, Qt.TextElideMode.ElideRight, max_width)
                self._draw_text(node.right, 4, value, self.theme.text, has_background=True)

    def draw_hidden_layer(self, intensities: Array, colours: Array, selected: int | None, hovered: int | None) -> None:
        """Draw the units' tiles and the tail. `intensities` are the thumbnails of the visible units, in order."""
        layout = self.layout
        opacities, glow = self._compute_highlights()
        tile_pixels = round(layout.tile_size * self.painter.device().devicePixelRatioF())
        start = 0
        for node in layout.units:
            thumbnails = intensities[start : start + len(node.members)]
            start += len(node.members)
            size = thumbnails.shape[1] if thumbnails.shape[1] > 1 else tile_pixels
            thumbnails = np.maximum(thumbnails, glow[node.members, None, None])
            image = tiles.render_box(node, thumbnails, colours[node.members], opacities[node.members], size)
            self.painter.fillRect(node.box.adjusted(1, 1, -1, -1), QColor(self.theme.surface))
            self.painter.drawImage(node.box, image)
            if node.n_columns == len(node.members) == 1:
                self._draw_unit_label(node)
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        for unit, colour, width in ((hovered, self.theme.muted, 1.2), (selected, self.theme.text, 2)):
            box = None if unit is None else layout.get_tile_rect(unit)
            if box:
                self.painter.setPen(QPen(QColor(colour), width))
                self.painter.drawRoundedRect(box, layout.tile_size / 6, layout.tile_size / 6)
        if layout.tail:
            outline = QPen(QColor(self.theme.faint))
            self._draw_badge(layout.tail.box, get_tail_label(self.units), self.theme.muted, outline)

    def _compute_highlights(self) -> tuple[Array, Array]:
        """Compute each unit's opacity and its minimum intensity, both of which rise with its activation."""
        count = self.units.count
        if not (self.reading and count):
            return np.ones(count), np.zeros(count)
        exponent, max_glow = (1.5, 0.9) if count > _MANY_UNITS else (1, 0.3)
        activations = abs(self.reading.activations)
        relative = (activations / (activations.max() or 1)) ** exponent
        return 0.18 + 0.82 * relative, max_glow * relative

    def _draw_unit_label(self, node: Node) -> None:
        """Draw a single unit's name, and its activation at the current point, if any."""
        unit = node.members[0]
        text, colour = format_symbol("φ", unit), self.theme.muted
        if self.reading:
            phi = self.reading.activations[unit]
            text += f" = {phi:.4f}" if abs(phi) < 10 else f" = {format_number(phi)}"
            colour = self.theme.text
        self._draw_text(node.left, -2, text, colour, has_background=True)

    def draw_outputs(self) -> None:
        """Draw the output nodes with their names, and their predictions for the current point, if any."""
        target, nodes, line_height = self.units.model.target, self.layout.outputs, self._line_height
        names = self.readout.get_output_names(target)
        reading = self.reading if self.units.learned == "weights" else None
        has_two_lines = len(nodes) == 1 or nodes[1].box.top() - nodes[0].box.top() >= 2.2 * line_height
        sums = self.readout.to_displayed(target, reading.outputs) if reading else None
        symbol = "=" if self.units.model.network.link else "Σ ="  # After a link, an output is no longer the sum.
        for node in nodes:
            output = node.members[0] if sums is None else max(node.members, key=sums.__getitem__)
            class_index, is_single = self.readout.get_class_index(target, output), len(node.members) == 1
            self._draw_node(node, self._get_output_colour(output) if is_single or reading else QColor(self.theme.muted))
            if class_index is not None and (is_single or reading):
                draw_marker(self.painter, class_index, node.box.center(), node.box.width() / 2)
            elif is_single:
                self.painter.setBrush(self._get_output_colour(output))
                self.painter.drawEllipse(node.box.center(), node.box.width() / 5, node.box.width() / 5)
            if not reading or sums is None:
                self._draw_text(node.right, 6, _label_group([names[i] for i in node.members]), self.theme.text)
                continue
            total, threshold = format_number(sums[output]).replace("-", "−"), self.readout.threshold
            if threshold is not None:
                prediction = f"→ {int(sums[output] > threshold)}"
            elif class_index is not None:
                prediction = f"{reading.predictions[class_index]:.0%}"
            else:
                prediction = "" if has_two_lines else f"= {total}"
            is_losing_class = class_index is not None and len(names) > 1 and sums[output] < sums.max()
            shift = QPointF(0, line_height / 2 if has_two_lines else 0)
            colour = self.theme.muted if is_losing_class else self.theme.text
            self._draw_text(node.right - shift, 6, names[output], colour, suffix=f" {prediction}")
            if has_two_lines:
                self._draw_text(node.right + shift, 6, f"{symbol} {total}", self.theme.muted)

    @property
    def _line_height(self) -> int:
        return self.painter.fontMetrics().height()

    def _get_output_colour(self, output: int) -> QColor:
        class_index = self.readout.get_class_index(self.units.model.target, output)
        return QColor(self.theme.accent) if class_index is None else class_colour(class_index)

    def _draw_fan(self, starts: list[Node], ends: list[QPointF], colour: QColor) -> None:
        """Draw a curve from each of the nodes `starts` to each of `ends`."""
        path = QPainterPath()
        for node in starts:
            for end in ends:
                path.addPath(make_curve(node.right, end))
        self.painter.strokePath(path, QPen(colour, 1))

    def _draw_node(self, node: Node, colour: QColor) -> None:
        """Draw a node as a circle, or as two stacked circles if it has several members."""
        self.painter.setPen(QPen(colour, 1.3))
        self.painter.setBrush(QColor(self.theme.surface))
        if len(node.members) > 1:
            self.painter.drawEllipse(node.box.translated(2.5, -1.25))
        self.painter.drawEllipse(node.box)

    def _draw_badge(self, box: QRectF, text: str, colour: str, outline: QPen | Qt.PenStyle) -> None:
        """Draw text on a rounded rectangle."""
        self.painter.setPen(outline)
        self.painter.setBrush(with_alpha(self.theme.surface, 0.92))
        self.painter.drawRoundedRect(box, 4, 4)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, _ALIGN_CENTRE, text)

    def _draw_text(
        self, anchor: QPointF, offset: float, text: str, colour: str, has_background: bool = False, suffix: str = ""
    ) -> None:
        """Draw text beside `anchor`, to its left if `offset` is negative. The text is elided, but never `suffix`."""
        metrics, x = self.painter.fontMetrics(), anchor.x() + offset
        max_width = (x if offset < 0 else self.size.width() - x) - metrics.horizontalAdvance(suffix) - 2
        text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, int(max_width)) + suffix
        width = metrics.horizontalAdvance(text) + 2
        box = QRectF(x - width if offset < 0 else x, anchor.y() - self._line_height / 2, width, self._line_height)
        if has_background:
            self.painter.fillRect(box.adjusted(-1, 1, 1, 0), with_alpha(self.theme.surface, 0.95))
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, _ALIGN_CENTRE, text)


def _label_group(names: list[str]) -> str:
    """Label a node by its one or two names, or by its first and last."""
    return ", ".join(names) if len(names) <= 2 else f"{names[0]} … {names[-1]}"
