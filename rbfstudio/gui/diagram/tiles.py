"""The tiles of the diagram: a thumbnail of each unit's response over the map."""

import math
from functools import cache

import numpy as np
from PySide6.QtGui import QImage

from rbfstudio.gui.diagram.layout import Node
from rbfstudio.gui.theme import to_qimage
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.plane import Plane, compute_spans
from rbfstudio.views.maps.responses import compute_unit_thumbnails

_MIN_THUMBNAIL_SIZE = 9
"""A tile with fewer pixels than this on a side is a plain colour."""


def compute_intensities(plane: Plane | None, shown: list[int], size: int) -> Array:
    """Compute how strongly each pixel of each unit's tile is coloured: (units, size, size), or (units, 1, 1)."""
    if not (shown and size >= _MIN_THUMBNAIL_SIZE and plane and plane.section and plane.scene.model):
        return np.full((len(shown), 1, 1), 0.75 if size < _MIN_THUMBNAIL_SIZE else 0.3)
    drawn = plane.scene.plotted_rows
    spans = compute_spans(plane.locate_rows(drawn) if len(drawn) else plane.centres)
    if not plane.has_two_inputs:
        spans = spans[:1]
    if not plane.scene.has_widths:  # A unit that has no width yet is drawn as a dot at its centre.
        low, high = np.transpose(spans)
        positions = np.c_[(plane.centres[shown, : len(spans)] - low) / (high - low), np.full(len(shown), 0.5)] * size
        ticks = np.arange(size) + 0.5
        distances = np.hypot(ticks - positions[:, 0, None, None], ticks[::-1, None] - positions[:, 1, None, None])
        return np.asarray(np.clip(size / 12 + 1 - distances, 0, 1))
    intensities = compute_unit_thumbnails(plane.section, plane.scene.model, np.array(shown), spans, size)
    if plane.has_two_inputs:
        return intensities
    # With one input, the area under the response curve is filled.
    return np.asarray(np.clip((0.8 * intensities[:, None] + 0.08) * size - np.arange(size)[::-1, None], 0, 1) * 0.85)


def render_box(node: Node, intensities: Array, colours: Array, opacities: Array, size: int) -> QImage:
    """Render the tiles of one box as a single image. Each array has one entry for each member of the node."""
    inside, outline = _make_masks(size)
    alpha = np.maximum(
        inside * (0.1 + 0.9 * intensities) * opacities[:, None, None], outline * (0.15 + 0.4 * opacities[:, None, None])
    )
    n_rows = math.ceil(len(node.members) / node.n_columns)
    tiles = np.zeros((n_rows * node.n_columns, size, size, 4), np.uint8)
    tiles[: len(alpha), ..., :3], tiles[: len(alpha), ..., 3] = colours[:, None, None], 255 * alpha
    return to_qimage(tiles.reshape(n_rows, node.n_columns, size, size, 4).swapaxes(1, 2).reshape(n_rows * size, -1, 4))


@cache
def _make_masks(size: int) -> tuple[Array, Array]:
    """Make the alpha masks of a tile: a rounded square with a margin, and its outline."""
    if size < _MIN_THUMBNAIL_SIZE:
        inside = np.ones((size, size))
        if size > 2:  # A gap of one pixel separates the tiles.
            inside[-1] = inside[:, -1] = 0
        return inside, 0 * inside
    half, radius = size / 2 - 1, size / 7
    beyond = np.maximum(abs(np.arange(size) + 0.5 - size / 2) - (half - radius), 0)
    depth = radius - np.hypot(beyond, beyond[:, None])
    return np.clip(depth + 0.5, 0, 1), np.clip(1 - abs(depth - 0.5), 0, 1)
