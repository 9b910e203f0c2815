"""The status bar: the score, or how far training has come."""

from PySide6.QtWidgets import QProgressBar, QStatusBar, QToolButton

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Line, having, label
from rbfstudio.project.state import out_of_date


class StatusBar(QStatusBar):
    def __init__(self, studio: Studio) -> None:
        super().__init__(sizeGripEnabled=False)
        self._studio = studio
        self.bar = having(QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress", visible=False)
        self.bar.setFixedWidth(180)
        self.outdated = label(role="chip")
        self.text = Line()
        self.diagnosed = having(QToolButton(), toolTip="Show what looks wrong, and how to fix it")
        self.diagnosed.setProperty("role", "chip")
        self.setContentsMargins(8, 0, 8, 2)
        self.addWidget(self.bar)
        self.addWidget(self.outdated)
        self.addWidget(self.diagnosed)
        self.addWidget(self.text, 1)
        studio.changed.connect(self._refresh)
        studio.view_state.changed.connect(self._refresh)
        for worker in (studio.trainer, studio.fitter, studio.reader, studio.writer):
            worker.ticked.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        studio, run = self._studio, self._studio.state.run
        progress = studio.progress if studio.trainer.busy else None
        if progress:
            self.bar.setValue(round(1000 * progress.share))
            text = progress.caption
        elif studio.reader.busy or studio.writer.busy:
            text = "Reading…" if studio.reader.busy else "Saving…"
        elif studio.fitter.busy or studio.waiting:
            text = "Finding the weights…" if studio.fitter.busy else studio.waiting
        elif studio.view_state.passing:  # The score is not that of the network on show.
            text = (
                "Stepping through the run."
                if studio.view_state.moment
                else "Let go to keep the change; Escape gives it up."
            )
        elif run:
            parts = [str(run.score or "Not scored"), counted(run.model.network.units, "unit")]
            text = " · ".join(
                [*parts, f"{run.seconds:.2g} s" if run.seconds < 10 else f"{run.seconds:.0f} s"][
                    : 3 if run.seconds else 2
                ]
            )
        else:
            text = "Choose the column to predict, and press Train."
        self.bar.setVisible(bool(progress))
        self.outdated.setText(out_of_date(studio.state.outdated))
        self.outdated.setVisible(bool(self.outdated.text()) and not progress)
        found = len(run.diagnoses) if run and not progress else 0
        self.diagnosed.setText(counted(found, "diagnosis", "diagnoses"))
        self.diagnosed.setVisible(bool(found))
        self.text.setText(text)
