"""Playing the current run back, a moment at a time."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.project.state import Run
from rbfstudio.views.playback import PlaybackFrame, moments


class Player(QObject):
    """`place` is that of the moment on show, or None when the views show the finished network."""

    moved = Signal()
    listed = Signal()

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__(studio)
        self._studio, self._train = studio, train
        self.moments: list[PlaybackFrame] = []
        self.place: int | None = None
        self._of: Run | None = None
        self._waiting = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)
        studio.changed.connect(self._on_change)
        studio.view_state.changed.connect(self._on_sight)
        studio.failed.connect(self._give_up)
        studio.trainer.cancelled.connect(self._give_up)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def go(self, place: int) -> None:
        self._timer.stop()
        self._show(place)

    def step(self, by: int) -> None:
        """From the finished network, forwards is to the beginning. With no record of these settings, it makes one."""
        if not self.moments:
            self._waiting = by > 0
            if self._waiting:
                self._make_record()
        elif self.place is None:
            self.go(0 if by > 0 else len(self.moments) - 2)
        else:
            self.go(self.place + by)

    def _make_record(self) -> None:
        studio, state = self._studio, self._studio.state
        if state.model and not state.outdated:
            studio.train(self._on_record)  # The network in use, which may have been edited by hand, stays.
        elif state.model and state.run and state.run.by_hand:
            studio.failed.emit(f"The {state.outdated} changed since this network was edited by hand. Train first.")
        else:
            self._train()

    def skip(self, by: int) -> None:
        """To where the next stage begins, or back to where this or the former one does."""
        stages, place = [moment.stage for moment in self.moments], self.place or 0
        starts = [i for i, stage in enumerate(stages) if not i or stage != stages[i - 1]]
        beyond = [start for start in starts[::by] if (start - place) * by > 0]
        self.go(beyond[0] if beyond else len(stages) * by)

    def toggle(self) -> None:
        if self.playing:
            self._timer.stop()
            self.moved.emit()
        elif self.moments:
            self._play_from(0 if self.place in (None, len(self.moments) - 1) else (self.place or 0) + 1)
        else:
            self.step(1)

    def close(self) -> None:
        self._timer.stop()
        if self.place is not None:
            self._studio.view_state.show(None)

    def _advance(self) -> None:
        self._play_from((self.place or 0) + 1)

    def _play_from(self, place: int) -> None:
        if place + 1 < len(self.moments):
            # A long stretch of like moments gathers speed.
            stage = self.moments[place].stage
            alike = sum(moment.stage == stage for moment in self.moments[:place])
            self._timer.start(max(30, round(1300 / (1 + alike / 5))))
        self._show(place)

    def _show(self, place: int) -> None:
        studio, scene = self._studio, self._studio.scene
        if self.moments and scene and scene.model and not studio.surveyor.busy:
            self.place = min(max(place, 0), len(self.moments) - 1)
            moment = self.moments[self.place]
            studio.view_state.show(moment.scene(scene), moment)
        self.moved.emit()

    def _on_change(self) -> None:
        state, recorded, run = self._studio.state, self._studio.recorded, None
        if recorded and state.run and not state.outdated and recorded.state.table is state.table:
            run = recorded.result if recorded.state.recipe == state.recipe else None
        if run is not self._of:
            self.close()
            self._of, self.moments = run, moments(recorded.history.steps, run.model) if recorded and run else []
            self.listed.emit()

    def _on_record(self, _run: Run) -> None:
        self._on_change()
        self._on_sight()

    def _on_sight(self) -> None:
        studio = self._studio
        if self.place is not None and not studio.view_state.moment:  # Something else has taken the views over.
            self._timer.stop()
            self.place = None
            self.moved.emit()
        if self._waiting and not (studio.trainer.busy or studio.surveyor.busy):
            self._waiting = False
            self.go(0)

    def _give_up(self) -> None:
        self._waiting = False
