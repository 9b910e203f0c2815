"""A lesson's dock. Each page opens its own table and network in the real window, and says what to see there."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QPushButton, QScrollArea

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.progress import TrainingProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import TextTable, card, column, label, row, with_properties
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.project.lesson_results import PageResult, compute_experiment_result, compute_page_result
from rbfstudio.project.lessons import Lesson, Page, load_lessons
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Document, Run, State
from rbfstudio.views.charts import Chart

_WIDTH, _CHART_HEIGHT = 380, 250
_MAX_ZOOM = 1.3
"""With larger text than this the panel gets no wider, so that the views keep their room."""
_TEXT_SCALE = 1.1
"""A lesson is read at length, and often from a projector, so its text is this much larger than the window's."""


class _Training(NamedTuple):
    """The training of a page, which the next page uses too if it has the same table and settings."""

    page: Page
    progress: TrainingProgress
    run: Run


class LessonPanel(QDockWidget):
    """The dock that shows a lesson one page at a time. Opening any other table ends the lesson.

    Parameters
    ----------
    navigator
        Limits the window to the views that a page speaks of.
    may_discard
        Asks the user about unsaved work, and returns whether it may be replaced.
    """

    def __init__(self, studio: Studio, player: Player, navigator: Navigator, may_discard: Callable[[], bool]) -> None:
        super().__init__("Lesson")
        with_properties(self, objectName="lesson", visible=False)
        self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
        self._studio, self._player, self._navigator, self._may_discard = studio, player, navigator, may_discard
        self.lesson: Lesson | None = None
        self.page_index = 0
        self._trained: _Training | None = None
        self._chart: Chart | None = None
        self.title, self.text, self._count = label(role="title", wrap=True), label(wrap=True), label(role="hint")
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.listing, self.outdated = TextTable("Measured"), OutdatedMark(self)
        self._scored_state: State | None = None
        self.chart: ChartView | None = None
        self.back_button, self.next_button = QPushButton("Back"), QPushButton("Next")
        self.next_button.setProperty("role", "lead")
        self._page_layout = column(self.title, self.text, self.listing, None, margins=(10, 4, 10, 8), spacing=10)
        self._scroll = with_properties(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(card(self._page_layout))
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        buttons = row(self._count, None, self.back_button, self.next_button, margins=(10, 0, 10, 0))
        # The buttons are above the text, so that they do not move from page to page.
        self.setWidget(card(column(buttons, self.outdated, self._scroll)))
        self.back_button.clicked.connect(lambda: self._open_page(self.lesson, self.page_index - 1))
        self.next_button.clicked.connect(self._advance)
        studio.opened.connect(self._on_opened)
        studio.changed.connect(self._update_outdated_mark)
        studio.theme_changed.connect(self._apply_theme)
        studio.trainer.ticked.connect(lambda: self.next_button.setEnabled(not studio.trainer.busy))

    def start_lesson(self, lesson: Lesson) -> None:
        """Open the first page of a lesson."""
        self._open_page(lesson, 0)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.lesson = self._trained = self._scored_state = None
        self._navigator.restore()
        super().closeEvent(event)

    @property
    def _next_lesson(self) -> Lesson | None:
        if not self.lesson:
            return None
        all_lessons = list(load_lessons().values())
        index = all_lessons.index(self.lesson) + 1
        return all_lessons[index] if index < len(all_lessons) else None

    def _advance(self) -> None:
        """Go to the next page or the next lesson, or close after the last."""
        if self.lesson and self.page_index + 1 < len(self.lesson.pages):
            self._open_page(self.lesson, self.page_index + 1)
        elif self._next_lesson:
            self._open_page(self._next_lesson, 0)
        else:
            self.close()

    def _open_page(self, lesson: Lesson | None, page_index: int) -> None:
        """Train a page's network in a worker, then set up the window as the page describes."""
        if not lesson:
            return
        studio, page = self._studio, lesson.pages[page_index]
        if self._trained and self._trained.page.has_same_state(page):
            _, progress, earlier_run = self._trained
        else:
            progress, earlier_run = TrainingProgress(page.build_state()), None
        studio.progress = progress

        def work() -> tuple[Run | None, PageResult]:
            if page.experiment:
                return None, progress.follow(compute_experiment_result(page, progress.state))
            run = earlier_run or progress.run()
            return run, progress.follow(compute_page_result(page, progress.state, run))

        def on_done(run: Run | None, result: PageResult) -> None:
            self._trained = _Training(page, progress, run) if run else None
            # Users are meant to experiment with a lesson's network, so only a change to its table counts as unsaved.
            has_unedited_lesson = self.lesson and not studio.state.revision
            if not (has_unedited_lesson or self._may_discard()):
                return
            self.lesson, self.page_index = lesson, page_index
            self._scored_state = result.state if "{score" in page.text else None
            studio.set_document(Document(result.state, sample=lesson.sample), progress if run else None, train=False)
            studio.scene_worker.finish()
            if studio.view_state.shows("interval"):  # No page speaks of it.
                studio.view_state.toggle_layer("interval")
            if page.centres and not studio.view_state.shows("centres"):
                studio.view_state.toggle_layer("centres")
            self._navigator.show_only("Explore" if page.experiment else "Build", page.views)
            studio.select(Selection(page.unit, () if page.row is None else (page.row,)))
            if page.step:
                event, occurrence = page.step
                steps = [i for i, moment in enumerate(self._player.frames) if event in (moment.event, moment.stage)]
                self._player.seek(steps[occurrence])
            self._show_page(lesson, result)

        studio.trainer.start(work, lambda results: on_done(*results))

    def _show_page(self, lesson: Lesson, result: PageResult) -> None:
        """Show the page's text, with its table of results and its chart if it has them."""
        line_height = self.fontMetrics().height()
        self.title.setText(lesson.title)
        self.text.setText(result.text)
        self._count.setText(f"{self.page_index + 1} of {len(lesson.pages)}")
        self.back_button.setEnabled(self.page_index > 0)
        if self.page_index + 1 < len(lesson.pages):
            self.next_button.setText("Next")
        else:
            self.next_button.setText("Next Lesson" if self._next_lesson else "Finish")
        self.listing.setVisible(bool(result.table_rows))
        if result.table_rows:
            self.listing.fill(result.table_rows[0], result.table_rows[1:])
            self.listing.fit_columns()
            self.listing.setFixedHeight((line_height + 6) * len(result.table_rows) + 8)
        if result.chart and not self.chart:
            self.chart = ChartView()
            self.chart.title.hide()
            self._page_layout.insertWidget(2, self.chart)
        self._chart = result.chart
        self._draw_chart()
        self._scroll.verticalScrollBar().setValue(0)
        self.show()
        self.next_button.setEnabled(True)
        self.next_button.setFocus()

    def _apply_theme(self) -> None:
        self.setMinimumWidth(round(_WIDTH * min(self._studio.theme.zoom, _MAX_ZOOM)))
        points = _TEXT_SCALE * self._studio.theme.zoom * QApplication.font().pointSizeF()
        for part in (self.title, self.text):
            part.setStyleSheet(f"font-size: {points:.1f}pt")
        self._draw_chart()

    def _draw_chart(self) -> None:
        theme = self._studio.theme
        if self.chart:
            with_properties(self.chart, visible=bool(self._chart), fixedHeight=round(_CHART_HEIGHT * theme.zoom))
            if self._chart:
                self.chart.draw(self._chart, theme)

    def _update_outdated_mark(self) -> None:
        """Mark a page that quotes scores, once the project is no longer as the page set it up."""
        self.outdated.display(self._studio.state.changed_since(self._scored_state) if self._scored_state else "")

    def _on_opened(self) -> None:
        if not (self.lesson and self._studio.project.sample == self.lesson.sample):
            self.close()
