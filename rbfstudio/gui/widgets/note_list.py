"""A short list of notes or warnings."""

from collections.abc import Sequence
from html import escape

from PySide6.QtWidgets import QTextBrowser

from rbfstudio.gui.widgets.basic import with_properties

_MAX_LINES = 7
"""A longer list scrolls, so that it cannot push aside what it is about."""


class NoteList(QTextBrowser):
    """Shows plain sentences as bullets. It is only as high as they need, and is hidden while it has none."""

    def __init__(self, name: str, role: str = "card") -> None:
        super().__init__()
        with_properties(self, accessibleName=name, visible=False, tabChangesFocus=True)
        self.setProperty("role", role)
        self.document().setIndentWidth(16)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)

    def display(self, notes: Sequence[str]) -> None:
        """Replace the notes."""
        items = "".join(f"<li>{escape(note)}</li>" for note in notes)
        self.setHtml(f'<ul style="margin: 0">{items}</ul>' if notes else "")
        self.setVisible(bool(notes))

    def _fit_height(self) -> None:
        margins = round(2 * self.document().documentMargin())
        text_height = min(round(self.document().size().height()), _MAX_LINES * self.fontMetrics().height() + margins)
        self.setFixedHeight(text_height + 2 * self.frameWidth())
