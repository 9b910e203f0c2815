"""The network's output on the map: an image over two inputs, or curves over one."""

from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QBoxLayout

from rbfstudio.data.fields import Field
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network import layers
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.widgets.markers import unit_colours
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps import FINE_BUDGET, ROUGH_BUDGET, Map, compute_decision_map, compute_response_curves
from rbfstudio.views.plane import Plane

MIN_IMAGE_SIZE = 16
"""The smallest width and height of an image, in pixels. A plot that is not laid out yet may have no size."""
_DEBOUNCE_MS = 100
"""The full-resolution image is computed when the view and the network have been still for this long."""


class ResponseLayer(QObject):
    """Keeps the "response" layer of the map's plot up to date.

    Attributes
    ----------
    contributions
        A second plot, of each unit's w·φ along one input. It is created when it is first needed, and inserted into
        the layout `stack` under the main plot.
    """

    def __init__(self, studio: Studio, plot: Plot, stack: QBoxLayout) -> None:
        super().__init__(plot)
        self._studio, self._view_state, self._plot, self._stack = studio, studio.view_state, plot, stack
        self.contributions: Plot | None = None
        self._worker = Worker(studio, studio.failed.emit)
        self._debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce.timeout.connect(self.draw)
        for signal in (plot.box.sigRangeChanged, plot.box.sigResized):
            signal.connect(lambda *_: self._debounce.start())
        studio.selection_changed.connect(
            lambda: self.draw() if self.contributions and self.contributions.isVisible() else None
        )

    @property
    def busy(self) -> bool:
        """Whether an image is being computed, or is waiting to be."""
        return self._worker.busy or self._debounce.isActive()

    def draw(self, rough: bool = False) -> None:
        """Redraw the output. An image is computed in a worker, unless it is `rough`.

        A rough image has a low resolution and is drawn at once, to keep up with a drag. The fine one follows later.
        """
        self._debounce.stop()
        self._worker.cancel()
        plane = self._view_state.plane
        has_weights = plane and plane.scene.has_weights
        self._show_contributions(bool(plane and has_weights and not plane.has_two_inputs and len(plane.centres)))
        if not (plane and has_weights):
            self._plot.set_layer("response")
        elif plane.has_two_inputs:
            self._draw_map(plane, rough)
        else:
            self._draw_curves(plane)

    def _draw_map(self, plane: Plane, rough: bool) -> None:
        """Shade the map: at once if `rough`, with a fine one to follow, or else in the background."""
        plot, scene, section, model = self._plot, plane.scene, plane.section, plane.scene.model
        assert section and model

        def show(grid: Map) -> None:
            plot.set_layer("response", layers.make_regions(grid, scene, self._studio.theme))

        def compute_outputs(points: Array) -> Array:
            return model.network.outputs(section.to_inputs(points))

        size = max(MIN_IMAGE_SIZE, int(plot.box.width())), max(MIN_IMAGE_SIZE, int(plot.box.height()))
        compute_map = partial(compute_decision_map, compute_outputs, scene, self._view_state.readout, plot.spans, size)
        if rough:
            show(compute_map(ROUGH_BUDGET))
            self._debounce.start()
        else:
            self._worker.start(partial(compute_map, FINE_BUDGET), show)

    def _draw_curves(self, plane: Plane) -> None:
        """Draw the outputs along one input, and each unit's contribution to them."""
        scene, readout, theme = plane.scene, self._view_state.readout, self._studio.theme
        assert plane.section and scene.units
        curves = compute_response_curves(plane.section, scene, readout, self._plot.spans[0])
        self._plot.set_layer(
            "response", layers.make_output_curves(curves, bool(scene.classes), readout.threshold, theme)
        )
        if self.contributions:
            colours = unit_colours(scene.units, scene, theme)
            self.contributions.label_axes(theme, plane.fields[0], Field("w·φ"))
            items = layers.make_contribution_curves(curves, colours, self._view_state.unit, theme)
            self.contributions.set_layer("response", items)
            self.contributions.box.setYRange(
                curves.contributions.min(initial=0), curves.contributions.max(initial=1e-9)
            )

    def _show_contributions(self, shown: bool) -> None:
        """Show or hide the plot of the units' contributions."""
        # Only the lower plot has a horizontal axis, so the main plot's axis tells whether the other is shown.
        was_shown = not self._plot.getAxis("bottom").isVisible()
        if shown == was_shown:
            return
        if not self.contributions:
            self.contributions = Plot("Each unit's contribution")
            self.contributions.box.setXLink(self._plot.box)
            self.contributions.box.setMouseEnabled(y=False)
            self.contributions.setMinimumHeight(70)
            self._stack.insertWidget(self._stack.indexOf(self._plot) + 1, self.contributions, 4)
        self.contributions.setVisible(shown)
        self._plot.showAxis("bottom", not shown)
        # The vertical axes need the same width, or the two plots would not line up.
        for plot in (self._plot, self.contributions):
            plot.getAxis("left").setWidth(4 * plot.fontMetrics().height() if shown else None)
