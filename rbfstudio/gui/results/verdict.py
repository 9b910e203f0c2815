"""The verdict at the head of the Results page."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication, QFrame, QProgressBar, QPushButton, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.text import scale_font, selectable_label
from rbfstudio.gui.widgets.basic import column, icon, label, row, with_properties
from rbfstudio.gui.widgets.outdated import OutdatedMark

_LEAD_SCALES, _BODY_SCALE = (1.6, 1.45, 1.3), 1.15
"""The sizes of the first sentence and of the others, relative to the window's text. A long first one is smaller."""

_ICON_LINES = 2
"""The size of the icon, in lines of the window's text."""

_ICONS = {"good": "check-circle", "caution": "warning-circle", "poor": "x-circle", "unknown": "question"}
_SCORING = "The network is trained, and is now being scored."
_SCORING_DETAIL = "Scoring checks its predictions on rows that were held out of training. You can use it meanwhile."


class VerdictHeader(QFrame):
    """The current run's verdict in large type, with the progress of scoring, and a button to score or train."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio = studio
        self.setAccessibleName("Verdict")
        self.lead, self.body = selectable_label(role="title"), selectable_label()
        self._icon = with_properties(label(), alignment=Qt.AlignmentFlag.AlignTop)
        self._shown_icon: object = None
        self._fitted: object = None
        self.lead.installEventFilter(self)
        self.outdated = with_properties(OutdatedMark(self), wordWrap=False)
        self.train_button, self.stop_button = QPushButton("Train Again"), QPushButton("Stop Scoring")
        self.score_button = with_properties(
            QPushButton("Score It"), toolTip="Check this network's predictions on rows that are held out of training"
        )
        for button in (self.train_button, self.score_button):
            button.setProperty("role", "lead")
        self.progress_bar = with_properties(
            QProgressBar(), maximum=1000, textVisible=False, accessibleName="Progress", fixedWidth=220
        )
        # These sit beside the first sentence, so that the page below does not jump when they appear.
        top, self._top_strut = row(self.lead, spacing=12), QWidget()
        top.addWidget(self._top_strut)
        top.setStretch(0, 1)
        for widget in (self.outdated, self.progress_bar, self.train_button, self.score_button, self.stop_button):
            top.addWidget(widget, alignment=Qt.AlignmentFlag.AlignVCenter)
        layout = row(self._icon, column(top, self.body, spacing=5), margins=(18, 18, 18, 10), spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.train_button.clicked.connect(train)
        self.score_button.clicked.connect(studio.score)
        self.stop_button.clicked.connect(studio.stop_training)
        studio.changed.connect(self._refresh)
        studio.trainer.ticked.connect(self._refresh)
        studio.theme_changed.connect(self._apply_theme)
        self._apply_theme()

    def copy(self) -> None:
        """Copy the verdict to the clipboard, with any warning that it is out of date."""
        texts = self.outdated.text(), self.lead.text(), self.body.text()
        QApplication.clipboard().setText(" ".join(filter(None, texts)))
        self._studio.notified.emit("Copied the verdict.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Fit the first sentence again whenever the room for it changes."""
        if event.type() == QEvent.Type.Resize:
            self._fit_lead()
        return False

    def _apply_theme(self) -> None:
        scale_font(self.body, _BODY_SCALE, self._studio.theme)
        self._refresh()

    def _fit_lead(self) -> None:
        """Give the first sentence the largest size that keeps it on one line, so that the page below stays still."""
        theme, room = self._studio.theme, self.lead.width()
        if (key := (self.lead.text(), room, theme)) == self._fitted:
            return
        self._fitted, font = key, QApplication.font()
        points = font.pointSizeF() * theme.zoom
        font.setBold(True)
        for scale in _LEAD_SCALES:
            font.setPointSizeF(round(points * scale, 1))
            metrics = QFontMetrics(font)
            if scale == _LEAD_SCALES[0]:
                self._top_strut.setFixedSize(0, metrics.height())
            if metrics.horizontalAdvance(self.lead.text()) < room:
                break
        scale_font(self.lead, scale, theme)

    def _refresh(self) -> None:
        studio, run = self._studio, self._studio.state.run
        if not run:
            return
        is_scoring, progress = studio.is_scoring, studio.progress if studio.trainer.busy else None
        lead, *others = (_SCORING, _SCORING_DETAIL) if is_scoring else run.verdict.sentences
        self.lead.setText(lead)
        self._fit_lead()
        self.body.setText(" ".join(others))
        self.body.setVisible(bool(others))
        self._show_icon("hourglass" if is_scoring else _ICONS[run.verdict.grade])
        self.outdated.display(studio.state.score_outdated_reason)
        self.progress_bar.setVisible(bool(progress))
        if progress:
            self.progress_bar.setValue(round(self.progress_bar.maximum() * progress.fraction_done))
        self.stop_button.setVisible(is_scoring)
        can_be_scored = not progress and studio.state.can_be_scored
        self.score_button.setVisible(can_be_scored)
        needs_training = bool(studio.state.outdated_reason) or not (run.has_score or can_be_scored)
        self.train_button.setVisible(needs_training and not progress and len(studio.state.table) > 0)

    def _show_icon(self, name: str) -> None:
        """Draw the icon, unless it is there already: this is called at every tick of training."""
        theme = self._studio.theme
        if (name, theme) != self._shown_icon:
            self._shown_icon = name, theme
            colour = {"check-circle": theme.accent, "x-circle": theme.danger}.get(name, theme.muted)
            self._icon.setPixmap(icon(name, theme, colour).pixmap(_ICON_LINES * self.fontMetrics().height()))
