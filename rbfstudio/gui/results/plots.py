"""The first section of the Results page: the diagnoses and the plots."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.cards import CardGrid, GridCard
from rbfstudio.gui.results.confusion import ConfusionCard
from rbfstudio.gui.results.diagnoses import DiagnosesPanel
from rbfstudio.gui.results.text import Placeholder, TrainButton
from rbfstudio.gui.widgets.basic import ComboBox, card, column, with_properties
from rbfstudio.gui.widgets.plot_card import PlotCard
from rbfstudio.project.run_plots import RunPlots, build_run_plots
from rbfstudio.project.state import Run

_MARGINS = (18, 10, 18, 0)
_SPACING = 12
_WILL_SHOW = "how well it predicts rows that it has not seen, where it goes wrong, and which inputs matter."


class PlotsPanel(QScrollArea):
    """The current run's diagnoses, above a grid of its plots. Nothing is computed or drawn until it is on screen.

    Attributes
    ----------
    target_choice
        Chooses which of several targets is plotted. The page places it.
    views
        The cards of the charts. Those that the run does not need are hidden.
    """

    def __init__(self, studio: Studio, navigator: Navigator, train: Callable[[], None]) -> None:
        super().__init__()
        with_properties(self, accessibleName="Plots", widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self._drawn: tuple[object, ...] = ()
        self._cards: list[GridCard] = []
        self.views: list[PlotCard] = []
        self.target_choice = with_properties(ComboBox("Target to plot"), minimumContentsLength=14, visible=False)
        self.diagnoses = DiagnosesPanel(studio, train)
        self._grid = CardGrid()
        self.confusion = with_properties(ConfusionCard(studio, navigator), parent=self._grid, visible=False)
        self.train_button = TrainButton(studio, train)
        self.placeholder = Placeholder("", "", self.train_button)
        layout = column(self.diagnoses, self._grid, self.placeholder, margins=_MARGINS, spacing=_SPACING)
        layout.setAlignment(self._grid, Qt.AlignmentFlag.AlignTop)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setWidget(card(layout))
        for widget in (self.viewport(), self.diagnoses):
            widget.installEventFilter(self)
        for signal in (self.target_choice.activated, studio.theme_changed, studio.changed):
            signal.connect(self._draw)
        studio.trainer.ticked.connect(self._update_placeholder)
        studio.opened.connect(self._reset)
        self._grid.more_button.clicked.connect(self._scroll_to_more)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.target_choice.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Arrange the cards again whenever the room for them changes."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.HideToParent, QEvent.Type.ShowToParent):
            self._arrange()
        return super().eventFilter(watched, event)

    def _reset(self) -> None:
        """Let go of the previous project's run, even while this section is hidden."""
        self._drawn = ()
        self.verticalScrollBar().setValue(0)

    def _scroll_to_more(self) -> None:
        self.verticalScrollBar().setValue(self._grid.y() + self._grid.more_button.geometry().bottom())

    def _draw(self) -> None:
        """Compute the run's plots, in a worker if the score is large, and then show them."""
        run = self._studio.state.run
        if not self.isVisible():
            return
        names = run.model.target.names if run and run.score else ()
        output = max(0, min(self.target_choice.currentIndex(), len(names) - 1))
        self.target_choice.set_options(zip(names, range(len(names)), strict=True), output)
        self.target_choice.setVisible(len(names) > 1)
        if (run, output, self._studio.theme) != self._drawn:
            self._drawn = run, output, self._studio.theme
            is_slow = bool(run and run.score and run.score.is_large)
            self._worker.start_or_run(partial(build_run_plots, run, output), partial(self._show, run), is_slow)
            if is_slow:
                self._show(run, RunPlots())
        self._update_placeholder()

    def _show(self, run: Run | None, plots: RunPlots) -> None:
        """Draw each plot on a card, adding cards as they are needed."""
        if len(self.views) < len(plots.charts):
            # Making a card takes 30 ms, so the window gets a turn after each.
            self.views.append(with_properties(PlotCard(), parent=self._grid))
            self._worker.start(partial(replace, plots), partial(self._show, run))
            plots = RunPlots()
        self._cards = []
        if run and plots.confusion is not None:
            self.confusion.display(plots.confusion, run.model.target.outputs, plots.which_rows)
            self._cards.append(GridCard(self.confusion, is_large=self.confusion.is_wide))
        for view, chart in zip(self.views, plots.charts, strict=False):
            view.draw(chart, self._studio.theme)
            self._cards.append(GridCard(view, n_bars=len(chart.ticks)))
        self._grid.setVisible(bool(self._cards))
        self._arrange()
        self._update_placeholder()

    def _arrange(self) -> None:
        left, top, right, _ = _MARGINS
        width, height = self.width() - left - right, self.height() - top
        if not self.diagnoses.isHidden():
            height -= self.diagnoses.height() + _SPACING
        self._grid.arrange(self._cards, width, height, self._studio.theme.zoom)

    def _update_placeholder(self) -> None:
        """With no plots, say what will be here, and offer Train unless the verdict does."""
        studio, placeholder = self._studio, self.placeholder
        placeholder.setVisible(not (self._cards or self._worker.busy))
        if studio.is_scoring:
            heading, text = "Scoring…", f"The plots will show {_WILL_SHOW}"
        elif studio.trainer.busy:
            heading, text = "Training…", f"This page will show {_WILL_SHOW.replace(' it ', ' the network ', 1)}"
        elif studio.state.can_be_scored:
            heading, text = "This network has not been scored", f"Score it to see {_WILL_SHOW}"
        elif studio.state.run:
            heading, text = "This network has no plots", f"Train with a table of rows to see {_WILL_SHOW}"
        else:
            heading, text = "Can you trust the network?", f"Train one, and this page will show {_WILL_SHOW}"
        placeholder.heading.setText(heading)
        placeholder.text.setText(text)
        self.train_button.setVisible(not (studio.state.run or studio.trainer.busy))
