"""Form fields for parameters, whether those of a plugin or those of the recipe."""

from collections.abc import Mapping
from contextlib import suppress

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from rbfstudio.errors import StudioError
from rbfstudio.gui.widgets.basic import ComboBox, column, escape_html, label, row, set_style_property, with_properties
from rbfstudio.gui.widgets.slider import Slider
from rbfstudio.plugin.parameters import Parameter, Value, format_value
from rbfstudio.views.slider_range import SliderRange, choose_slider_range

_MAX_UNWRAPPED_LABEL_LENGTH = 12
"""A longer name is wrapped, so that it does not widen the form's column of labels."""


def make_form_layout() -> QFormLayout:
    """Make an empty form layout with the window's standard spacing."""
    layout = QFormLayout(horizontalSpacing=10, verticalSpacing=6)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


class ParameterField(QWidget):
    """The editor for one parameter: a combo box, a check box or a line of text, with a slider if it has a range.

    Numbers are typed as text, since a spin box would round 1e-6 to 0.

    Attributes
    ----------
    edited
        Emitted with the user's new value, and only if it is valid.
    held
        Emitted with True when the slider is pressed, and with False when it is released.
    error_label
        The label that says why the typed text is invalid.
    """

    edited = Signal(object)
    held = Signal(bool)

    def __init__(self, parameter: Parameter, slider_range: SliderRange | None = None) -> None:
        super().__init__(toolTip=escape_html(parameter.help))
        self.parameter = parameter
        self.error_label = label(role="fault", wrap=True)
        self.error_label.hide()
        self._value: Value = parameter.default
        self.editor: ComboBox | QCheckBox | QLineEdit
        if parameter.choices or (parameter.type is bool and parameter.optional):
            choice = self.editor = ComboBox(parameter.name)
            choice.activated.connect(lambda: self.edited.emit(choice.value))
        elif parameter.type is bool:
            box = self.editor = with_properties(QCheckBox(), accessibleName=parameter.name)
            box.clicked.connect(lambda: self.edited.emit(box.isChecked()))
        else:
            self.editor = with_properties(QLineEdit(), accessibleName=parameter.name, acceptDrops=False)
            self.editor.editingFinished.connect(self._commit_text)
        self.slider = Slider(parameter, slider_range) if slider_range else None
        line = row(self.editor)
        if self.slider:
            self.editor.setMaximumWidth(18 * self.fontMetrics().averageCharWidth())
            line.setStretch(0, 3)
            line.addWidget(self.slider, 2)
            self.slider.moved.connect(self._on_slider_moved)
            self.slider.sliderPressed.connect(lambda: self.held.emit(True))
            self.slider.sliderReleased.connect(lambda: self.held.emit(False))
        self.setLayout(column(line, self.error_label, spacing=2))
        self.setFocusProxy(self.editor)
        self.display(parameter.default)

    def display(self, value: Value, auto_value: object = None) -> None:
        """Show `value`. None means auto, and `auto_value` is then the value that the last training chose."""
        auto_text = "auto" if auto_value is None else f"auto ({_format_value(auto_value)})"
        if isinstance(self.editor, ComboBox):
            choices = self.parameter.choices or (True, False)
            options: list[tuple[str, object]] = [(_format_value(choice), choice) for choice in choices]
            if self.parameter.optional:
                options.insert(0, (auto_text, None))
            self.editor.set_options(options, value)
        elif isinstance(self.editor, QCheckBox):
            self.editor.setChecked(bool(value))
        else:
            self.editor.setPlaceholderText(auto_text if self.parameter.optional else "")
            # Text that is being typed, or that was rejected, stays until the value itself changes.
            if value != self._value or not (self.editor.isModified() or self.error_label.text()):
                self.editor.setText("" if value is None else format_value(value))
                self.show_error("")
        if self.slider:
            number = None
            with suppress(ValueError):
                number = float(format_value(auto_value if value is None else value))
            self.slider.display(number, unset=value is None)
        self._value = value

    def show_error(self, message: str) -> None:
        """Show an error under the field. An empty message clears it."""
        if message != self.error_label.text():
            self.error_label.setText(message)
            self.error_label.setVisible(bool(message))
            set_style_property(self.editor, "faulty", bool(message))

    def _on_slider_moved(self, number: float) -> None:
        assert isinstance(self.editor, QLineEdit)
        self.editor.setText(format_value(number))
        self._commit_text()

    def _commit_text(self) -> None:
        """Parse the typed text, and emit the new value or show why it is invalid."""
        assert isinstance(self.editor, QLineEdit)
        self.editor.setModified(False)
        try:
            value = self.parameter.parse(self.editor.text())
        except StudioError as error:
            self.show_error(str(error))
        else:
            self.show_error("")
            if value != self._value:
                self.edited.emit(value)


class ParameterFields(QObject):
    """The fields for all parameters of a plugin, kept together inside a larger form.

    Parameters
    ----------
    layout
        The form. The fields go after the rows that it has now.
    after
        The widget that comes before the fields in the tab order.

    Attributes
    ----------
    edited
        Emitted with a parameter's name and its new value.
    held
        Emitted with True when any slider is pressed, and with False when it is released.
    """

    edited = Signal(str, object)
    held = Signal(bool)

    def __init__(self, layout: QFormLayout, after: QWidget) -> None:
        super().__init__(layout)
        self._layout = layout
        self._first_row = layout.rowCount()
        self._previous_in_tab_order = after
        self.fields: dict[str, ParameterField] = {}

    def display(
        self, parameters: tuple[Parameter, ...], values: Mapping[str, Value], auto_values: Mapping[str, object] = {}
    ) -> None:
        """Show the `values` of the `parameters`. `auto_values` are those that the last training chose for auto."""
        if parameters != tuple(field.parameter for field in self.fields.values()):
            self._rebuild_fields(parameters)
        for name, field in self.fields.items():
            field.display(values[name], auto_values.get(name))

    def _rebuild_fields(self, parameters: tuple[Parameter, ...]) -> None:
        """Replace the fields with one for each of `parameters`, in their place in the tab order."""
        for field in self.fields.values():
            if field.slider:
                field.slider.setSliderDown(False)
            removed_row = self._layout.takeRow(field)
            for item in (removed_row.labelItem, removed_row.fieldItem):
                if widget := item.widget():
                    widget.blockSignals(True)
                    widget.hide()
                    widget.deleteLater()
        self.fields = {
            parameter.name: ParameterField(parameter, choose_slider_range(parameter)) for parameter in parameters
        }
        previous = self._previous_in_tab_order
        for i, (name, field) in enumerate(self.fields.items()):
            title = label(name.replace("_", " "), "hint", wrap=len(name) > _MAX_UNWRAPPED_LABEL_LENGTH)
            self._layout.insertRow(self._first_row + i, title, field)
            field.edited.connect(lambda value, name=name: self.edited.emit(name, value))
            field.held.connect(self.held)
            for part in (field.editor, field.slider or field.editor):
                QWidget.setTabOrder(previous, part)
                previous = part


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return format_value(value)
