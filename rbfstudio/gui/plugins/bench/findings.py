"""The bench's list of findings: the results of checking a plugin."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import class_colour
from rbfstudio.gui.widgets.basic import icon, label, set_style_property
from rbfstudio.plugin.basis_checks import Finding


class FindingsView(QWidget):
    """A grid with a row for each of its `findings`: an icon for the verdict, the topic and the text."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Findings")
        self._studio = studio
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 4, 0, 0)
        self._grid.setHorizontalSpacing(8)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(2, 1)
        self._rows: list[tuple[QLabel, QLabel, QLabel]] = []
        self.findings: list[Finding] = []
        studio.theme_changed.connect(lambda: self.display(self.findings))

    def display(self, findings: list[Finding]) -> None:
        """Show these findings. Rows are reused, and those that are left over are hidden."""
        self.findings = findings
        theme = self._studio.theme
        icons = {
            "good": ("check-circle", class_colour(2).name()),
            "plain": ("info", theme.muted),
            "bad": ("warning", theme.danger),
        }
        while len(self._rows) < len(findings):
            self._add_row()
        for i, labels in enumerate(self._rows):
            for widget in labels:
                widget.setVisible(i < len(findings))
        for (icon_label, topic_label, text_label), finding in zip(self._rows, findings, strict=False):
            icon_name, colour = icons[finding.verdict]
            icon_label.setPixmap(icon(icon_name, theme, colour).pixmap(self.fontMetrics().height()))
            topic_label.setText(finding.topic)
            text_label.setText(finding.text)
            set_style_property(text_label, "role", "fault" if finding.verdict == "bad" else "")

    def _add_row(self) -> None:
        """Add an empty row of labels: an icon, a topic and a text."""
        icon_label, topic_label, text_label = label(), label(role="hint"), label(wrap=True)
        text_label.setMinimumWidth(1)
        labels = (icon_label, topic_label, text_label)
        for column_index, widget in enumerate(labels):
            widget.setAlignment(Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(widget, len(self._rows), column_index)
        self._rows.append(labels)
