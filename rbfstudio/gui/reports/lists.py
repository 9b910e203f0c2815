"""The tabs that are plain lists: steps and plugins."""

from PySide6.QtWidgets import QHeaderView

from rbfstudio.gui.progress import Progress
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Listing


def hug(listing: Listing) -> None:
    """Give each column no more room than it needs, for a list that shares the dock's width."""
    listing.header().setStretchLastSection(False)
    listing.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)


class Steps(Listing):
    """What the latest training did."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Steps")
        self._studio = studio
        self._listed: Progress | None = None
        studio.trainer.ticked.connect(self._refresh)
        studio.opened.connect(self._refresh)

    def _refresh(self) -> None:
        progress = None if self._studio.trainer.busy else self._studio.progress
        if progress is not self._listed:
            self._listed = progress
            self.fill(("stage", "step"), progress.log.copy() if progress else ())
