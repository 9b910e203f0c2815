"""The card under a plugin's code, with its formula, its help and a field for each of its parameters."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollArea, QSizePolicy

from rbfstudio.gui.widgets.basic import card, column, label, with_properties
from rbfstudio.gui.widgets.fields import ParameterFields, make_form_layout
from rbfstudio.plugin.method import Method

_MAX_LINES = 12
"""The card is at most this many lines of text high. With more parameters than that holds, it scrolls."""


class ParametersCard(QScrollArea):
    """Shows what a method computes. The user's changes to its values come from `settings`."""

    def __init__(self) -> None:
        super().__init__()
        with_properties(self, widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus, accessibleName="Parameters")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.formula, self.help = label(role="title", wrap=True), label(role="hint", wrap=True)
        fields = make_form_layout()
        self.settings = ParameterFields(fields, self)
        self._card = card(column(column(self.formula, self.help, spacing=2), fields, margins=(10, 8, 10, 10)))
        self.setWidget(self._card)

    def display(self, method: Method | None) -> None:
        """Show a method, or hide the card for None."""
        self.setVisible(bool(method))
        if method:
            self.formula.setText(method.plugin.formula or method.plugin.name)
            self.help.setText(method.plugin.help)
        self.settings.display(method.plugin.parameters if method else (), method.values if method else {})
        for field in self.settings.fields.values():
            field.show()  # A new field would count towards the height only at the next pass of the event loop.
        self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        return min(self._card.heightForWidth(width), _MAX_LINES * self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.width()))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)
