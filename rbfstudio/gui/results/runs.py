"""The history of runs: to compare, to restore, and to copy as code."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QFrame, QPushButton, QTreeWidgetItem

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Listing, column, having, row
from rbfstudio.plugin.parameters import write
from rbfstudio.project.scripts import as_command, as_python
from rbfstudio.project.state import Document, Run


class Runs(QFrame):
    """The latest first. The buttons act on the selected run, or else on the one in use."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._copier = studio, Worker(studio, studio.failed.emit)
        self.setAccessibleName("Runs")
        self.listing = having(Listing("Runs"), allColumnsShowFocus=True)
        jobs = {"Restore": self._restore, "Copy as Python": self.copy_python, "Copy as a Command": self.copy_command}
        self.buttons = {text: QPushButton(text) for text in jobs}
        for text, job in jobs.items():
            self.buttons[text].clicked.connect(job)
        self.setLayout(row(self.listing, column(*self.buttons.values(), None, margins=(0, 8, 8, 0))))
        self.listing.itemActivated.connect(lambda item: studio.project.restore(self._run_of(item)))
        studio.changed.connect(self._refresh)

    def copy_python(self) -> None:
        self._copy(as_python, "Python")

    def copy_command(self) -> None:
        self._copy(as_command, "a command")

    @property
    def _chosen(self) -> Run | None:
        runs, selected = self._studio.project.all_runs, self.listing.selectedItems()
        if selected and self.isVisible():
            return self._run_of(selected[0])
        return self._studio.state.run or (runs[-1] if runs else None)

    def _run_of(self, item: QTreeWidgetItem) -> Run:
        return self._studio.project.all_runs[int(item.text(0)) - 1]

    def _refresh(self) -> None:
        state, runs, lines = self._studio.state, self._studio.project.all_runs, []
        asked = [run.recipe.settings() for run in runs]
        differing = [name for name in dict.fromkeys(n for each in asked for n in each) if name != "centres"]
        differing = [name for name in differing if len({each.get(name) for each in asked}) > 1]
        for number, (run, settings) in enumerate(zip(runs, asked, strict=True), start=1):
            marks = ["in use"] if run is state.run else []
            if changed := state.changed_since(run):
                marks.append(f"out of date: the {changed} changed")
            lines.append(
                (
                    str(number),
                    ", ".join(marks),
                    ", ".join(run.model.target.names),
                    run.score.headline if run.score and run.score.on != "training" else run.outcome,
                    str(run.split),
                    f"{run.model.network.units:,}",
                    f"{run.seconds:.1f} s",
                    "edited by hand"
                    if run.by_hand
                    else " ".join(f"{name}={write(settings.get(name))}" for name in differing),
                    str(run.model.recipe),
                )
            )
        heading = ("run", "", "target", "score", "split", "units", "time", "what differs", "recipe")
        self.listing.fill(heading, reversed(lines))
        self.listing.setColumnHidden(heading.index("what differs"), not (differing or any(run.by_hand for run in runs)))
        for button in self.buttons.values():
            button.setEnabled(bool(runs))

    def _restore(self) -> None:
        if run := self._chosen:
            self._studio.project.restore(run)

    def _copy(self, script: Callable[[Document, Run], str], form: str) -> None:
        if not (run := self._chosen):
            return
        project = self._studio.project
        document, number = project.document(run), project.all_runs.index(run) + 1

        def then(text: str) -> None:
            QApplication.clipboard().setText(text)
            remark = text.partition("\n")[0].removeprefix("#") if text.startswith("#") else ""
            self._studio.told.emit(f"Copied run {number} as {form}.{remark}")

        self._copier.start(lambda: script(document, run), then)
