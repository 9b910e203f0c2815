"""The network's answers on the map: regions or a surface, or else curves with the units' parts beneath."""

from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QBoxLayout

from rbfstudio.data.fields import Field
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network import layers
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.widgets.markers import unit_colours
from rbfstudio.views.maps import FINE, ROUGH, Map, decision_map, response_curves
from rbfstudio.views.plane import Plane


class Response(QObject):
    """The plot of the `parts` is made when it is first needed, and put in `stack` under `plot`."""

    def __init__(self, studio: Studio, plot: Plot, stack: QBoxLayout) -> None:
        super().__init__(plot)
        self._studio, self._view_state, self._plot, self._stack = studio, studio.view_state, plot, stack
        self.parts: Plot | None = None
        self._worker = Worker(studio, studio.failed.emit)
        self._settle = QTimer(self, singleShot=True, interval=100)
        self._settle.timeout.connect(self.draw)
        for signal in (plot.box.sigRangeChanged, plot.box.sigResized):
            signal.connect(lambda *_: self._settle.start())
        studio.selected.connect(lambda: self.draw() if self.parts and self.parts.isVisible() else None)

    @property
    def busy(self) -> bool:
        return self._worker.busy or self._settle.isActive()

    def draw(self, rough: bool = False) -> None:
        """A rough map is made at once, so that it keeps up; the fine one follows when things come to rest."""
        self._settle.stop()
        self._worker.cancel()
        plane = self._view_state.plane
        weighted = plane and plane.scene.weighted
        self._show_parts(bool(plane and weighted and not plane.flat and len(plane.centres)))
        if not (plane and weighted):
            self._plot.put("response")
        elif plane.flat:
            self._draw_map(plane, rough)
        else:
            self._draw_curves(plane)

    def _draw_map(self, plane: Plane, rough: bool) -> None:
        plot, scene, section, model = self._plot, plane.scene, plane.section, plane.scene.model
        assert section and model

        def show(found: Map) -> None:
            plot.put("response", layers.regions(found, scene, self._studio.theme))

        size = max(16, int(plot.box.width())), max(16, int(plot.box.height()))
        given = scene, self._view_state.readout, plot.spans, size
        make = partial(decision_map, lambda points: model.network.outputs(section.lift(points)), *given)
        if rough:
            show(make(ROUGH))
            self._settle.start()
        else:
            self._worker.start(partial(make, FINE), show)

    def _draw_curves(self, plane: Plane) -> None:
        scene, readout, theme = plane.scene, self._view_state.readout, self._studio.theme
        assert plane.section and scene.units
        curves = response_curves(plane.section, scene, readout, self._plot.spans[0])
        self._plot.put("response", layers.curves(curves, bool(scene.classes), readout.threshold, theme))
        if self.parts:
            colours = unit_colours(scene.units, scene, theme)
            self.parts.name_axes(theme, plane.fields[0], Field("w·φ"))
            self.parts.put("response", layers.parts(curves, colours, self._view_state.unit, theme))
            self.parts.box.setYRange(curves.parts.min(initial=0), curves.parts.max(initial=1e-9))

    def _show_parts(self, shown: bool) -> None:
        if shown != self._plot.getAxis("bottom").isVisible():  # The lower of the two has the axis.
            return
        if not self.parts:
            self.parts = Plot("Each unit's part")
            self.parts.box.setXLink(self._plot.box)
            self.parts.box.setMouseEnabled(y=False)
            self.parts.setMinimumHeight(70)
            self._stack.insertWidget(self._stack.indexOf(self._plot) + 1, self.parts, 4)
        self.parts.setVisible(shown)
        self._plot.showAxis("bottom", not shown)
        for plot in (self._plot, self.parts):  # As wide as each other, or they would not line up.
            plot.getAxis("left").setWidth(4 * plot.fontMetrics().height() if shown else None)
