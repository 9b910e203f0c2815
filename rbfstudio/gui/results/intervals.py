"""The section of the Results page with the record of the prediction intervals."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.text import Placeholder, TrainButton, selectable_label
from rbfstudio.gui.widgets.basic import ComboBox, TextTable, column, label, row, with_properties
from rbfstudio.gui.widgets.plot_card import PlotCard
from rbfstudio.project.run_plots import find_interval_charts
from rbfstudio.project.state import Run

_ABOUT = (
    "Each prediction comes with an interval: the range in which a new measurement should fall. A 90% interval "
    "promises to hold nine times in ten. It is wider where the rows are noisy or few."
)


class IntervalsPanel(QFrame):
    """How often the intervals held and how wide they were, as a sentence, a table and two plots."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Intervals")
        self._studio = studio
        self._drawn: tuple[object, ...] = ()
        self.views: list[PlotCard] = []
        self.target_choice = ComboBox("Target whose intervals to show")
        self.record, self.listing = selectable_label(), TextTable("Record of the intervals")
        title, about = label("Can the intervals be believed?", "title"), label(_ABOUT, "hint", wrap=True)
        text = column(title, about, self.target_choice, self.record, self.listing, spacing=10)
        self._columns = row(text, margins=(18, 14, 18, 10), spacing=28)
        self._columns.setStretch(0, 2)
        self._content = with_properties(QWidget(), layout=self._columns)
        self.train_button = TrainButton(studio, train)
        self.placeholder = Placeholder("", "", self.train_button)
        self.setLayout(column(self._content, self.placeholder))
        for signal in (studio.changed, studio.theme_changed, studio.trainer.ticked, self.target_choice.activated):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        """Show the record, or else say why there is none."""
        studio, run = self._studio, self._studio.state.run
        if not self.isVisible():
            self._drawn = ()
            return
        key = run, self.target_choice.currentIndex(), studio.theme, studio.trainer.busy, len(studio.state.table)
        if key == self._drawn:
            return
        self._drawn = key
        has_record = bool(run and self._show_record(run))
        self._content.setVisible(has_record)
        self.placeholder.setVisible(not has_record)
        heading, text = self._explain_absence(run)
        self.placeholder.heading.setText(heading)
        self.placeholder.text.setText(text)
        is_cured_by_training = not run or run.by_hand or not (run.model.intervals or run.saved_summary)
        self.train_button.setVisible(bool(is_cured_by_training and len(studio.state.table)))

    def _show_record(self, run: Run) -> bool:
        """Fill in the record of the chosen target, and return whether there is one."""
        records = find_interval_charts(run)
        if not records:
            return False
        output = max(0, min(self.target_choice.currentIndex(), len(records) - 1))
        self.target_choice.set_options(zip(run.model.target.names, range(len(records)), strict=False), output)
        self.target_choice.setVisible(len(records) > 1)
        scored = run.score or run.saved_summary
        self.record.setText(scored.coverage_text if scored else "")
        held, widths = (chart.series[-1].points for chart in records[output])
        lines = [
            (f"{level:.0f}%", f"{share:.1f}%", f"{float(f'{width:.3g}'):,.12g}")
            for (level, share), (_, width) in zip(held, widths, strict=False)
        ]
        self.listing.fill(("promised", "held", "median width"), lines)
        if not self.views:
            self.views = [PlotCard(), PlotCard()]
            for view in self.views:
                self._columns.addWidget(view, 3)
        for view, chart in zip(self.views, records[output], strict=True):
            view.draw(chart, self._studio.theme)
        return True

    def _explain_absence(self, run: Run | None) -> tuple[str, str]:
        """Return a heading and a text for a section that has no record to show."""
        if not run:
            return "How sure is each prediction?", f"{_ABOUT} Train a network to see how often its intervals hold."
        if reason := run.model.no_intervals_reason:
            return "No intervals", f"{reason} It still predicts as usual."
        if self._studio.is_scoring:
            return "Scoring…", f"{_ABOUT} Scoring counts how often that promise is kept."
        return "The intervals are untested", f"{_ABOUT} No held-out rows have shown how often that promise is kept."
