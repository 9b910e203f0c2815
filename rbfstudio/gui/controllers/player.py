"""Playback of the steps that trained the current network, one frame at a time."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.project.state import Run
from rbfstudio.views.playback import PlaybackFrame, build_frames

_FIRST_FRAME_MS = 1300
"""How long the first frame of each stage is shown."""
_FRAMES_TO_DOUBLE_SPEED = 5
"""Playback speeds up within a stage, whose frames are alike. It is twice as fast after this many."""
_MIN_FRAME_MS = 30
"""The shortest time for which a frame is shown."""


class Player(QObject):
    """Plays, pauses and steps through the recorded training.

    Parameters
    ----------
    train
        Starts training as the Train button does. It is called when there is no up-to-date network to play back.

    Attributes
    ----------
    frames
        The frames of the recording. It is empty if there is no recording for the current table and settings.
    position
        The index of the frame that is shown, or None when the views show the finished network.
    moved
        Emitted when the position changes, or playback starts or stops.
    frames_changed
        Emitted when the list of frames is replaced.
    """

    moved = Signal()
    frames_changed = Signal()

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__(studio)
        self._studio, self._train = studio, train
        self.frames: list[PlaybackFrame] = []
        self.position: int | None = None
        self._recorded_run: Run | None = None
        self._awaiting_recording = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)
        studio.changed.connect(self._update_frames)
        studio.view_state.changed.connect(self._on_view_change)
        studio.failed.connect(self._stop_awaiting)
        studio.trainer.cancelled.connect(self._stop_awaiting)

    @property
    def playing(self) -> bool:
        """Whether the frames are advancing by themselves."""
        return self._timer.isActive()

    def seek(self, index: int) -> None:
        """Pause, and show the frame at `index`, or the nearest one that exists."""
        self._timer.stop()
        self._show_frame(index)

    def step(self, offset: int) -> None:
        """Move by `offset` frames.

        From the finished network, a step forwards goes to the first frame. If there is no recording for the current
        settings, a step forwards trains to make one.
        """
        if not self.frames:
            self._awaiting_recording = offset > 0
            if self._awaiting_recording:
                self._make_recording()
        elif self.position is None:
            self.seek(0 if offset > 0 else len(self.frames) - 2)
        else:
            self.seek(self.position + offset)

    def skip_stage(self, direction: int) -> None:
        """Go to the nearest first frame of a stage, forwards (`direction` 1) or backwards (-1), or else to that end."""
        stages = [frame.stage for frame in self.frames]
        stage_starts = [i for i, stage in enumerate(stages) if i == 0 or stage != stages[i - 1]]
        current = self.position or 0
        if direction > 0:
            self.seek(min((start for start in stage_starts if start > current), default=len(stages)))
        else:
            self.seek(max((start for start in stage_starts if start < current), default=0))

    def toggle(self) -> None:
        """Play or pause. At the last frame, play from the beginning."""
        if self.playing:
            self._timer.stop()
            self.moved.emit()
        elif not self.frames:
            self.step(1)
        elif self.position in (None, len(self.frames) - 1):
            self._play_from(0)
        else:
            self._advance()

    def close(self) -> None:
        """End playback, and show the finished network again."""
        self._timer.stop()
        if self.position is not None:
            self._studio.view_state.show(None)

    def _make_recording(self) -> None:
        """Train in order to record the steps, but never replace a network that was edited by hand."""
        studio, state = self._studio, self._studio.state
        if state.model and not state.outdated_reason:
            # With a callback, the network in use stays in the project.
            studio.train(self._on_recorded, is_scored=False)
        elif state.model and state.run and state.run.by_hand:
            studio.failed.emit(
                f"The {state.outdated_reason} changed since this network was edited by hand. Train first."
            )
        else:
            self._train()

    def _advance(self) -> None:
        self._play_from((self.position or 0) + 1)

    def _play_from(self, index: int) -> None:
        """Show the frame at `index`, and schedule the next one."""
        if index + 1 < len(self.frames):
            stage = self.frames[index].stage
            earlier_in_stage = sum(frame.stage == stage for frame in self.frames[:index])
            speed = 1 + earlier_in_stage / _FRAMES_TO_DOUBLE_SPEED
            self._timer.start(max(_MIN_FRAME_MS, round(_FIRST_FRAME_MS / speed)))
        self._show_frame(index)

    def _show_frame(self, index: int) -> None:
        """Put the frame at `index`, or the nearest one, into the views."""
        studio, scene = self._studio, self._studio.scene
        if self.frames and scene and scene.model and not studio.scene_worker.busy:
            self.position = min(max(index, 0), len(self.frames) - 1)
            frame = self.frames[self.position]
            studio.view_state.show(frame.to_scene(scene), frame)
        self.moved.emit()

    def _update_frames(self) -> None:
        """List the frames of the latest recording, if it was made with the current table and settings."""
        state, recording = self._studio.state, self._studio.recording
        run = None
        if recording and state.run and not state.outdated_reason:
            is_current = recording.state.table is state.table and state.changed_since(recording.state) != "settings"
            run = recording.result if is_current else None
        if run is not self._recorded_run:
            self.close()
            self.frames = build_frames(recording.history.steps, run.model) if recording and run else []
            self._recorded_run = run
            self.frames_changed.emit()

    def _on_recorded(self, _run: Run) -> None:
        self._update_frames()
        self._on_view_change()

    def _on_view_change(self) -> None:
        """Stop if something else has taken over the views, and show the first frame of an awaited recording."""
        studio = self._studio
        if self.position is not None and not studio.view_state.playback_frame:
            self._timer.stop()
            self.position = None
            self.moved.emit()
        # The frames are there as soon as the network is, while the trainer is still busy with its score.
        is_recording = studio.trainer.busy and not self.frames
        if self._awaiting_recording and not (is_recording or studio.scene_worker.busy):
            self._awaiting_recording = False
            self.seek(0)

    def _stop_awaiting(self) -> None:
        self._awaiting_recording = False
