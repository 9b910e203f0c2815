"""Editing the trained network by hand. Each edit is one undo step, and a drag shows previews until it ends."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from PySide6.QtCore import QObject

from rbfstudio.core.editing import unit_edits
from rbfstudio.core.network import Network
from rbfstudio.errors import StudioError, counted
from rbfstudio.evaluation.diagnostics import measure_unit_activity
from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.progress import JobProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.plugin.types import Array
from rbfstudio.project.manual_edits import ManualEdit, NetworkChange
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Run
from rbfstudio.views.scene import Scene


class NetworkEditor(QObject):
    """Moves, adds, deletes and reweights the units of the project's network, and refits it in the background."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self._active_edit: ManualEdit | None = None
        # This is set only during a drag.
        self._build_preview: Callable[[NetworkChange], Scene] | None = None
        self._latest_change: NetworkChange | None = None
        self._previews: LatestRequest[Scene] = LatestRequest(
            studio, studio.view_state.show, self._on_error, max_wait=math.inf
        )
        studio.changed.connect(self._cancel_if_outdated)
        studio.refit_worker.cancelled.connect(self.cancel_edit)

    @property
    def can_edit(self) -> bool:
        """Whether the views show a network that can be edited now."""
        studio = self._studio
        scene, model = studio.view_state.scene, studio.state.model
        if not (model and scene and scene.model) or studio.view_state.playback_frame or studio.refit_worker.busy:
            return False
        # Until the new scene is built, the views show the previous network, or the last preview of a drag.
        return scene.model.encoder is model.encoder and scene.model.network.units == model.network.units

    def begin_drag(self, unit: int) -> None:
        """Begin to drag the unit with this index."""
        manual_edit = ManualEdit(self._studio.state, self._studio.scene)
        # The solver is prepared lazily, so that this happens in the background job of the first preview.
        get_solver = cache(lambda: manual_edit.make_drag_refitter(unit))

        def build_preview(change: NetworkChange) -> Scene:
            solve_weights = get_solver()
            changed = change(manual_edit.model.network)
            return manual_edit.preview(solve_weights(changed))

        self._active_edit = manual_edit
        self._build_preview = build_preview
        self._latest_change = None

    def drag(self, change: NetworkChange) -> None:
        """Preview `change`, applied to the network as it was when the drag began. Previews that lag are skipped."""
        if self._build_preview:
            self._latest_change = change
            self._previews.request(partial(self._build_preview, change))

    def end_drag(self, description: str) -> None:
        """End the drag, and apply its latest change as an undo step named `description`."""
        if self._build_preview and self._latest_change and self.can_edit:
            self._build_preview = None
            self._previews.cancel()
            self.edit(description, self._latest_change)
        elif self._build_preview:
            self.cancel_edit()

    def cancel_edit(self) -> None:
        """Cancel the drag, or the refit that follows an edit."""
        was_editing = self._active_edit is not None
        self._active_edit = self._build_preview = None
        self._previews.cancel()
        self._studio.refit_worker.cancel()
        if was_editing and self._studio.view_state.is_preview:
            self._studio.view_state.show(None)

    def edit(
        self, description: str, change: NetworkChange, typed: bool | None = None, select: Selection | None = None
    ) -> None:
        """Change the network, refit it in the background, and record the result as one undo step.

        Parameters
        ----------
        description
            The name of the undo step.
        change
            Takes the current network and returns the edited one.
        typed
            True keeps the weights as the user set them, and False solves for them again. None solves for them unless
            the user has typed a weight before.
        select
            What to select afterwards. By default the selection stays.
        """
        studio = self._studio
        if not self._check_editable():
            return
        manual_edit = self._active_edit = ManualEdit(studio.state, studio.scene)

        def on_done(run: Run) -> None:
            self._active_edit = None
            studio.succeeded.emit()
            studio.project.apply(description, replace(studio.state, run=run))
            studio.select(select or studio.selection)

        studio.refit_worker.start(
            lambda: JobProgress().follow(manual_edit.finish(change, typed)), on_done, self._on_error
        )

    def add_unit(self, centre: Array) -> None:
        """Add a unit at `centre`, which is in the model's encoded inputs, and select it."""
        scene = self._studio.view_state.scene
        if scene and scene.model:
            width = float(np.sqrt(scene.plotted_inputs.var(axis=0).sum() / 2)) if len(scene.plotted_inputs) else 0
            new_unit = Selection(unit=unit_edits.number_new_unit(scene.model.network, centre))
            self.edit("Add unit", lambda network: unit_edits.add_unit(network, centre, width or 1), select=new_unit)

    def delete_unit(self) -> None:
        """Delete the selected unit, if there is one."""
        unit = self._studio.view_state.unit
        if unit is None:
            return

        def without_unit(network: Network) -> Network:
            return unit_edits.keep_units(network, np.delete(np.arange(network.units), unit))

        self.edit("Delete unit", without_unit, select=Selection())

    def prune(self) -> None:
        """Delete the idle units, which have almost no effect on any row, and tell the user how many there were."""
        studio, scene = self._studio, self._studio.view_state.scene

        def find_useful_units() -> Array:
            if not (scene and scene.model and len(scene.values)):
                raise StudioError("The table has no rows, so there is no way to tell which units are idle.")
            network = scene.model.network
            if not network.units:
                return np.empty(0, int)
            return measure_unit_activity(network, scene.encode_rows(slice(None))).useful_units

        def on_done(useful: Array) -> None:
            model = studio.state.model
            idle_count = model.network.units - len(useful) if model else 0
            if idle_count:
                studio.notified.emit(f"Pruned {counted(idle_count, 'idle unit')}.")
                self.edit("Prune idle units", lambda network: unit_edits.keep_units(network, useful))
            else:
                studio.notified.emit("No unit is idle: each one affects at least one row.")

        if self._check_editable():
            self._active_edit = ManualEdit(studio.state)
            studio.refit_worker.start(find_useful_units, on_done, self._on_error)

    def set_weight(self, column: int, output: int, value: float) -> None:
        """Set the weight from a `column` of the design matrix to an `output`, numbered as the views show them."""
        state = self._studio.state

        def with_new_weight(network: Network) -> Network:
            assert state.model
            weights = state.readout.with_weight(state.model.target, network.coefficients[column], output, value)
            return unit_edits.set_weights(network, column, weights)

        self.edit("Type weight", with_new_weight, typed=True)

    def solve(self) -> None:
        """Solve for the weights again, replacing any that the user typed."""
        self.edit("Solve weights", lambda network: network, typed=False)

    def _check_editable(self) -> bool:
        """Return whether the network can be edited now. If it cannot, tell the user why."""
        studio, scene = self._studio, self._studio.view_state.scene
        if self.can_edit:
            return True
        if studio.view_state.playback_frame:
            studio.failed.emit("The network cannot be edited during playback. Choose Network › Close the Steps first.")
        elif scene and not scene.model and not studio.scene_worker.busy:
            studio.failed.emit("There is no network for this table's target and columns. Train one to edit it.")
        else:
            studio.failed.emit("Wait for the last edit to finish, or press Stop.")
        return False

    def _cancel_if_outdated(self) -> None:
        """Cancel the edit in progress if the network or the table that it began with has been replaced."""
        manual_edit, state = self._active_edit, self._studio.state
        if manual_edit and (manual_edit.state.model is not state.model or manual_edit.state.table is not state.table):
            self.cancel_edit()

    def _on_error(self, message: str) -> None:
        self.cancel_edit()
        self._studio.failed.emit(message)
