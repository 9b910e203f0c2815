"""One form field for one parameter, whether a plugin's or the recipe's own."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from rbfstudio.errors import StudioError
from rbfstudio.gui.widgets import Choice, column, having, label, plain, restyle
from rbfstudio.plugin.parameters import Parameter, Value, write


def form() -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=10, verticalSpacing=6)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


class Field(QWidget):
    """Numbers are typed as text, since a spin box would turn 1e-6 into 0. `edited` carries only valid values."""

    edited = Signal(object)

    def __init__(self, parameter: Parameter) -> None:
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
        self.setLayout(column(self.editor, self.fault, spacing=2))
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
        self._value = value

    def complain(self, message: str) -> None:
        if message != self.fault.text():
            self.fault.setText(message)
            self.fault.setVisible(bool(message))
            restyle(self.editor, "faulty", bool(message))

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


def _word(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else write(value)
