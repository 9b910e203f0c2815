"""The rows of a form that choose a method: a list of plugins, and a field for each parameter of the chosen one."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from rbfstudio.errors import StudioError
from rbfstudio.gui.training.hints import Description, short_text
from rbfstudio.gui.widgets.basic import ComboBox, label, row
from rbfstudio.gui.widgets.fields import ParameterField, ParameterFields
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import KIND_NAMES, Kind, Method, format_method, parse_method, parse_method_name
from rbfstudio.plugin.parameters import Parameter, Range, Value

_FIXED_WIDTH = "a fixed width"
_WIDTH = Parameter("width", float, 1.0, Range(1e-100, 1e100), help="Measured on the scaled inputs.")


class MethodForm(QObject):
    """Chooses a plugin of one kind and its parameters, in rows that it adds to the end of `layout`.

    The signal `edited` carries the method as text, a fixed width, or None for auto. `method` is the one that training
    will use, and `described` is that or else the one that the last search chose.
    """

    edited = Signal(object)

    def __init__(self, kind: Kind, title: str, layout: QFormLayout, picture: QWidget | None = None) -> None:
        super().__init__(layout)
        self._kind, self._layout = kind, layout
        self.choice = ComboBox(KIND_NAMES[kind].capitalize())
        self.formula, self.help = label(role="formula", wrap=True), label(role="hint", wrap=True)
        self.method: Method | None = None
        self.described: Method | None = None
        self._picked: str | float | None = None
        layout.addRow(title, self.choice)
        self.settings = ParameterFields(layout, self.choice)
        self._formula_row = row(self.formula, *filter(None, [picture]), spacing=8)
        self._has_picture = bool(picture)
        for text in (self.formula, self.help):  # A long word, such as a path, must not widen the panel.
            text.setMinimumWidth(1)
        layout.addRow(self._formula_row)
        layout.addRow(self.help)
        self.choice.activated.connect(self._on_choice)
        self.settings.edited.connect(self._on_field)

    @property
    def fields(self) -> dict[str, ParameterField]:
        return self.settings.fields

    def display(
        self,
        value: str | float | None,
        default: str | None,
        picked: str | float | None,
        task: Task,
        search: Description | None,
    ) -> None:
        """Show a setting.

        Parameters
        ----------
        value
            The recipe's method or fixed width, or None for auto.
        default
            The preset's method, or None where the preset searches for a width.
        picked
            What the last run used.
        task
            Plugins for the other task are disabled.
        search
            What the `auto` search does in place of the preset's method, if it will run and does without that.
        """
        self._picked = picked
        auto = search or Description(
            default or "best on trial", "Training tries several widths, and gives every unit the best."
        )
        if search:
            # The search may have kept a single basis, which is then described like any other.
            default = picked if self._kind == "basis" and isinstance(picked, str) and picked != "mixed" else None
        knows_pick = picked is not None and not (search and self._kind != "basis")
        self._list_plugins(value, short_text(picked) if knows_pick and value is None else auto.name, task)
        text = default if value is None else value
        self.described, help, formula = None, auto.help, auto.formula
        if isinstance(text, str):
            try:
                self.described = current_registry().method(self._kind, text)
                help, formula = self.described.plugin.help, self.described.plugin.formula
            except StudioError as error:
                help, formula = str(error), ""
        elif text is not None:
            help = "Every unit has this width, measured on the scaled inputs."
        self.method = None if search and value is None else self.described
        self.help.setText(help)
        self.formula.setText(formula)
        self._layout.setRowVisible(self._formula_row, bool(formula or (self._has_picture and self.described)))
        self.formula.setVisible(bool(formula))

        if method := self.method:
            name, used = parse_method(picked) if isinstance(picked, str) else ("", {})
            chosen = {key: text for key, text in used.items() if name == method.plugin.name and text != "auto"}
            self.settings.display(method.plugin.parameters, method.values, chosen)
        else:
            self.settings.display((_WIDTH,) if isinstance(value, float | int) else (), {"width": value})

    def _list_plugins(self, value: str | float | None, auto_name: str, task: Task) -> None:
        """List the plugins of this kind, and disable those that do not serve `task`."""
        plugins = current_registry().of_kind(self._kind)
        options: list[tuple[str, object]] = [(f"auto ({auto_name})", None)]
        options += [(p.name if p.task in (None, task) else f"{p.name} (only for {p.task})", p.name) for p in plugins]
        if self._kind == "widths":
            options.append((_FIXED_WIDTH, _FIXED_WIDTH))
        current = parse_method_name(value) if isinstance(value, str) else value and _FIXED_WIDTH
        if all(current != name for _, name in options):
            options.append((f"{current} (missing)", current))
        self.choice.set_options(options, current)
        for i, plugin in enumerate(plugins, start=1):
            self.choice.set_option_enabled(i, plugin.task in (None, task), plugin.help)

    def _on_choice(self) -> None:
        """Emit the chosen plugin's name, or a number for a fixed width."""
        name = self.choice.value
        if name == _FIXED_WIDTH:
            self.edited.emit(self._picked if isinstance(self._picked, float) else 1.0)
        else:
            self.edited.emit(name)

    def _on_field(self, name: str, value: Value) -> None:
        method = self.method
        self.edited.emit(format_method(method.plugin.name, {**method.values, name: value}) if method else value)
