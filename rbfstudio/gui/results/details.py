"""The section of the Results page with the score in numbers, how it was measured, and the recipe."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QScrollArea, QWidget

from rbfstudio.export.report.description import describe_network
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.text import Placeholder, TrainButton, format_setting, selectable_label
from rbfstudio.gui.widgets.basic import TextTable, card, column, label, row, with_properties
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.state import Run
from rbfstudio.views.charts import name_scored_rows

_CLASS_TERMS = (
    "Precision is the share of a class's predictions that are right, and recall is the share of its rows that are "
    "found. AUC is how well its probability ranks the rows: 1 is perfect, and 0.5 is guessing."
)
_NUMBER_TERMS = (
    "RMSE is the root mean square error and MAE the mean absolute error, both in the target's units. R² is the share "
    "of the target's variance that is explained. Guessing means always predicting the mean."
)
_NO_CURVE = "There is no learning curve, since no gradient steps were needed."


class DetailsPanel(QFrame):
    """Three columns: the metrics, the method with the notes on the data, and the settings that made the network."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self._run: Run | None = None
        self.setAccessibleName("Method and Numbers")
        self.metrics, self.recipe = TextTable("Score in numbers"), TextTable("Recipe")
        self._metrics_title, self._terms = label(role="title"), label(role="hint", wrap=True)
        self.method, self.network = selectable_label(), selectable_label()
        headings = label("How the score was measured", "title"), label("The network", "title")
        prose = with_properties(QScrollArea(), widgetResizable=True, accessibleName="Method")
        prose.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        headings[1].setContentsMargins(0, 14, 0, 0)
        prose.setWidget(card(column(headings[0], self.method, headings[1], self.network, None)))
        recipe_hint = label("The settings that the network was trained with.", "hint", wrap=True)
        columns: list[QWidget | QLayout] = [
            column(self._metrics_title, self._terms, self.metrics),
            prose,
            column(label("The recipe", "title"), recipe_hint, self.recipe),
        ]
        layout = row(*columns, margins=(18, 12, 18, 8), spacing=28)
        for index, stretch in enumerate((6, 5, 5)):
            layout.setStretch(index, stretch)
        self._content = with_properties(QWidget(), layout=layout)
        text = "Train a network to see its score in numbers, how that was measured, and the settings that were used."
        self._placeholder = Placeholder("How was it measured?", text, TrainButton(studio, train))
        self.setLayout(column(self._content, self._placeholder))
        studio.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        run = self._studio.state.run
        self._content.setVisible(run is not None)
        self._placeholder.setVisible(run is None)
        if run is not self._run:
            self._run = run if self.isVisible() else None
            if self._run:
                self._show_run(self._run)

    def _show_run(self, run: Run) -> None:
        """Fill in the three columns. The metrics of a large score are computed in a worker."""
        score, summary, has_classes = run.score, run.saved_summary, bool(run.model.target.labels)
        self._metrics_title.setText(f"The score on {name_scored_rows(score)}" if score else "The score")
        self._terms.setText((_CLASS_TERMS if has_classes else _NUMBER_TERMS) if run.has_score else "There is none yet.")
        self.method.setText("\n\n".join(filter(None, _describe_method(run))))
        self.network.setText("\n\n".join(_describe_training(run)))
        self.recipe.fill(("setting", "chosen by", "value"), _tabulate_recipe(run))

        def fill_metrics(lines: Sequence[tuple[str, ...]]) -> None:
            if not has_classes:  # There are more metrics than targets, so each metric gets a line.
                lines = list(zip(*lines, strict=False))
            self.metrics.fill(lines[0], lines[1:])
            self.metrics.setHeaderHidden(len(lines) == 1)
            for index in range(len(lines) - 1 if has_classes else 0):
                if item := self.metrics.topLevelItem(index):
                    item.setIcon(0, marker_icon(index))

        self.metrics.clear()
        saved_lines = (summary.details if summary else None) or [("",)]
        self._worker.start_or_run(
            score.details if score else lambda: saved_lines, fill_metrics, bool(score and score.is_large)
        )


def _describe_method(run: Run) -> list[str]:
    """Return paragraphs on the score, its baseline and how it was measured."""
    if score := run.score:
        return [f"{score}.", score.method]
    if run.has_score and (summary := run.saved_summary):
        return [
            summary.score_line and f"{summary.score_line}.",
            summary.method,
            "This score was saved with the model, which was opened without its table.",
        ]
    return ["This network has no score."]


def _describe_training(run: Run) -> list[str]:
    """Return paragraphs on what the network is made of, and what training did with the table."""
    # Only `auto` has a curve for some tables and none for others, which needs explaining.
    lacks_curve = run.recipe.preset == "auto" and not (len(run.model.curve) or run.by_hand)
    return [" ".join([*describe_network(run.model), *([_NO_CURVE] if lacks_curve else [])]), *run.model.notes]


def _tabulate_recipe(run: Run) -> list[tuple[str, str, str]]:
    """Return each setting of the trained model, who chose it, and its value."""
    given, used = run.recipe.settings(), run.model.recipe.settings()
    defaults = Recipe().settings()
    lines = []
    for name, value in used.items():
        chooser = "the preset" if name not in given else "default" if defaults.get(name) == given[name] else "you"
        lines.append((name.replace("_", " "), chooser, format_setting(name, value)))
    return lines
