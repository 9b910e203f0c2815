"""The problems that were found in the current run, above its plots."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from rbfstudio.evaluation.diagnoses import Diagnosis
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.text import selectable_label
from rbfstudio.gui.widgets.basic import column, escape_html, row, with_properties

_MAX_BUTTON_CHARACTERS = 50


class DiagnosesPanel(QWidget):
    """A line for each problem, with a button that applies its fix and trains again. With none, it takes no room."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Diagnoses")
        self._studio, self._train = studio, train
        self.buttons: dict[str, QPushButton] = {}
        self._diagnoses: tuple[Diagnosis, ...] = ()
        self._lines: list[QFrame] = []
        self._layout = column(spacing=4)
        self.setLayout(self._layout)
        studio.changed.connect(self._refresh)
        studio.trainer.ticked.connect(self._refresh)

    def _refresh(self) -> None:
        """Show the current run's diagnoses, and enable their fixes if these still apply."""
        state = self._studio.state
        diagnoses = state.run.diagnoses if state.run else ()
        if diagnoses != self._diagnoses:
            self._diagnoses, self.buttons = diagnoses, {}
            for line in self._lines:
                line.hide()
                line.deleteLater()
            self._lines = [self._build_line(diagnosis) for diagnosis in diagnoses]
            for line in self._lines:
                self._layout.addWidget(line)
        self.setVisible(bool(diagnoses))
        # A fix applies only to the recipe and the table that were diagnosed.
        for button in self.buttons.values():
            button.setEnabled(not (state.outdated_reason or self._studio.trainer.busy))

    def _build_line(self, diagnosis: Diagnosis) -> QFrame:
        """Lay out one diagnosis, with a button if it has an automatic fix."""
        has_fix = diagnosis.settings or diagnosis.ignore
        layout = row(
            selectable_label(diagnosis.finding if has_fix else str(diagnosis)), margins=(12, 6, 8, 6), spacing=16
        )
        layout.setStretch(0, 1)
        if has_fix:
            metrics = self.fontMetrics()
            width = _MAX_BUTTON_CHARACTERS * metrics.averageCharWidth()
            text = metrics.elidedText(diagnosis.fix, Qt.TextElideMode.ElideRight, width).replace("&", "&&")
            tooltip = escape_html(f"{diagnosis.advice} Then train again.")
            button = self.buttons[diagnosis.name] = with_properties(QPushButton(text), toolTip=tooltip)
            button.clicked.connect(partial(self._apply_fix, diagnosis))
            layout.addWidget(button)
        line = with_properties(QFrame(), layout=layout)
        line.setProperty("role", "diagnosis")
        return line

    def _apply_fix(self, diagnosis: Diagnosis) -> None:
        if self._studio.attempt(lambda: self._studio.project.apply_fix(diagnosis)):
            self._train()
