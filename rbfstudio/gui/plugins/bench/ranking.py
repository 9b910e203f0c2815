"""The bench's Ranking tab: a method's score on the open data, beside those of the built-in methods of its kind."""

import time
from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.progress import JobProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import class_colour
from rbfstudio.gui.widgets.basic import ElidedLabel, TextTable, column, escape_html, label, row, with_properties
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method, parse_method
from rbfstudio.plugin.step import Step
from rbfstudio.project.state import format_outdated_warning
from rbfstudio.views.bench.ranking import Ranking, rank_methods

_EXPLANATION = (
    "“Rank on My Data” trains your settings with this plugin and with each built-in one of its kind, and "
    "scores them all on the same held-out rows.\n\n"
    "Each basis first has its parameters tuned, on the training rows alone. "
    "A difference that could be luck is called a tie.\n\n"
    "With the Auto preset this can take many minutes. The Quick preset is far faster."
)
_OUTCOME_COLUMN = 2

_MIN_MEASURED_SECONDS = 5
"""The time that a ranking has left is estimated only after this long."""


def describe_wait(seconds: float, fraction_done: float, preset: str) -> str:
    """Say how long a ranking has left, and how to make a long one shorter."""
    if seconds < _MIN_MEASURED_SECONDS or not fraction_done:
        return "Ranking…"
    minutes = round(seconds * (1 - fraction_done) / fraction_done / 60)
    if not minutes:
        return "Under a minute left."
    return f"About {counted(minutes, 'minute')} left." + " The Quick preset is far faster." * (preset == "auto")


@dataclass
class _RankingProgress(JobProgress):
    """The progress of a ranking, with the `ranking` so far."""

    ranking: Ranking | None = None

    def _record_step(self, step: Step) -> None:
        self.ranking = step.value or self.ranking


