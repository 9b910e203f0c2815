"""The steps of the current run as a list. Choosing one shows it."""

from PySide6.QtGui import QShowEvent

from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Listing, having


class StepList(Listing):
    def __init__(self, studio: Studio, player: Player) -> None:
        super().__init__("Steps")
        having(self, allColumnsShowFocus=True)
        self._studio, self._player = studio, player
        self.itemSelectionChanged.connect(self._on_choice)
        player.listed.connect(self._refresh)
        player.moved.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        moments, recorded = self._player.moments, self._studio.recorded
        thinned = " (a long run keeps only some)" * bool(recorded and recorded.history.thinned)
        about = f"what happened{thinned}" if moments else "Press Step to go through a run of these settings."
        lines = ((str(i), moment.stage, moment.caption) for i, moment in enumerate(moments, start=1))
        self.fill(("step", "stage", about), lines)
        self._follow()

    def _follow(self) -> None:
        place = self._player.place
        if place is None:
            self.clearSelection()
        elif self.isVisible() and (item := self.topLevelItem(place)):
            self.setCurrentItem(item)

    def _on_choice(self) -> None:
        for item in self.selectedItems():
            if (place := self.indexOfTopLevelItem(item)) != self._player.place:
                self._player.go(place)
