"""A lesson's dock. Each page opens its own table and network in the real window, and says what to see there."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QPushButton, QScrollArea, QWidget

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.progress import TrainingProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import TextTable, card, column, label, row, with_properties
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.project.lesson_results import PageResult, compute_page_result
from rbfstudio.project.lessons import Lesson, load_lessons
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Document, State

_MAX_HEIGHT_FRACTION = 0.5
"""The largest part of the window's height that a page may claim, so that the table below it keeps some room."""


class LessonPanel(QDockWidget):
    """The dock that shows a lesson one page at a time. Opening any other table ends the lesson.

    Parameters
    ----------
    navigator
        Limits the window to the views that a page speaks of.
    may_discard
        Asks the user about unsaved work, and returns whether it may be replaced.
    """

    def __init__(
        self, studio: Studio, player: Player, navigator: Navigator, may_discard: Callable[[], bool]
    ) -> None:
        super().__init__("Lesson")
        with_properties(self, objectName="lesson", visible=False)
        self._studio, self._player, self._navigator, self._may_discard = studio, player, navigator, may_discard
        self.lesson: Lesson | None = None
        self.page_index = 0
        self.title, self.text, self._count = label(role="title", wrap=True), label(wrap=True), label(role="hint")
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.listing, self.outdated = TextTable("Measured"), OutdatedMark(self)
        self._scored_state: State | None = None
        self.chart: ChartView | None = None
        self.back_button, self.next_button = QPushButton("Back"), QPushButton("Next")
        self.next_button.setProperty("role", "lead")
        self._page_layout = column(self.title, self.text, self.listing, None, margins=(10, 0, 10, 0))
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
        studio.theme_changed.connect(lambda: QTimer.singleShot(0, self, self._fit_height))
        studio.trainer.ticked.connect(lambda: self.next_button.setEnabled(not studio.trainer.busy))

    def start_lesson(self, lesson: Lesson) -> None:
        """Open the first page of a lesson."""
        self._open_page(lesson, 0)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.lesson = None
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
        studio.progress = progress = TrainingProgress(page.build_state())

        def on_done(result: PageResult) -> None:
            # Users are meant to experiment with a lesson's network, so only a change to its table counts as unsaved.
            has_unedited_lesson = self.lesson and not studio.state.revision
            if not (has_unedited_lesson or self._may_discard()):
                return
            self.lesson, self.page_index = lesson, page_index
            self._scored_state = result.state if "{score" in page.text else None
            studio.set_document(Document(result.state, sample=lesson.sample), progress)
            studio.scene_worker.finish()
            self._navigator.show_only("Build", (page.view.lower(), "diagram", "training", "inspector"))
            studio.select(Selection(page.unit, () if page.row is None else (page.row,)))
            if page.step:
                event, occurrence = page.step
                steps = [i for i, moment in enumerate(self._player.frames) if moment.event == event]
                self._player.seek(steps[occurrence])
            self._show_page(lesson, result)

        studio.trainer.start(
            lambda: progress.follow(compute_page_result(page, progress.state, progress.run())), on_done
        )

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
            self.listing.setFixedHeight((line_height + 6) * len(result.table_rows) + 4)
        if result.chart and not self.chart:
            self.chart = ChartView()
            self.chart.title.hide()
            self._page_layout.insertWidget(2, self.chart)
        if self.chart:
            with_properties(self.chart, visible=bool(result.chart), fixedHeight=9 * line_height)
            if result.chart:
                self.chart.draw(result.chart, self._studio.theme)
        self.show()
        self.next_button.setEnabled(True)
        self.next_button.setFocus()
        self._fit_height()

    def _update_outdated_mark(self) -> None:
        """Mark a page that quotes scores, once the project is no longer as the page set it up."""
        self.outdated.display(self._studio.state.changed_since(self._scored_state) if self._scored_state else "")

    def _fit_height(self) -> None:
        """Make the dock tall enough for the whole page, up to a limit."""
        if isinstance(window := self.parent(), QMainWindow):
            parts: list[QWidget] = [self.title, self.text, self.listing]
            if self.chart:
                parts.append(self.chart)
            heights = [
                max(part.heightForWidth(self.width() - 22), part.minimumHeight())
                for part in parts
                if not part.isHidden()
            ]
            needed = sum(heights) + 8 * len(heights)
            self._scroll.setMinimumHeight(min(needed, round(_MAX_HEIGHT_FRACTION * window.height())))
            window.resizeDocks([self], [1], Qt.Orientation.Vertical)

    def _on_opened(self) -> None:
        if not (self.lesson and self._studio.project.sample == self.lesson.sample):
            self.close()
