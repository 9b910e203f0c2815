"""The Hidden space view, which shows how the hidden layer can make the classes linearly separable."""

import numpy as np
from PySide6.QtCore import QPointF, QTimer

from rbfstudio.data.fields import Field
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.plotting import layers
from rbfstudio.gui.network.plotting.caption import Caption
from rbfstudio.gui.network.plotting.legend import Legend, make_errors_entry
from rbfstudio.gui.network.plotting.plot import CLICK_RADIUS, Plot
from rbfstudio.gui.network.plotting.surface import Surface
from rbfstudio.gui.network.response import MIN_IMAGE_SIZE
from rbfstudio.gui.network.view import NetworkView
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ComboBox, column, label, row
from rbfstudio.project.selection import Selection
from rbfstudio.views.maps.hidden_space import HiddenSpace, ProjectionChoice
from rbfstudio.views.maps.plane import compute_spans
from rbfstudio.views.maps.responses import FINE_BUDGET, ROUGH_BUDGET, compute_decision_map
from rbfstudio.views.units import format_symbol

_DEBOUNCE_MS = 60
"""The decision regions are redrawn when the view has been still for this long."""
_FINE_BUDGET = FINE_BUDGET / 5
"""The work allowed for the decision regions at rest. Unlike the map's, they are computed in the GUI thread."""
_INTRODUCTION = "Each row is placed by how the units respond to it."
_MAX_SELECTION_RINGS = 500
"""A larger selection is subsampled before its rows are ringed."""


