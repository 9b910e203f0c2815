"""Choosing a method: the plugins of one kind, and a field for each parameter in the chosen one's signature."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QFormLayout

from rbfstudio.errors import StudioError
from rbfstudio.gui.fields import Field
from rbfstudio.gui.widgets import Choice, label, plain
from rbfstudio.plugin.catalogue import catalogue
from rbfstudio.plugin.method import NOUNS, Kind, Method, join, split
from rbfstudio.plugin.parameters import Parameter, Range, Value
from rbfstudio.plugin.types import Task

_FIXED = "a fixed width"
_WIDTH = Parameter("width", float, 1.0, Range(1e-100, 1e100), help="In scaled units.")


class MethodForm(QObject):
    """Adds its rows to the end of `layout`. `edited` carries the method's text, a fixed width, or None for auto."""

    edited = Signal(object)

    def __init__(self, kind: Kind, title: str, layout: QFormLayout) -> None:
        super().__init__(layout)
        self._kind, self._layout = kind, layout
        self.choice = Choice(NOUNS[kind].capitalize())
        self.formula, self.help = label(role="formula", wrap=True), label(role="hint", wrap=True)
        self.fields: dict[str, Field] = {}
        self._method: Method | None = None
        self._picked: str | float | None = None
        layout.addRow(title, self.choice)
        self._first_field = layout.rowCount()
        layout.addRow(self.formula)
        layout.addRow(self.help)
        self.choice.activated.connect(self._on_choice)

    def display(self, value: str | float | None, default: str | None, picked: str | float | None, task: Task) -> None:
        """`default` is the preset's method, or None where it searches; `picked` is what the last run used."""
        self._picked = picked
        self._offer(value, default, task)
        text = default if value is None else value
        self._method, help, formula = None, "One width for all units, chosen by validation.", ""
        if isinstance(text, str):
            try:
                self._method = catalogue().method(self._kind, text)
                help, formula = self._method.plugin.help, self._method.plugin.formula
            except StudioError as error:
                help = str(error)
        elif text is not None:
            help = "One width for all units, in scaled units."
        self.help.setText(help)
        self.formula.setText(formula)
        self._layout.setRowVisible(self.formula, bool(formula))

        if self._method:
            name, used = split(picked) if isinstance(picked, str) else ("", {})
            self._build(self._method.plugin.parameters)
            for key, field in self.fields.items():
                chosen = used.get(key) if name == self._method.plugin.name else None
                field.display(self._method.values[key], None if chosen == "auto" else chosen)
        elif isinstance(value, float | int):
            self._build((_WIDTH,))
            self.fields["width"].display(value)
        else:
            self._build(())

    def _offer(self, value: str | float | None, default: str | None, task: Task) -> None:
        plugins = catalogue().of_kind(self._kind)
        options: list[tuple[str, object]] = [(f"auto ({default or 'searched'})", None)]
        options += [(p.name if p.task in (None, task) else f"{p.name} (only for {p.task})", p.name) for p in plugins]
        options += [(_FIXED, _FIXED)] * (self._kind == "widths")
        self.choice.offer(options, split(value)[0] if isinstance(value, str) else value and _FIXED)
        items = self.choice.model()
        assert isinstance(items, QStandardItemModel)
        for i, plugin in enumerate(plugins, start=1):
            items.item(i).setEnabled(plugin.task in (None, task))
            items.item(i).setToolTip(plain(plugin.help))

    def _build(self, parameters: tuple[Parameter, ...]) -> None:
        if parameters == tuple(field.parameter for field in self.fields.values()):
            return
        for field in self.fields.values():
            taken = self._layout.takeRow(field)
            for item in (taken.labelItem, taken.fieldItem):
                if widget := item.widget():
                    widget.blockSignals(True)
                    widget.hide()
                    widget.deleteLater()
        self.fields = {parameter.name: Field(parameter) for parameter in parameters}
        previous: Choice | Field = self.choice
        for i, (name, field) in enumerate(self.fields.items()):
            self._layout.insertRow(self._first_field + i, label(name.replace("_", " "), "hint"), field)
            field.edited.connect(lambda value, name=name: self._on_field(name, value))
            Field.setTabOrder(previous, previous := field)

    def _on_choice(self) -> None:
        name = self.choice.value
        if name == _FIXED:
            self.edited.emit(self._picked if isinstance(self._picked, float) else 1.0)
        else:
            self.edited.emit(name)

    def _on_field(self, name: str, value: Value) -> None:
        method = self._method
        self.edited.emit(join(method.plugin.name, {**method.values, name: value}) if method else value)
