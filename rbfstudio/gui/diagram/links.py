"""The links that carry weights to the outputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath

from rbfstudio.gui.diagram.layout import Layout, Node
from rbfstudio.views.readout import Readout
from rbfstudio.views.summary.bundles import Bundle
from rbfstudio.views.units import ForwardPass, Units

_MAX_LINKS = 40
"""Only this many links, the strongest, are drawn."""

_MANY_OUTPUTS, _TAIL_FADE = 4, 0.3
"""With more output nodes than the first, the tail's links are scaled by the second, or they would hide the rest."""

_MIN_CLASS_STRENGTH = 0.05
"""A card has a link to the class that it favours most, and to any other for which its strength is above this."""


@dataclass(frozen=True)
class Link:
    """A curve from a node to an output node.

    Attributes
    ----------
    columns
        The columns of the design matrix that it starts from.
    output
        The displayed output that it goes to. If several share the node, it is the one with the strongest link.
    value
        The sum of the columns' weights or, if there is a current point, of their contributions to that output.
    strength
        Its absolute value as a fraction of the largest.
    is_faint
        Whether it is dimmed because another unit is selected.
    bundle
        The bundle whose effect it shows, if it shows that and not weights.
    """

    start: QPointF
    end: QPointF
    columns: list[int]
    output: int
    value: float
    strength: float
    is_faint: bool
    bundle: Bundle | None = None

    @cached_property
    def path(self) -> QPainterPath:
        return make_curve(self.start, self.end)

    def distance_to(self, point: QPointF) -> float:
        """Return the distance in pixels from `point` to the link, by sampling its Bézier curve."""
        x0, y0 = self.start.x(), self.start.y()
        x1, y1 = self.end.x(), self.end.y()
        t = np.linspace(0, 1, 100)
        x = x0 + (x1 - x0) * (1.5 * t * (1 - t) + t**3)
        y = y0 + (y1 - y0) * t * t * (3 - 2 * t)
        return float(np.hypot(x - point.x(), y - point.y()).min())


def make_curve(start: QPointF, end: QPointF) -> QPainterPath:
    """Make a cubic Bézier curve that is horizontal at both ends."""
    path, middle = QPainterPath(start), (start.x() + end.x()) / 2
    path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
    return path


def build_links(
    layout: Layout, units: Units, readout: Readout, reading: ForwardPass | None, selected: int | None
) -> list[Link]:
    """Build the strongest links to the outputs, in drawing order: the faint and the weak first."""
    model, network = units.model, units.model.network
    if units.learned != "weights":
        return []
    if layout.cards:
        return _build_card_links(layout, units, readout)
    sources = list(layout.units)
    tail = layout.tail
    if tail:
        if not reading:  # The tail's weights have no meaningful sum, so its link shows only the bias.
            tail = Node(tail.members[-1:], tail.box)
        sources.append(tail)
    if not network.units and network.tail.has_links:
        fields = np.unique(model.encoder.sources)
        for node in layout.inputs:
            columns = np.flatnonzero(np.isin(model.encoder.sources, fields[node.members]))
            sources.append(Node(columns.tolist(), node.box))
    # A selected unit that shares its box with others gets links of its own.
    selected_tile = None if selected is None else layout.get_tile_rect(selected)
    has_own_links = False
    if selected is not None and selected_tile and all(node.members != [selected] for node in layout.units):
        has_own_links = True
        sources.append(Node([selected], selected_tile))

    matrix = readout.to_displayed(model.target, reading.contributions if reading else network.coefficients)
    sums = np.array([matrix[node.members].sum(axis=0) for node in sources]).reshape(len(sources), -1)
    # The outputs of classes share one scale, but each numeric target has its own.
    axis = None if model.target.labels else 0
    # The tail does not set the scale, as a bias in the target's own units would dwarf every other link.
    reference = sums[[i for i, node in enumerate(sources) if node is not tail or len(sources) == 1]]
    strengths = np.minimum(abs(sums) / (abs(reference).max(axis=axis) + 1e-300), 1)
    if tail and len(layout.outputs) > _MANY_OUTPUTS:
        strengths[len(layout.units)] *= _TAIL_FADE
    if has_own_links:  # Beside the sums of whole boxes, one unit's weights would not show.
        strengths[-1] = abs(sums[-1]) / (abs(matrix[: network.units]).max(axis=axis) + 1e-300)

    links = []
    for source, values, strength in zip(sources, sums, strengths, strict=True):
        is_faint = bool(selected_tile) and source.members != [selected]
        for node in layout.outputs:
            i = max(node.members, key=strength.__getitem__)
            links.append(Link(source.right, node.left, source.members, i, values[i], strength[i], is_faint))
    return sorted(links, key=_rank_link)[-_MAX_LINKS:]


def _build_card_links(layout: Layout, units: Units, readout: Readout) -> list[Link]:
    """Build links that show each bundle's effect. Sums of weights would mislead, since large ones often cancel."""
    target, marked, links = units.model.target, layout.marked, []
    values = readout.to_displayed(target, np.array([card.bundle.strengths for card in layout.cards]))
    strengths = abs(values) / (abs(values).max() or 1)
    for card, source, value, strength, is_marked in zip(
        layout.cards, layout.units, values, strengths, marked, strict=True
    ):
        bundle, is_faint = card.bundle, any(marked) and not is_marked
        columns = bundle.units if bundle.is_unit else []
        for node in layout.outputs:
            i = max(node.members, key=strength.__getitem__)
            if strength[i] > _MIN_CLASS_STRENGTH or i == strength.argmax() or not target.labels:
                links.append(Link(source.right, node.left, columns, i, value[i], strength[i], is_faint, bundle))
    if layout.tail:
        bias = readout.to_displayed(target, units.model.network.bias)
        for node in layout.outputs[:_MANY_OUTPUTS]:
            i = node.members[0]
            links.append(Link(layout.tail.right, node.left, layout.tail.members[-1:], i, bias[i], 0, any(marked)))
    return sorted(links, key=_rank_link)[-_MAX_LINKS:]


def _rank_link(link: Link) -> tuple[bool, float]:
    """Return the sort key of a link. A positive link counts double."""
    return not link.is_faint, 2 * link.strength if link.value > 0 else link.strength
