"""The Sweep and Compare sections, which score several models on the same split."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QProgressBar, QPushButton, QWidget

from rbfstudio.evaluation.baselines import run_comparison
from rbfstudio.evaluation.sweep import run_sweep, suggest_sweeps, vary_recipe
from rbfstudio.evaluation.trials import Trials
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.progress import JobProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.text import Placeholder, scale_font, selectable_label
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, TextTable, column, label, row, with_properties
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.gui.widgets.plot_card import PlotCard
from rbfstudio.plugin.step import Steps
from rbfstudio.project.state import State, Study, StudyKind
from rbfstudio.views.charts import Chart, build_trials_chart

Work = Callable[[State], Steps[Trials]]

_CONCLUSION_SCALE, _MAX_PARAGRAPHS = 1.15, 4
_PLOT_ROOM, _MIN_LINES = 350, 3
"""The pixels that the controls and the plot need above the list, and the fewest lines that the list then shows."""


class _StudyPanel(QFrame):
    """A button that starts and stops a study, with a list and a plot of its trials, which the project keeps.

    Parameters
    ----------
    kind
        The name under which the project keeps the study.
    name
        The text of the tab and of the button.
    heading, text
        What is shown until there are results.
    prepare_work
        Reads the controls, in the GUI thread, and returns the function that the worker runs.
    controls
        Widgets to put before the button.
    """

    def __init__(
        self,
        studio: Studio,
        kind: StudyKind,
        name: str,
        heading: str,
        text: str,
        prepare_work: Callable[[], Work],
        *controls: QWidget,
    ) -> None:
        super().__init__()
        self._studio, self._kind, self._prepare_work = studio, kind, prepare_work
        self._worker = Worker(studio, studio.failed.emit)
        self.setAccessibleName(name)
        self.view: PlotCard | None = None
        self._running: tuple[JobProgress, State] | None = None
        self._drawn: tuple[object, ...] = ()
        self.placeholder, self.button = Placeholder(heading, text), QPushButton(name)
        self.button.setProperty("role", "lead")
        self.conclusion, self._status = selectable_label(), ElidedLabel("hint")
        self.listing = with_properties(TextTable(f"{name}: scores"), allColumnsShowFocus=True)
        self._progress_bar = with_properties(
            QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress", fixedWidth=160
        )
        self.outdated = with_properties(OutdatedMark(self), wordWrap=False)
        self._summary = column(self.conclusion, None, spacing=12)
        self._columns = row(self._summary, spacing=36)
        self._columns.setStretch(0, 1)
        results = column(self._columns, self.listing, spacing=8)
        results.setStretch(0, 1)
        self._results = with_properties(QWidget(), layout=results)
        self._controls = with_properties(QWidget(), layout=row(*controls, self.button, spacing=8))
        self._bar = row(self.outdated, self._progress_bar, self._status, spacing=12)
        self._bar.setStretchFactor(self._status, 1)
        layout = column(self._bar, self._results, self.placeholder, margins=(18, 12, 18, 8), spacing=12)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.button.clicked.connect(lambda: studio.study_worker.cancel() if self._running else self.start())
        studio.study_worker.ticked.connect(self._follow_job)
        studio.changed.connect(self._refresh)
        studio.theme_changed.connect(self._refresh)

    @property
    def trials(self) -> Trials | None:
        """The results of the project's latest study of this kind, as far as it got."""
        study = self._studio.project.studies.get(self._kind)
        return study.trials if study else None

    def start(self) -> None:
        """Start the study in a worker, replacing any study that is running."""
        studio, state, work = self._studio, self._studio.state, self._prepare_work()
        studio.succeeded.emit()
        progress = studio.study_progress = JobProgress()
        self._running = progress, state
        studio.study_worker.start(lambda: progress.follow(work(state)), lambda _: None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_listing()

    def _fit_listing(self) -> None:
        """Give the list the height of as many whole lines as leave the plot enough room."""
        listing = self.listing
        if n_lines := listing.topLevelItemCount():
            header, line = listing.header().sizeHint().height(), listing.sizeHintForRow(0)
            room = self.height() - _PLOT_ROOM * self._studio.theme.zoom - header
            listing.setFixedHeight(header + line * min(n_lines, max(_MIN_LINES, int(room // line))) + 2)

    def _follow_job(self) -> None:
        """Put the trials into the project as they finish, so that a study that is stopped keeps what it has."""
        if not self._running:
            return
        studio, (progress, state) = self._studio, self._running
        if not (studio.study_worker.busy and studio.study_progress is progress):
            self._running = None
        trials = progress.trials
        if trials and trials is not self.trials:
            studio.project.set_study(self._kind, Study(trials, state.recipe, state.revision, state.split))
        self._refresh()

    def _refresh(self) -> None:
        """Show the study's progress and, if this section is on screen, its trials."""
        studio, progress = self._studio, self._running[0] if self._running else None
        study = studio.project.studies.get(self._kind)
        self.button.setText("Stop" if progress else self.accessibleName())
        self._progress_bar.setVisible(bool(progress))
        self._progress_bar.setValue(round(self._progress_bar.maximum() * progress.fraction_done) if progress else 0)
        self._status.setText(progress.caption if progress else "")
        self.outdated.display(studio.state.changed_since(study) if study else "")
        self._results.setVisible(bool(study))
        self.placeholder.setVisible(not study)
        self._place_controls(in_middle=not (study or progress))
        if not study:
            self._drawn = ()
        elif self.isVisible() and (study, studio.theme) != self._drawn:
            self._drawn, trials = (study, studio.theme), study.trials
            is_slow = any(score.is_large for score in trials.scores.values())
            self._worker.start_or_run(partial(_describe_trials, trials), lambda parts: self._draw(*parts), is_slow)

    def _place_controls(self, in_middle: bool) -> None:
        """Keep the controls in the middle of an empty section, and move them to the top once it is in use."""
        if self._controls.parentWidget() is (self.placeholder if in_middle else self):
            return
        focused = (
            self._controls.focusWidget() if self._controls.isAncestorOf(QApplication.focusWidget() or self) else None
        )
        if in_middle:
            self.placeholder.controls.insertWidget(1, self._controls)
        else:
            self._bar.insertWidget(0, self._controls)
        if focused:
            focused.setFocus()

    def _draw(self, conclusion: str, table: list[tuple[str, ...]], chart: Chart) -> None:
        """List and plot the trials. The chart is created when it is first needed."""
        self.conclusion.setText(re.sub(r"(?<=\.) (?=[A-Z])", "\n\n", conclusion, count=_MAX_PARAGRAPHS - 1))
        scale_font(self.conclusion, _CONCLUSION_SCALE, self._studio.theme)
        self.listing.fill(table[0], table[1:])
        self._fit_listing()
        if not self.view:
            self.view = PlotCard()
            self._columns.addWidget(self.view, 2)
        self.view.draw(chart, self._studio.theme)


def _describe_trials(trials: Trials) -> tuple[str, list[tuple[str, ...]], Chart]:
    return trials.conclusion, trials.details(), build_trials_chart(trials)


def _compare(state: State) -> Steps[Trials]:
    """Score the recipe and the baseline models on the project's split."""
    folds = state.build_folds()
    return run_comparison(folds, state.build_recipe(folds.dataset.target))


def _sweep(setting: str, values: list[str], state: State) -> Steps[Trials]:
    """Score the recipe with each of the values of one setting, on the project's split."""
    folds = state.build_folds()
    return run_sweep(folds, state.build_recipe(folds.dataset.target), setting, values)


class ComparePanel(_StudyPanel):
    """The section that scores the current recipe against baseline models."""

    def __init__(self, studio: Studio) -> None:
        text = (
            "Compare scores the current settings beside linear or logistic regression, a random forest, gradient "
            "boosting and others, all on the same held-out rows. It says which differences are more than chance."
        )
        super().__init__(
            studio, "comparison", "Compare", "Would another kind of model do better?", text, lambda: _compare
        )


class SweepPanel(_StudyPanel):
    """The section that scores the current recipe with each of several values of one setting."""

    def __init__(self, studio: Studio) -> None:
        setting = with_properties(ComboBox("Setting to sweep"), minimumContentsLength=12)
        values = with_properties(
            QLineEdit(),
            accessibleName="Values to try",
            placeholderText="values",
            acceptDrops=False,
            minimumWidth=200,
            maximumWidth=260,
        )
        text = "Choose a setting and some values. Sweep trains with each, and scores it on the same held-out rows."
        heading = "Would another setting do better?"
        controls = label("Try"), setting, label("at"), values
        super().__init__(studio, "sweep", "Sweep", heading, text, self._prepare_sweep, *controls)
        self.setting, self.values = setting, values
        self.use_button = with_properties(QPushButton("Use the Selected Value"), enabled=False)
        self._summary.addWidget(self.use_button, alignment=Qt.AlignmentFlag.AlignLeft)
        self._default_values: dict[str, str] = {}
        setting.activated.connect(self._suggest_values)
        values.returnPressed.connect(self.start)
        self.listing.itemActivated.connect(self._use_value)
        self.listing.itemSelectionChanged.connect(
            lambda: self.use_button.setEnabled(bool(self.listing.selectedItems()))
        )
        self.use_button.clicked.connect(self._use_value)
        studio.changed.connect(lambda: self._list_settings() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._list_settings()

    def _list_settings(self) -> None:
        """List the settings that can be swept for the current recipe, keeping the chosen one if possible."""
        state, previous = self._studio.state, self.setting.value
        self._default_values = suggest_sweeps(state.recipe, state.task)
        self.setting.set_options(
            ((name, name) for name in self._default_values), previous if previous in self._default_values else "units"
        )
        if self.setting.value != previous:
            self._suggest_values()

    def _suggest_values(self) -> None:
        self.values.setText(self._default_values[str(self.setting.value)])
        self.values.setCursorPosition(0)

    def _prepare_sweep(self) -> Work:
        """Read the setting and its values from the controls, and return the function that sweeps them."""
        setting = str(self.setting.value)
        # A comma separates values, unless it is followed by another key=value of the same method.
        values = re.sub(r",(?![\w-]+=)", " ", self.values.text()).split()
        return partial(_sweep, setting, values)

    def _use_value(self) -> None:
        """Put the value of the current line into the recipe."""
        trials, project, line = self.trials, self._studio.project, self.listing.currentIndex().row()
        if not (trials and 0 <= line < len(trials.scores)):
            return

        def apply() -> None:
            recipe = vary_recipe(project.state.recipe, trials.varied, list(trials.scores)[line])
            project.use_recipe(f"Change {trials.varied}", recipe)

        self._studio.attempt(apply)
