"""The tabs that are plain lists: runs, steps and plugins."""

from PySide6.QtWidgets import QTreeWidgetItem

from rbfstudio.gui.progress import Progress
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Listing
from rbfstudio.plugin.catalogue import catalogue, user_folder
from rbfstudio.plugin.method import NOUNS


class Runs(Listing):
    """Every run of the project, the latest first. Activating one restores it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Runs")
        self._studio = studio
        self.itemActivated.connect(self._restore)
        studio.changed.connect(self._refresh)

    def _refresh(self) -> None:
        state, lines = self._studio.state, []
        for number, run in enumerate(self._studio.project.runs, start=1):
            score = run.score.verdict if run.score else "stopped early" if run.seconds else "not scored"
            remark = "in use" if run is state.run else "earlier data" if run.revision != state.revision else ""
            lines.append(
                (
                    str(number),
                    remark,
                    ", ".join(run.model.target.names),
                    score,
                    f"{run.seconds:.1f} s",
                    str(run.model.recipe),
                )
            )
        self.fill(("run", "", "target", "score", "time", "recipe (double-click a run to restore it)"), reversed(lines))

    def _restore(self, item: QTreeWidgetItem) -> None:
        project = self._studio.project
        project.restore(project.runs[int(item.text(0)) - 1])


class Steps(Listing):
    """What the latest training did."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Steps")
        self._studio = studio
        self._listed: Progress | None = None
        studio.trainer.ticked.connect(self._refresh)
        studio.opened.connect(self._refresh)

    def _refresh(self) -> None:
        progress = None if self._studio.trainer.busy else self._studio.progress
        if progress is not self._listed:
            self._listed = progress
            self.fill(("stage", "step"), progress.log.copy() if progress else ())


class Plugins(Listing):
    """The files that did not load, then every plugin."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Plugins")
        studio.opened.connect(self._refresh)

    def _refresh(self) -> None:
        found = catalogue()
        lines = [("not loaded", failure.file, failure.error) for failure in found.failures]
        lines += [(NOUNS[kind], str(plugin.using({})), plugin.help) for kind in NOUNS for plugin in found.of_kind(kind)]
        self.fill(("kind", "name", f"help (your own plugins go in {user_folder()})"), lines)
