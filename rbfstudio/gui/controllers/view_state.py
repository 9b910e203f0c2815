"""What the views of the network show: the project's own network or a preview, and along which columns."""

from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum

from PySide6.QtCore import QObject, Signal

from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Run
from rbfstudio.views.current_row import Cell, CurrentRow
from rbfstudio.views.maps.layers import Layer, is_shown_by_default
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.playback import PlaybackFrame
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import ForwardPass, Order


class _Chooser(IntEnum):
    """What chose the map's axes. Only a later member chooses them again."""

    TABLE = 0
    NETWORK = 1
    SCORE = 2
    USER = 3


class ViewState(QObject):
    """The state that the map, the diagram and the inspector share. The studio owns it and keeps it up to date.

    Attributes
    ----------
    project_scene, selection
        The scene of the project's own network, and the user's selection. Only the studio sets them.
    scene
        The scene to draw: the project's, or a preview.
    is_preview
        Whether the scene is a preview, which is a frame of a drag or of playback.
    playback_frame
        The frame of playback that is shown, if any.
    current_row
        The row that fixes every slice: the one last selected or set by `set_current_row`, or else a typical one. It
        is None only if there is no scene.
    plane
        The slice of the input space that the map shows.
    pointer
        The point under the mouse on the map, as an encoded row.
    is_painting
        Whether a tool that edits the rows is in use on the map. The map then keeps its axes, and is not split.
    order
        How the units are sorted.
    changed
        Emitted when the views must be redrawn.
    pointer_moved
        Emitted when only the pointer has changed.
    current_row_changed
        Emitted when the current row has changed.
    layers_changed
        Emitted, after `changed`, when the user has turned a layer of the map on or off.
    """

    changed = Signal()
    current_row_changed = Signal()
    layers_changed = Signal()
    pointer_moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.project_scene: Scene | None = None
        self._selection = Selection()
        self.current_row: CurrentRow | None = None
        # What the user chose as the current row: the index of a row of the table, or values by column name.
        self._row_choice: int | dict[str, Cell] | None = None
        self.scene: Scene | None = None
        self.is_preview = False
        self.playback_frame: PlaybackFrame | None = None
        self.plane: Plane | None = None
        self.pointer: Array | None = None
        self.order: Order = "auto"
        self.readout = Readout()
        self._output = 0
        # The map's axes are remembered by name, together with the targets that they were chosen for.
        self._axis_names: list[str] = []
        self._axis_targets: list[str] | None = None
        self._axis_chooser = _Chooser.TABLE
        self._layer_choices: dict[Layer, bool] = {}
        self.is_painting = False
        self._run: Run | None = None

    @property
    def selection(self) -> Selection:
        """The user's selection. Selecting one row makes it the current row."""
        return self._selection

    @selection.setter
    def selection(self, selection: Selection) -> None:
        self._selection = selection
        # Selecting a unit keeps the current row, or the map would jump at the start of every drag.
        if selection.row is not None or (selection.unit is None and isinstance(self._row_choice, int)):
            self._choose_row(selection.row)

    @property
    def unit(self) -> int | None:
        """The index of the unit to highlight: the one that the frame of playback is about, or else the selected one."""
        unit = self.selection.unit
        if self.playback_frame and self.playback_frame.unit is not None:
            unit = self.playback_frame.unit
        if unit is not None and self.scene and self.scene.units and unit < self.scene.units.count:
            return unit
        return None

    @property
    def forward_pass(self) -> ForwardPass | None:
        """The forward pass of the point under the mouse, or else of the selected row."""
        if self.pointer is None or not (self.scene and self.scene.model):
            return self.compute_forward_pass(self.selection.row)
        try:
            return ForwardPass.from_row(self.scene.model, self.pointer) if self.scene.has_widths else None
        except StudioError:  # A user's basis may fail far from the rows. The map then fails too, and reports it.
            return None

    def compute_forward_pass(self, row: int | None) -> ForwardPass | None:
        """Compute the forward pass of a row of the table. Return None if there is no such row, or no network."""
        scene = self.scene
        if row is None or not (scene and scene.model and scene.has_widths and row < len(scene.values)):
            return None
        return ForwardPass.from_row(scene.model, scene.encode_rows(slice(row, row + 1))[0], scene.values[row])

    def set_axes(self, axes: tuple[int, ...]) -> None:
        """Set the map's axes to the fields with these indices, or to the principal components if there are none."""
        if scene := self.scene:
            self._axis_targets = scene.table.names("target")
            self._axis_names = [scene.fields[axis].name for axis in axes]
            self._axis_chooser = _Chooser.USER
            self.plane = Plane.from_scene(scene, axes, self.current_row)
            self.changed.emit()

    def shows(self, layer: Layer) -> bool:
        """Return whether a layer of the map is turned on, by the user or by default."""
        if self.is_painting and layer == "split":
            return False
        if layer in self._layer_choices:
            return self._layer_choices[layer]
        return is_shown_by_default(layer, self.project_scene, self.playback_frame is not None)

    def toggle_layer(self, layer: Layer) -> None:
        """Turn a layer of the map on or off, for as long as this document is open."""
        self._layer_choices[layer] = not self.shows(layer)
        self.changed.emit()
        self.layers_changed.emit()

    def set_painting(self, is_painting: bool) -> None:
        """Say whether a tool that edits the rows is in use. Taking one up shows the rows again."""
        if is_painting != self.is_painting:
            self.is_painting = is_painting
            if is_painting:
                self._layer_choices.pop("rows", None)
            self.changed.emit()

    def set_current_row(self, cells: Mapping[str, Cell] | None) -> None:
        """Change some inputs of the current row, given by column name, and keep the rest.

        The values last until a row is selected. None gives them up, for the selected row or else a typical one.
        """
        if cells is None:
            self._choose_row(self.selection.row)
        else:
            self._choose_row({**(self.current_row.cells if self.current_row else {}), **cells})

    def set_output(self, output: int) -> None:
        """Choose which of several numeric targets the views show."""
        self._output = output
        self.show(self.scene if self.is_preview else None, self.playback_frame)

    def sort(self, order: Order) -> None:
        """Set the order in which the views list the units."""
        self.order = order
        self.changed.emit()

    def set_pointer(self, x: Array | None) -> None:
        """Set the encoded row that is under the mouse, or None when the mouse leaves the map."""
        if x is not None or self.pointer is not None:
            self.pointer = x
            self.pointer_moved.emit()

    def set_readout(self, readout: Readout) -> None:
        """Set how the outputs are displayed, and redraw if that has changed."""
        if readout != self.readout:
            self.readout = readout
            self.changed.emit()

    def set_run(self, run: Run | None) -> None:
        """Follow the project's run. When it gets its score, the inputs take the order that the verdict gives them."""
        if run is not self._run:
            self._run = run
            if self._rank_inputs() and not self.is_preview:
                self.show(None)

    def show(self, preview: Scene | None, frame: PlaybackFrame | None = None) -> None:
        """Show a preview, or return to the project's own scene.

        Parameters
        ----------
        preview
            A scene of the same rows with another network, or None for the project's scene.
        frame
            The frame of playback that the preview was made from, if any.
        """
        self.is_preview = preview is not None
        self.playback_frame = frame
        self.pointer = None
        scene = preview or self.project_scene
        if scene:
            output = self._output if self._output < scene.y_true.shape[1] else 0
            if scene.output != output:
                scene = replace(scene, output=output)
        self.scene = scene

        axes = self._choose_axes()
        if not (scene and scene.axes):
            self.plane = None
        elif self.plane and self.plane.axes == axes:
            self.plane = self.plane.with_scene(scene)
        else:
            self.plane = Plane.from_scene(scene, axes, self.current_row)
        self.changed.emit()

    def show_new_scene(self) -> None:
        """Show `project_scene` after it has been replaced. The plane is rebuilt, since the rows may have changed."""
        self.plane = None
        self._rank_inputs()
        has_changed = self._update_current_row()
        self.show(None)
        if has_changed:
            self.current_row_changed.emit()

    def reset_choices(self) -> None:
        """Forget what was chosen for the previous document, such as the axes and the current row."""
        self._row_choice = None
        self._layer_choices = {}
        self.order = "auto"
        self._axis_targets = None
        self._output = 0

    def _rank_inputs(self) -> bool:
        """Rank the inputs of the project's scene by its run's score, if it has one. Return whether that was done."""
        scene, run = self.project_scene, self._run
        if scene and scene.units and run and run.score and run.model.network is scene.units.model.network:
            self.project_scene = scene.with_importances(run.score.importance_shares)
        return self.project_scene is not scene

    def _choose_row(self, choice: int | dict[str, Cell] | None) -> None:
        self._row_choice = choice
        if self._update_current_row():
            if self.plane and self.current_row:
                self.plane = self.plane.with_row(self.current_row)
            self.current_row_changed.emit()

    def _update_current_row(self) -> bool:
        """Find the current row in the project's scene, and return whether it has changed."""
        scene, choice, previous = self.project_scene, self._row_choice, self.current_row
        if not scene:
            self.current_row = None
            return previous is not None
        if isinstance(choice, int) and choice < len(scene.values):
            self.current_row = CurrentRow.from_table(scene, choice)
        elif isinstance(choice, dict):
            # The choice was made from the previous row, and finding a typical one is slow on a wide table.
            base = previous if previous and previous.fields is scene.fields else CurrentRow.typical(scene)
            self.current_row = base.with_cells(choice)
        else:
            self.current_row = CurrentRow.typical(scene)
        return not self.current_row.is_same(previous)

    def _choose_axes(self) -> tuple[int, ...]:
        """Return the previous axes if the target and their columns still exist, and otherwise the best two.

        The first network chooses again, and so does the first score, since it ranks the inputs as the verdict does.
        Neither does if the user has chosen the axes or is painting on them.
        """
        scene = self.scene
        if not scene:
            return ()
        axis_by_name = {scene.fields[axis].name: axis for axis in scene.axes}
        targets = scene.table.names("target")
        best_axes = tuple(scene.axes[:2])
        chooser, run = _Chooser.TABLE, self._run
        if scene.model and not self.is_preview:
            is_scored = run and run.score and not run.by_hand and run.model.network is scene.model.network
            chooser = _Chooser.SCORE if is_scored else _Chooser.NETWORK
        knows_better = chooser > self._axis_chooser
        self._axis_chooser = max(chooser, self._axis_chooser)
        if self._axis_targets == targets and (self.is_painting or not knows_better):
            names = self._axis_names
            if len(names) == 2 and set(names) <= set(axis_by_name):
                return tuple(axis_by_name[name] for name in names)
            if not names:  # The user chose the principal components.
                return () if scene.model and len(scene.axes) > 2 else best_axes
        self._axis_targets = targets if axis_by_name else None
        self._axis_names = [scene.fields[axis].name for axis in best_axes]
        self._axis_chooser = chooser
        return best_axes
