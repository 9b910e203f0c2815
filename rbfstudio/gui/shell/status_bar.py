"""The status bar, which shows the score or the progress of the work that is running."""

from PySide6.QtWidgets import QProgressBar, QStatusBar, QToolButton

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, label, with_properties
from rbfstudio.project.state import Run, format_outdated_warning


class StatusBar(QStatusBar):
    """One line of status, with a progress bar during training, and chips for an outdated score and for diagnoses."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(sizeGripEnabled=False)
        self._studio = studio
        self.bar = with_properties(
            QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress", visible=False
        )
        self.bar.setFixedWidth(180)
        self.outdated = label(role="chip")
        self.text = ElidedLabel()
        self.diagnoses_button = with_properties(QToolButton(), toolTip="Show what looks wrong, and how to fix it")
        self.diagnoses_button.setProperty("role", "chip")
        self.setContentsMargins(8, 0, 8, 2)
        self.addWidget(self.bar)
        self.addWidget(self.outdated)
        self.addWidget(self.diagnoses_button)
        self.addWidget(self.text, 1)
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
        self.outdated.setText(format_outdated_warning(studio.state.outdated_reason))
        self.outdated.setVisible(bool(self.outdated.text()) and not progress)
        diagnosis_count = len(run.diagnoses) if run and not progress else 0
        self.diagnoses_button.setText(counted(diagnosis_count, "diagnosis", "diagnoses"))
        self.diagnoses_button.setVisible(diagnosis_count > 0)
        self.text.setText(progress.caption if progress else self._describe_status())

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
            return "Stepping through the run."
        if studio.view_state.is_preview:
            return "Release the mouse to keep the change, or press Escape to cancel it."
        if studio.state.run:
            return _summarise_run(studio.state.run)
        return "Choose the column to predict, and press Train."


def _summarise_run(run: Run) -> str:
    """Return a run's score, its number of units and, if it was timed, its duration."""
    parts = [str(run.score or "Not scored"), counted(run.model.network.units, "unit")]
    if run.seconds:
        parts.append(f"{run.seconds:.2g} s" if run.seconds < 10 else f"{run.seconds:.0f} s")
    return " · ".join(parts)
