"""The mark that says that the scores on a page are out of date."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from rbfstudio.project.state import out_of_date

_PROPERTY = "outdated"


class OutdatedMark(QLabel):
    """Hidden while the scores on its `page` are current. A picture of any view on that page repeats its text."""

    def __init__(self, page: QWidget) -> None:
        super().__init__(page, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._page = page
        self.setProperty("role", "chip")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def display(self, changed: str) -> None:
        """Say what has `changed` since the scores were computed, such as "data"; empty if nothing has."""
        self.setText(out_of_date(changed))
        self.setVisible(bool(changed))
        self._page.setProperty(_PROPERTY, self.text())


def mark_of(view: QWidget | None) -> str:
    """The text of the mark on the page that holds `view`; empty if there is none."""
    while view is not None:
        if text := view.property(_PROPERTY):
            return str(text)
        view = view.parentWidget()
    return ""
