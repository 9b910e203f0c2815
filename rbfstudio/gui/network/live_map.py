"""The map itself, without its tools: the key, one or two plots, and the caption."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QTimer

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.panel import MapPanel
from rbfstudio.gui.network.plotting.caption import Caption
from rbfstudio.gui.network.plotting.legend import Entry, Legend, make_errors_entry
from rbfstudio.gui.network.view import NetworkView
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import column, escape_html, row
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.maps.responses import find_cutoff
from rbfstudio.views.maps.slices import describe_slice, format_held_value, list_held_inputs, split_by_category
from rbfstudio.views.summary.bundles import format_share

_MAX_LISTED_INPUTS = 30
"""The caption's tooltip lists at most this many of the inputs that are held."""


class LiveMap(NetworkView):
    """The rows and the centres over the network's output. It does no work while it is hidden.

    Parameters
    ----------
    is_compact
        Whether it is a small copy, which has one plot and only the colours in its key.

    Attributes
    ----------
    panels
        The main plot, and the one that shows another level of a category beside it.
    is_held
        Returns whether the mouse is dragging or painting on a plot. The key and the caption then keep their height,
        or the plot would move under the pointer.
    """

    def __init__(self, studio: Studio, name: str = "Live map", is_compact: bool = True) -> None:
        super().__init__(studio, name)
        self._is_compact, self._is_picture = is_compact, False
        self._fitted_axes: tuple[list[str], bool] | None = None
        self._outline_radius = 1.0
        self.is_held: Callable[[], bool] = lambda: False
        self.legend, self.caption = Legend(studio), Caption()
        self.panels = MapPanel(studio, "Decision map"), MapPanel(studio, "Decision map for the other level")
        self.plot, second = (panel.plot for panel in self.panels)
        second.hideAxis("left")
        self.panels[1].hide()
        for one, other in ((self.plot, second), (second, self.plot)):
            one.box.sigRangeChangedManually.connect(lambda _, one=one, other=other: other.set_spans(one.spans))
        plots = row(*self.panels, spacing=8)
        # The first plot also holds the vertical axis.
        plots.setStretch(0, 8)
        plots.setStretch(1, 7)
        stack = column(self.legend, plots, self.caption, spacing=2)
        stack.setStretchFactor(plots, 1)
        self.setLayout(stack)
        pictures.register_view(self, name)
        studio.opened.connect(self._reset)
        studio.scene_changed.connect(self._release_if_hidden)
        # The row may change many times in one turn of the event loop, and the other views should not wait for the map.
        self._row_timer = QTimer(self, singleShot=True, interval=0)
        self._row_timer.timeout.connect(self._follow_current_row)
        self._view_state.current_row_changed.connect(self._row_timer.start)

    @property
    def busy(self) -> bool:
        """Whether the image of the network's output is still to be drawn."""
        return self._row_timer.isActive() or any(panel.response.busy for panel in self.panels)

    @property
    def picture_title(self) -> str:
        """The title of a picture of the map."""
        plane = self._view_state.plane
        if not (plane and plane.scene.target):
            return "Map"
        inputs = " and ".join(plane.scene.fields[axis].name for axis in plane.axes) or "the inputs' main directions"
        return f"{'Predicted ' * plane.scene.has_weights}{plane.scene.target} by {inputs}"

    def prepare_picture(self, is_picture: bool) -> None:
        """Redraw for a picture, whose key has no hints and no hidden layers, or for the screen again."""
        self._is_picture = is_picture
        if self._row_timer.isActive():
            self._follow_current_row()
        if plane := self.panels[0].plane:
            self._write_key(plane)
        if is_picture:
            for panel in self.panels:
                panel.response.draw_for_picture()

    def fit(self) -> None:
        """Zoom to show all the rows and the centres."""
        if plane := self._view_state.plane:
            limits = plane.compute_limits()
            for panel in self.panels:
                panel.plot.set_spans(limits)

    def draw(self, rough: bool = False) -> None:
        """Redraw the plots, the key and the caption. If `rough`, a coarse surface is drawn until the fine one is."""
        view_state, plane = self._view_state, self._view_state.plane
        planes, outlined = [plane] if plane else [], np.empty(0, int)
        if plane:
            self._fit_if_axes_changed(plane)
            outlined = self._choose_outlines(plane)
            if view_state.shows("split") and not (self._is_compact or view_state.playback_frame):
                planes = split_by_category(plane)
        else:
            self._reset()
        self.panels[1].setVisible(len(planes) > 1)
        for panel, shown in zip(self.panels, [*planes, None, None], strict=False):
            panel.draw(shown, outlined, self._outline_radius, rough or view_state.is_preview)
        if plane:
            self._write_key(planes[0])
            if not self.is_held():
                self._write_caption(planes[0])
        else:
            self.legend.set_contents(None)
            self.caption.set_wordings([""])

    def draw_selected(self) -> None:
        """Mark the selected rows or the selected unit."""
        for panel in self.panels:
            panel.draw_selected()

    def _reset(self) -> None:
        self._fitted_axes = None

    def _release_if_hidden(self) -> None:
        """Clear a hidden map of a scene that has been replaced, or it would keep that table in memory."""
        for panel in self.panels:
            if panel.plane and not self.isVisible():
                panel.draw(None, np.empty(0, int), 1, rough=False)

    def _follow_current_row(self) -> None:
        """Redraw the slice through a new current row, unless every input is plotted or it is drawn already."""
        plane, drawn = self._view_state.plane, self.panels[0].plane
        if not (self.isVisible() and plane and plane.section and len(plane.axes) < len(plane.scene.axes)):
            return
        if not drawn or drawn.row is not plane.row:
            self.draw(rough=True)

    def _fit_if_axes_changed(self, plane: Plane) -> None:
        """Zoom to fit if the columns or the aspect lock have changed. Otherwise, keep the user's pan and zoom."""
        names = [field.name for field in plane.fields]
        # During a drag or playback, only a change of columns may move the view.
        if self._view_state.is_preview and self._fitted_axes and names == self._fitted_axes[0]:
            return
        if (names, plane.has_equal_aspect) != self._fitted_axes:
            self._fitted_axes = names, plane.has_equal_aspect
            self.plot.box.setAspectLocked(plane.has_equal_aspect)
            for panel in self.panels:
                panel.plot.clear_response()
            self.fit()

    def _choose_outlines(self, plane: Plane) -> Array:
        """Return the units to outline, and choose their radius unless one is being dragged."""
        view_state, frame = self._view_state, self._view_state.playback_frame
        units = np.arange(len(plane.centres) if view_state.shows("widths") and _can_outline(plane) else 0)
        if frame or not view_state.is_preview:
            self._outline_radius = plane.choose_outline_radius(units) if len(units) else 1
        return units[: frame.unit] if frame else units

    def _write_key(self, plane: Plane) -> None:
        is_shaded = plane.has_two_inputs and plane.scene.has_weights
        self.legend.keeps_height = self.is_held()
        self.legend.set_contents(plane.scene, self._list_layers(plane), plane.has_two_inputs, is_shaded)

    def _list_layers(self, plane: Plane) -> list[Entry]:
        """Return the key's entries for the layers that this plane has."""
        if self._is_compact:
            return []
        scene, shows = plane.scene, self._view_state.shows
        entries = [_make_rows_entry(plane)] if len(scene.plotted_rows) else []
        if shows("rows"):
            entries += make_errors_entry(scene)
        if plane.shows_target and scene.model and scene.model.intervals:
            tooltip = f"The band should hold {DEFAULT_LEVEL:.0%} of new measurements. Results says how often it did."
            entries.append(Entry(f"{DEFAULT_LEVEL:.0%} interval", tooltip, layer="interval"))
        if len(plane.centres):
            can_drag = shows("centres") and not (
                self._is_picture or self._view_state.playback_frame or self._studio.draft
            )
            tooltip = (
                "Each unit responds most at its centre. Drag a centre to move it; double-click the map to add one."
            )
            entries.append(Entry("centres (drag one)" if can_drag else "centres", tooltip, layer="centres"))
        if _can_outline(plane):
            entry = Entry("outlines", "Each outline shows how far a unit reaches: one width from its centre.")
            if (shrinkage := round(1 / self._outline_radius)) > 1:
                tooltip = f"{entry.tooltip} They are drawn {shrinkage} times smaller, so as not to hide the rows."
                entry = Entry(f"outlines, shrunk {shrinkage}×", tooltip)
            entries.append(replace(entry, layer="widths"))
        return [entry for entry in entries if not self._is_picture or (entry.layer and shows(entry.layer))]

    def _write_caption(self, plane: Plane) -> None:
        """Say where the other inputs are held, and what else the map alters."""
        scene, notes = plane.scene, []
        has_threshold = self._view_state.readout.threshold is not None
        if scene.model and scene.has_weights and scene.model.class_costs is not None and not has_threshold:
            cutoff = find_cutoff(scene.model)
            notes.append(
                f"Boundary: {format_share(cutoff[0])} chance of {scene.classes[cutoff[1]]}."
                if cutoff
                else "The regions follow your costs."
            )
        if any(panel.has_faint_rows for panel in self.panels):
            notes.append("Distant rows fade.")
        if not len(scene.table) and not scene.model:
            notes.append("Paint rows with the brush, or type or paste them into the table.")
        if has_threshold and scene.has_weights:
            notes.append("The threshold changes what is shown, not what is predicted.")
        self.caption.set_wordings([" ".join([wording, *notes]).strip() for wording in describe_slice(plane)])
        held = [format_held_value(plane, field) for field in list_held_inputs(plane)[:_MAX_LISTED_INPUTS]]
        hint = "Select a row, or type one on the Predict page, to hold the inputs that are not plotted at its values."
        self.caption.setToolTip(escape_html("\n".join([hint, *held])) if held else "")


