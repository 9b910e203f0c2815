"""The network's output on the map: an image over two inputs, or curves over one."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QBoxLayout

from rbfstudio.data.fields import Field
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.plotting import layers
from rbfstudio.gui.network.plotting.plot import Plot
from rbfstudio.gui.network.plotting.surface import Surface
from rbfstudio.gui.widgets.markers import unit_colours
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.plane import Plane, Span
from rbfstudio.views.maps.responses import FINE_BUDGET, ROUGH_BUDGET, compute_decision_map, compute_response_curves

MIN_IMAGE_SIZE = 16
"""The smallest width and height of an image, in pixels. A plot that is not laid out yet may have no size."""
_DEBOUNCE_MS = 100
"""The full-resolution image is computed when the view and the network have been still for this long."""
_PICTURE_BUDGET = FINE_BUDGET / 6
"""The work allowed for a picture's surface, which is computed in the GUI thread. Its lines are sharp at any size."""
_MAX_PLAIN_TICK = 1e11
"""The ticks of an axis get no longer than this number, since larger ones are written with an exponent."""
_MIN_STACKED_HEIGHT = 440
"""In less height than this, the contributions go beside the main plot, since neither would be 200 pixels high."""


class ResponseLayer(QObject):
    """Keeps the "response" layer of the map's plot up to date.

    Attributes
    ----------
    contributions
        A second plot, of each unit's w·φ along one input. It is created when it is first needed, and inserted into
        the layout `stack` after the main plot.
    """

    def __init__(self, studio: Studio, plot: Plot, stack: QBoxLayout) -> None:
        super().__init__(plot)
        self._studio, self._view_state, self._plot, self._stack = studio, studio.view_state, plot, stack
        self.contributions: Plot | None = None
        self._plane: Plane | None = None
        self._fine_spans: list[Span] | None = None
        self._worker = Worker(studio, studio.failed.emit)
        self._debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce.timeout.connect(self.draw)
        for signal in (plot.box.sigRangeChanged, plot.box.sigResized):
            signal.connect(lambda *_: self._debounce.start() if plot.isVisible() else None)
        studio.selection_changed.connect(
            lambda: self.draw() if self.contributions and self.contributions.isVisible() else None
        )

    @property
    def busy(self) -> bool:
        """Whether an image is being computed, or is waiting to be."""
        return self._worker.busy or self._debounce.isActive()

    def set_plane(self, plane: Plane | None, rough: bool) -> None:
        """Draw the output over another plane, or clear it."""
        self._plane, self._fine_spans = plane, None
        self.draw(rough)

    def draw(self, rough: bool = False) -> None:
        """Redraw the output. An image is computed in a worker, unless it is `rough`.

        A rough image has a low resolution and is drawn at once, to keep up with a drag. The fine one follows later.
        """
        self._debounce.stop()
        self._worker.cancel()
        plane = self._plane
        has_weights = plane and plane.scene.has_weights
        self._show_contributions(bool(plane and has_weights and not plane.has_two_inputs and len(plane.centres)))
        if not (plane and has_weights):
            self._plot.clear_response()
        elif not plane.has_two_inputs:
            self._draw_curves(plane)
        elif rough:
            self._show(plane, self._prepare(plane, ROUGH_BUDGET, is_rough=True)())
            self._debounce.start()
        elif self._plot.isVisible():
            self._worker.start(self._prepare(plane, FINE_BUDGET), partial(self._show, plane, is_fine=True))

    def draw_for_picture(self) -> None:
        """Draw the surface at once, unless the fine one on the screen still covers the plot."""
        plane = self._plane
        if plane and plane.scene.has_weights and plane.has_two_inputs and self._fine_spans != self._plot.spans:
            self._show(plane, self._prepare(plane, _PICTURE_BUDGET)())

    def arrange_plots(self) -> None:
        """Put the contributions under the main plot, or beside it if there is too little height."""
        if not self.contributions:
            return
        panel, is_shown = self._plot.parentWidget(), not self.contributions.isHidden()
        is_stacked = is_shown and (panel.height() >= _MIN_STACKED_HEIGHT or panel.height() > 0.8 * panel.width())
        self._stack.setDirection(QBoxLayout.Direction.TopToBottom if is_stacked else QBoxLayout.Direction.LeftToRight)
        self._plot.showAxis("bottom", not is_stacked)
        # The vertical axes need the same width, or the two plots would not line up.
        plots, metrics = (self._plot, self.contributions), self._plot.fontMetrics()
        largest = max(abs(end) for plot in plots for end in plot.spans[1])
        width = metrics.horizontalAdvance(f"-{min(largest, _MAX_PLAIN_TICK):,.0f}") + 2 * metrics.height()
        width = max(width, 4 * metrics.height())
        for plot in plots:
            plot.getAxis("left").setWidth(width if is_stacked else None)

    def _prepare(self, plane: Plane, budget: float, is_rough: bool = False) -> Callable[[], Surface]:
        """Return a function that computes the surface in view, in any thread. A rough one has no contours."""
        plot, scene, section, model = self._plot, plane.scene, plane.section, plane.scene.model
        assert section and model
        size = max(MIN_IMAGE_SIZE, int(plot.box.width())), max(MIN_IMAGE_SIZE, int(plot.box.height()))
        readout, spans = self._view_state.readout, plot.spans
        if plane.split:  # Two maps side by side share the work.
            budget /= 2
        has_contours = self._view_state.shows("contours") and not is_rough

        def compute_outputs(points: Array) -> Array:
            return model.network.outputs(section.to_inputs(points))

        def compute() -> Surface:
            grid = compute_decision_map(compute_outputs, scene, readout, spans, size, budget)
            return Surface.trace(grid, plane if has_contours else None)

        return compute

    def _show(self, plane: Plane, surface: Surface, is_fine: bool = False) -> None:
        self._fine_spans = list(surface.grid.spans) if is_fine else None
        surface.draw(self._plot, plane.scene, self._studio.theme)

    def _draw_curves(self, plane: Plane) -> None:
        """Draw the outputs along one input, and each unit's contribution to them."""
        scene, readout, theme = plane.scene, self._view_state.readout, self._studio.theme
        assert plane.section and scene.units
        curves = compute_response_curves(plane.section, scene, readout, self._plot.spans[0])
        self._plot.set_layer("response", layers.make_output_curves(curves, bool(scene.classes), theme), above="rows")
        band = []
        if curves.bounds is not None and self._view_state.shows("interval"):
            low, high = curves.bounds.T
            outline = np.nan_to_num(np.c_[np.r_[curves.x, curves.x[::-1]], np.r_[low, high[::-1]]])
            band = layers.make_band(self._plot.clip_near_view(outline[None])[0], theme)
        self._plot.set_layer("interval", band)
        if self.contributions:
            colours = unit_colours(scene.units, scene, theme)
            self.contributions.label_axes(theme, plane.fields[0], Field("what each unit adds, w·φ"))
            items = layers.make_contribution_curves(curves, colours, self._view_state.unit, theme)
            self.contributions.set_layer("response", items)
            self.contributions.box.setYRange(
                curves.contributions.min(initial=0), curves.contributions.max(initial=1e-9)
            )
            self.arrange_plots()

    def _show_contributions(self, shown: bool) -> None:
        """Show or hide the plot of the units' contributions."""
        if shown == bool(self.contributions and not self.contributions.isHidden()):
            return
        if not self.contributions:
            self.contributions = Plot("Each unit's contribution")
            self.contributions.box.setXLink(self._plot.box)
            self.contributions.box.setMouseEnabled(y=False)
            self.contributions.setMinimumHeight(70)
            self._stack.insertWidget(self._stack.indexOf(self._plot) + 1, self.contributions, 4)
        self.contributions.setVisible(shown)
        self.arrange_plots()
