"""The Runs section, where past runs are compared, restored or copied as code."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QFrame, QPushButton, QTreeWidgetItem, QWidget

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.text import Placeholder, TrainButton, format_setting
from rbfstudio.gui.widgets.basic import TextTable, column, row, with_properties
from rbfstudio.project.scripts import to_python_script, to_shell_command
from rbfstudio.project.state import Document, Run


class RunsPanel(QFrame):
    """A list of all runs, the latest first. The buttons act on the selected run, or else on the one in use."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self.setAccessibleName("Runs")
        self.listing = with_properties(TextTable("Runs"), allColumnsShowFocus=True)
        commands = {
            "Use This Run": self._restore,
            "Copy as Python": self.copy_python,
            "Copy as a Command": self.copy_command,
        }
        self.buttons = {text: QPushButton(text) for text in commands}
        for text, command in commands.items():
            self.buttons[text].clicked.connect(command)
        layout = column(row(*self.buttons.values(), None), self.listing, margins=(18, 12, 18, 8), spacing=12)
        self._content = with_properties(QWidget(), layout=layout)
        text = "Each network that you train is listed here, so that you can compare them and go back to any of them."
        self._placeholder = Placeholder("No runs yet", text, TrainButton(studio, train))
        self.setLayout(column(self._content, self._placeholder))
        self.listing.itemActivated.connect(lambda item: studio.project.restore_run(self._get_run(item)))
        studio.changed.connect(self._refresh)
        studio.trainer.cancelled.connect(self._refresh)

    def copy_python(self) -> None:
        """Copy a Python script that repeats the run to the clipboard."""
        self._copy_script(to_python_script, "Python")

    def copy_command(self) -> None:
        """Copy a shell command that repeats the run to the clipboard."""
        self._copy_script(to_shell_command, "a command")

    @property
    def _chosen_run(self) -> Run | None:
        """The selected run, or else the one in use, or else the latest."""
        runs, selected = self._studio.project.all_runs, self.listing.selectedItems()
        if selected and self.isVisible():
            return self._get_run(selected[0])
        return self._studio.state.run or (runs[-1] if runs else None)

    def _get_run(self, item: QTreeWidgetItem) -> Run:
        return self._studio.project.all_runs[int(item.text(0)) - 1]

    def _refresh(self) -> None:
        """List the runs, newest first, with the settings in which they differ."""
        state, runs = self._studio.state, self._studio.project.all_runs
        all_settings = [run.recipe.settings() for run in runs]
        differing = []
        for name in dict.fromkeys(name for settings in all_settings for name in settings):
            if name != "centres" and any(each.get(name) != all_settings[0].get(name) for each in all_settings):
                differing.append(name)
        lines = []
        for number, (run, settings) in enumerate(zip(runs, all_settings, strict=True), start=1):
            status = ["in use"] if run is state.run else []
            is_scoring = run is state.run and self._studio.is_scoring
            if changed := state.changed_since(run):
                status.append(f"out of date: the {changed} changed")
            if run.by_hand:
                differences = "edited by hand"
            else:
                differences = " ".join(f"{name}={format_setting(name, settings.get(name))}" for name in differing)
            has_headline = run.score and run.score.on != "training"
            lines.append(
                (
                    str(number),
                    ", ".join(status),
                    ", ".join(run.model.target.names),
                    run.score.headline if run.score and has_headline else "scoring…" if is_scoring else run.outcome,
                    str(run.split),
                    f"{run.model.network.units:,}",
                    f"{run.seconds:.1f} s" if run.seconds else "",
                    differences,
                )
            )
        heading = ("run", "", "target", "held-out score", "split", "units", "time", "what differs")
        self.listing.fill(heading, reversed(lines))
        self.listing.setColumnHidden(heading.index("what differs"), not (differing or any(run.by_hand for run in runs)))
        self._content.setVisible(bool(runs))
        self._placeholder.setVisible(not runs)

    def _restore(self) -> None:
        if run := self._chosen_run:
            self._studio.project.restore_run(run)

    def _copy_script(self, write_script: Callable[[Document, Run], str], description: str) -> None:
        """Write the chosen run's script in a worker, copy it, and tell the user of any comment in its first line."""
        run = self._chosen_run
        if not run:
            return
        project = self._studio.project
        document, number = project.to_document(run), project.all_runs.index(run) + 1

        def on_done(text: str) -> None:
            QApplication.clipboard().setText(text)
            remark = text.partition("\n")[0].removeprefix("#") if text.startswith("#") else ""
            self._studio.notified.emit(f"Copied run {number} as {description}.{remark}")

        self._worker.start(lambda: write_script(document, run), on_done)
