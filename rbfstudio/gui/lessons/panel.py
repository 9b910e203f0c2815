"""A lesson's dock. Each page opens its own table and network in the real window, and says what to see there."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QPushButton, QScrollArea

from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.progress import Progress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Listing, card, column, having, label, row
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.project.lesson_results import Worked, worked
from rbfstudio.project.lessons import Lesson, lessons
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Document, State


class LessonPanel(QDockWidget):
    """`place` is that of the page on show. Opening anything else ends the lesson."""

    def __init__(
        self, studio: Studio, player: Player, turn_to: Callable[[str], None], may_discard: Callable[[], bool]
    ) -> None:
        super().__init__("Lesson")
        having(self, objectName="lesson", visible=False)
        self._studio, self._player, self._turn_to, self._may_discard = studio, player, turn_to, may_discard
        self.lesson: Lesson | None = None
        self.place = 0
        self.title, self.text, self._count = label(role="title", wrap=True), label(wrap=True), label(role="hint")
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.listing, self.outdated = Listing("Measured"), OutdatedMark(self)
        self._scored: State | None = None
        self.chart: ChartView | None = None
        self.back, self.next = QPushButton("Back"), QPushButton("Next")
        self.next.setProperty("role", "lead")
        self._page = column(self.title, self.text, self.listing, None, margins=(10, 0, 10, 0))
        self._scroll = having(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(card(self._page))
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        buttons = row(self._count, None, self.back, self.next, margins=(10, 0, 10, 0))
        # Above the text, the buttons stay put from page to page.
        self.setWidget(card(column(buttons, self.outdated, self._scroll)))
        self.back.clicked.connect(lambda: self._go(self.lesson, self.place - 1))
        self.next.clicked.connect(self._go_on)
        studio.opened.connect(self._on_opened)
        studio.changed.connect(self._mark)
        studio.restyled.connect(lambda: QTimer.singleShot(0, self, self._fit))
        studio.trainer.ticked.connect(lambda: self.next.setEnabled(not studio.trainer.busy))

    def begin(self, lesson: Lesson) -> None:
        self._go(lesson, 0)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.lesson = None
        super().closeEvent(event)

    @property
    def _following(self) -> Lesson | None:
        every = list(lessons().values())
        return next(iter(every[every.index(self.lesson) + 1 :]), None) if self.lesson else None

    def _go_on(self) -> None:
        if self.lesson and self.place + 1 < len(self.lesson.pages):
            self._go(self.lesson, self.place + 1)
        elif self._following:
            self._go(self._following, 0)
        else:
            self.close()

    def _go(self, lesson: Lesson | None, place: int) -> None:
        if not lesson:
            return
        studio, page = self._studio, lesson.pages[place]
        studio.progress = progress = Progress(page.state())

        def then(found: Worked) -> None:
            # A lesson invites playing with its network; only a change to its table is asked about.
            if not ((self.lesson and not studio.state.revision) or self._may_discard()):
                return
            self.lesson, self.place = lesson, place
            self._scored = found.state if "{score" in page.text else None
            studio.show(Document(found.state, sample=lesson.sample), progress)
            studio.surveyor.finish()
            self._turn_to(page.view)
            studio.select(Selection(page.unit, () if page.row is None else (page.row,)))
            if page.step:
                event, which = page.step
                self._player.go([i for i, moment in enumerate(self._player.moments) if moment.event == event][which])
            self._show(lesson, found)

        studio.trainer.start(lambda: progress.follow(worked(page, progress.state, progress.run())), then)

    def _show(self, lesson: Lesson, found: Worked) -> None:
        line, last = self.fontMetrics().height(), self.place + 1 == len(lesson.pages)
        self.title.setText(lesson.title)
        self.text.setText(found.text)
        self._count.setText(f"{self.place + 1} of {len(lesson.pages)}")
        self.back.setEnabled(self.place > 0)
        self.next.setText("Next" if not last else "Next Lesson" if self._following else "Finish")
        self.listing.setVisible(bool(found.lines))
        if found.lines:
            self.listing.fill(found.lines[0], found.lines[1:])
            self.listing.hug()
            self.listing.setFixedHeight((line + 6) * len(found.lines) + 4)
        if found.chart and not self.chart:
            self.chart = ChartView()
            self.chart.title.hide()
            self._page.insertWidget(2, self.chart)
        if self.chart:
            having(self.chart, visible=bool(found.chart), fixedHeight=9 * line)
            if found.chart:
                self.chart.draw(found.chart, self._studio.theme)
        self.show()
        self.next.setEnabled(True)
        self.next.setFocus()
        self._fit()

    def _mark(self) -> None:
        """Mark a page that quotes scores, once the project is no longer as the page set it up."""
        self.outdated.display(self._studio.state.changed_since(self._scored) if self._scored else "")

    def _fit(self) -> None:
        """The whole page is in view, unless that would leave the table no room at all."""
        if isinstance(window := self.parent(), QMainWindow):
            parts = [self.title, self.text, self.listing, *filter(None, [self.chart])]
            heights = [
                max(part.heightForWidth(self.width() - 22), part.minimumHeight())
                for part in parts
                if not part.isHidden()
            ]
            self._scroll.setMinimumHeight(min(sum(heights) + 8 * len(heights), round(0.5 * window.height())))
            window.resizeDocks([self], [1], Qt.Orientation.Vertical)

    def _on_opened(self) -> None:
        if not (self.lesson and self._studio.project.sample == self.lesson.sample):
            self.close()
