"""One plot of the map: a slice's rows and centres over the network's output."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from rbfstudio.data.fields import Field
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.plotting import layers
from rbfstudio.gui.network.plotting.plot import Plot
from rbfstudio.gui.network.plotting.surface import adapt_to_scale
from rbfstudio.gui.network.response import ResponseLayer
from rbfstudio.gui.theme import Theme
from rbfstudio.gui.widgets.basic import ElidedLabel, column, with_properties
from rbfstudio.plugin.types import Array
from rbfstudio.training.training_result import PartialNetwork
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.maps.slices import compute_nearness, format_held_value

_MAX_SELECTION_RINGS = 2000
"""A larger selection is subsampled before its rows are ringed."""
_MAX_LABELLED_CENTRES = 12
"""With more centres than this, only the selected one is labelled."""


class MapPanel(QWidget):
    """Draws a plane, under a heading if it is one of two.

    Attributes
    ----------
    plane
        The plane that is drawn, if any.
    has_faint_rows
        Whether any row is faded because it is far from the slice.
    """

    def __init__(self, studio: Studio, name: str) -> None:
        super().__init__()
        self._studio, self._view_state = studio, studio.view_state
        self.plane: Plane | None = None
        self.has_faint_rows = False
        self._rows_key: tuple[object, ...] = ()
        self._row_objects: tuple[object, ...] = ()
        self._nearness = np.empty(0)
        self.plot = Plot(name)
        self.heading = with_properties(ElidedLabel("title"), alignment=Qt.AlignmentFlag.AlignCenter, visible=False)
        plots = column(self.plot, spacing=8)
        plots.setStretchFactor(self.plot, 5)
        stack = column(self.heading, plots, spacing=0)
        stack.setStretchFactor(plots, 1)
        self.setLayout(stack)
        box = self.plot.box
        box.sigResized.connect(lambda: self.heading.setContentsMargins(round(box.x()), 0, 0, 0))
        self.response = ResponseLayer(studio, self.plot, plots)

    @property
    def centres(self) -> Array:
        """The positions of the centres, (units, 2), with NaN for those that are hidden. The selected one never is."""
        if not self.plane:
            return np.empty((0, 2))
        is_selected = np.arange(len(self.plane.centres)) == self._view_state.unit
        return np.where((self._view_state.shows("centres") | is_selected)[:, None], self.plane.centres, np.nan)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.response.arrange_plots()

    def draw(self, plane: Plane | None, outlined: Array, radius: float, rough: bool) -> None:
        """Draw a plane, with outlines at `radius` widths around the units `outlined`, or clear the plot."""
        self.plane = plane
        self.heading.setVisible(bool(plane and plane.split))
        if plane:
            self.heading.setText(format_held_value(plane, plane.split.field) if plane.split else "")
            self.plot.label_axes(self._studio.theme, *plane.fields)
            self._draw_rows(plane)
            self._draw_network(plane, outlined, radius)
            self.draw_selected()
        else:
            self._rows_key, self._row_objects, self.has_faint_rows = (), (), False
            self.plot.clear_layers()
            self.plot.label_axes(self._studio.theme, Field(""), Field(""))
        self.response.set_plane(plane, rough)

    def draw_selected(self) -> None:
        """Ring the selected rows, or ring and outline the selected unit, and label the centres."""
        plane, unit, frame = self.plane, self._view_state.unit, self._view_state.playback_frame
        if not plane:
            return
        theme, centres = self._get_theme(plane), self.centres
        is_dragged = self._view_state.is_preview and not frame  # Placing every label would slow each frame.
        labelled = list(range(len(centres))) if len(centres) <= _MAX_LABELLED_CENTRES and not is_dragged else []
        if unit is not None and unit < len(centres):
            centre, labelled = centres[[unit]], [unit, *(other for other in labelled if other != unit)]
            neighbours = plane.centres[frame.find_neighbours()[0] if frame else []]
            outline = self.plot.clip_near_view(plane.compute_outlines(np.array([unit])))
            items = layers.make_selection_rings(centre, theme)
            items += layers.make_spokes(neighbours, np.repeat(centre, len(neighbours), axis=0), theme)
            items += layers.make_selected_outline(outline, theme)
            if not self._view_state.shows("centres"):
                items += layers.make_centre_markers(centre, theme)
        else:
            rows = self._studio.selected_rows()
            stride = 1 + len(rows) // _MAX_SELECTION_RINGS
            rows = rows[rows < len(plane.scene.table)][::stride]
            items = layers.make_selection_rings(plane.locate_rows(rows), theme)
        self.plot.set_layer("selected", items)
        self.plot.labels.set_group("centres", layers.make_centre_labels(centres, labelled, theme))

    def _get_theme(self, plane: Plane) -> Theme:
        """Return the theme for what is drawn over the network's output."""
        is_on_scale = plane.scene.has_weights and plane.has_two_inputs and plane.scene.colour_range
        return adapt_to_scale(self._studio.theme) if is_on_scale else self._studio.theme

    def _draw_rows(self, plane: Plane) -> None:
        """Draw the rows, unless only the network has changed: thousands of markers are too slow for every frame."""
        scene, theme, is_shown = plane.scene, self._studio.theme, self._view_state.shows("rows")
        objects = scene.values, plane.section.directions if plane.section and not plane.axes else None
        nearness = self._nearness
        if not self._view_state.is_preview or self._view_state.playback_frame or not self._rows_key:
            nearness = layers.round_nearness(compute_nearness(plane))
        key = *map(id, objects), plane.axes, plane.split, scene.output, theme, is_shown, nearness.tobytes()
        if key == self._rows_key:
            return
        # The objects are kept, so that no others can take their ids.
        self._rows_key, self._row_objects, self._nearness = key, objects, nearness
        points = plane.locate_rows(scene.plotted_rows)
        self.has_faint_rows = is_shown and bool((nearness[np.isfinite(points[:, 0])] < 1).any())
        markers = layers.make_row_markers(points, scene, theme, plane.has_two_inputs, nearness) if is_shown else []
        self.plot.set_layer("rows", markers)

    def _draw_network(self, plane: Plane, outlined: Array, radius: float) -> None:
        """Draw the centres, their outlines, the errors and any cluster assignments."""
        scene, plot, theme, view_state = plane.scene, self.plot, self._get_theme(plane), self._view_state
        outlines = plot.clip_near_view(plane.compute_outlines(outlined, radius))
        classes = scene.units.centre_predictions if scene.units and scene.units.has_classes else None
        plot.set_layer("widths", layers.make_outlines(outlines, classes, theme))
        centres = layers.make_centre_markers(plane.centres, theme) if view_state.shows("centres") else []
        plot.set_layer("centres", centres)
        errors = []
        if len(scene.wrong_rows) and view_state.shows("errors") and view_state.shows("rows"):
            errors = layers.make_error_rings(plane.locate_rows(scene.wrong_rows), theme, len(scene.plotted_rows))
        plot.set_layer("errors", errors)
        draft = view_state.playback_frame.after if view_state.playback_frame else None
        spokes = []
        if isinstance(draft, PartialNetwork) and draft.rows is not None and draft.assignments is not None:
            is_plotted = np.isin(draft.rows, scene.plotted_rows)
            clusters = draft.assignments[is_plotted]
            spokes = layers.make_spokes(
                plane.locate_rows(draft.rows[is_plotted]), plane.centres[clusters], theme, clusters
            )
        plot.set_layer("spokes", spokes)
