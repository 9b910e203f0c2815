"""The units as small pictures of their responses over the map."""

from functools import cache

import numpy as np
from PySide6.QtGui import QImage

from rbfstudio.gui.diagram.layout import Node
from rbfstudio.gui.widgets.theme import image_of
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps import pictures
from rbfstudio.views.plane import Plane, spans_of

SMALLEST = 9
"""Pixels on a side. A smaller tile is only a colour."""


def levels_of(plane: Plane | None, shown: list[int], size: int) -> Array:
    """How strongly each pixel of each unit's tile is coloured, (units, size, size)."""
    if not (shown and size >= SMALLEST and plane and plane.section and plane.scene.model):
        return np.full((len(shown), 1, 1), 0.75 if size < SMALLEST else 0.3)
    drawn = plane.scene.drawn
    spans = spans_of(plane.rows(drawn) if len(drawn) else plane.centres)[: 1 + plane.flat]
    if not plane.scene.sized:  # With no width yet, a unit is only a place.
        low, high = np.transpose(spans)
        at = np.c_[(plane.centres[shown, : len(spans)] - low) / (high - low), np.full(len(shown), 0.5)] * size
        ticks = np.arange(size) + 0.5
        away = np.hypot(ticks - at[:, 0, None, None], ticks[::-1, None] - at[:, 1, None, None])
        return np.asarray(np.clip(size / 12 + 1 - away, 0, 1))
    levels = pictures(plane.section, plane.scene.model, np.array(shown), spans, size)
    if plane.flat:
        return levels
    # Along one input: the area under the curve.
    return np.asarray(np.clip((0.8 * levels[:, None] + 0.08) * size - np.arange(size)[::-1, None], 0, 1) * 0.85)


def box_image(node: Node, levels: Array, colours: Array, lit: Array, size: int) -> QImage:
    """The tiles of one box side by side. The arrays have a row for each of its members."""
    inside, rim = _masks(size)
    alpha = np.maximum(inside * (0.1 + 0.9 * levels) * lit[:, None, None], rim * (0.15 + 0.4 * lit[:, None, None]))
    down = -(-len(node.members) // node.across)
    tiles = np.zeros((down * node.across, size, size, 4), np.uint8)
    tiles[: len(alpha), ..., :3], tiles[: len(alpha), ..., 3] = colours[:, None, None], 255 * alpha
    return image_of(tiles.reshape(down, node.across, size, size, 4).swapaxes(1, 2).reshape(down * size, -1, 4))


@cache
def _masks(size: int) -> tuple[Array, Array]:
    """A rounded square with a margin, and its outline."""
    if size < SMALLEST:
        inside = np.ones((size, size))
        inside[size - (size > 2) :] = inside[:, size - (size > 2) :] = 0
        return inside, 0 * inside
    half, radius = size / 2 - 1, size / 7
    beyond = np.maximum(abs(np.arange(size) + 0.5 - size / 2) - (half - radius), 0)
    depth = radius - np.hypot(beyond, beyond[:, None])
    return np.clip(depth + 0.5, 0, 1), np.clip(1 - abs(depth - 0.5), 0, 1)
