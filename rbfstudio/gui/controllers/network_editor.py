"""Taking hold of the trained network. Each change is one step of undo; a drag shows its frames on the way."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from PySide6.QtCore import QObject

from rbfstudio.core.editing import unit_edits
from rbfstudio.core.network import Network
from rbfstudio.errors import StudioError, counted
from rbfstudio.evaluation.diagnostics import activity
from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.progress import Watch
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.plugin.types import Array
from rbfstudio.project.manual_edits import Change, ManualEdit
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Run
from rbfstudio.views.scene import Scene


class NetworkEditor(QObject):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self._work: ManualEdit | None = None
        self._frame: Callable[[Change], Scene] | None = None
        self._latest: Change | None = None
        self._frames: LatestRequest[Scene] = LatestRequest(
            studio, studio.view_state.show, self._fail, patience=math.inf
        )
        studio.changed.connect(self._on_change)
        studio.fitter.cancelled.connect(self.drop)

    @property
    def free(self) -> bool:
        """Whether there is a network on show that can be changed now."""
        studio, scene, model = self._studio, self._studio.view_state.scene, self._studio.state.model
        if not (model and scene and scene.model) or studio.view_state.moment or studio.fitter.busy:
            return False
        # Until a survey is done, the views show the former network, or the last frame of a drag.
        return scene.model.encoder is model.encoder and scene.model.network.units == model.network.units

    def grab(self, unit: int) -> None:
        work = self._work = ManualEdit(self._studio.state, self._studio.scene)
        follower = cache(lambda: work.follower(unit))
        self._frame, self._latest = lambda change: work.frame(follower()(change(work.model.network))), None

    def drag(self, change: Change) -> None:
        """`change` is from the network as it was grabbed. Frames that cannot be kept up with are skipped."""
        if self._frame:
            self._latest = change
            self._frames.ask(partial(self._frame, change))

    def release(self, description: str) -> None:
        if self._frame and self._latest and self.free:
            self._frame = None
            self._frames.cancel()
            self.edit(description, self._latest)
        elif self._frame:
            self.drop()

    def drop(self) -> None:
        """Give up the drag, or the solving that follows one."""
        work, self._work, self._frame = self._work, None, None
        self._frames.cancel()
        self._studio.fitter.cancel()
        if work and self._studio.view_state.passing:
            self._studio.view_state.show(None)

    def edit(
        self, description: str, change: Change, typed: bool | None = None, select: Selection | None = None
    ) -> None:
        """`typed` is whether the weights are now the user's own; unless it is given, they stay whose they were."""
        studio = self._studio
        if not self._may_edit():
            return
        work = self._work = ManualEdit(studio.state, studio.scene)

        def then(run: Run) -> None:
            self._work = None
            studio.succeeded.emit()
            studio.project.apply(description, replace(studio.state, run=run))
            studio.select(select or studio.selection)

        studio.fitter.start(lambda: Watch().follow(work.finish(change, typed)), then, self._fail)

    def add(self, centre: Array) -> None:
        if (scene := self._studio.view_state.scene) and scene.model:
            width = float(np.sqrt(scene.seen.var(axis=0).sum() / 2)) if len(scene.seen) else 0
            newest = Selection(unit=scene.model.network.units)
            self.edit("Add unit", lambda network: unit_edits.added(network, centre, width or 1), select=newest)

    def delete(self) -> None:
        if (unit := self._studio.view_state.unit) is not None:
            self.edit(
                "Delete unit",
                lambda network: unit_edits.keeping(network, np.delete(np.arange(network.units), unit)),
                select=Selection(),
            )

    def prune(self) -> None:
        studio, scene = self._studio, self._studio.view_state.scene

        def find() -> Array:
            if not (scene and scene.model and len(scene.values)):
                raise StudioError("The table has no rows to tell which units are idle.")
            network = scene.model.network
            return activity(network, scene.encoded(slice(None))).useful if network.units else np.empty(0, int)

        def then(useful: Array) -> None:
            idle = studio.state.model.network.units - len(useful) if studio.state.model else 0
            studio.told.emit(
                f"Pruned {counted(idle, 'idle unit')}." if idle else "No unit is idle: each matters to some row."
            )
            if idle:
                self.edit("Prune idle units", lambda network: unit_edits.keeping(network, useful))

        if self._may_edit():
            self._work = ManualEdit(studio.state)
            studio.fitter.start(find, then, self._fail)

    def type_weight(self, column: int, output: int, value: float) -> None:
        """From a column of the design to a shown output."""
        state = self._studio.state

        def typed(network: Network) -> Network:
            assert state.model
            weights = state.readout.with_weight(state.model.target, network.coefficients[column], output, value)
            return unit_edits.weighted(network, column, weights)

        self.edit("Type weight", typed, typed=True)

    def solve(self) -> None:
        self.edit("Solve weights", lambda network: network, typed=False)

    def _may_edit(self) -> bool:
        studio, scene = self._studio, self._studio.view_state.scene
        if self.free:
            return True
        if studio.view_state.moment:
            studio.failed.emit("Close the steps to edit the network.")
        elif scene and not scene.model and not studio.surveyor.busy:
            studio.failed.emit("There is no network for this table's target and columns. Train one to edit it.")
        else:
            studio.failed.emit("Wait for the last edit to finish, or press Stop.")
        return False

    def _on_change(self) -> None:
        work, state = self._work, self._studio.state
        if work and (work.state.run is not state.run or work.state.table is not state.table):
            self.drop()

    def _fail(self, message: str) -> None:
        self.drop()
        self._studio.failed.emit(message)
