"""Ranking a method against the built-in ones of its kind, on the open data."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from rbfstudio.errors import counted
from rbfstudio.evaluation.trials import Trials
from rbfstudio.gui.controllers.progress import Watch
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Line, Listing, column, having, label
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method
from rbfstudio.project.state import out_of_date
from rbfstudio.views.bench import ranking


class Ranking(QWidget):
    """Its `button` stands outside it, so that ranking takes one click from any tab of the bench."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.method: Method | None = None
        self.trials: Trials | None = None
        self._watch: Watch | None = None
        self._of: dict[str, object] = {}
        self._name = self._error = ""
        self.button = having(QPushButton(), toolTip="Score it beside the built-in ones, on the open data")
        self.caption, self._doing, self.listing = label(wrap=True), Line("hint"), Listing("Ranking")
        self.caption.setMinimumWidth(1)
        self._bar = having(QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress")
        self.setLayout(column(self.caption, self._doing, self._bar, self.listing, margins=(2, 8, 0, 0)))
        self.button.clicked.connect(lambda: studio.studier.cancel() if self._running else self._start())
        studio.studier.ticked.connect(self._refresh)
        studio.changed.connect(self._refresh)
        studio.restyled.connect(self._list)

    def display(self, method: Method | None) -> None:
        self.method = method
        self._refresh()

    @property
    def _running(self) -> bool:
        return self._studio.studier.busy and self._studio.study is self._watch

    def _facts(self) -> dict[str, object]:
        """All that a ranking depends on, by the name under which a change is reported."""
        state, method = self._studio.state, self.method
        rest = state.recipe.settings() | ({method.plugin.kind: str(method)} if method else {})
        data = self._studio.project, state.revision
        return {"data": data, "plugin": method and method.plugin, "settings": rest, "split": state.split}

    def _start(self) -> None:
        studio, state, method, known = self._studio, self._studio.state, self.method, current_registry()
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
            self._list()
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
            changed = next((name for name, fact in self._facts().items() if fact != self._of[name]), "")
            self.caption.setText(f"{out_of_date(changed)} {_verdict(trials, self._name)}".strip())
        else:
            about = "Trains your recipe with this and with each built-in one, on the same splits of the open data."
            self.caption.setText(self._error or about)

    def _list(self) -> None:
        heading, *lines = self.trials.details() if self.trials else [("",)]
        places, by_name = self.trials.places if self.trials else {}, {line[0]: line[:3] for line in lines}
        self.listing.fill(("", *heading[:3]), ((str(place), *by_name[name]) for name, place in places.items()))
        if places and (item := self.listing.topLevelItem(list(places).index(self._name))):
            for i in range(self.listing.columnCount()):
                item.setBackground(i, QColor(self._studio.theme.selected))
            self.listing.scrollToItem(item)


def _verdict(trials: Trials, name: str) -> str:
    places = trials.places
    equals = list(places.values()).count(places[name]) - 1
    level = f", level with {counted(equals, 'other')}" * bool(equals)
    baseline = f"Baseline, {trials.scores[name].comparison}."
    return f"{name} is number {places[name]} of {len(places)} on the same splits{level}. {baseline}"
