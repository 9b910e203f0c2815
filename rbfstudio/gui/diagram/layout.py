"""The position of each node of the diagram. Members for which there is no room share a node."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QFontMetrics

from rbfstudio.gui.diagram.cards import Card, count_cards, lay_out_cards
from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.views.summary.bundles import Bundle, format_means
from rbfstudio.views.units import Units

_MAX_LABEL_FRACTION = 0.29
"""The labels on either side take at most this fraction of the diagram's width."""

_MAX_UNITS_FRACTION = 0.46
"""The units take at most this fraction of the width between the inputs and the outputs."""

_MAX_LABEL_FRACTION_BESIDE_CARDS = 0.22
_CARD_FRACTION, _MAX_CARD_WIDTH = 0.76, 32
"""Cards take this fraction of the width between the inputs and the outputs, up to this many line heights."""

_TOP_MARGIN, _BOTTOM_MARGIN, _TAIL_HEIGHT = 1.35, 0.25, 1.4
"""The room for the headings, under the diagram, and for the tail's node, in line heights."""

_MAX_RANKED_NODES = 15
"""However tall the diagram is, the rest of a ranked layer is folded after this many nodes."""

_MAX_UNIT_GROUPS = 8
"""Units that are not grouped by class are split into at most this many boxes."""


@dataclass(frozen=True)
class Node:
    """A node that stands for one or more inputs, units or outputs. A box of units has `n_columns` tiles in a row."""

    members: list[int]
    box: QRectF
    n_columns: int = 1

    @property
    def left(self) -> QPointF:
        return QPointF(self.box.left(), self.box.center().y())

    @property
    def right(self) -> QPointF:
        return QPointF(self.box.right(), self.box.center().y())


