"""The button that starts a search in the background, and stops it."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from rbfstudio.gui.controllers.progress import JobProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.goal.parts import Message, make_button
from rbfstudio.gui.widgets.basic import column, with_properties
from rbfstudio.plugin.step import Steps

T = TypeVar("T")


class SearchButton(QWidget):
    """A button that reads Stop while its search runs, above the search's progress and any error."""

    requested = Signal()

    def __init__(self, studio: Studio, text: str) -> None:
        super().__init__()
        self._studio, self._text = studio, text
        self._progress: JobProgress | None = None
        self.button, self.error = make_button(text, "primary"), Message()
        self.bar = with_properties(QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress")
        policy = self.bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        with_properties(self.bar, sizePolicy=policy, visible=False)
        self.setLayout(column(self.button, self.bar, self.error, spacing=2))
        self.button.clicked.connect(lambda: self.cancel() if self.is_running else self.requested.emit())
        studio.search_worker.ticked.connect(self._refresh)

    @property
    def is_running(self) -> bool:
        """Whether the search that is running was started here."""
        return self._studio.search_worker.busy and self._studio.search_progress is self._progress

    def start(self, make_steps: Callable[[], Steps[T]], on_done: Callable[[T], object]) -> None:
        """Run the steps in the background, in place of any other search, and pass their result to `on_done`."""
        self.error.display("")
        self._studio.search_progress = self._progress = progress = JobProgress()
        self._studio.search_worker.start(lambda: progress.follow(make_steps()), on_done, self.error.display)

    def cancel(self) -> None:
        """Stop this button's search, and clear its error."""
        self.error.display("")
        if self.is_running:
            self._studio.search_worker.cancel()

    def _refresh(self) -> None:
        self.button.setText("Stop" if self.is_running else self._text)
        self.bar.setVisible(self.is_running)
        if self._progress:
            self.bar.setValue(round(self.bar.maximum() * self._progress.fraction_done))
