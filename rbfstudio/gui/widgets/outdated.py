"""The label that says that the scores on a page are out of date."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from rbfstudio.project.state import format_outdated_warning

_PROPERTY = "outdated"


class OutdatedMark(QLabel):
    """A label that is hidden while the scores on `page` are current. Pictures of that page's views repeat its text."""

    def __init__(self, page: QWidget) -> None:
        super().__init__(page, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._page = page
        self.setProperty("role", "chip")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def display(self, changed: str) -> None:
        """Show what has `changed` since the scores were computed, such as "data". An empty string hides the label."""
        self.setText(format_outdated_warning(changed))
        self.setVisible(bool(changed))
        mark_pictures(self._page, changed)


def mark_pictures(page: QWidget, changed: str) -> None:
    """Make pictures of the views on `page` say what has `changed` since they were computed, if anything has."""
    page.setProperty(_PROPERTY, format_outdated_warning(changed))


def find_outdated_text(view: QWidget | None) -> str:
    """Return the out-of-date text of the page that holds `view`, or "" if it has none."""
    while view is not None:
        if text := view.property(_PROPERTY):
            return str(text)
        view = view.parentWidget()
    return ""
