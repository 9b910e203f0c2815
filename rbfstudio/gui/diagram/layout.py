"""Where each node of the diagram goes. Members for which there is no room share a node with their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QFontMetrics

from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.views.units import Units


@dataclass(frozen=True)
class Node:
    """A box of units holds their tiles, so many `across`."""

    members: list[int]
    box: QRectF
    across: int = 1

    @property
    def left(self) -> QPointF:
        return QPointF(self.box.left(), self.box.center().y())

    @property
    def right(self) -> QPointF:
        return QPointF(self.box.right(), self.box.center().y())


@dataclass(frozen=True)
class Layout:
    """A `tile` is so many pixels on a side. The `tail`'s members are its columns of the design."""

    inputs: list[Node]
    units: list[Node]
    tail: Node | None
    outputs: list[Node]
    tile: int
    middle: float

    @staticmethod
    def of(
        size: QSize, metrics: QFontMetrics, units: Units, outputs: tuple[str, ...], lanes: list[Layer], by_class: bool
    ) -> "Layout":
        model, line = units.model, metrics.height()
        names = [field.name for field in model.encoder.used]
        left, right = (
            min(max(_widest(metrics, texts, len(lane.shown), size) + extra * line, least * line), 0.29 * size.width())
            for texts, lane, extra, least in ((names, lanes[0], 1.2, 2.5), (outputs, lanes[2], 4, 7.5))
        )
        area = QRectF(left, 1.35 * line, size.width() - left - right, size.height() - 1.6 * line)
        network, middle = model.network, area.center().x()
        tailed = network.tail.n_columns > 0
        boxes, tile = _hidden(area.adjusted(0, 0, 0, -1.4 * line * tailed), line, units, lanes[1].shown, by_class)
        tail = None
        if tailed:
            breadth = max([metrics.horizontalAdvance(tail_name(units)) + 12, *(node.box.width() - 2 for node in boxes)])
            box = QRectF(0, 0, breadth, line + 2)
            box.moveCenter(
                QPointF(middle, min(area.bottom(), boxes[-1].box.bottom() + 2 * line if boxes else 1e9) - line / 2)
            )
            first = network.units if network.units else network.tail.n_links
            tail = Node(list(range(first, len(network.coefficients))), box)
        return Layout(
            _stack(lanes[0].shown, area, area.left(), line, 0.3, 3.4),
            boxes,
            tail,
            _stack(lanes[2].shown, area, area.right(), line, 0.8, 4),
            tile,
            middle,
        )

    def tile_of(self, unit: int) -> QRectF | None:
        for node in self.units:
            if unit in node.members:
                down, along = divmod(node.members.index(unit), node.across)
                return QRectF(node.box.x() + along * self.tile, node.box.y() + down * self.tile, self.tile, self.tile)
        return None

    def unit_at(self, at: QPointF) -> int | None:
        for node in self.units:
            if node.box.contains(at):
                along, down = int((at.x() - node.box.x()) // self.tile), int((at.y() - node.box.y()) // self.tile)
                place = down * node.across + min(along, node.across - 1)
                return node.members[place] if place < len(node.members) else None
        return None


def tail_name(units: Units) -> str:
    """Return the label of the tail's node. With no units, the linear terms are drawn as links from the inputs."""
    tail = units.model.network.tail
    if units.count and tail.has_links:
        return f"{tail.name} + bias"
    return "products + bias" if tail.n_products else "bias"


def _widest(metrics: QFontMetrics, names: Sequence[str], shown: int, size: QSize) -> float:
    """Of a layer's labels, which are two names long where its nodes are shared."""
    widest, room = (
        max(map(metrics.horizontalAdvance, sorted(names, key=len)[-20:])),
        size.height() / metrics.height() - 2,
    )
    return (
        widest
        if 1.1 * shown < room
        else 1.2 * widest
        if shown < 1.2 * room
        else 2 * widest + metrics.horizontalAdvance(" … ") + 4
    )


def _stack(members: list[int], area: QRectF, x: float, line: int, radius: float, widest: float) -> list[Node]:
    """Round nodes in a column. `radius` and the `widest` pitch are in lines."""
    count = min(len(members), max(2, int(area.height() / (1.1 * line))))
    pitch = min(widest * line, area.height() / count)
    radius = min(radius * line, 0.45 * pitch)
    nodes = []
    for i, group in enumerate(np.array_split(members, count)):
        y = area.center().y() + pitch * (i - (count - 1) / 2)
        nodes.append(Node(group.tolist(), QRectF(x - radius, y - radius, 2 * radius, 2 * radius)))
    return nodes


def _hidden(area: QRectF, line: int, units: Units, shown: list[int], by_class: bool) -> tuple[list[Node], int]:
    """A column of single units where they fit, or else boxes of them with the largest tiles that do."""
    if not shown:
        return [], 1
    height, breadth = area.height(), min(0.46 * area.width(), 22 * line)
    if height / len(shown) >= 1.2 * line:
        groups, gap = [[unit] for unit in shown], min(0.08 * height / len(shown), line)
    else:
        groups, gap = [list(own) for _, own in groupby(shown, lambda unit: units.leaning[unit])], 0.3 * line
        if not (by_class and units.classed and 1 < len(groups) <= height / (1.1 * line)):
            count = max(2, min(8, int(height / (2 * line))))
            each = -(-len(shown) // count)
            groups = [shown[first : first + each] for first in range(0, len(shown), each)]
    sizes = np.array([len(group) for group in groups])
    for tile in range(round((5.5 if sizes.max() == 1 else 2.6) * line), 0, -1):
        across = int(min(max(1, breadth // tile), sizes.max()))
        heights = -(-sizes // across) * tile
        if heights.sum() + gap * (len(groups) - 1) <= height:
            break
    gap = min((height - heights.sum()) / len(groups), 1.2 * line) if len(groups) > 1 else 0
    top, nodes = area.center().y() - (heights.sum() + gap * (len(groups) - 1)) / 2, []
    for group, own in zip(groups, heights.tolist(), strict=True):
        nodes.append(
            Node(group, QRectF(round(area.center().x() - across * tile / 2), round(top), across * tile, own), across)
        )
        top += own + gap
    return nodes, tile
