"""Choosing the theme: light or dark, at the normal size or enlarged for a presentation."""

from dataclasses import replace

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtWidgets import QApplication

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import DARK, LIGHT, Theme

_PRESENTATION_ZOOM = 1.35
"""How much presentation mode enlarges text, lines and markers."""


class Appearance(QObject):
    """Keeps the studio's theme in step with the user's `scheme`, which is "system", "light" or "dark"."""

    def __init__(self, studio: Studio, settings: QSettings) -> None:
        super().__init__(studio)
        self._studio, self._settings = studio, settings
        self.scheme = str(settings.value("colours", "system"))
        self.is_presenting = False
        studio.theme = self._choose_theme()
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def set_scheme(self, scheme: str) -> None:
        """Apply a colour scheme, and save it for the next start."""
        self.scheme = scheme
        self._settings.setValue("colours", scheme)
        self.apply()

    def toggle_presentation(self) -> None:
        """Turn presentation mode on or off."""
        self.is_presenting = not self.is_presenting
        self.apply()

    def apply(self) -> None:
        """Apply the theme to the whole application, and tell the views to redraw."""
        self._studio.theme = self._choose_theme()
        self._studio.theme.apply(QApplication.font().pointSizeF())
        self._studio.theme_changed.emit()

    def _choose_theme(self) -> Theme:
        if self.scheme == "system":
            is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        else:
            is_dark = self.scheme == "dark"
        return replace(DARK if is_dark else LIGHT, zoom=_PRESENTATION_ZOOM if self.is_presenting else 1)
