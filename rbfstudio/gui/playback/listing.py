"""The Steps pane of the Build page."""

from PySide6.QtGui import QShowEvent

from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import TextTable, with_properties


class StepList(TextTable):
    """A list of the current run's training steps. Selecting one shows it in the views."""

    def __init__(self, studio: Studio, player: Player) -> None:
        super().__init__("Steps")
        with_properties(self, allColumnsShowFocus=True)
        self._studio, self._player = studio, player
        self.itemSelectionChanged.connect(self._go_to_selected_step)
        player.frames_changed.connect(self._refresh)
        player.moved.connect(self._select_current_step)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        """List the steps of the run, if this pane is visible."""
        if not self.isVisible():
            return
        frames, recording = self._player.frames, self._studio.recording
        if not frames:
            heading = "Press Step to go through the training."
        elif recording and recording.history.is_thinned:
            heading = "what happened (some steps left out)"
        else:
            heading = "what happened"
        self.fill(("step", heading), ((str(i), frame.caption) for i, frame in enumerate(frames, start=1)))
        self.setColumnWidth(0, self.fontMetrics().horizontalAdvance("00000"))
        self._select_current_step()

    def _select_current_step(self) -> None:
        index = self._player.position
        if index is None:
            self.clearSelection()
        elif self.isVisible() and (item := self.topLevelItem(index)):
            self.setCurrentItem(item)

    def _go_to_selected_step(self) -> None:
        for item in self.selectedItems():
            index = self.indexOfTopLevelItem(item)
            if index != self._player.position:
                self._player.seek(index)
