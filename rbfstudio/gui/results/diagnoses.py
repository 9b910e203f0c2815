"""The Diagnoses tab."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QPushButton, QScrollArea

from rbfstudio.evaluation.diagnoses import Diagnosis
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import card, column, escape_html, label, row, with_properties
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.project.state import Run

_NO_PROBLEMS = "Nothing looks wrong with the widths, the units, the weights, the inputs or the fit."
_NOT_TRAINED = "Train a network, and any problems with it will be listed here."


class DiagnosesPanel(QScrollArea):
    """The problems found in the current run, each with a button that applies its fix and trains again."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        with_properties(self, accessibleName="Diagnoses", widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self._studio, self._train = studio, train
        self.buttons: dict[str, QPushButton] = {}
        self._show_run(None)
        studio.changed.connect(self._refresh)
        studio.trainer.ticked.connect(self._refresh)

    def _refresh(self) -> None:
        """Show the current run's diagnoses, and enable their fixes if these still apply."""
        state = self._studio.state
        if state.run is not self._run:
            self._show_run(state.run)
        self.outdated.display(state.outdated_reason)
        # A fix applies only to the recipe and the table that were diagnosed.
        for button in self.buttons.values():
            button.setEnabled(not (state.outdated_reason or self._studio.trainer.busy))

    def _show_run(self, run: Run | None) -> None:
        """Build a line for each of the run's diagnoses."""
        self._run, self.buttons = run, {}
        lines = [self._build_line(diagnosis) for diagnosis in run.diagnoses] if run else []
        if not lines:
            placeholder = _NO_PROBLEMS if run and run.score else _NOT_TRAINED
            lines = [row(label(placeholder, "hint", wrap=True))]
        self.outdated = OutdatedMark(self)
        self.setWidget(card(column(self.outdated, *lines, None, margins=(12, 10, 12, 6), spacing=10)))

    def _build_line(self, diagnosis: Diagnosis) -> QLayout:
        """Lay out one diagnosis, with a button if it has an automatic fix."""
        if not (diagnosis.settings or diagnosis.ignore):
            return row(label(str(diagnosis), wrap=True))
        text = self.fontMetrics().elidedText(diagnosis.fix, Qt.TextElideMode.ElideRight, 300).replace("&", "&&")
        button = self.buttons[diagnosis.name] = with_properties(
            QPushButton(text), toolTip=escape_html(diagnosis.advice)
        )
        button.clicked.connect(partial(self._apply_fix, diagnosis))
        line = row(label(diagnosis.finding, wrap=True), button, spacing=16)
        line.setStretch(0, 1)
        return line

    def _apply_fix(self, diagnosis: Diagnosis) -> None:
        if self._studio.attempt(lambda: self._studio.project.apply_fix(diagnosis)):
            self._train()
