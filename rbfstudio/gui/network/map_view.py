"""The decision map over two columns, or the curve over one: what goes on the plot, and when."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QToolButton, QWidget

from rbfstudio.data.fields import Field
from rbfstudio.errors import counted
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network import layers
from rbfstudio.gui.network.axes import Axes
from rbfstudio.gui.network.legend import Legend
from rbfstudio.gui.network.map_mouse import MapMouse
from rbfstudio.gui.network.paint_overlay import PaintOverlay
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.network.response import Response
from rbfstudio.gui.network.tools import Tools
from rbfstudio.gui.network.view import View
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import Line, column, having, row
from rbfstudio.training.training_result import Draft
from rbfstudio.views.plane import Plane
from rbfstudio.views.readout import Readout

MAX_OUTLINED = 400


class MapView(View):
    """`shows` says which of the optional layers are wanted."""

    def __init__(self, studio: Studio, network_editor: NetworkEditor, live: Callable[[], bool]) -> None:
        super().__init__(studio, "Map")
        self.plot, self.legend, self.caption = Plot("Decision map"), Legend(studio), Line("hint")
        self.shows = {"widths": True, "errors": True}
        self._fitted: tuple[list[str], bool] | None = None
        self._rows_of: tuple[object, ...] = ()
        self._reach = 1.0
        self.axes, self.tools = Axes(studio.view_state), Tools(studio, self)
        fit = having(QToolButton(), text="Fit", toolTip="Show all the rows. Drag the map to move it; scroll to zoom.")
        self.controls.setLayout(row(self.axes, fit))
        stack = column(self.legend, self.plot, self.caption, spacing=2)
        stack.setStretchFactor(self.plot, 5)
        self.picture = having(QWidget(), layout=stack)
        self.setLayout(row(self.tools.strip, column(self.picture, self.tools.options, spacing=3), spacing=4))
        self.response = Response(studio, self.plot, stack)
        self.canvas, self.mouse = (
            PaintOverlay(studio, self.plot, self.tools, live),
            MapMouse(studio, network_editor, self.plot),
        )
        pictures.offer(self.picture, "Map")
        fit.clicked.connect(self.fit)
        studio.opened.connect(self._start_over)

    @property
    def plane(self) -> Plane | None:
        return self._view_state.plane

    @property
    def busy(self) -> bool:
        return self.response.busy

    def fit(self) -> None:
        if self.plane:
            self.plot.frame(self.plane.spans())

    def toggle(self, layer: str) -> None:
        self.shows[layer] = not self.shows[layer]
        self.draw()

    def draw(self) -> None:
        if plane := self.plane:
            self._frame(plane)
            self._draw_rows(plane)
            self._draw_network(plane)
            self.draw_selected()
        else:
            self._start_over()
            self.axes.refresh()
            self.plot.clear_layers()
            self.plot.name_axes(self._studio.theme, Field(""), Field(""))
            self.legend.show_key(None)
        self.response.draw(rough=self._view_state.passing)
        self.caption.setText(_caption(plane, self._view_state.readout) if plane else "")
        self.caption.setVisible(bool(self.caption.text()))

    def draw_selected(self) -> None:
        plane, unit, theme, moment = self.plane, self._view_state.unit, self._studio.theme, self._view_state.moment
        if not plane:
            return
        if unit is not None and unit < len(plane.centres):
            centre, near = plane.centres[[unit]], plane.centres[moment.neighbours()[0] if moment else []]
            rim = layers.rim(self.plot.within(plane.outlines(np.array([unit]))), theme)
            spokes = layers.spokes(near, np.repeat(centre, len(near), axis=0), theme)
            self.plot.put("selected", layers.rings(centre, theme) + spokes + rim)
        else:
            rows = self._studio.selected_rows()
            rows = rows[rows < len(plane.scene.table)][:: 1 + len(rows) // 2000]
            self.plot.put("selected", layers.rings(plane.rows(rows), theme))

    def _start_over(self) -> None:
        self._fitted, self._rows_of = None, ()

    def _frame(self, plane: Plane) -> None:
        """The view stays where the user has put it, until it is of other columns or needs other scales."""
        names = [field.name for field in plane.fields]
        if (
            not (self._view_state.passing and self._fitted and names == self._fitted[0])
            and (names, plane.even) != self._fitted
        ):
            self._fitted = names, plane.even
            self.plot.box.setAspectLocked(plane.even)
            self.plot.put("response")
            self.fit()

    def _draw_rows(self, plane: Plane) -> None:
        """Thousands of markers are slow to make, and stay as they are while a network is dragged or stepped through."""
        scene, theme = plane.scene, self._studio.theme
        rows_of = scene.values, plane.axes or plane.section, scene.output, theme
        if list(map(id, rows_of)) != list(map(id, self._rows_of)):
            self._rows_of = rows_of
            self.axes.refresh()
            self.plot.name_axes(theme, *plane.fields)
            self.plot.put("rows", layers.rows(plane.rows(scene.drawn), scene, theme, shaded=plane.flat))

    def _draw_network(self, plane: Plane) -> None:
        scene, plot, theme, moment = plane.scene, self.plot, self._studio.theme, self._view_state.moment
        # Along one column, the parts beneath show the widths better.
        outlined = self.shows["widths"] and len(plane.centres) <= MAX_OUTLINED and (plane.flat or not scene.weighted)
        units = np.arange(len(plane.centres) * outlined)
        if moment or not self._view_state.passing:
            self._reach = plane.uncluttered(units)
        if moment and moment.unit is not None:
            units = units[: moment.unit]
        outlines, wrong = plane.outlines(units, self._reach), scene.wrong[: None if self.shows["errors"] else 0]
        classes = scene.units.leaning if scene.units and scene.units.classed else None
        plot.put("widths", layers.outlines(plot.within(outlines), classes, theme))
        plot.put("centres", layers.centres(plane.centres, theme))
        plot.put("errors", layers.errors(plane.rows(wrong), theme, len(scene.drawn)))
        draft, spokes = moment.now if moment else None, []
        if isinstance(draft, Draft) and draft.rows is not None and draft.groups is not None:
            drawn = np.isin(draft.rows, scene.drawn)
            groups = draft.groups[drawn]
            spokes = layers.spokes(plane.rows(draft.rows[drawn]), plane.centres[groups], theme, groups)
        plot.put("spokes", spokes)
        self.legend.show_key(
            scene, plane.flat, len(wrong), (self._reach if len(outlines) else 0) if len(plane.centres) else None
        )


def _caption(plane: Plane, readout: Readout) -> str:
    scene, parts = plane.scene, [plane.holding]
    if plane.holding and plane.fidelity < 0.6:
        parts.append(f"The shading fits only {plane.fidelity:.0%} of the rows' predictions.")
    if not len(scene.table) and not scene.model:
        parts.append("Paint rows with the brush, or type or paste them into the table.")
    if len(scene.drawn) < len(scene.table):
        parts.append(f"{len(scene.drawn):,} of {len(scene.table):,} rows shown.")
    if gaps := int(np.isnan(scene.values[np.ix_(scene.drawn, np.array(plane.axes, int))]).any(axis=1).sum()):
        parts.append(f"{counted(gaps, 'row')} with a gap here not shown.")
    if readout.threshold is not None and scene.weighted:
        parts.append("The threshold changes what is shown, not what is predicted.")
    if any(plane.shaken):
        parts.append("Ties are shaken apart.")
    return " ".join(parts).strip()
