"""One form field for one parameter, whether a plugin's or the recipe's own."""

from collections.abc import Mapping
from contextlib import suppress

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from rbfstudio.errors import StudioError
from rbfstudio.gui.widgets.basic import Choice, column, having, label, plain, restyle, row
from rbfstudio.gui.widgets.slider import Slider
from rbfstudio.plugin.parameters import Parameter, Value, write
from rbfstudio.views.slider_range import SliderRange, slider_range


def form() -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=10, verticalSpacing=6)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


class Field(QWidget):
    """Numbers are typed as text, since a spin box would turn 1e-6 into 0. `edited` carries only valid values.

    With a `slider_range` it has a slider too, and `held` tells when that is taken and let go.
    """

    edited = Signal(object)
    held = Signal(bool)

    def __init__(self, parameter: Parameter, slider_range: SliderRange | None = None) -> None:
        super().__init__(toolTip=plain(parameter.help))
        self.parameter = parameter
        self.fault = label(role="fault", wrap=True)
        self.fault.hide()
        self._value: Value = parameter.default
        self.editor: Choice | QCheckBox | QLineEdit
        if parameter.choices or (parameter.type is bool and parameter.optional):
            choice = self.editor = Choice(parameter.name)
            choice.activated.connect(lambda: self.edited.emit(choice.value))
        elif parameter.type is bool:
            box = self.editor = having(QCheckBox(), accessibleName=parameter.name)
            box.clicked.connect(lambda: self.edited.emit(box.isChecked()))
        else:
            self.editor = having(QLineEdit(), accessibleName=parameter.name, acceptDrops=False)
            self.editor.editingFinished.connect(self._read)
        self.slider = Slider(parameter, slider_range) if slider_range else None
        line = row(self.editor)
        if self.slider:
            self.editor.setMaximumWidth(18 * self.fontMetrics().averageCharWidth())
            line.setStretch(0, 3)
            line.addWidget(self.slider, 2)
            self.slider.moved.connect(self._slide)
            self.slider.sliderPressed.connect(lambda: self.held.emit(True))
            self.slider.sliderReleased.connect(lambda: self.held.emit(False))
        self.setLayout(column(line, self.fault, spacing=2))
        self.setFocusProxy(self.editor)
        self.display(parameter.default)

    def display(self, value: Value, picked: object = None) -> None:
        """Show `value`; where it may be left on auto, `picked` is what auto last came to."""
        auto = "auto" if picked is None else f"auto ({_word(picked)})"
        if isinstance(self.editor, Choice):
            choices = self.parameter.choices or (True, False)
            self.editor.offer([(auto, None)] * self.parameter.optional + [(_word(c), c) for c in choices], value)
        elif isinstance(self.editor, QCheckBox):
            self.editor.setChecked(bool(value))
        else:
            self.editor.setPlaceholderText(auto if self.parameter.optional else "")
            # What is being typed, or was refused, stays until the value itself changes.
            if value != self._value or not (self.editor.isModified() or self.fault.text()):
                self.editor.setText("" if value is None else write(value))
                self.complain("")
        if self.slider:
            number = None
            with suppress(ValueError):
                number = float(write(picked if value is None else value))
            self.slider.display(number, unset=value is None)
        self._value = value

    def complain(self, message: str) -> None:
        if message != self.fault.text():
            self.fault.setText(message)
            self.fault.setVisible(bool(message))
            restyle(self.editor, "faulty", bool(message))

    def _slide(self, number: float) -> None:
        assert isinstance(self.editor, QLineEdit)
        self.editor.setText(write(number))
        self._read()

    def _read(self) -> None:
        assert isinstance(self.editor, QLineEdit)
        self.editor.setModified(False)
        try:
            value = self.parameter.parse(self.editor.text())
        except StudioError as error:
            self.complain(str(error))
        else:
            self.complain("")
            if value != self._value:
                self.edited.emit(value)


class Settings(QObject):
    """A field for each parameter of a plugin, kept at one place in a form. `edited` carries a name and its value."""

    edited = Signal(str, object)
    held = Signal(bool)

    def __init__(self, layout: QFormLayout, after: QWidget) -> None:
        """They come after the present rows, and after the given widget in the order of Tab."""
        super().__init__(layout)
        self._layout, self._first, self._after = layout, layout.rowCount(), after
        self.fields: dict[str, Field] = {}

    def display(
        self, parameters: tuple[Parameter, ...], values: Mapping[str, Value], picked: Mapping[str, object] = {}
    ) -> None:
        if parameters != tuple(field.parameter for field in self.fields.values()):
            self._build(parameters)
        for name, field in self.fields.items():
            field.display(values[name], picked.get(name))

    def _build(self, parameters: tuple[Parameter, ...]) -> None:
        for field in self.fields.values():
            if field.slider:
                field.slider.setSliderDown(False)
            taken = self._layout.takeRow(field)
            for item in (taken.labelItem, taken.fieldItem):
                if widget := item.widget():
                    widget.blockSignals(True)
                    widget.hide()
                    widget.deleteLater()
        self.fields = {parameter.name: Field(parameter, slider_range(parameter)) for parameter in parameters}
        previous = self._after
        for i, (name, field) in enumerate(self.fields.items()):
            title = label(name.replace("_", " "), "hint", wrap=len(name) > 12)
            self._layout.insertRow(self._first + i, title, field)
            field.edited.connect(lambda value, name=name: self.edited.emit(name, value))
            field.held.connect(self.held)
            for part in (field.editor, field.slider or field.editor):
                Field.setTabOrder(previous, previous := part)


def _word(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else write(value)