@dataclass(frozen=True)
class Layout:
    """The nodes of the diagram at one size and zoom.

    Attributes
    ----------
    tail
        The node of the tail, if there is one. Its members are columns of the design matrix.
    tile_size, centre_x
        The side of a unit's tile, and the horizontal centre of the hidden layer, in pixels.
    cards
        The card of each node in `units`, if the units are shown in bundles.
    has_curves
        Whether each input's node is a picture of its curve.
    marked
        Whether each card stands out, because it holds the selection or the current point.
    """

    inputs: list[Node]
    units: list[Node]
    tail: Node | None
    outputs: list[Node]
    tile_size: int
    centre_x: float
    cards: list[Card] = field(default_factory=list)
    has_curves: bool = False
    marked: list[bool] = field(default_factory=list)

    @staticmethod
    def compute(
        size: QSize,
        metrics: QFontMetrics,
        units: Units,
        outputs: tuple[str, ...],
        layers: list[Layer],
        by_class: bool,
        bundles: list[Bundle],
        selected: int | None,
    ) -> "Layout":
        """Lay out the visible members of the three `layers`.

        The units are shown as cards if there are `bundles`. Otherwise, with `by_class`, they are grouped by class.
        """
        line_height, (input_layer, unit_layer, output_layer) = metrics.height(), layers
        has_curves = bool(units.inputs and (bundles or units.is_large))
        height = size.height() - (_TOP_MARGIN + _BOTTOM_MARGIN) * line_height
        input_groups = _group_members(input_layer, height / ((1.5 if has_curves else 1.1) * line_height))
        output_groups = _group_members(output_layer, height / ((2.2 if output_layer.is_ranked else 1.1) * line_height))
        input_names = [field.name for field in units.model.encoder.used_fields]
        max_margin = (_MAX_LABEL_FRACTION_BESIDE_CARDS if bundles else _MAX_LABEL_FRACTION) * size.width()
        left = _measure_labels(metrics, input_names, input_groups, input_layer) + 1.2 * line_height
        left = min(max(left, 2.5 * line_height), max_margin) + (line_height if has_curves else 0)
        right = _measure_labels(metrics, outputs, output_groups, output_layer) + 4 * line_height
        if bundles and units.summary:
            right = max(right, max(map(metrics.horizontalAdvance, format_means(units.summary))) + 1.8 * line_height)
        right = min(max(right, (7.5 if not bundles else 5 if units.has_classes else 7) * line_height), max_margin)
        area = QRectF(left, _TOP_MARGIN * line_height, size.width() - left - right, height)

        has_tail = units.model.network.tail.n_columns > 0
        unit_area = area.adjusted(0, 0, 0, -_TAIL_HEIGHT * line_height) if has_tail else area
        cards: list[Card] = []
        if bundles:
            margin = round((area.width() - min(_CARD_FRACTION * area.width(), _MAX_CARD_WIDTH * line_height)) / 2)
            card_area = QRectF(unit_area.adjusted(margin + line_height / 2, 0, line_height / 2 - margin, 0).toRect())
            cards = lay_out_cards(card_area, metrics, bundles, selected)
            unit_nodes, tile_size = [Node(card.bundle.units, card.box) for card in cards], int(cards[0].box.height())
        else:
            unit_nodes, tile_size = _lay_out_units(unit_area, line_height, units, unit_layer.shown, by_class)
        inputs = _lay_out_column(input_groups, area, area.left(), line_height, 0.85 if has_curves else 0.3, 3.4)
        if has_curves:
            inputs = [Node(node.members, _widen(node.box, 2.6 * line_height)) for node in inputs]
        return Layout(
            inputs,
            unit_nodes,
            _lay_out_tail(area, metrics, units, unit_nodes, bool(cards)) if has_tail else None,
            _lay_out_column(output_groups, area, area.right(), line_height, max_radius=0.8, max_pitch=4),
            tile_size,
            area.center().x(),
            cards,
            has_curves,
        )

    @property
    def pictured_units(self) -> list[int]:
        """The units that have a tile, in order."""
        if self.cards:
            return [unit for card in self.cards for unit in card.tiles]
        return [unit for node in self.units for unit in node.members]

    def card_at(self, point: QPointF) -> Card | None:
        """Return the card at `point`, if any."""
        return next((card for card in self.cards if card.box.contains(point)), None)

    def get_tile_rect(self, unit: int) -> QRectF | None:
        """Return the rectangle of a unit's tile, or None if it is out of view."""
        if self.cards:
            return next((card.tiles[unit] for card in self.cards if unit in card.tiles), None)
        for node in self.units:
            if unit in node.members:
                row, column = divmod(node.members.index(unit), node.n_columns)
                return QRectF(
                    node.box.x() + column * self.tile_size,
                    node.box.y() + row * self.tile_size,
                    self.tile_size,
                    self.tile_size,
                )
        return None

    def unit_at(self, point: QPointF) -> int | None:
        """Return the unit whose tile is at `point`, if any (a hit test)."""
        if card := self.card_at(point):
            return next((unit for unit, box in card.tiles.items() if box.contains(point)), None)
        for node in self.units:
            if node.box.contains(point):
                column, row = (
                    int((point.x() - node.box.x()) // self.tile_size),
                    int((point.y() - node.box.y()) // self.tile_size),
                )
                index = row * node.n_columns + min(column, node.n_columns - 1)
                return node.members[index] if index < len(node.members) else None
        return None


def get_tail_label(units: Units) -> str:
    """Return the label of the tail's node, such as "linear + bias" or "bias".

    With no units, the linear terms are drawn as links from the inputs, so the label names only the products, if any.
    """
    tail = units.model.network.tail
    if units.count and tail.has_links:
        return f"{tail.name} + bias"
    return "products + bias" if tail.n_products else "bias"


def count_bundles(size: QSize, metrics: QFontMetrics, are_tall: bool) -> int:
    """Return how many bundles a diagram of this size has room for."""
    line_height = metrics.height()
    return count_cards(
        size.height() - (_TOP_MARGIN + _BOTTOM_MARGIN + _TAIL_HEIGHT) * line_height, line_height, are_tall
    )


def label_node(names: Sequence[str], members: list[int], layer: Layer) -> str:
    """Label a node by its one or two names, or else as "12 others" in a ranked layer, or by its first and last."""
    if len(members) > 1 and layer.is_ranked:
        return f"{len(members):,} others"
    first, last = names[members[0]], names[members[-1]]
    return first if len(members) == 1 else f"{first}{', ' if len(members) == 2 else ' … '}{last}"


def _group_members(layer: Layer, n_lines: float) -> list[list[int]]:
    """Divide the visible members among at most `n_lines` nodes: evenly, or by folding the last of a ranked layer."""
    shown = layer.shown
    count = min(len(shown), max(2, int(n_lines)))
    if layer.is_ranked:
        count = min(count, _MAX_RANKED_NODES)
        return [*([member] for member in shown[: count - 1]), shown[count - 1 :]]
    return [group.tolist() for group in np.array_split(shown, count)]


def _measure_labels(metrics: QFontMetrics, names: Sequence[str], groups: list[list[int]], layer: Layer) -> float:
    """Return the width of a layer's widest label."""
    return max(metrics.horizontalAdvance(label_node(names, group, layer)) for group in groups)


def _widen(box: QRectF, width: float) -> QRectF:
    """Return a box of another width about the same centre, with its edges in the middle of pixels."""
    return QRectF(QRectF(box.center().x() - width / 2, box.top(), width, box.height()).toRect()).translated(0.5, 0.5)


def _lay_out_tail(area: QRectF, metrics: QFontMetrics, units: Units, unit_nodes: list[Node], has_cards: bool) -> Node:
    """Place the tail's node under the units."""
    network, line_height = units.model.network, metrics.height()
    label_width = metrics.horizontalAdvance(get_tail_label(units)) + 12
    width = label_width if has_cards else max([label_width, *(node.box.width() - 2 for node in unit_nodes)])
    bottom = area.bottom()
    if unit_nodes:
        bottom = min(bottom, unit_nodes[-1].box.bottom() + 2 * line_height)
    box = QRectF(0, 0, width, line_height + 2)
    box.moveCenter(QPointF(area.center().x(), bottom - line_height / 2))
    if has_cards:  # Its links must not run behind the cards.
        box.moveRight(unit_nodes[-1].box.right())
    first_column = network.units if network.units else network.tail.n_links
    return Node(list(range(first_column, len(network.coefficients))), box)


def _lay_out_column(
    groups: list[list[int]], area: QRectF, x: float, line_height: int, max_radius: float, max_pitch: float
) -> list[Node]:
    """Place round nodes in a column at `x`. Their largest radius and pitch are given in line heights."""
    count = len(groups)
    pitch = min(max_pitch * line_height, area.height() / count)
    radius = min(max_radius * line_height, 0.45 * pitch)
    nodes = []
    for i, group in enumerate(groups):
        y = area.center().y() + pitch * (i - (count - 1) / 2)
        nodes.append(Node(group, QRectF(x - radius, y - radius, 2 * radius, 2 * radius)))
    return nodes


def _lay_out_units(
    area: QRectF, line_height: int, units: Units, shown: list[int], by_class: bool
) -> tuple[list[Node], int]:
    """Place the units' boxes in a column, with the largest tiles that fit. Return the nodes and the tile size."""
    if not shown:
        return [], 1
    height, max_width = area.height(), min(_MAX_UNITS_FRACTION * area.width(), 22 * line_height)
    groups, gap = _group_units(height, line_height, units, shown, by_class)
    sizes = np.array([len(group) for group in groups])
    max_tile_size = round((5.5 if sizes.max() == 1 else 2.6) * line_height)
    for tile_size in range(max_tile_size, 0, -1):
        n_columns = int(min(max(1, max_width // tile_size), sizes.max()))
        n_rows = (sizes + n_columns - 1) // n_columns
        heights = n_rows * tile_size
        if heights.sum() + gap * (len(groups) - 1) <= height:
            break
    gap = min((height - heights.sum()) / len(groups), 1.2 * line_height) if len(groups) > 1 else 0
    width = n_columns * tile_size
    left = round(area.center().x() - width / 2)
    top = area.center().y() - (heights.sum() + gap * (len(groups) - 1)) / 2
    nodes = []
    for group, box_height in zip(groups, heights.tolist(), strict=True):
        nodes.append(Node(group, QRectF(left, round(top), width, box_height), n_columns))
        top += box_height + gap
    return nodes, tile_size


def _group_units(
    height: float, line_height: int, units: Units, shown: list[int], by_class: bool
) -> tuple[list[list[int]], float]:
    """Group the units singly, by class or evenly, whichever fits first. Also return the least gap between groups."""
    if height / len(shown) >= 1.2 * line_height:
        return [[unit] for unit in shown], min(0.08 * height / len(shown), line_height)
    groups = [list(group) for _, group in groupby(shown, lambda unit: units.centre_predictions[unit])]
    if not (by_class and units.has_classes and 1 < len(groups) <= height / (1.1 * line_height)):
        n_groups = max(2, min(_MAX_UNIT_GROUPS, int(height / (2 * line_height))))
        group_size = math.ceil(len(shown) / n_groups)
        groups = [shown[first : first + group_size] for first in range(0, len(shown), group_size)]
    return groups, 0.3 * line_height
