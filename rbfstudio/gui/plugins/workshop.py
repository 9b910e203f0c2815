"""A window of its own for writing a plugin: the code on the left, and on the right the bench, which follows it."""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QPushButton, QSplitter, QWidget

from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.bench import Bench
from rbfstudio.gui.plugins.entries import Entry, entries, successor
from rbfstudio.gui.plugins.new_plugin_bar import NewPluginBar
from rbfstudio.gui.plugins.reloader import Reloader
from rbfstudio.gui.plugins.source import Source
from rbfstudio.gui.widgets.basic import Choice, Line, column, having, restyle, row
from rbfstudio.plugin.method import NOUNS, Method, Plugin, join, name_of, split
from rbfstudio.project.state import out_of_date


class Workshop(QMainWindow):
    """While the recipe uses the plugin on the bench, the two share their settings."""

    def __init__(self, studio: Studio, reloader: Reloader, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Plugin workshop")
        self._studio, self._reloader = studio, reloader
        self._entries: list[Entry] = []
        self._asked, self._problem = False, ""
        self.choice = having(Choice("Plugin"), minimumContentsLength=26)
        self.source, self.bench = Source(studio), Bench(studio)
        self.starter, self.outcome = NewPluginBar(self.source.may_leave), Line("hint", right=True)
        self.new = having(QPushButton("New Plugin…"), toolTip="Ctrl+N")
        self.train = having(QPushButton("Train with It"), toolTip="Save, put it in the recipe, and train (Ctrl+Return)")
        self.stop = having(QPushButton("Stop"), visible=False)
        self.train.setProperty("role", "primary")
        halves = QSplitter(handleWidth=6)
        halves.addWidget(self.source)
        halves.addWidget(self.bench)
        halves.setSizes([10_000, 10_000])
        heading = row(self.choice, self.new, self.outcome, self.stop, self.train, spacing=8)
        layout = column(heading, self.starter, halves, margins=(6, 6, 6, 6))
        layout.setStretch(2, 1)
        self.setCentralWidget(having(QWidget(), layout=layout))
        self.resize((QSize(1180, 660) * studio.theme.zoom).boundedTo(self.screen().availableSize() * 0.92))

        self.choice.activated.connect(lambda index: self.turn_to(self._entries[index]))
        self.new.clicked.connect(lambda: self.starter.begin(self._plugin.kind if self._plugin else "basis"))
        self.train.clicked.connect(self._save_and_train)
        self.stop.clicked.connect(studio.stop)
        self.starter.created.connect(self._on_created)
        self.source.copy_button.clicked.connect(self._copy)
        self.source.saved.connect(reloader.reload)
        self.bench.tuned.connect(lambda: self._use() if self._named else None)
        self.bench.settings.held.connect(
            lambda held: studio.project.begin_gesture() if held else studio.project.end_gesture()
        )
        keys = QKeySequence.StandardKey
        shortcuts = (keys.Save, self.source.save), (keys.New, self.new.click), (keys.Close, self.close)
        for key, job in (*shortcuts, ("Ctrl+Return", self.train.click)):
            QShortcut(QKeySequence(key), self).activated.connect(job)
        reloader.worker.ticked.connect(self._after_reload)
        studio.changed.connect(self._on_change)
        studio.trainer.ticked.connect(self._report)
        studio.failed.connect(self._on_problem)
        studio.succeeded.connect(lambda: self._on_problem(""))

    @property
    def entry(self) -> Entry | None:
        return self.source.entry

    def turn_to(self, entry: Entry | None) -> None:
        """Unless that would lose typing that the user wants to keep."""
        if entry and (not self.entry or entry.file == self.entry.file or self.source.may_leave()):
            self._display(entry)
        elif self.entry:
            self._display(self.entry)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.source.may_leave())

    @property
    def _plugin(self) -> Plugin | None:
        return self.entry.plugin if self.entry else None

    @property
    def _named(self) -> str:
        """The recipe's own text for this plugin, if it uses it."""
        text = self._plugin and getattr(self._studio.state.recipe, self._plugin.kind)
        return text if self._plugin and isinstance(text, str) and name_of(text) == self._plugin.name else ""

    def _display(self, wanted: Entry) -> None:
        self._entries = entries()
        if not (entry := successor(wanted, self._entries)):  # Its file is gone, but the text can still be saved.
            self._entries.insert(0, entry := Entry(wanted.file))
        titles = (f"{e.name} ({NOUNS[e.plugin.kind] if e.plugin else e.state})" for e in self._entries)
        self.choice.offer(zip(titles, (each.key for each in self._entries), strict=True), entry.key)
        self.source.display(entry)
        self._set_bench()

    def _set_bench(self) -> None:
        plugin, before = self._plugin, self.bench.method
        method = plugin.using({}) if plugin else None
        with suppress(StudioError):
            if plugin and self._named:
                method = plugin.using(split(self._named)[1])
            elif plugin and before and (before.plugin.kind, before.plugin.name) == (plugin.kind, plugin.name):
                method = plugin.using(_tuned(before))
        self.bench.display(method)
        self._report()

    def _on_change(self) -> None:
        if self.isVisible():
            self._set_bench()

    def _after_reload(self) -> None:
        if not self._reloader.worker.busy and self.entry and self.isVisible():
            self._display(self.entry)
            asked, self._asked = self._asked, False
            if asked and not self.entry.failure:
                self._train()

    def _on_created(self, path: Path) -> None:
        self._reloader.reload()
        self._display(Entry(str(path)))
        self.source.editor.setFocus()

    def _copy(self) -> None:
        if plugin := self._plugin:
            self.starter.begin(plugin.kind, plugin.name)

    def _use(self) -> bool:
        if not (method := self.bench.method):
            return False
        kind, project = method.plugin.kind, self._studio.project
        changes = {kind: join(method.plugin.name, _tuned(method))} | ({"spread": None} if kind == "widths" else {})
        return self._studio.attempt(lambda: project.edit_recipe(**changes))

    def _save_and_train(self) -> None:
        self.source.editor.setFocus()  # This takes in a value that is still being typed on the bench.
        if self.source.save():
            self._asked = True
            self._reloader.reload()

    def _train(self) -> None:
        if self._use():
            self._studio.train()

    def _on_problem(self, message: str) -> None:
        self._problem = message
        self.source.point_at(message)
        self._report()

    def _report(self) -> None:
        """How training went, since this window may hide the main one's status bar."""
        studio, state = self._studio, self._studio.state
        if studio.trainer.busy and studio.progress:
            self._problem, text = "", studio.progress.caption
        elif self._named and state.run:
            text = out_of_date(state.outdated) or str(state.run.score or "")
        else:
            text = ""
        problem = "" if self.entry and self.entry.failure else self._problem  # That is shown under the code.
        self.stop.setVisible(studio.trainer.busy and time.monotonic() > studio.trainer.since + 0.5)
        self.outcome.setText(problem or text)
        if (role := "fault" if problem else "hint") != self.outcome.property("role"):
            restyle(self.outcome, "role", role)
        self.train.setEnabled(bool(self.entry and (self._plugin or self.entry.own)))


def _tuned(method: Method) -> dict[str, object]:
    """Only the values that differ from the defaults, so that the rest follow an edit of those."""
    return {p.name: method.values[p.name] for p in method.plugin.parameters if method.values[p.name] != p.default}
