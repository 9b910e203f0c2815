"""The form that plans an experiment from no data, beside a picture of the plan."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLayout, QLineEdit, QSizePolicy, QStackedWidget, QWidget

from rbfstudio.data.table import make_unique_name
from rbfstudio.explore.experiments.plans import default_runs
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.goal.parts import Message, discard, make_box, make_button, make_remove_button, make_scrolling
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, column, label, row, with_properties
from rbfstudio.gui.widgets.plot_card import PlotCard
from rbfstudio.project.experiment.planning import FactorKind, FactorSpec, build_plan, read_runs, split_names
from rbfstudio.project.state import State
from rbfstudio.views.charts import Chart
from rbfstudio.views.explore.goal_spec import GoalSpec
from rbfstudio.views.explore.run_history import read_history

_KINDS = [("Number", "number"), ("Whole number", "whole"), ("Levels", "levels")]
_PREVIEW_DELAY_SECONDS = 0.2


class FactorLine(QWidget):
    """A factor's name and kind, and either the ends of its range or its levels."""

    edited = Signal()

    def __init__(self, hint: str = "another factor") -> None:
        super().__init__()
        self.name, self.kind = make_box("Name of the factor", hint), ComboBox("Kind of the factor")
        self.kind.setMinimumContentsLength(10)
        self.kind.set_options(_KINDS, "number")
        self.low, self.high = make_box("Low end", "low"), make_box("High end", "high")
        self.levels = make_box("Levels, with commas between them", "such as A, B, C")
        self._values = QStackedWidget()
        self._values.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._values.addWidget(with_properties(QWidget(), layout=row(self.low, label("to", "hint"), self.high)))
        self._values.addWidget(self.levels)
        self.remove_button = with_properties(
            make_remove_button("Remove the factor"), focusPolicy=Qt.FocusPolicy.NoFocus
        )
        line = row(self.name, self.kind, self._values, self.remove_button)
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        line.setStretch(0, 1)
        line.setStretch(2, 1)
        self.setLayout(line)
        self.kind.currentIndexChanged.connect(lambda: self._values.setCurrentIndex(self.kind.value == "levels"))
        self.kind.currentIndexChanged.connect(self.edited)
        for box in self._boxes:
            box.textChanged.connect(self.edited)

    @property
    def _boxes(self) -> tuple[QLineEdit, ...]:
        return self.name, self.low, self.high, self.levels

    @property
    def spec(self) -> FactorSpec | None:
        """The factor as it is typed, or None if nothing is."""
        name, *values = texts = [" ".join(box.text().split()) for box in self._boxes]
        return FactorSpec(name, cast(FactorKind, self.kind.value), *values) if any(texts) else None


class PlanForm(QFrame):
    """Asks for the factors, the responses and the number of runs."""

    planned = Signal(object)
    """The user has asked for the plan that this `State` holds."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Plan an experiment")
        self._studio = studio
        self.lines: list[FactorLine] = []
        self._lines = column(spacing=6)
        self.responses = make_box("Responses, with commas between them", "such as yield, impurity")
        self.runs = with_properties(make_box("Number of runs"), maximumWidth=70)
        self.make_button, self.error = make_button("Make the Plan", "primary"), Message()
        self.make_button.setMinimumWidth(180)
        self.back_button = make_button("Cancel", "link")
        self.chart = PlotCard()
        self._no_chart = with_properties(
            label("The plan is drawn here as you type.", "hint", wrap=True), alignment=Qt.AlignmentFlag.AlignCenter
        )
        self._preview = QStackedWidget()
        self._preview.addWidget(self._no_chart)
        self._preview.addWidget(self.chart)
        self._previewer, self._planner = (
            Worker(self, lambda _: self._show_preview(None)),
            Worker(self, self.error.display),
        )
        form = column(
            label("Plan an experiment", "title"),
            label(
                "Get a table of runs to fill in. Once it has results, this page suggests the next runs.", "hint", True
            ),
            _make_section("Factors", "what you can set", self._lines),
            _make_section("Responses", "what you will measure, with commas between them", row(self.responses)),
            _make_section("Runs", "keep about half of what you can afford for later rounds", row(self.runs, None)),
            row(self.make_button, self.back_button, None, margins=(0, 12, 0, 0), spacing=16),
            self.error,
            None,
            margins=(16, 12, 16, 12),
        )
        layout = row(make_scrolling(form), column(self._preview, margins=(8, 12, 16, 12)))
        layout.setStretch(0, 4)
        layout.setStretch(1, 5)
        self.setLayout(layout)
        for hint in ("such as heat", "such as time"):
            self._add_line(FactorLine(hint))
        self._on_edited()

        for box in (self.responses, self.runs):
            box.textChanged.connect(self._on_edited)
            box.returnPressed.connect(self.make_plan)
        self.make_button.clicked.connect(self.make_plan)
        studio.theme_changed.connect(lambda: self._show_preview(self.chart.chart))

    def make_plan(self) -> None:
        """Make the plan in the background, or show what it lacks."""
        self._planner.start(self._prepare(split_names(self.responses.text())), self.planned.emit)

    def _prepare(self, responses: list[str]) -> Callable[[], State]:
        """Return a function that a background job can call to build the plan as it is typed now."""
        factors, runs = [spec for line in self.lines if (spec := line.spec)], self.runs.text().strip()
        return lambda: build_plan(factors, responses, read_runs(runs) if runs else None)

    def _add_line(self, line: FactorLine) -> None:
        self._lines.addWidget(line)
        line.show()
        before = [each.levels for each in self.lines[-1:]]
        after = self.responses, self.runs, self.make_button, self.back_button
        order: list[QWidget] = [*before, line.name, line.kind, line.low, line.high, line.levels, *after]
        for first, second in pairwise(order):
            QWidget.setTabOrder(first, second)
        self.lines.append(line)
        line.edited.connect(self._on_edited)
        line.remove_button.clicked.connect(partial(self._remove_line, line))

    def _remove_line(self, line: FactorLine) -> None:
        self.lines.remove(line)
        discard(line)
        self._on_edited()

    def _on_edited(self) -> None:
        """Keep an empty line after the factors, and draw the plan if they are complete."""
        if not self.lines or self.lines[-1].spec:
            self._add_line(FactorLine())
        for line in self.lines:
            line.remove_button.setEnabled(bool(line.spec))
        self.error.display("")
        self._planner.cancel()
        self.runs.setPlaceholderText(str(default_runs(max(1, sum(bool(line.spec) for line in self.lines)))))
        build = self._prepare([make_unique_name("response", (line.name.text() for line in self.lines))])
        self._previewer.start(
            lambda: read_history(build().table, GoalSpec()).chart, self._show_preview, delay=_PREVIEW_DELAY_SECONDS
        )

    def _show_preview(self, chart: Chart | None) -> None:
        """Draw the plan. While a factor is only half typed, the previous picture stays."""
        if chart:
            self.chart.draw(chart, self._studio.theme)
            self._preview.setCurrentWidget(self.chart)
        elif not any(line.spec for line in self.lines):
            self._preview.setCurrentWidget(self._no_chart)


def _make_section(title: str, hint: str, content: QLayout) -> QLayout:
    heading = row(label(title, "title"), with_properties(ElidedLabel("hint"), text=hint), spacing=10)
    return column(heading, content, margins=(0, 12, 0, 0))
