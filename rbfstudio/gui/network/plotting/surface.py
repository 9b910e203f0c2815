"""Drawing a map: its shading, its boundaries and its labelled contours, in the colours of the key and the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.network.plotting.labels import Label
from rbfstudio.gui.network.plotting.plot import Plot
from rbfstudio.gui.theme import DARK, LIGHT, Theme, class_rgb, rgb, scale_to_unit, viridis_rgb, with_alpha
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.contours import Contour, locate_regions, trace_boundaries, trace_contours
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.maps.responses import Map
from rbfstudio.views.scene import Scene

SCALE_COLOURS = viridis_rgb(np.linspace(0, 1, 128)).round().astype(np.uint8)
"""The colour scale of a numeric target: enough steps to look smooth, and few enough for rows to share brushes."""
_FIRST_LIGHT_STEP = 76
"""From this step of the scale, dark text is easier to read on it than white."""
_LEAST_TINT, _FULL_TINT = 0.06, 0.34
"""How much of its class's colour a region has where the network is unsure, and where it is sure."""
_DANGER_ON_SCALE = "#ff6a5c"
"""A red that stands out from both ends of the colour scale."""


@dataclass(frozen=True, eq=False)
class Surface:
    """A map with its lines, and the places for the names of its regions."""

    grid: Map
    boundaries: list[Array]
    contours: list[Contour] = field(default_factory=list)
    regions: dict[int, Array] = field(default_factory=dict)

    @staticmethod
    def trace(grid: Map, plane: Plane | None = None) -> "Surface":
        """Trace a map's boundaries. If given the plane that it lies in, also trace its contours."""
        if plane is None:
            return Surface(grid, trace_boundaries(grid))
        return Surface(grid, trace_boundaries(grid), trace_contours(grid, plane), locate_regions(grid, plane.scene))

    def draw(self, plot: Plot, scene: Scene, theme: Theme) -> None:
        """Replace the plot's "response" layer, and the labels of its contours and regions."""
        self.draw_in_colours(plot, scene.colour_range, scene.classes, theme)

    def draw_in_colours(
        self, plot: Plot, colour_range: tuple[float, float] | None, classes: Sequence[str], theme: Theme
    ) -> None:
        """Draw on the colour scale of this range or, with none, in the colours of these classes."""
        items, labels = [_make_image(self.grid, colour_range, theme)], []
        for contour in self.contours:
            ink, fill = QColor(theme.muted), with_alpha(theme.surface, 0.8)
            if colour_range:
                step = int(to_scale_steps(np.array(contour.level), colour_range))
                ink, fill = choose_ink(step), get_scale_colour(step)
            items += _join_lines(contour.lines, pg.mkPen(with_alpha(ink, 0.55 if colour_range else 0.2)))
            labels += [Label(contour.text, places, ink, fill) for places in contour.places]
        items += _join_lines(self.boundaries, pg.mkPen(theme.muted))
        plot.set_layer("interval")
        plot.set_layer("response", items)
        plot.labels.set_group("contours", labels)
        ink, fill = QColor(theme.text), with_alpha(theme.surface, 0.85)
        names = [Label(classes[i], places, ink, fill, is_bold=True) for i, places in self.regions.items()]
        plot.labels.set_group("regions", names)


def to_scale_steps(values: Array, colour_range: tuple[float, float]) -> Array:
    """Return the index in `SCALE_COLOURS` of each value. One outside the range has the colour of the nearer end."""
    return np.asarray((scale_to_unit(values, colour_range) * (len(SCALE_COLOURS) - 1)).round().astype(int))


def get_scale_colour(step: int) -> QColor:
    """Return one of the `SCALE_COLOURS`."""
    return QColor(*SCALE_COLOURS[step].tolist())


def choose_ink(step: int) -> QColor:
    """Return dark or white, whichever is easier to see on one of the `SCALE_COLOURS`."""
    return QColor(LIGHT.text if step >= _FIRST_LIGHT_STEP else "white")


def shade_classes(classes: Array, confidence: Array, theme: Theme) -> Array:
    """Return the RGB of these classes' regions at a confidence from 0 to 1. At exactly 0 it is the background."""
    tint = (_LEAST_TINT * (confidence > 0) + (_FULL_TINT - _LEAST_TINT) * confidence).astype(np.float32)
    return np.asarray(rgb(theme.surface) + (class_rgb(classes) - rgb(theme.surface)) * tint[..., None], np.uint8)


def adapt_to_scale(theme: Theme) -> Theme:
    """Return the theme for marks that lie on the colour scale, which is mostly dark in either theme."""
    return replace(theme, text="#ffffff", surface=DARK.frame, danger=_DANGER_ON_SCALE)


def _make_image(grid: Map, colour_range: tuple[float, float] | None, theme: Theme) -> Any:
    if colour_range:
        pixels = SCALE_COLOURS[to_scale_steps(grid.value, colour_range)]
        pixels[grid.confidence == 0] = rgb(theme.faint)
    else:
        pixels = shade_classes(grid.value, grid.confidence, theme)
    image = pg.ImageItem(pixels, axisOrder="row-major", levels=None, autoLevels=False)
    (left, right), (bottom, top) = grid.spans
    image.setRect(QRectF(left, bottom, right - left, top - bottom))
    return image


def _join_lines(lines: list[Array], pen: object) -> list[Any]:
    """Make one item that draws lines of different lengths, if there are any."""
    if not lines:
        return []
    points = np.concatenate(lines)
    joins_next = np.ones(len(points), bool)
    joins_next[np.cumsum([len(line) for line in lines]) - 1] = False
    return [pg.PlotCurveItem(*points.T, connect=joins_next, pen=pen, antialias=True)]
