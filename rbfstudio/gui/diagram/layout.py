"""The position of each node of the diagram. Members for which there is no room share a node."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QFontMetrics

from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.views.units import Units

_MAX_LABEL_FRACTION = 0.29
"""The labels on either side take at most this fraction of the diagram's width."""

_MAX_UNITS_FRACTION = 0.46
"""The units take at most this fraction of the width between the inputs and the outputs."""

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
    """

    inputs: list[Node]
    units: list[Node]
    tail: Node | None
    outputs: list[Node]
    tile_size: int
    centre_x: float

    @staticmethod
    def compute(
        size: QSize, metrics: QFontMetrics, units: Units, outputs: tuple[str, ...], layers: list[Layer], by_class: bool
    ) -> "Layout":
        """Lay out the visible members of the three `layers`. With `by_class`, units are grouped by their class."""
        network, line_height = units.model.network, metrics.height()
        input_layer, unit_layer, output_layer = layers
        input_names = [field.name for field in units.model.encoder.used_fields]
        max_margin = _MAX_LABEL_FRACTION * size.width()
        left = _estimate_label_width(metrics, input_names, len(input_layer.shown), size.height()) + 1.2 * line_height
        left = min(max(left, 2.5 * line_height), max_margin)
        right = _estimate_label_width(metrics, outputs, len(output_layer.shown), size.height()) + 4 * line_height
        right = min(max(right, 7.5 * line_height), max_margin)
        area = QRectF(left, 1.35 * line_height, size.width() - left - right, size.height() - 1.6 * line_height)

        has_tail = network.tail.n_columns > 0
        unit_area = area.adjusted(0, 0, 0, -1.4 * line_height) if has_tail else area
        unit_nodes, tile_size = _lay_out_units(unit_area, line_height, units, unit_layer.shown, by_class)
        return Layout(
            _lay_out_column(input_layer.shown, area, area.left(), line_height, max_radius=0.3, max_pitch=3.4),
            unit_nodes,
            _lay_out_tail(area, metrics, units, unit_nodes) if has_tail else None,
            _lay_out_column(output_layer.shown, area, area.right(), line_height, max_radius=0.8, max_pitch=4),
            tile_size,
            area.center().x(),
        )

    def get_tile_rect(self, unit: int) -> QRectF | None:
        """Return the rectangle of a unit's tile, or None if it is out of view."""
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


def _estimate_label_width(metrics: QFontMetrics, names: Sequence[str], n_shown: int, height: int) -> float:
    """Estimate the width of a layer's widest label.

    If `n_shown` lines do not fit in `height`, names share a node, whose label is "first … last". Where they only just
    fit, the estimate is a fifth wider than one name.
    """
    longest_names = sorted(names, key=len)[-20:]  # Measuring every name would be slow.
    widest = max(map(metrics.horizontalAdvance, longest_names))
    n_lines = height / metrics.height() - 2
    if 1.1 * n_shown < n_lines:
        return widest
    if n_shown < 1.2 * n_lines:
        return 1.2 * widest
    return 2 * widest + metrics.horizontalAdvance(" … ") + 4


def _lay_out_tail(area: QRectF, metrics: QFontMetrics, units: Units, unit_nodes: list[Node]) -> Node:
    """Place the tail's node under the units."""
    network, line_height = units.model.network, metrics.height()
    label_width = metrics.horizontalAdvance(get_tail_label(units)) + 12
    width = max([label_width, *(node.box.width() - 2 for node in unit_nodes)])
    bottom = area.bottom()
    if unit_nodes:
        bottom = min(bottom, unit_nodes[-1].box.bottom() + 2 * line_height)
    box = QRectF(0, 0, width, line_height + 2)
    box.moveCenter(QPointF(area.center().x(), bottom - line_height / 2))
    first_column = network.units if network.units else network.tail.n_links
    return Node(list(range(first_column, len(network.coefficients))), box)


def _lay_out_column(
    members: list[int], area: QRectF, x: float, line_height: int, max_radius: float, max_pitch: float
) -> list[Node]:
    """Place round nodes in a column at `x`. Their largest radius and pitch are given in line heights."""
    count = min(len(members), max(2, int(area.height() / (1.1 * line_height))))
    pitch = min(max_pitch * line_height, area.height() / count)
    radius = min(max_radius * line_height, 0.45 * pitch)
    nodes = []
    for i, group in enumerate(np.array_split(members, count)):
        y = area.center().y() + pitch * (i - (count - 1) / 2)
        nodes.append(Node(group.tolist(), QRectF(x - radius, y - radius, 2 * radius, 2 * radius)))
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
