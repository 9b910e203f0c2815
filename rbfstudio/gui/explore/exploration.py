"""The state that the parts of the Explore page share."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
from PySide6.QtCore import QObject, Signal

from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.current_row import Cell, CurrentRow
from rbfstudio.views.explore.remembered import Remembered, choose_name
from rbfstudio.views.scene import Scene
from rbfstudio.views.summary.inputs import find_notable_class

Layer = Literal["interval", "rows", "interactions"]
"""What the profiler can show besides its curves."""


class Exploration(QObject):
    """The model being explored, the inputs' settings and locks, and the chosen target or class.

    The settings are the window's current row. While the page is hidden, nothing here follows the project.

    Attributes
    ----------
    scene
        The scene whose model is explored, or None if no model fits the table.
    row
        The settings. During a drag it runs ahead of the current row, so that hidden views do not slow the drag.
    is_active, is_dragging
        Whether the page is on screen, and whether `row` is ahead.
    locked
        The names of the inputs that neither a drag nor the optimiser may move.
    output
        The index of the chosen target or class among `output_names`.
    hidden_layers
        The layers that the user has turned off.
    """

    model_changed = Signal()
    """The model, or the rows beside it, have changed."""
    settings_changed = Signal()
    """An input's value has changed. This is emitted for every frame of a drag."""
    locks_changed = Signal()
    layers_changed = Signal()
    output_changed = Signal()
    remembered_changed = Signal()

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self.studio = studio
        self.scene: Scene | None = None
        self.row: CurrentRow | None = None
        self.locked: frozenset[str] = frozenset()
        self.output = 0
        self.hidden_layers: set[Layer] = set()
        self.remembered: tuple[Remembered, ...] = ()
        self.is_active = self.is_dragging = False
        self._target: Target | None = None
        studio.opened.connect(self.unlock_all)
        studio.changed.connect(self._follow_remembered)
        studio.view_state.changed.connect(self._follow_scene)
        studio.view_state.current_row_changed.connect(self._follow_current_row)

    @property
    def model(self) -> Model | None:
        """The model that is explored."""
        return self.scene.model if self.scene else None

    @property
    def output_names(self) -> tuple[str, ...]:
        """The names of the targets, or of the classes."""
        return self.model.target.outputs if self.model else ()

    @property
    def settings(self) -> dict[str, Cell]:
        """Each input's value, by its column's name."""
        return self.row.cells if self.row else {}

    @property
    def fixed(self) -> dict[str, Cell]:
        """The values of the locked inputs."""
        fields = self.row.fields if self.row and self.locked else ()
        return self._read_cells([i for i, field in enumerate(fields) if field.name in self.locked])

    def set_active(self, is_active: bool) -> None:
        """Say whether the page is on screen. A hidden page lets go of a scene as soon as it is replaced."""
        self.is_active = is_active
        self._follow_scene()
        self._follow_current_row()

    def set_settings(self, cells: Mapping[str, Cell] | None) -> None:
        """Change some inputs, locked or not, and keep the others."""
        self.studio.view_state.set_current_row(cells)
        self._follow_current_row()

    def drag_to(self, values: Array) -> None:
        """Show a frame of a drag, given a value for each of the scene's fields. `end_drag` tells the other pages."""
        if self.row and not np.array_equal(values, self.row.values, equal_nan=True):
            self.row, self.is_dragging = CurrentRow(self.row.fields, values, "user"), True
            self.settings_changed.emit()

    def end_drag(self) -> None:
        """Make the settings the current row of every page."""
        if self.row and self.is_dragging and (current := self.studio.view_state.current_row):
            self.set_settings(self._read_cells(np.flatnonzero(self.row.values != current.values).tolist()))

    def reset_settings(self) -> None:
        """Move the inputs that are not locked back to the selected row, or to a typical one."""
        fixed = self.fixed
        self.set_settings(None)
        if fixed:
            self.set_settings(fixed)

    def set_locked(self, name: str, is_locked: bool) -> None:
        """Lock an input at its present value, or unlock it."""
        self._set_locks(self.locked | {name} if is_locked else self.locked - {name})

    def unlock_all(self) -> None:
        """Unlock every input."""
        self._set_locks(frozenset())

    def set_output(self, output: int) -> None:
        """Choose a target or a class."""
        if output != self.output:
            self.output = output
            self.output_changed.emit()

    def toggle_layer(self, layer: Layer) -> None:
        """Hide a layer of the profiler, or show it again."""
        self.hidden_layers ^= {layer}
        self.layers_changed.emit()

    def remember(self, name: str = "", cells: Mapping[str, Cell] | None = None) -> None:
        """Keep the present settings with the project, after changing any that `cells` gives."""
        if self.model:
            settings = self.settings | dict(cells or {})
            used = {field.name: settings[field.name] for field in self.model.encoder.used_fields}
            added = Remembered(choose_name(name, self.remembered), used)
            self.set_remembered("Remember settings", [*self.remembered, added])

    def set_remembered(self, description: str, remembered: Sequence[Remembered]) -> None:
        """Replace the remembered settings, as a step of undo named `description`."""
        self.studio.project.apply(description, replace(self.studio.state, remembered=tuple(remembered)))

    def _read_cells(self, indices: list[int]) -> dict[str, Cell]:
        """Return the settings of only these fields. Reading all those of a wide table would slow a drag."""
        row = self.row
        return CurrentRow(tuple(row.fields[i] for i in indices), row.values[indices], "user").cells if row else {}

    def _set_locks(self, locked: frozenset[str]) -> None:
        if locked != self.locked:
            self.locked = locked
            self.locks_changed.emit()

    def _follow_remembered(self) -> None:
        if self.studio.state.remembered != self.remembered:
            self.remembered = self.studio.state.remembered
            self.remembered_changed.emit()

    def _follow_scene(self) -> None:
        scene = self.studio.scene
        if scene is self.scene:
            return
        scene = scene if scene and scene.model and self.is_active and not self.studio.draft else None
        if scene is self.scene:
            return
        self.scene, self.row = scene, self.studio.view_state.current_row if scene else None
        self.is_dragging = False
        if model := self.model:
            if model.target != self._target:
                self._target = model.target
                self.output = _choose_output(model, self.row)
            self._set_locks(self.locked & {field.name for field in model.encoder.used_fields})
        self.model_changed.emit()

    def _follow_current_row(self) -> None:
        row = self.studio.view_state.current_row
        if self.is_active and self.scene and row and row is not self.row and row.fields is self.scene.fields:
            self.row, self.is_dragging = row, False
            self.settings_changed.emit()


def _choose_output(model: Model, row: CurrentRow | None) -> int:
    """Return the rarer of two classes, the predicted one of more, or else the first target."""
    if len(model.target.labels) == 2:
        return find_notable_class(model)
    if model.target.labels and row:
        with suppress(StudioError):  # The profiler reports it.
            return int(model.decide(model.compute_outputs_from_values(row.values[None]))[0])
    return 0
