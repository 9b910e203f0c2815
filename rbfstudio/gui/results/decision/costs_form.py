"""The fields in which the user types what missing each class costs."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QScrollArea

from rbfstudio.errors import StudioError
from rbfstudio.gui.widgets.basic import ElidedLabel, card, column, label, set_style_property, with_properties
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.model.decisions import threshold_from_costs
from rbfstudio.model.recipe import read_costs
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts.decision import move_threshold

_MAX_FIELDS = 100
"""More fields would take a noticeable time to make."""
_FIELD_CHARACTERS = 10


class CostsForm(QScrollArea):
    """A field for each class's cost and, for two classes, one for the threshold that those costs amount to.

    Attributes
    ----------
    edited
        Emitted with every class's cost, in the order of the labels, when a valid number is entered.
    fields, threshold
        The fields of the costs by class, and that of the threshold if there is one.
    error_label
        Says why a typed text was refused. The owner places it.
    """

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        with_properties(self, accessibleName="Costs", widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.fields: dict[str, QLineEdit] = {}
        self.threshold: QLineEdit | None = None
        self.error_label = with_properties(label(role="fault", wrap=True), visible=False)
        self._names: tuple[str, ...] = ()
        self._positive, self._costs = 0, np.ones(0)

    def display(self, names: tuple[str, ...], costs: Array, positive: int) -> None:
        """Show the classes' `costs`, and the threshold of the class `positive`. Typing is kept until they change."""
        if (names, positive) != (self._names, self._positive):
            self._names, self._positive = names, positive
            self._build_fields()
        elif np.array_equal(costs, self._costs):
            return
        self._costs = costs
        self._fill()

    def _build_fields(self) -> None:
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setColumnStretch(1, 1)
        for field in (*self.fields.values(), *filter(None, [self.threshold])):
            field.blockSignals(True)  # A field that loses the focus as it is deleted must not edit the new classes.
        self.fields, self.threshold = {}, None
        for index, name in enumerate(self._names[:_MAX_FIELDS]):
            field = self.fields[name] = self._add_field(grid, f"Missing '{name}' costs")
            marker = with_properties(label(), pixmap=marker_icon(index).pixmap(self.fontMetrics().height()))
            grid.addWidget(marker, grid.rowCount() - 1, 0)
            field.editingFinished.connect(lambda field=field, index=index: self._commit(field, index))
        if len(self._names) == 2:
            field = self.threshold = self._add_field(grid, f"Threshold for '{self._names[self._positive]}' (%)")
            field.editingFinished.connect(lambda: self._commit(field, None))
        layout = column(grid, None, margins=(0, 0, 4, 0))
        if len(self._names) > _MAX_FIELDS:
            text = f"These are the first {_MAX_FIELDS} classes. Give the others' costs with `rbfstudio decide`."
            layout.insertWidget(1, label(text, "hint", wrap=True))
        content = card(layout)
        self.setWidget(content)
        self.setMaximumHeight(content.sizeHint().height() + self.fontMetrics().height() // 4)

    def _add_field(self, grid: QGridLayout, text: str) -> QLineEdit:
        title, line = ElidedLabel(), grid.rowCount()
        title.setText(text)
        field = with_properties(QLineEdit(), accessibleName=text, acceptDrops=False)
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        field.setFixedWidth(_FIELD_CHARACTERS * self.fontMetrics().horizontalAdvance("0"))
        grid.addWidget(title, line, 1)
        grid.addWidget(field, line, 2)
        return field

    def _fill(self) -> None:
        for field, cost in zip(self.fields.values(), self._costs, strict=False):
            field.setText(f"{cost:.4g}" if cost < 1000 else f"{cost:.0f}")
        if self.threshold:
            self.threshold.setText(f"{100 * threshold_from_costs(self._costs, self._positive):.4g}")
        self._show_error(None, "")

    def _commit(self, field: QLineEdit, index: int | None) -> None:
        """Emit the costs that follow from the cost of the class `index`, or from the threshold for None."""
        if not field.isModified():  # The text is rounded, so leaving a field must not change its cost.
            return
        field.setModified(False)
        try:
            costs = self._parse(field.text().strip(), index)
        except StudioError as error:
            self._show_error(field, str(error))
        else:
            self._costs = np.array(costs)
            self._fill()
            self.edited.emit(costs)

    def _parse(self, text: str, index: int | None) -> Sequence[float]:
        try:
            number = float(text.removesuffix("%") if index is None else text or 1)
        except ValueError:
            raise StudioError(f"'{text}' is not a number. Write one such as 5 or 2.5, with no comma.") from None
        if index is None:
            if not 0 < number < 100:
                raise StudioError("The threshold must be between 0 and 100%.")
            return list(map(float, move_threshold(self._costs, number / 100, self._positive)))
        read_costs({self._names[index]: number})  # This raises an error if it cannot be a cost.
        return [number if i == index else cost for i, cost in enumerate(self._costs.tolist())]

    def _show_error(self, faulty: QLineEdit | None, message: str) -> None:
        if not (message or self.error_label.text()):
            return
        self.error_label.setText(message)
        self.error_label.setVisible(bool(message))
        for field in (*self.fields.values(), *filter(None, [self.threshold])):
            set_style_property(field, "faulty", field is faulty)
