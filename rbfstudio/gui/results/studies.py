"""The tabs that score several ways of learning on the same split: Sweep and Compare."""

import re
from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QProgressBar, QPushButton, QSizePolicy, QTreeWidgetItem, QWidget

from rbfstudio.evaluation.baselines import comparing
from rbfstudio.evaluation.sweep import sweepable, sweeping, varied
from rbfstudio.evaluation.trials import Trials
from rbfstudio.gui.controllers.progress import Watch
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Choice, Listing, column, having, label, row
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.plugin.step import Steps
from rbfstudio.project.state import State
from rbfstudio.views.charts import trials_chart

Work = Callable[[State], Steps[Trials]]


class _Study(QFrame):
    """A button that starts and stops the work, and its trials as they come, in a list and a plot."""

    def __init__(self, studio: Studio, name: str, about: str, work: Callable[[], Work], *controls: QWidget) -> None:
        """`work` reads the controls, in this thread, and gives what the worker is to do."""
        super().__init__()
        self._studio, self._about, self._work = studio, about, work
        self.setAccessibleName(name)
        self.trials: Trials | None = None
        self.view: ChartView | None = None
        self._watch: Watch | None = None
        self._of: State | None = None
        self.button, self.caption, self.listing = (
            QPushButton(name),
            label(role="hint", wrap=True),
            Listing(f"{name}: scores"),
        )
        having(self.listing, headerHidden=True, allColumnsShowFocus=True)
        self._bar = having(QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress", fixedWidth=100)
        self.outdated = OutdatedMark(self)
        self._row = row(margins=(12, 6, 4, 2), spacing=16)
        heading = row(*controls, self.button, self._bar, self.caption, spacing=8)
        self._row.addLayout(column(heading, self.outdated, self.listing, spacing=2), 3)
        self.setLayout(self._row)
        self.caption.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.button.clicked.connect(lambda: studio.studier.cancel() if self._running else self.start())
        studio.studier.ticked.connect(self._refresh)
        studio.changed.connect(self._refresh)
        studio.opened.connect(self._forget)
        studio.restyled.connect(self._draw)
        self._forget()

    def start(self) -> None:
        studio, state, work = self._studio, self._studio.state, self._work()
        studio.succeeded.emit()
        watch = self._watch = studio.study = Watch()
        self._of = state
        studio.studier.start(lambda: watch.follow(work(state)), lambda _: None)

    @property
    def _running(self) -> bool:
        return self._studio.studier.busy and self._studio.study is self._watch

    def _forget(self) -> None:
        self._watch = self._of = None
        self._refresh()

    def _refresh(self) -> None:
        watch, state, of = self._watch, self._studio.state, self._of
        if (trials := watch.trials if watch else None) is not self.trials:
            self.trials = trials
            self._draw()
        self.button.setText("Stop" if self._running else self.accessibleName())
        self._bar.setVisible(self._running)
        self.outdated.display(state.changed_since(of) if trials and of else "")
        if watch and self._running:
            self._bar.setValue(round(1000 * watch.share))
            self.caption.setText(watch.caption)
        else:
            self.caption.setText(trials.conclusion if trials else self._about)

    def _draw(self) -> None:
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
                self.view.draw(trials_chart(self.trials), self._studio.theme)


class Compare(_Study):
    def __init__(self, studio: Studio) -> None:
        about = "Scores the recipe beside a single-layer perceptron, an MLP and an SVM."
        super().__init__(studio, "Compare", about, lambda: lambda state: comparing(state.folds(), state.recipe))


class Sweep(_Study):
    def __init__(self, studio: Studio) -> None:
        setting = Choice("Setting to sweep")
        values = having(QLineEdit(), accessibleName="Values to try", placeholderText="values", acceptDrops=False)
        super().__init__(
            studio, "Sweep", "Scores each value. Double-click one to use it.", self._asked, setting, values
        )
        self.setting, self.values = setting, values
        self._usual: dict[str, str] = {}
        setting.setMinimumContentsLength(10)
        values.setFixedWidth(170)
        setting.activated.connect(self._suggest)
        values.returnPressed.connect(self.start)
        self.listing.itemActivated.connect(self._use)
        studio.changed.connect(lambda: self._offer() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._offer()

    def _offer(self) -> None:
        state, before = self._studio.state, self.setting.value
        self._usual = sweepable(state.recipe, state.task)
        self.setting.offer(((name, name) for name in self._usual), before if before in self._usual else "units")
        if self.setting.value != before:
            self._suggest()

    def _suggest(self) -> None:
        self.values.setText(self._usual[str(self.setting.value)])
        self.values.setCursorPosition(0)

    def _asked(self) -> Work:
        # A comma parts values, unless it leads to another key=value of one method.
        setting, values = str(self.setting.value), re.sub(r",(?![\w-]+=)", " ", self.values.text()).split()
        return lambda state: sweeping(state.folds(), state.recipe, setting, values)

    def _use(self, item: QTreeWidgetItem) -> None:
        if trials := self.trials:
            project, value = self._studio.project, list(trials.scores)[self.listing.indexOfTopLevelItem(item)]
            self._studio.attempt(
                lambda: project.use_recipe(
                    f"Change {trials.varied}", varied(project.state.recipe, trials.varied, value)
                )
            )