class HiddenSpaceView(NetworkView):
    """A scatter plot of the rows by their activations: those of two units, or a projection of all of them.

    Attributes
    ----------
    projection
        The two units or the projection that the user has chosen, or None for the default.
    space
        The mapping from activations to the plot's coordinates, or None if there is nothing to plot.
    points
        The coordinates of the plotted rows, with shape (rows, 2).
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio, "Hidden space")
        self.projection: ProjectionChoice | None = None
        self.space: HiddenSpace | None = None
        self.points = np.empty((0, 2))
        self.plot, self.legend, self.caption = Plot("Hidden space"), Legend(studio), Caption()
        self.choices = ComboBox("Unit on the horizontal axis"), ComboBox("Unit on the vertical axis")
        self._against = label("against", "hint")
        self.controls.setLayout(row(self.choices[1], self._against, self.choices[0], self._make_fit_button(self.fit)))
        self.choices[1].setMinimumContentsLength(14)
        self.setLayout(column(self.legend, self.plot, self.caption, margins=(8, 0, 0, 0), spacing=2))
        pictures.register_view(self, "Hidden space")
        self._debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce.timeout.connect(self._draw_regions)
        for choice in self.choices:
            choice.activated.connect(self._apply_chosen_axes)
        self.plot.clicked.connect(self._select_nearest_row)
        self.plot.box.sigRangeChanged.connect(lambda *_: self._debounce.start())
        self.plot.box.sigResized.connect(lambda *_: self._debounce.start())
        studio.opened.connect(self._reset)

    @property
    def picture_title(self) -> str:
        """The title of a picture of this view."""
        return "The rows as the output layer sees them"

    def prepare_picture(self, is_picture: bool) -> None:
        """Redraw the decision regions for the size that the view has now."""
        self._draw_regions()

    def fit(self) -> None:
        """Zoom to show all the rows."""
        self.plot.set_spans(compute_spans(self.points))

    def draw(self) -> None:
        """Redraw the rows, the errors and the decision regions, and update the controls."""
        scene, theme, plot = self._view_state.scene, self._studio.theme, self.plot
        model = scene.model if scene and scene.has_widths and len(scene.plotted_inputs) else None
        units = model.network.units if model else 0
        for widget in (*self.choices, self._against):
            widget.setVisible(units > 2)
        if not (scene and model and units):
            self.space, self.points = None, np.empty((0, 2))
            plot.clear_layers()
            plot.label_axes(theme, Field(""), Field(""))
            self.legend.set_contents(None)
            self.caption.set_wordings(
                ["Train a network to see the rows here, placed by how its units respond to them."]
            )
            return
        projection = self._choose_projection(units, scene.has_weights)
        phi = model.network.hidden.activations(scene.plotted_inputs)
        self.space = space = HiddenSpace.fit(model, phi, projection)
        self.points = space.project(phi)
        if not self._view_state.is_preview or self._view_state.playback_frame or not space.is_complete:
            self.fit()
        plot.label_axes(theme, *map(Field, space.axis_names))
        plot.set_layer("rows", layers.make_row_markers(self.points, scene, theme))
        errors = scene.plotted_rows.searchsorted(scene.wrong_rows if self._view_state.shows("errors") else [])
        plot.set_layer("errors", layers.make_error_rings(self.points[errors], theme, len(phi)))
        self.legend.set_contents(scene, make_errors_entry(scene), is_shaded=space.is_complete and scene.has_weights)
        self.caption.set_wordings([f"{_INTRODUCTION} {space.description}".strip(), space.description or _INTRODUCTION])
        self._update_choices(projection, units, scene.has_weights)
        self.draw_selected()
        self._draw_regions()

    def draw_selected(self) -> None:
        """Ring the selected rows, or the point to which the selected unit's centre is mapped."""
        scene, space, unit, theme = self._view_state.scene, self.space, self._view_state.unit, self._studio.theme
        if not (scene and space):
            return
        network = space.model.network
        if unit is None:
            rows = self._studio.selected_rows()
            stride = 1 + len(rows) // _MAX_SELECTION_RINGS
            x = scene.encode_rows(rows[rows < len(scene.values)][::stride])
        else:
            x = network.centres[[unit]]
        points = space.project(network.hidden.activations(x))
        centres = np.empty((0, 2)) if unit is None else points
        items = layers.make_selection_rings(points, theme) + layers.make_centre_markers(centres, theme)
        self.plot.set_layer("selected", items)

    def _update_choices(self, projection: ProjectionChoice, units: int, has_weights: bool) -> None:
        """Fill the lists of the two axes. The vertical one also offers the projections."""
        unit_options: list[tuple[str, object]] = [(format_symbol("φ", unit), unit) for unit in range(units)]
        projections: list[tuple[str, object]] = [("main directions", "variance")]
        if has_weights:
            projections.insert(0, ("weighted sums", "weights"))
        horizontal, vertical = projection if isinstance(projection, tuple) else (None, projection)
        self.choices[1].set_options(projections + unit_options, vertical)
        self.choices[0].set_options(unit_options, horizontal)
        for widget in (self.choices[0], self._against):
            widget.setVisible(units > 2 and isinstance(projection, tuple))

    def _choose_projection(self, units: int, has_weights: bool) -> ProjectionChoice:
        """Return the user's choice if this network allows it, and otherwise a default."""
        if units <= 2:
            return 0, units - 1
        if isinstance(self.projection, tuple):
            return self.projection if max(self.projection) < units else (0, 1)
        if not has_weights:
            return "variance"
        return self.projection or "weights"

    def _apply_chosen_axes(self) -> None:
        """Project onto two units, or by weights or variance, as the axes' lists say, and redraw."""
        horizontal, vertical = (choice.value for choice in self.choices)
        if isinstance(vertical, int):
            if not isinstance(horizontal, int):
                horizontal = 1 if vertical == 0 else 0
            self.projection = horizontal, vertical
        else:
            self.projection = "weights" if vertical == "weights" else "variance"
        self.draw()

    def _reset(self) -> None:
        self.projection = None

    def _draw_regions(self) -> None:
        """Draw the network's output behind the rows, if the two plotted coordinates fully determine it."""
        self._debounce.stop()
        scene, space, box = self._view_state.scene, self.space, self.plot.box
        if not (scene and scene.has_weights and space and space.is_complete):
            self.plot.clear_response()
            return
        size = max(MIN_IMAGE_SIZE, int(box.width())), max(MIN_IMAGE_SIZE, int(box.height()))
        budget = ROUGH_BUDGET if self._view_state.is_preview else _FINE_BUDGET
        grid = compute_decision_map(
            space.compute_outputs, scene, self._view_state.readout, self.plot.spans, size, budget
        )
        Surface.trace(grid).draw(self.plot, scene, self._studio.theme)

    def _select_nearest_row(self, position: QPointF) -> None:
        """Select the row at a clicked position, or clear the selection if none is near."""
        index, distance = self.plot.find_nearest(self.points, position)
        scene = self._view_state.scene
        if scene and distance <= CLICK_RADIUS:
            self._studio.select(Selection(rows=(int(scene.plotted_rows[index]),)))
        else:
            self._studio.select(Selection())
