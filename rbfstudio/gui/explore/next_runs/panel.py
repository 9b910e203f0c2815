"""The Next runs tab, which shows the experiment or, while there is none, the form that plans one."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtWidgets import QStackedWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.next_runs.experiment import ExperimentView
from rbfstudio.gui.explore.next_runs.plan_form import PlanForm
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.project.state import Document, State


class NextRunsPanel(QStackedWidget):
    """Plans an experiment as a new project, and then guides it.

    Parameters
    ----------
    show_tab
        Brings a tab of the Explore page on screen.
    """

    def __init__(
        self, studio: Studio, files: FileDialogs, show_tab: Callable[[str], None], train: Callable[[], None]
    ) -> None:
        super().__init__()
        self.setAccessibleName("Next runs")
        self._studio, self._files, self._show_tab, self._train = studio, files, show_tab, train
        self._is_planning = False
        self.experiment = ExperimentView(studio, files)
        self.addWidget(self.experiment)
        self.experiment.plan_requested.connect(self.start_planning)
        self.experiment.model_requested.connect(self.explore_model)
        studio.opened.connect(self.stop_planning)
        studio.changed.connect(self._refresh)
        self._refresh()

    @cached_property
    def plan_form(self) -> PlanForm:
        """The form for a new experiment. It keeps what was typed, for the next plan to start from."""
        form = PlanForm(self._studio)
        form.planned.connect(self._open_plan)
        form.back_button.clicked.connect(self.stop_planning)
        self.addWidget(form)
        return form

    def start_planning(self) -> None:
        """Show the form for a new experiment. The open project stays until the plan is made."""
        self._is_planning = True
        self._refresh()
        self.plan_form.lines[0].name.setFocus()

    def stop_planning(self) -> None:
        """Go back to the runs, if there are any."""
        self._is_planning = False
        self._refresh()

    def explore_model(self) -> None:
        """Show the profiler and the best settings, and train first unless the network is up to date."""
        state = self._studio.state
        if (state.outdated_reason or not state.model) and self._studio.can_train:
            self._train()
        self._show_tab("Profiler")

    def _refresh(self) -> None:
        has_rows = len(self._studio.state.table) > 0
        if has_rows and not self._is_planning:
            self.setCurrentWidget(self.experiment)
        else:
            self.setCurrentWidget(self.plan_form)
            self.plan_form.back_button.setVisible(has_rows)

    def _open_plan(self, state: State) -> None:
        if self._files.may_discard():
            self._studio.set_document(Document(state, is_unsaved=True))
            self.experiment.runs.go_to(0)
            self.experiment.runs.setFocus()
