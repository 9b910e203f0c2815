"""The surface of a pair of inputs, seen from above as labelled contours."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.network.plotting.labels import Label
from rbfstudio.gui.network.plotting.plot import Plot
from rbfstudio.gui.network.plotting.surface import Surface, choose_ink, get_scale_colour, to_scale_steps
from rbfstudio.gui.theme import LIGHT, Theme, rgb, with_alpha
from rbfstudio.views.explore.pair_surface import PairSurface

VEIL_OPACITY = 0.52
"""How much of the background's colour covers the surface where it lies outside the data."""
_MAX_LABELLED_CELLS = 150
_OPACITY_STEPS = 8


class ContourView(Plot):
    """The surface in colour, with its contours, the rows near it and the present settings."""

    def __init__(self) -> None:
        super().__init__("Contours")
        self.box.setMouseEnabled(False, False)
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)

    def display(self, surface: PairSurface | None, theme: Theme) -> None:
        """Draw a surface, or nothing."""
        self.setBackground(theme.surface)
        self.getPlotItem().setVisible(surface is not None)
        if not surface:
            self.clear_layers()
            return
        self.label_axes(theme, *surface.fields)
        self.set_spans(surface.grid.spans)
        Surface(surface.grid, [], surface.contours).draw_in_colours(self, surface.colour_range, (), theme)
        self.labels.set_group("regions", _label_cells(surface))
        self.set_layer("widths", [_make_veil(surface, theme)])
        steps = (surface.opacities * _OPACITY_STEPS).round().astype(int).tolist()
        brushes = [pg.mkBrush(with_alpha("white", 0.9 * i / _OPACITY_STEPS)) for i in range(_OPACITY_STEPS + 1)]
        pens = [pg.mkPen(with_alpha(LIGHT.text, 0.5 * i / _OPACITY_STEPS)) for i in range(_OPACITY_STEPS + 1)]
        rows = pg.ScatterPlotItem(
            *surface.rows.T, size=5 * theme.zoom, brush=[brushes[i] for i in steps], pen=[pens[i] for i in steps]
        )
        self.set_layer("rows", [rows] if steps else [])
        position = surface.position
        marker = pg.ScatterPlotItem(
            pos=[position], size=13 * theme.zoom, brush="white", pen=pg.mkPen(LIGHT.text, width=2.5 * theme.zoom)
        )
        self.set_layer("selected", [marker] if np.isfinite(position).all() else [])


def _make_veil(surface: PairSurface, theme: Theme) -> Any:
    pixels = np.empty((*surface.outside.shape, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = rgb(theme.surface), 255 * VEIL_OPACITY * surface.outside.clip(0, 1)
    image = pg.ImageItem(pixels, axisOrder="row-major", levels=None, autoLevels=False)
    (left, right), (bottom, top) = surface.grid.spans
    image.setRect(QRectF(left, bottom, right - left, top - bottom))
    return image


def _label_cells(surface: PairSurface) -> list[Label]:
    """Two categories have no contours, so each of their combinations is labelled with its value."""
    values = surface.computed.predictions[..., surface.response]
    if not all(field.levels for field in surface.fields) or values.size > _MAX_LABELLED_CELLS:
        return []
    labels = []
    for (y, x), value in np.ndenumerate(values):
        step, above_marker = int(to_scale_steps(np.array(value), surface.colour_range)), np.array([[x, y + 0.25]])
        labels.append(Label(surface.format_value(float(value)), above_marker, choose_ink(step), get_scale_colour(step)))
    return labels
