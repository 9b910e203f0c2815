"""Painting the network diagram."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted
from rbfstudio.gui.diagram import tiles
from rbfstudio.gui.diagram.cards import draw_card
from rbfstudio.gui.diagram.curves import draw_curve
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.gui.diagram.layout import Layout, Node, get_tail_label, label_node
from rbfstudio.gui.diagram.links import Link
from rbfstudio.gui.theme import Theme, class_colour, with_alpha
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.plugin.types import Array
from rbfstudio.views.readout import Readout
from rbfstudio.views.summary.bundles import format_means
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
    layers: list[Layer]
    reading: ForwardPass | None

    def draw_headings(self) -> None:
        """Draw the number of inputs, units and outputs above each layer."""
        layout, hidden = self.layout, self.units.model.network.hidden
        names = {basis.method.plugin.name for basis in hidden.bases}
        nouns = "input", f"{names.pop()} unit" if len(names) == 1 else "unit", "output"
        suffixes = [", by importance" if self.layers[0].is_ranked else "", "", ""]
        if len(hidden.groups) > 1:
            suffixes[1] = f" in {len(hidden.groups):,} groups"
        positions = layout.inputs[0].box.center().x(), layout.centre_x, layout.outputs[0].box.center().x()
        self.painter.setPen(QColor(self.theme.muted))
        for x, layer, noun, suffix in zip(positions, self.layers, nouns, suffixes, strict=True):
            text = counted(len(layer.members), noun) if layer.members else "no hidden units"
            text = f"{len(layer.shown):,} of {text}" if layer.is_zoomed else text + suffix
            box = QRectF(0, 0, self.painter.fontMetrics().horizontalAdvance(text) + 4, self._line_height)
            left = x - box.width() / 2
            if layer.is_ranked and layer is self.layers[0]:
                left = layout.inputs[0].right.x() - box.width()
            box.moveLeft(min(max(0, left), self.size.width() - box.width()))
            self.painter.drawText(box, _ALIGN_CENTRE, text)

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
        if self.layout.cards or len(links) > max_links or any(len(node.members) != 1 for node in self.layout.units):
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
        names = [field.name for field in fields]
        values = self.reading.values if self.reading else None
        for node in self.layout.inputs:
            is_fold = len(node.members) > 1 and self.layers[0].is_ranked
            if not self.layout.has_curves:
                self._draw_node(node, QColor(self.theme.muted))
            elif is_fold:
                self._draw_badge(node.box, "…", self.theme.accent, QPen(QColor(self.theme.border)))
            else:
                current = np.nan if values is None else values[field_indices[node.members[0]]]
                draw_curve(self.painter, self.theme, node.box, self.units, self.units.inputs[node.members[0]], current)
            label = label_node(names, node.members, self.layers[0])
            self._draw_text(node.left, -7, label, self.theme.muted if is_fold else self.theme.text)
            if values is not None and len(node.members) == 1 and not self.layout.cards:
                number = values[field_indices[node.members[0]]]
                value = "missing" if np.isnan(number) else fields[node.members[0]].format_value(number)
                max_width = int(0.6 * (self.layout.centre_x - node.right.x()) - 20)
                text = self.painter.fontMetrics().elidedText(value, Qt.TextElideMode.ElideRight, max_width)
                if text == value or fields[node.members[0]].levels:  # Half a number would mislead.
                    self._draw_text(node.right, 4, text, self.theme.text, has_background=True)

    def draw_hidden_layer(self, intensities: Array, colours: Array, selected: int | None, hovered: int | None) -> None:
        """Draw the units' tiles and the tail. `intensities` are the thumbnails of the visible units, in order."""
        layout = self.layout
        opacities, glow = self._compute_highlights()
        tile_pixels = round(layout.tile_size * self.painter.device().devicePixelRatioF())
        start = 0
        self._draw_cards()
        card_tiles = [Node([unit], box) for card in layout.cards for unit, box in card.tiles.items()]
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, bool(layout.cards))
        for node in card_tiles if layout.cards else layout.units:
            thumbnails = intensities[start : start + len(node.members)]
            start += len(node.members)
            size = thumbnails.shape[1] if thumbnails.shape[1] > 1 else tile_pixels
            thumbnails = np.maximum(thumbnails, glow[node.members, None, None])
            image = tiles.render_box(node, thumbnails, colours[node.members], opacities[node.members], size)
            if not layout.cards:
                self.painter.fillRect(node.box.adjusted(1, 1, -1, -1), QColor(self.theme.surface))
            self.painter.drawImage(node.box, image)
            if node.n_columns == len(node.members) == 1 and not layout.cards:
                self._draw_unit_label(node)
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        for unit, colour, width in ((hovered, self.theme.muted, 1.2), (selected, self.theme.text, 2)):
            box = None if unit is None else layout.get_tile_rect(unit)
            if box:
                self.painter.setPen(QPen(QColor(colour), width))
                self.painter.drawRoundedRect(box, box.width() / 6, box.width() / 6)
        if layout.tail:
            outline = QPen(QColor(self.theme.faint))
            self._draw_badge(layout.tail.box, get_tail_label(self.units), self.theme.muted, outline)

    def _draw_cards(self) -> None:
        """Draw the cards, each tinted by how much it raises the output that it raises most."""
        cards = self.layout.cards
        largest = max((abs(card.bundle.strengths).max() for card in cards), default=0) or 1
        for card, is_marked in zip(cards, self.layout.marked, strict=True):
            effect, strength = card.bundle.effect, max(0, card.bundle.strengths.max() / largest)
            has_class = effect and self.units.model.target.labels
            colour = class_colour(effect.output) if effect and has_class else QColor(self.theme.accent)
            draw_card(self.painter, self.theme, card, colour, strength, is_marked)

    def _compute_highlights(self) -> tuple[Array, Array]:
        """Compute each unit's opacity and its minimum intensity, both of which rise with its activation."""
        count = self.units.count
        if not (self.reading and count):
            return np.ones(count), np.zeros(count)
        if self.layout.cards and self.units.summary:
            return 0.25 + 0.75 * self.units.summary.rate_activations(self.reading.activations), np.zeros(count)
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
        if reading and self.layout.cards and target.labels:  # Beside the cards, a class's sum would be clutter.
            has_two_lines = False
        sums = self.readout.to_displayed(target, reading.outputs) if reading else None
        symbol = "=" if self.units.model.network.link else "Σ ="  # After a link, an output is no longer the sum.
        for node in nodes:
            output = node.members[0] if sums is None else max(node.members, key=sums.__getitem__)
            if reading and reading.predicted_class is not None and reading.predicted_class in node.members:
                output = reading.predicted_class
            class_index, is_single = self.readout.get_class_index(target, output), len(node.members) == 1
            self._draw_node(node, self._get_output_colour(output) if is_single or reading else QColor(self.theme.muted))
            if class_index is not None and (is_single or reading):
                draw_marker(self.painter, class_index, node.box.center(), node.box.width() / 2)
            elif is_single:
                self.painter.setBrush(self._get_output_colour(output))
                self.painter.drawEllipse(node.box.center(), node.box.width() / 5, node.box.width() / 5)
            if not reading or sums is None:
                average = self._format_average(output) if is_single and has_two_lines else ""
                shift = QPointF(0, line_height / 2 if average else 0)
                self._draw_text(node.right - shift, 6, label_node(names, node.members, self.layers[2]), self.theme.text)
                self._draw_text(node.right + shift, 6, average, self.theme.muted)
                continue
            total, threshold = format_number(sums[output]).replace("-", "−"), self.readout.threshold
            if threshold is not None:
                prediction = f"→ {int(sums[output] > threshold)}"
            elif class_index is not None:
                prediction = f"{reading.predictions[class_index]:.0%}"
            else:
                prediction = "" if has_two_lines else f"= {total}"
            is_losing_class = class_index is not None and len(names) > 1 and output != reading.predicted_class
            shift = QPointF(0, line_height / 2 if has_two_lines else 0)
            colour = self.theme.muted if is_losing_class else self.theme.text
            self._draw_text(node.right - shift, 6, names[output], colour, suffix=f" {prediction}")
            if has_two_lines:
                self._draw_text(node.right + shift, 6, self._fit_sum(symbol, sums[output], node), self.theme.muted)

    def _fit_sum(self, symbol: str, total: float, node: Node) -> str:
        """Format an output's sum with as many digits as fit beside its node, so that the number is never cut."""
        room = self.size.width() - node.right.x() - 8
        numbers = [format_number(total), *(f"{total:.{digits}g}" for digits in (3, 2, 1))]
        texts = [f"{symbol} {number}".replace("-", "−") for number in numbers]
        return next((text for text in texts if self.painter.fontMetrics().horizontalAdvance(text) < room), "")

    def _format_average(self, output: int) -> str:
        """Give the mean prediction, if the cards' effects are measured from it."""
        summary, cards = self.units.summary, self.layout.cards
        if not (summary and cards and cards[0].bundle.effect) or cards[0].bundle.is_unit or self.layers[2].is_ranked:
            return ""
        return format_means(summary)[self.readout.get_class_index(self.units.model.target, output) or output]

    @property
    def _line_height(self) -> int:
        return self.painter.fontMetrics().height()

    def _get_output_colour(self, output: int) -> QColor:
        class_index = self.readout.get_class_index(self.units.model.target, output)
        return QColor(self.theme.accent) if class_index is None else class_colour(class_index)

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
