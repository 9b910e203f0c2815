"""The links that carry weights to the outputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath

from rbfstudio.gui.diagram.layout import Layout, Node
from rbfstudio.views.readout import Readout
from rbfstudio.views.units import Reading, Units

MAX_LINKS = 40


@dataclass(frozen=True)
class Link:
    """From some `columns` of the design to one shown `output`, the strongest of its node's.

    `value` is their weights' sum or, while a row is read, what they add to that output. `size` is its share of the
    largest. A link that is not the singled-out unit's is `faint`.
    """

    start: QPointF
    end: QPointF
    columns: list[int]
    output: int
    value: float
    size: float
    faint: bool

    @cached_property
    def path(self) -> QPainterPath:
        return curve(self.start, self.end)

    def distance(self, at: QPointF) -> float:
        """In pixels."""
        (x0, y0), (x1, y1), t = (self.start.x(), self.start.y()), (self.end.x(), self.end.y()), np.linspace(0, 1, 100)
        x, y = x0 + (x1 - x0) * (1.5 * t * (1 - t) + t**3), y0 + (y1 - y0) * t * t * (3 - 2 * t)
        return float(np.hypot(x - at.x(), y - at.y()).min())


def curve(start: QPointF, end: QPointF) -> QPainterPath:
    path, middle = QPainterPath(start), (start.x() + end.x()) / 2
    path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
    return path


def links(layout: Layout, units: Units, readout: Readout, reading: Reading | None, chosen: int | None) -> list[Link]:
    """The weakest first. Of a great many, the weakest are left out."""
    model, network = units.model, units.model.network
    if units.learned != "weights":
        return []
    # The tail's weights have no meaningful sum, so until a row is read its link is the bias's.
    tail = layout.tail and (layout.tail if reading else Node(layout.tail.members[-1:], layout.tail.box))
    sources = [*layout.units, *filter(None, [tail])]
    if not network.units and network.tail.has_links:
        fields = np.unique(model.encoder.sources)
        for node in layout.inputs:
            sources.append(
                Node(np.flatnonzero(np.isin(model.encoder.sources, fields[node.members])).tolist(), node.box)
            )
    box = None if chosen is None else layout.tile_of(chosen)
    apart = box and chosen is not None and all(node.members != [chosen] for node in layout.units)
    if box and chosen is not None and apart:
        sources.append(Node([chosen], box))
    matrix = readout.shown(model.target, reading.shares if reading else network.coefficients)
    sums = np.array([matrix[node.members].sum(axis=0) for node in sources]).reshape(len(sources), -1)
    # Classes' outputs compare with each other; numeric targets each have units of their own.
    axis = None if model.target.labels else 0
    # A bias in the target's own units would dwarf every other link.
    rest = sums[[i for i, node in enumerate(sources) if node is not tail or len(sources) == 1]]
    sizes = np.minimum(abs(sums) / (abs(rest).max(axis=axis) + 1e-300), 1)
    if tail and len(layout.outputs) > 4:  # It feeds them all, and at full size would hide the rest.
        sizes[len(layout.units)] *= 0.3
    if apart:  # Beside the sums of whole boxes, one unit's weights would not show.
        sizes[-1] = abs(sums[-1]) / (abs(matrix[: network.units]).max(axis=axis) + 1e-300)
    found = []
    for source, values, shares in zip(sources, sums, sizes, strict=True):
        faint = bool(box) and source.members != [chosen]
        for node in layout.outputs:
            output = max(node.members, key=shares.__getitem__)
            found.append(Link(source.right, node.left, source.members, output, values[output], shares[output], faint))
    return sorted(found, key=lambda link: (not link.faint, link.size * (1 + (link.value > 0))))[-MAX_LINKS:]
