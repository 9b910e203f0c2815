"""The lines from the inputs to the hidden layer, which are as thick as the inputs are important."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from rbfstudio.gui.diagram.layout import Layout, Node
from rbfstudio.gui.diagram.links import make_curve
from rbfstudio.gui.theme import Theme, with_alpha
from rbfstudio.views.units import Units

_MAX_THICK_FANS = 4
"""Only this many inputs have thick lines to every unit. Qt is many times slower at a line wider than a pixel."""


def draw_input_links(painter: QPainter, theme: Theme, units: Units, layout: Layout, selected: int | None) -> None:
    """Draw every input's lines, and stress those to the rules that name it, or to the selected unit if it uses it."""
    sources, field_positions = np.unique(units.model.encoder.sources, return_inverse=True)
    ends = [node.left for node in layout.units]
    if layout.tail and len(layout.tail.members) > 1 and not layout.cards:  # Lines must not run behind cards.
        ends.append(layout.tail.left)
    # Each entry is a point, and the positions of the inputs whose lines to it are stressed.
    stressed: list[tuple[QPointF, set[int]]] = []
    tile = None if selected is None or layout.cards else layout.get_tile_rect(selected)
    if selected is not None and tile:
        stressed.append((Node([], tile).left, set(field_positions[units.find_used_inputs(selected)].tolist())))
    for card, node in zip(layout.cards, layout.units, strict=False):
        if card.bundle.effect:
            stressed.append((node.left, set(np.searchsorted(sources, card.bundle.effect.rule.sources).tolist())))

    # The more lines there are, the fainter each is.
    alpha = float(np.clip(4 / np.sqrt(1 + len(layout.inputs) * len(ends)), 0.25, 0.8)) * (0.3 if stressed else 1)
    for i, (node, strength) in enumerate(zip(layout.inputs, _compute_strengths(units, layout), strict=True)):
        width, opacity = 1.0, 1.0
        if strength is not None:
            width, opacity = theme.zoom * (0.7 + (2.6 if layout.cards else 1.3) * strength), 0.5 + 0.75 * strength
        fan_width = width if i < _MAX_THICK_FANS else min(width, 1)
        _draw_fan(painter, node, ends, with_alpha(theme.faint, alpha * opacity), fan_width)
        named = [end for end, positions in stressed if positions.intersection(node.members)]
        _draw_fan(painter, node, named, with_alpha(theme.muted, 0.5 if layout.cards else 0.9), width)


def _compute_strengths(units: Units, layout: Layout) -> list[float | None]:
    """Give each node the importance of its strongest input, from 0 to 1, or None if the inputs are not ranked."""
    largest = max((effect.importance for effect in units.inputs), default=0)
    if len(units.inputs) <= 2 or not largest:
        return [None] * len(layout.inputs)
    return [(max(units.inputs[i].importance for i in node.members) / largest) ** 0.5 for node in layout.inputs]


def _draw_fan(painter: QPainter, start: Node, ends: list[QPointF], colour: QColor, width: float) -> None:
    path = QPainterPath()
    for end in ends:
        path.addPath(make_curve(start.right, end))
    painter.strokePath(path, QPen(colour, width))
