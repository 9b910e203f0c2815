"""The Sweep and Compare tabs, which score several models on the same split."""

import re
from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QProgressBar, QPushButton, QSizePolicy, QTreeWidgetItem, QWidget

from rbfstudio.evaluation.baselines import run_comparison
from rbfstudio.evaluation.sweep import run_sweep, suggest_sweeps, vary_recipe
from rbfstudio.evaluation.trials import Trials
from rbfstudio.gui.controllers.progress import JobProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ComboBox, TextTable, column, label, row, with_properties
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.plugin.step import Steps
from rbfstudio.project.state import State
from rbfstudio.views.charts import build_trials_chart

Work = Callable[[State], Steps[Trials]]


class _StudyPanel(QFrame):
    """A button that starts and stops a study, with a list and a plot of its trials as they finish.

    Parameters
    ----------
    name
        The text of the tab and of the button.
    description
        The caption that is shown until there are results.
    prepare_work
        Reads the controls, in the GUI thread, and returns the function that the worker runs.
    controls
        Widgets to put before the button.
    """

    def __init__(
        self, studio: Studio, name: str, description: str, prepare_work: Callable[[], Work], *controls: QWidget
    ) -> None:
        super().__init__()
        self._studio, self._description, self._prepare_work = studio, description, prepare_work
        self.setAccessibleName(name)
        self.trials: Trials | None = None
        self.view: ChartView | None = None
        self._watch: JobProgress | None = None
        self._studied_state: State | None = None
        self.button = QPushButton(name)
        self.caption = label(role="hint", wrap=True)
        self.listing = TextTable(f"{name}: scores")
        with_properties(self.listing, headerHidden=True, allColumnsShowFocus=True)
        self._progress_bar = with_properties(
            QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress", fixedWidth=100
        )
        self.outdated = OutdatedMark(self)
        self._row = row(margins=(12, 6, 4, 2), spacing=16)
        heading = row(*controls, self.button, self._progress_bar, self.caption, spacing=8)
        self._row.addLayout(column(heading, self.outdated, self.listing, spacing=2), 3)
        self.setLayout(self._row)
        self.caption.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.button.clicked.connect(lambda: studio.study_worker.cancel() if self._is_running else self.start())
        studio.study_worker.ticked.connect(self._refresh)
        studio.changed.connect(self._refresh)
        studio.opened.connect(self._reset)
        studio.theme_changed.connect(self._draw)
        self._reset()

    def start(self) -> None:
        """Start the study in a worker, replacing any study that is running."""
        studio, state, work = self._studio, self._studio.state, self._prepare_work()
        studio.succeeded.emit()
        watch = self._watch = studio.study_progress = JobProgress()
        self._studied_state = state
        studio.study_worker.start(lambda: watch.follow(work(state)), lambda _: None)

    @property
    def _is_running(self) -> bool:
        return self._studio.study_worker.busy and self._studio.study_progress is self._watch

    def _reset(self) -> None:
        self._watch = self._studied_state = None
        self._refresh()

    def _refresh(self) -> None:
        """Show the study's progress, and any trials that have finished since the last call."""
        watch, state, studied_state = self._watch, self._studio.state, self._studied_state
        trials = watch.trials if watch else None
        if trials is not self.trials:
            self.trials = trials
            self._draw()
        self.button.setText("Stop" if self._is_running else self.accessibleName())
        self._progress_bar.setVisible(self._is_running)
        self.outdated.display(state.changed_since(studied_state) if trials and studied_state else "")
        if watch and self._is_running:
            self._progress_bar.setValue(round(1000 * watch.fraction_done))
            self.caption.setText(watch.caption)
        else:
            self.caption.setText(trials.conclusion if trials else self._description)

    def _draw(self) -> None:
        """List and plot the trials. The chart is created when it is first needed."""
        heading, *lines = self.trials.details() if self.trials else [("",)]
        self.listing.fill(heading, lines)
        self.listing.setHeaderHidden(not lines)
        if self.trials and not self.view:
            self.view = ChartView()
            self.view.title.hide()
            self._row.addWidget(self.view, 2)
        if self.view:
            self.view.setVisible(bool(self.trials))
            if self.trials:
                self.view.draw(build_trials_chart(self.trials), self._studio.theme)


def _compare(state: State) -> Steps[Trials]:
    """Score the recipe and the baseline models on the project's split."""
    return run_comparison(state.build_folds(), state.recipe)


class ComparePanel(_StudyPanel):
    """The tab that scores the current recipe against baseline models."""

    def __init__(self, studio: Studio) -> None:
        description = "Compares the current settings with a single-layer perceptron, an MLP and an SVM."
        super().__init__(studio, "Compare", description, lambda: _compare)


class SweepPanel(_StudyPanel):
    """The tab that scores the current recipe with each of several values of one setting."""

    def __init__(self, studio: Studio) -> None:
        setting = ComboBox("Setting to sweep")
        values = with_properties(
            QLineEdit(), accessibleName="Values to try", placeholderText="values", acceptDrops=False
        )
        super().__init__(
            studio, "Sweep", "Scores each value. Double-click one to use it.", self._prepare_sweep, setting, values
        )
        self.setting, self.values = setting, values
        self._default_values: dict[str, str] = {}
        setting.setMinimumContentsLength(10)
        values.setFixedWidth(170)
        setting.activated.connect(self._suggest_values)
        values.returnPressed.connect(self.start)
        self.listing.itemActivated.connect(self._use_value)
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
        return lambda state: run_sweep(state.build_folds(), state.recipe, setting, values)

    def _use_value(self, item: QTreeWidgetItem) -> None:
        """Put the value of an activated line into the recipe."""
        trials, project = self.trials, self._studio.project
        if not trials:
            return
        value = list(trials.scores)[self.listing.indexOfTopLevelItem(item)]

        def apply() -> None:
            recipe = vary_recipe(project.state.recipe, trials.varied, value)
            project.use_recipe(f"Change {trials.varied}", recipe)

        self._studio.attempt(apply)