class RankingView(QWidget):
    """Runs the ranking in the background, and shows its progress and its table.

    Its `button` is not in its own layout. The bench places it, so that ranking takes one click from any tab.
    `values_chosen` is emitted with the tuned parameter values, by name, when the user adopts them.
    """

    values_chosen = Signal(object)

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.method: Method | None = None
        self.ranking: Ranking | None = None
        self._progress: _RankingProgress | None = None
        self._ranked_inputs: dict[str, object] = {}
        self._error = ""

        self.button = with_properties(QPushButton(), toolTip="Score it beside the built-in ones, on the open data")
        self.adopt_button = QPushButton("Use Tuned Values")
        self.caption = label(wrap=True)
        self.caption.setMinimumWidth(1)
        self._progress_label = ElidedLabel("hint")
        self._progress_bar = with_properties(QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress")
        self.listing = TextTable("Ranking")
        heading = row(self.caption, self.adopt_button)
        heading.setStretch(0, 1)
        layout = column(heading, self._progress_label, self._progress_bar, margins=(6, 6, 0, 0), spacing=4)
        layout.addWidget(self.listing, 1)
        self.setLayout(layout)

        self.button.clicked.connect(self._start_or_stop)
        self.adopt_button.clicked.connect(lambda: self.values_chosen.emit(self._tuned_values))
        studio.study_worker.ticked.connect(self._refresh)
        studio.opened.connect(self._reset)
        studio.theme_changed.connect(self._fill_table)
        self._fill_table()

    def display(self, method: Method | None) -> None:
        """Set the method that the button ranks. An earlier ranking stays, marked as out of date."""
        self.method = method
        self._refresh()

    @property
    def _is_running(self) -> bool:
        """Whether the shared background worker is busy with this ranking, and not with something else."""
        return self._studio.study_worker.busy and self._studio.study_progress is self._progress

    @property
    def _tuned_values(self) -> dict[str, str]:
        """The values that the ranking chose for the method on the bench, if they are valid and not its own."""
        method, ranking = self.method, self.ranking
        if not (method and ranking) or self._find_changed_input():
            return {}
        _, values = parse_method(f"{method.plugin.name}:{ranking.tested.settings}")
        return {} if method.plugin.with_settings(values).values == method.values else values

    def _collect_inputs(self) -> dict[str, object]:
        """Return everything that a ranking depends on, each under the word with which a change to it is reported."""
        state, method = self._studio.state, self.method
        settings = dict(state.recipe.settings())
        if method:  # A basis's own values are only where its search starts.
            settings[method.plugin.kind] = None if method.plugin.kind == "basis" else str(method)
        return {
            "data": (self._studio.project, state.revision),
            "plugin": method.plugin if method else None,
            "settings": settings,
            "split": state.split,
        }

    def _find_changed_input(self) -> str:
        """Return the name of the first input that has changed since the ranking started, or ""."""
        for name, value in self._collect_inputs().items():
            if value != self._ranked_inputs[name]:
                return name
        return ""

    def _start_or_stop(self) -> None:
        if self._is_running:
            self._studio.study_worker.cancel()
        else:
            self._start()

    def _start(self) -> None:
        """Start to rank the plugin against its alternatives on the open table, in the background."""
        studio, state, method = self._studio, self._studio.state, self.method
        assert method
        registry = current_registry()
        progress = _RankingProgress()
        self._progress = studio.study_progress = progress
        self._ranked_inputs = self._collect_inputs()
        self._error = ""

        def work() -> Ranking:
            with registry.pinned():
                folds = state.build_folds()
                recipe = state.build_recipe(folds.dataset.target)
                return progress.follow(rank_methods(folds, recipe, state.split, method))

        # The result needs no callback, because `_refresh` reads it from the progress at each tick.
        studio.study_worker.start(work, lambda _: None, self._on_error)

    def _reset(self) -> None:
        """Forget the ranking of a table that has been closed."""
        self._progress, self._ranked_inputs, self._error = None, {}, ""
        self._refresh()

    def _on_error(self, message: str) -> None:
        self._error = message

    def _refresh(self) -> None:
        """Show the ranking's progress, its result or its error."""
        progress, is_running = self._progress, self._is_running
        ranking = progress.ranking if progress else None
        if ranking is not self.ranking:
            self.ranking = ranking
            self._fill_table()
        self.button.setText("Stop Ranking" if is_running else "Rank on My Data")
        self.button.setEnabled(is_running or bool(self.method))
        self.adopt_button.setVisible(not is_running and bool(self._tuned_values))
        self._progress_bar.setVisible(is_running)
        self._progress_label.setVisible(is_running)
        if progress and is_running:
            self._progress_bar.setValue(round(self._progress_bar.maximum() * progress.fraction_done))
            self._progress_label.setText(progress.caption)
            seconds = time.perf_counter() - progress.started
            self.caption.setText(describe_wait(seconds, progress.fraction_done, self._studio.state.recipe.preset))
        elif ranking:
            sentences = (format_outdated_warning(self._find_changed_input()), ranking.conclusion, *ranking.skipped)
            self.caption.setText(" ".join(sentences).strip())
            self.adopt_button.setToolTip(escape_html(f"Set {ranking.tested.settings}, which the most folds chose"))
        else:
            self.caption.setText(self._error or _EXPLANATION)

    def _fill_table(self) -> None:
        """List the methods from best to worst, and highlight the one that is being ranked."""
        ranking, theme = self.ranking, self._studio.theme
        self.listing.setHeaderHidden(not ranking)
        if not ranking:
            self.listing.clear()
            return
        tested = ranking.tested
        rows = "test rows" if tested.score.on == "test" else "held-out rows"
        lines = ((each.name, each.score.headline, each.outcome or "", each.settings) for each in ranking.methods)
        self.listing.fill(("method", f"on {rows}", f"against {tested.name}", "parameters"), lines)
        colours = {"better": class_colour(2), "tie": QColor(theme.text), "worse": QColor(theme.muted)}
        for i, method in enumerate(ranking.methods):
            item = self.listing.topLevelItem(i)
            assert item
            if method.outcome:
                item.setForeground(_OUTCOME_COLUMN, colours[method.outcome])
                continue
            for column_index in range(self.listing.columnCount()):
                item.setBackground(column_index, QColor(theme.selected))
            self.listing.scrollToItem(item)
