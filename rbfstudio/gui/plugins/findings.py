"""What the bench has found out about a plugin, a line for each point."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import icon, label, restyle
from rbfstudio.gui.widgets.theme import class_colour
from rbfstudio.plugin.basis_checks import Finding


class Findings(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Findings")
        self._studio, self._grid = studio, QGridLayout(self)
        self._grid.setContentsMargins(0, 4, 0, 0)
        self._grid.setHorizontalSpacing(8)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(2, 1)
        self._lines: list[tuple[QLabel, QLabel, QLabel]] = []
        self.found: list[Finding] = []
        studio.restyled.connect(lambda: self.display(self.found))

    def display(self, found: list[Finding]) -> None:
        self.found, theme = found, self._studio.theme
        looks = {
            "good": ("check-circle", class_colour(2).name()),
            "plain": ("info", theme.muted),
            "bad": ("warning", theme.danger),
        }
        while len(self._lines) < len(found):
            line = label(), label(role="hint"), label(wrap=True)
            for place, part in enumerate(line):
                part.setAlignment(Qt.AlignmentFlag.AlignTop)
                self._grid.addWidget(part, len(self._lines), place)
            line[2].setMinimumWidth(1)
            self._lines.append(line)
        for i, line in enumerate(self._lines):
            for part in line:
                part.setVisible(i < len(found))
        for (mark, topic, text), finding in zip(self._lines, found, strict=False):
            glyph, colour = looks[finding.verdict]
            mark.setPixmap(icon(glyph, theme, colour).pixmap(self.fontMetrics().height()))
            topic.setText(finding.topic)
            text.setText(finding.text)
            restyle(text, "role", "fault" if finding.verdict == "bad" else "")
