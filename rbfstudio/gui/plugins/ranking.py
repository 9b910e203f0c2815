"""The bench's Ranking tab: a method's score on the open data, beside those of the built-in methods of its kind."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from rbfstudio.errors import counted
from rbfstudio.evaluation.trials import Trials
from rbfstudio.gui.controllers.progress import JobProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, TextTable, column, label, with_properties
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method
from rbfstudio.project.state import format_outdated_warning
from rbfstudio.views.bench import rank_methods

_EXPLANATION = "Trains your recipe with this plugin and with each built-in one, on the same splits of the open data."


class RankingView(QWidget):
    """Runs the ranking in the background, and shows its progress and its table.

    Its `button` is not in its own layout. The bench places it, so that ranking takes one click from any tab.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.method: Method | None = None
        self.trials: Trials | None = None
        self._progress: JobProgress | None = None
        self._ranked_inputs: dict[str, object] = {}
        self._ranked_name = ""
        self._error = ""

        self.button = with_properties(QPushButton(), toolTip="Score it beside the built-in ones, on the open data")
        self.caption = label(wrap=True)
        self.caption.setMinimumWidth(1)
        self._progress_label = ElidedLabel("hint")
        self._progress_bar = with_properties(QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress")
        self.listing = TextTable("Ranking")
        widgets = (self.caption, self._progress_label, self._progress_bar, self.listing)
        self.setLayout(column(*widgets, margins=(2, 8, 0, 0)))

        self.button.clicked.connect(self._start_or_stop)
        studio.study_worker.ticked.connect(self._refresh)
        studio.changed.connect(self._refresh)
        studio.theme_changed.connect(self._fill_table)

    def display(self, method: Method | None) -> None:
        """Set the method that the button ranks. An earlier ranking stays, marked as out of date."""
        self.method = method
        self._refresh()

    @property
    def _is_running(self) -> bool:
        """Whether the shared background worker is busy with this ranking, and not with something else."""
        return self._studio.study_worker.busy and self._studio.study_progress is self._progress

    def _collect_inputs(self) -> dict[str, object]:
        """Return everything that a ranking depends on, each under the word with which a change to it is reported."""
        state, method = self._studio.state, self.method
        settings = dict(state.recipe.settings())
        if method:
            settings[method.plugin.kind] = str(method)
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
        progress = JobProgress()
        self._progress = studio.study_progress = progress
        self._ranked_inputs = self._collect_inputs()
        self._ranked_name = str(method)
        self._error = ""

        def work() -> Trials:
            with registry.pinned():
                return progress.follow(rank_methods(state.build_folds(), state.recipe, method))

        # The result needs no callback, because `_refresh` reads it from the progress at each tick.
        studio.study_worker.start(work, lambda _: None, self._on_error)

    def _on_error(self, message: str) -> None:
        self._error = message

    def _refresh(self) -> None:
        """Show the ranking's progress, its result or its error."""
        progress, is_running = self._progress, self._is_running
        trials = progress.trials if progress else None
        if trials is not self.trials:
            self.trials = trials
            self._fill_table()
        self.button.setText("Stop Ranking" if is_running else "Rank on My Data")
        self.button.setEnabled(is_running or bool(self.method))
        self.listing.setHeaderHidden(not trials)
        self._progress_bar.setVisible(is_running)
        self._progress_label.setVisible(is_running)
        self.caption.setVisible(not is_running)
        if progress and is_running:
            self._progress_bar.setValue(round(self._progress_bar.maximum() * progress.fraction_done))
            self._progress_label.setText(progress.caption)
        elif trials:
            verdict = _describe_rank(trials, self._ranked_name)
            self.caption.setText(f"{format_outdated_warning(self._find_changed_input())} {verdict}".strip())
        else:
            self.caption.setText(self._error or _EXPLANATION)

    def _fill_table(self) -> None:
        """List the methods from best to worst, and highlight the one that is being ranked."""
        if not self.trials:
            self.listing.fill(("", ""), ())
            return
        # Only the first three columns of the details fit on the bench. The first is the method's name.
        heading, *rows = (cells[:3] for cells in self.trials.details())
        rows_by_name = {cells[0]: cells for cells in rows}
        ranks = self.trials.ranks
        self.listing.fill(("", *heading), ((str(rank), *rows_by_name[name]) for name, rank in ranks.items()))
        item = self.listing.topLevelItem(list(ranks).index(self._ranked_name)) if ranks else None
        if item:
            for i in range(self.listing.columnCount()):
                item.setBackground(i, QColor(self._studio.theme.selected))
            self.listing.scrollToItem(item)


def _describe_rank(trials: Trials, name: str) -> str:
    """Say in two sentences where a method ranks, and how it compares with the baseline."""
    ranks = trials.ranks
    text = f"{name} is number {ranks[name]} of {len(ranks)} on the same splits"
    ties = list(ranks.values()).count(ranks[name]) - 1
    if ties:
        text += f", tied with {counted(ties, 'other')}"
    return f"{text}. Baseline, {trials.scores[name].baseline_text}."
