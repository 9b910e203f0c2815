"""The Map view: the decision regions over two columns, or the output curves over one."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QToolButton, QWidget

from rbfstudio.data.fields import Field
from rbfstudio.errors import counted
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network import layers
from rbfstudio.gui.network.axes import AxisChooser
from rbfstudio.gui.network.legend import Legend
from rbfstudio.gui.network.map_mouse import MapMouse
from rbfstudio.gui.network.paint_overlay import PaintOverlay
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.network.response import ResponseLayer
from rbfstudio.gui.network.tools import MapTools
from rbfstudio.gui.network.view import NetworkView
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ElidedLabel, column, row, with_properties
from rbfstudio.training.training_result import PartialNetwork
from rbfstudio.views.plane import Plane
from rbfstudio.views.readout import Readout

_MAX_SELECTION_RINGS = 2000
"""A larger selection is subsampled before its rows are ringed."""
_MIN_FIDELITY = 0.6
"""The caption warns if the shading agrees with the predictions of a smaller fraction of the rows than this."""


class MapView(NetworkView):
    """A plot of the rows and the centres over the network's output, with tools to edit both.

    Attributes
    ----------
    layer_visibility
        Whether each of the optional layers, "widths" and "errors", is turned on.
    picture
        The part of the view that is saved or copied as a picture.
    """

    def __init__(self, studio: Studio, network_editor: NetworkEditor, is_live: Callable[[], bool]) -> None:
        super().__init__(studio, "Map")
        self.plot, self.legend, self.caption = Plot("Decision map"), Legend(studio), ElidedLabel("hint")
        self.layer_visibility = {"widths": True, "errors": True}
        self._fitted_axes: tuple[list[str], bool] | None = None
        self._rows_key: tuple[object, ...] = ()
        self._outline_radius = 1.0
        self.axes, self.tools = AxisChooser(studio.view_state), MapTools(studio, self)
        fit_button = with_properties(
            QToolButton(), text="Fit", toolTip="Show all the rows. Drag the map to move it; scroll to zoom."
        )
        self.controls.setLayout(row(self.axes, fit_button))
        stack = column(self.legend, self.plot, self.caption, spacing=2)
        stack.setStretchFactor(self.plot, 5)
        self.picture = with_properties(QWidget(), layout=stack)
        self.setLayout(row(self.tools.toolbar, column(self.picture, self.tools.options, spacing=3), spacing=4))
        self.response = ResponseLayer(studio, self.plot, stack)
        self.paint_overlay = PaintOverlay(studio, self.plot, self.tools, is_live)
        self.mouse = MapMouse(studio, network_editor, self.plot)
        pictures.register_view(self.picture, "Map")
        fit_button.clicked.connect(self.fit)
        studio.opened.connect(self._reset)

    @property
    def plane(self) -> Plane | None:
        """The coordinates of the rows and the centres on the map, or None if there is nothing to plot."""
        return self._view_state.plane

    @property
    def busy(self) -> bool:
        """Whether the image of the network's output is still to be drawn."""
        return self.response.busy

    def fit(self) -> None:
        """Zoom to show all the rows and the centres."""
        if self.plane:
            self.plot.set_spans(self.plane.compute_limits())

    def toggle_layer(self, layer: str) -> None:
        """Turn the layer "widths" or "errors" on or off."""
        self.layer_visibility[layer] = not self.layer_visibility[layer]
        self.draw()

    def draw(self) -> None:
        """Redraw the layers, the legend and the caption."""
        if plane := self.plane:
            self._fit_if_axes_changed(plane)
            self._draw_rows(plane)
            self._draw_network(plane)
            self.draw_selected()
        else:
            self._reset()
            self.axes.refresh()
            self.plot.clear_layers()
            self.plot.label_axes(self._studio.theme, Field(""), Field(""))
            self.legend.set_contents(None)
        self.response.draw(rough=self._view_state.is_preview)
        self.caption.setText(_write_caption(plane, self._view_state.readout) if plane else "")
        self.caption.setVisible(bool(self.caption.text()))

    def draw_selected(self) -> None:
        """Ring the selected rows, or ring and outline the selected unit."""
        plane, unit, theme, moment = (
            self.plane,
            self._view_state.unit,
            self._studio.theme,
            self._view_state.playback_frame,
        )
        if not plane:
            return
        if unit is not None and unit < len(plane.centres):
            centre = plane.centres[[unit]]
            neighbours = plane.centres[moment.find_neighbours()[0] if moment else []]
            outline = self.plot.clip_near_view(plane.compute_outlines(np.array([unit])))
            items = layers.make_selection_rings(centre, theme)
            items += layers.make_spokes(neighbours, np.repeat(centre, len(neighbours), axis=0), theme)
            items += layers.make_selected_outline(outline, theme)
        else:
            rows = self._studio.selected_rows()
            stride = 1 + len(rows) // _MAX_SELECTION_RINGS
            rows = rows[rows < len(plane.scene.table)][::stride]
            items = layers.make_selection_rings(plane.locate_rows(rows), theme)
        self.plot.set_layer("selected", items)

    def _reset(self) -> None:
        self._fitted_axes, self._rows_key = None, ()

    def _fit_if_axes_changed(self, plane: Plane) -> None:
        """Zoom to fit if the columns or the aspect lock have changed. Otherwise, keep the user's pan and zoom."""
        names = [field.name for field in plane.fields]
        # During a drag or playback, only a change of columns may move the view.
        if self._view_state.is_preview and self._fitted_axes and names == self._fitted_axes[0]:
            return
        if (names, plane.has_equal_aspect) != self._fitted_axes:
            self._fitted_axes = names, plane.has_equal_aspect
            self.plot.box.setAspectLocked(plane.has_equal_aspect)
            self.plot.set_layer("response")
            self.fit()

    def _draw_rows(self, plane: Plane) -> None:
        """Draw the rows, unless only the network has changed: thousands of markers are too slow for every frame."""
        scene, theme = plane.scene, self._studio.theme
        key = scene.values, plane.axes or plane.section, scene.output, theme
        if list(map(id, key)) != list(map(id, self._rows_key)):
            self._rows_key = key
            self.axes.refresh()
            self.plot.label_axes(theme, *plane.fields)
            markers = layers.make_row_markers(
                plane.locate_rows(scene.plotted_rows), scene, theme, colour_by_value=plane.has_two_inputs
            )
            self.plot.set_layer("rows", markers)

    def _draw_network(self, plane: Plane) -> None:
        """Draw the centres, their widths, the errors and any cluster assignments, and update the legend."""
        scene, plot, theme, moment = plane.scene, self.plot, self._studio.theme, self._view_state.playback_frame
        # Along one column, the plot of the units' contributions shows the widths better than outlines do.
        has_contributions = scene.has_weights and not plane.has_two_inputs
        has_outlines = self.layer_visibility["widths"] and plane.can_outline_all and not has_contributions
        units = np.arange(len(plane.centres) if has_outlines else 0)
        if moment or not self._view_state.is_preview:
            self._outline_radius = plane.choose_outline_radius(units)
        if moment and moment.unit is not None:
            units = units[: moment.unit]
        outlines = plane.compute_outlines(units, self._outline_radius)
        error_rows = scene.wrong_rows if self.layer_visibility["errors"] else np.empty(0, int)
        classes = scene.units.centre_predictions if scene.units and scene.units.has_classes else None
        plot.set_layer("widths", layers.make_outlines(plot.clip_near_view(outlines), classes, theme))
        plot.set_layer("centres", layers.make_centre_markers(plane.centres, theme))
        plot.set_layer("errors", layers.make_error_rings(plane.locate_rows(error_rows), theme, len(scene.plotted_rows)))
        draft = moment.after if moment else None
        spokes = []
        if isinstance(draft, PartialNetwork) and draft.rows is not None and draft.assignments is not None:
            is_plotted = np.isin(draft.rows, scene.plotted_rows)
            clusters = draft.assignments[is_plotted]
            spokes = layers.make_spokes(
                plane.locate_rows(draft.rows[is_plotted]), plane.centres[clusters], theme, clusters
            )
        plot.set_layer("spokes", spokes)
        radius = None
        if len(plane.centres):
            radius = self._outline_radius if len(outlines) else 0
        self.legend.set_contents(scene, plane.has_two_inputs, len(error_rows), radius)


def _write_caption(plane: Plane, readout: Readout) -> str:
    """Return the notes under the map, which say what it leaves out or alters."""
    scene, notes = plane.scene, [plane.slice_description]
    if plane.slice_description and plane.fidelity < _MIN_FIDELITY:
        notes.append(f"The shading matches the prediction for only {plane.fidelity:.0%} of the rows.")
    if not len(scene.table) and not scene.model:
        notes.append("Paint rows with the brush, or type or paste them into the table.")
    if len(scene.plotted_rows) < len(scene.table):
        notes.append(f"{len(scene.plotted_rows):,} of {len(scene.table):,} rows shown.")
    plotted_values = scene.values[np.ix_(scene.plotted_rows, np.array(plane.axes, int))]
    incomplete_rows = int(np.isnan(plotted_values).any(axis=1).sum())
    if incomplete_rows:
        notes.append(f"{counted(incomplete_rows, 'row')} with a missing value on an axis not shown.")
    if readout.threshold is not None and scene.has_weights:
        notes.append("The threshold changes what is shown, not what is predicted.")
    if any(plane.is_jittered):
        notes.append("Overlapping points are jittered.")
    return " ".join(notes).strip()
