"""Which theme is in force: light or dark, as the system or the user says, and at which size."""

from dataclasses import replace

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtWidgets import QApplication

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.theme import DARK, LIGHT


class Appearance(QObject):
    def __init__(self, studio: Studio, settings: QSettings) -> None:
        super().__init__(studio)
        self._studio, self._settings = studio, settings
        self.scheme = str(settings.value("colours", "system"))
        self.presenting = False
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def choose(self, scheme: str) -> None:
        self.scheme = scheme
        self._settings.setValue("colours", scheme)
        self.apply()

    def toggle_presentation(self) -> None:
        self.presenting = not self.presenting
        self.apply()

    def apply(self) -> None:
        system = "dark" if QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
        dark = (system if self.scheme == "system" else self.scheme) == "dark"
        self._studio.theme = replace(DARK if dark else LIGHT, zoom=1.35 if self.presenting else 1)
        self._studio.theme.apply(QApplication.font().pointSizeF())
        self._studio.restyled.emit()
