"""Ranking a method against the built-in ones of its kind, on the open data."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from rbfstudio.gui.progress import Watch
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Line, Listing, column, having, label
from rbfstudio.model.bench import ranking
from rbfstudio.model.trials import Trials
from rbfstudio.plugin.catalogue import catalogue
from rbfstudio.plugin.method import Method


class Ranking(QWidget):
    """Its `button` stands outside it, so that ranking takes one click from any tab of the bench."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.method: Method | None = None
        self.trials: Trials | None = None
        self._watch: Watch | None = None
        self._of: tuple[object, ...] = ()
        self._name = self._error = ""
        self.button = having(QPushButton(), toolTip="Score it beside the built-in ones, on the open data")
        self.caption, self._doing, self.listing = label(wrap=True), Line("hint"), Listing("Ranking")
        self.caption.setMinimumWidth(1)
        self._bar = having(QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress")
        self.setLayout(column(self.caption, self._doing, self._bar, self.listing, margins=(2, 8, 0, 0)))
        self.button.clicked.connect(lambda: studio.studier.cancel() if self._running else self._start())
        studio.studier.ticked.connect(self._refresh)
        studio.changed.connect(self._refresh)

    def display(self, method: Method | None) -> None:
        self.method = method
        self._refresh()

    @property
    def _running(self) -> bool:
        return self._studio.studier.busy and self._studio.study is self._watch

    def _facts(self) -> tuple[object, ...]:
        """All that a ranking depends on."""
        state, method = self._studio.state, self.method
        rest = state.recipe.settings() | ({method.plugin.kind: str(method)} if method else {})
        return self._studio.project, state.revision, state.split, rest, method and method.plugin

    def _start(self) -> None:
        studio, state, method, known = self._studio, self._studio.state, self.method, catalogue()
        assert method
        watch = self._watch = studio.study = Watch()
        self._of, self._name, self._error = self._facts(), str(method), ""

        def work() -> Trials:
            with known.in_force():
                return watch.follow(ranking(state.folds(), state.recipe, method))

        studio.studier.start(work, lambda _: None, lambda error: setattr(self, "_error", error))

    def _refresh(self) -> None:
        watch, running = self._watch, self._running
        if (trials := watch.trials if watch else None) is not self.trials:
            self.trials = trials
            self._list(trials.ranked if trials else None)
        self.button.setText("Stop Ranking" if running else "Rank on My Data")
        self.button.setEnabled(running or bool(self.method))
        self.listing.setHeaderHidden(not trials)
        for widget in (self._bar, self._doing):
            widget.setVisible(running)
        self.caption.setVisible(not running)
        if watch and running:
            self._bar.setValue(round(1000 * watch.share))
            self._doing.setText(watch.caption)
        elif trials:
            order, stale = list(trials.ranked.scores), "Out of date. " * (self._of != self._facts())
            place = f"{self._name} is number {order.index(self._name) + 1} of {len(order)}"
            self.caption.setText(f"{stale}{place}, all on the same splits. {trials.conclusion}")
        else:
            about = "Trains your recipe with this and with each built-in one, on the same splits of the open data."
            self.caption.setText(self._error or about)

    def _list(self, trials: Trials | None) -> None:
        heading, *lines = trials.details() if trials else [("",)]
        self.listing.fill(("", *heading[:3]), ((str(i), *line[:3]) for i, line in enumerate(lines, 1)))
        for i, line in enumerate(lines):
            if line[0] == self._name and (item := self.listing.topLevelItem(i)):
                for place in range(4):
                    item.setBackground(place, QColor(self._studio.theme.selected))
                self.listing.scrollToItem(item)
