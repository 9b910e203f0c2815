"""The status bar, which shows the score or the progress of the work that is running."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QToolButton, QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, label, row, with_properties
from rbfstudio.project.state import Run, format_outdated_warning


class StatusBar(QStatusBar):
    """One line of status, with a progress bar during training, and the ways to the results and the diagnoses."""

    def __init__(self, studio: Studio, navigator: Navigator) -> None:
        super().__init__(sizeGripEnabled=False)
        self._studio, self._navigator = studio, navigator
        self.bar = with_properties(
            QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress", visible=False
        )
        self.bar.setFixedWidth(180)
        self.outdated = label(role="chip")
        self.text = ElidedLabel()
        self.diagnoses_button = with_properties(QToolButton(), toolTip="Show what looks wrong, and how to fix it")
        self.diagnoses_button.setProperty("role", "chip")
        self.setContentsMargins(8, 0, 8, 2)
        self.results_button = with_properties(
            QToolButton(), text="See the results", toolTip="Can the model be trusted? (Ctrl+J)"
        )
        self.results_button.setProperty("role", "link")
        self.results_button.setCursor(Qt.CursorShape.PointingHandCursor)
        self.text.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        line = row(self.bar, self.outdated, self.text, self.results_button, None, self.diagnoses_button, spacing=8)
        self.addWidget(with_properties(QWidget(), layout=line), 1)
        # The buttons come and go, and the pages above must not move when they do.
        studio.theme_changed.connect(lambda: self.text.setMinimumHeight(self.results_button.sizeHint().height()))
        navigator.changed.connect(self._refresh)
        studio.changed.connect(self._refresh)
        studio.view_state.changed.connect(self._refresh)
        for worker in (studio.trainer, studio.refit_worker, studio.reader, studio.writer):
            worker.ticked.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        """Show the training's progress, or else the status, the count of diagnoses and what is out of date."""
        studio, run = self._studio, self._studio.state.run
        progress = studio.progress if studio.trainer.busy else None
        if progress:
            self.bar.setValue(round(self.bar.maximum() * progress.fraction_done))
        self.bar.setVisible(bool(progress))
        self.outdated.setText(format_outdated_warning(studio.state.score_outdated_reason))
        self.outdated.setVisible(bool(self.outdated.text()) and not progress)
        diagnosis_count = len(run.diagnoses) if run and not progress else 0
        self.diagnoses_button.setText(counted(diagnosis_count, "diagnosis", "diagnoses"))
        self.diagnoses_button.setVisible(diagnosis_count > 0)
        self.results_button.setVisible(bool(run) and not progress and not self._navigator.is_on("Results"))
        if not progress:
            self.text.setText(self._describe_status())
        elif studio.is_scoring:
            self.text.setText("The network is ready. Scoring it on held-out rows…")
        elif studio.draft:
            self.text.setText(f"Showing an early network while training goes on. {progress.caption}")
        else:
            self.text.setText(progress.caption)

    def _describe_status(self) -> str:
        """Return the text to show when no training is running."""
        studio = self._studio
        if studio.reader.busy:
            return "Reading…"
        if studio.writer.busy:
            return "Saving…"
        if studio.refit_worker.busy:
            return "Solving for the weights…"
        if studio.live_status:
            return studio.live_status
        # The score is not shown beside a preview, since it belongs to another network.
        if studio.view_state.is_preview and studio.view_state.playback_frame:
            return "Stepping through the training. The views show the network as it was at this step."
        if studio.view_state.is_preview:
            return "Release the mouse to keep the change, or press Escape to cancel it."
        if studio.state.run:
            return _summarise_run(studio.state.run)
        table = studio.state.table
        if len(table) and (targets := table.names("target")) and not table.frame[targets[0]].count():
            return "The rows await their results. Enter some, and press Train."
        return "Check the target, which is the column to predict, and press Train."


def _summarise_run(run: Run) -> str:
    """Return a run's score in a few words, and its number of units."""
    return f"{run.verdict.brief} · {counted(run.model.network.units, 'unit')}"
