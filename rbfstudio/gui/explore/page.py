"""The Explore page, which builds each of its parts when that is first needed."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QPushButton, QSplitter, QStackedWidget, QTabBar, QWidget

from rbfstudio.gui.controllers.navigator import EXPLORE_VIEWS, Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.exploration import Exploration
from rbfstudio.gui.predict.empty_state import EmptyState
from rbfstudio.gui.widgets.basic import ComboBox, column, label, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.gui.widgets.outdated import OutdatedMark

if TYPE_CHECKING:
    from rbfstudio.gui.explore.best_settings.panel import BestSettingsPanel
    from rbfstudio.gui.explore.next_runs.panel import NextRunsPanel
    from rbfstudio.gui.explore.profiler.panel import ProfilerPanel
    from rbfstudio.gui.explore.what_matters.panel import WhatMattersPanel

_NEEDS_MODEL = {
    "Profiler": (
        "See what each input does",
        "Once a network is trained, this page draws a curve for each input. Drag one, and the others follow. "
        "It also finds the settings that give the best result.",
    ),
    "What matters": (
        "See which inputs matter",
        "Once a network is trained, this page shares the prediction's variation among the inputs, and draws the "
        "surface of any two that act together.",
    ),
}
"""The tabs that need a model, each with the title and the text that it shows until there is one."""
_PLANNING_TAB = "Next runs"


class ExplorePage(QFrame):
    """A row of tabs, with the choice of a target or class, above the chosen tab's panels."""

    def __init__(self, studio: Studio, navigator: Navigator, files: FileDialogs, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Explore")
        self._studio, self._navigator, self._files, self._train = studio, navigator, files, train
        self.exploration = exploration = Exploration(self, studio)
        self._builders: dict[str, Callable[[], QWidget]] = {
            "Profiler": self._build_profiler_tab,
            "What matters": lambda: self.what_matters,
            "Next runs": lambda: self.next_runs,
        }
        self._built: dict[str, QWidget] = {}
        self.tabs = with_properties(
            QTabBar(), drawBase=False, expanding=False, usesScrollButtons=False, accessibleName="Ways to explore"
        )
        for name in self._builders:
            self.tabs.addTab(name)
        self.outdated = with_properties(OutdatedMark(self), wordWrap=False)
        self.train_button = with_properties(QPushButton("Train Again"), visible=False)
        self.train_button.setProperty("role", "link")
        self._output_label, self.output = label(role="hint"), ComboBox("Target or class")
        self.output.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.output.setMaximumWidth(260)
        self._stack = QStackedWidget()

        controls = row(self.outdated, self.train_button, self._output_label, self.output, spacing=10)
        heading = with_properties(QFrame(), layout=row(self.tabs, None, controls, margins=(4, 2, 12, 0)))
        heading.setProperty("role", "sections")
        self.setProperty("role", "card")
        self.setLayout(column(heading, self._stack, spacing=0))

        self._limit: tuple[str, ...] | None = None
        navigator.changed.connect(self._follow_lesson)
        self.tabs.currentChanged.connect(self._refresh)
        self.train_button.clicked.connect(train)
        self.output.activated.connect(exploration.set_output)
        for signal in (studio.changed, studio.trainer.ticked, exploration.model_changed, exploration.output_changed):
            signal.connect(self._refresh)

    @property
    def tab(self) -> str:
        """The name of the chosen tab."""
        return list(self._builders)[self.tabs.currentIndex()]

    @cached_property
    def profiler(self) -> "ProfilerPanel":
        """The curves of the inputs, with the remembered settings."""
        from rbfstudio.gui.explore.profiler.panel import ProfilerPanel

        return ProfilerPanel(self.exploration, self._files)

    @cached_property
    def best_settings(self) -> "BestSettingsPanel":
        """The goal, and the settings that best meet it."""
        from rbfstudio.gui.explore.best_settings.panel import BestSettingsPanel

        return BestSettingsPanel(self.exploration, self._files)

    @cached_property
    def what_matters(self) -> "WhatMattersPanel":
        """The shares of the inputs, beside the surface of a pair."""
        from rbfstudio.gui.explore.what_matters.panel import WhatMattersPanel

        panel = WhatMattersPanel(self.exploration, self._files)
        panel.input_chosen.connect(self._show_curve)
        return panel

    @cached_property
    def next_runs(self) -> "NextRunsPanel":
        """The plan of an experiment, its results so far, and the runs to make next."""
        from rbfstudio.gui.explore.next_runs.panel import NextRunsPanel

        return NextRunsPanel(self._studio, self._files, self.show_tab, self._train)

    @cached_property
    def empty(self) -> EmptyState:
        """What a tab shows while it lacks a model."""
        empty = EmptyState("", "", "Train")
        empty.button.clicked.connect(self._train)
        if _PLANNING_TAB in self._builders:
            plan = QPushButton("No data yet? Plan an experiment")
            plan.setProperty("role", "link")
            plan.clicked.connect(self.plan_experiment)
            empty.add_below(plan)
        self._stack.addWidget(empty)
        return empty

    def shows_model(self, tab: str) -> bool:
        """Return whether the tab called `tab` is on screen, and has a model to show."""
        return self._navigator.is_on("Explore") and self.tab == tab and self.exploration.model is not None

    def show_tab(self, name: str) -> None:
        """Bring this page on screen, at the tab called `name`."""
        self.tabs.setCurrentIndex(list(self._builders).index(name))
        self._navigator.show("Explore")

    def plan_experiment(self) -> None:
        """Bring on screen the form that plans a new experiment."""
        self.show_tab(_PLANNING_TAB)
        self.next_runs.start_planning()

    def showEvent(self, _event: QShowEvent) -> None:
        self.exploration.set_active(True)
        self._refresh()

    def hideEvent(self, _event: QHideEvent) -> None:
        self.exploration.set_active(False)

    def _build_profiler_tab(self) -> QWidget:
        splitter = QSplitter(Qt.Orientation.Horizontal, handleWidth=6, childrenCollapsible=False)
        splitter.addWidget(self.profiler)
        splitter.addWidget(self.best_settings)
        splitter.setSizes([7450, 2550])
        return splitter

    def _show_curve(self, name: str) -> None:
        self.show_tab("Profiler")
        self.profiler.canvas.show_input(name)

    def _follow_lesson(self) -> None:
        """Show only the views that a lesson speaks of or, after it, all of them again."""
        previous, views = self._limit, self._navigator.explore_views
        if views == previous:
            return
        self._limit = views
        self.tabs.setVisible(not views)
        for tab, names in EXPLORE_VIEWS.items():
            if views and views[0] in names:
                self.tabs.setCurrentIndex(list(self._builders).index(tab))
        for name, pane in self.next_runs.experiment.panes.items():
            pane.setVisible(not views or name in views)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        tab, model = self.tab, self.exploration.model
        if tab in _NEEDS_MODEL and not model:
            self._show_empty(*_NEEDS_MODEL[tab])
        else:
            if tab not in self._built:
                self._built[tab] = self._builders[tab]()
                self._stack.addWidget(self._built[tab])
            self._stack.setCurrentWidget(self._built[tab])

        shows_model = bool(model and tab in _NEEDS_MODEL)
        changed = self._studio.state.outdated_reason if shows_model else ""
        self.outdated.display(changed)
        self.train_button.setVisible(bool(changed) and not self._studio.trainer.busy)
        names = self.exploration.output_names if shows_model else ()
        self.output.set_options([(" ".join(name.split()), i) for i, name in enumerate(names)], self.exploration.output)
        self._output_label.setText("Class" if model and model.target.labels else "Target")
        for widget in (self._output_label, self.output):
            widget.setVisible(len(names) > 1)

    def _show_empty(self, title: str, text: str) -> None:
        studio, empty = self._studio, self.empty
        if studio.state.run and not studio.scene_worker.busy:
            text = studio.state.run.model.unusable_reason or (
                "The network was trained for another target, or on columns that the table no longer has."
            )
        empty.title.setText(title)
        empty.text.setText(text)
        empty.button.setText("Training…" if studio.trainer.busy else "Train")
        empty.button.setEnabled(not studio.trainer.busy)
        self._stack.setCurrentWidget(empty)