def _can_outline(plane: Plane) -> bool:
    """Return whether the units can be outlined. Along one column, the plot of their contributions does it better."""
    has_contributions = plane.scene.has_weights and not plane.has_two_inputs
    is_traceable = bool(plane.section and plane.section.is_continuous and plane.can_outline_all)
    return is_traceable and plane.scene.has_widths and len(plane.centres) > 0 and not has_contributions


def _make_rows_entry(plane: Plane) -> Entry:
    """Return the key's entry for the rows, which counts them if some are not drawn."""
    scene, notes = plane.scene, ["The rows of the table, coloured by their true values."]
    rows = scene.plotted_rows
    if len(rows) < len(scene.table):
        notes.append("Only a random sample is drawn.")
    if split := plane.split:
        rows = rows[np.isin(scene.values[rows, split.field], [split.level, split.other_level])]
        if len(rows) < len(scene.plotted_rows):
            notes.append(f"Select a row with another {scene.fields[split.field].name} to see the rows like it.")
    missing = int(np.isnan(scene.values[np.ix_(rows, np.array(plane.axes, int))]).any(axis=1).sum())
    if missing:
        notes.append(f"The map leaves out {counted(missing, 'row')} with a missing value on an axis.")
    text = counted(len(rows) - missing, "row") if missing else "rows"
    if len(rows) < len(scene.table):
        text = f"{len(rows) - missing:,} of {len(scene.table):,} rows"
    if any(plane.is_jittered):
        text += ", jittered"
        notes.append("Rows with the same value are spread a little, so that they do not hide each other.")
    return Entry(text, " ".join(notes), layer="rows")
