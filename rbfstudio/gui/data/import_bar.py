"""The bar that shows the settings with which a file was read, and lets the user override each one."""

from functools import partial

from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from rbfstudio.data.inference.rules import describe_switch
from rbfstudio.data.inference.type_inference import DATE_ORDERS
from rbfstudio.data.table import ReadSettings
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, column, row, with_properties

_MAX_HEADER_LINE = 20
"""The last line of the file that is offered as the header."""
_AUTOMATIC = ("", -1)
"""The values that leave a setting to be detected."""
_CHOICES: dict[str, list[object]] = {
    "sheet": [],
    "header": list(range(_MAX_HEADER_LINE + 1)),
    "separator": ["comma", "semicolon", "tab", "bar", "space", ":", "none"],
    "decimal": [".", ","],
    "dates": list(DATE_ORDERS),
    "encoding": [
        "utf-8",
        "utf-16",
        "cp1252",
        "cp1250",
        "cp1251",
        "cp1253",
        "cp1254",
        "cp1255",
        "cp1256",
        "mac-roman",
        "cp932",
        "cp949",
        "gb18030",
        "big5hkscs",
    ],
}


class ImportBar(QFrame):
    """A drop-down list for each import setting, and a menu of the rules that were used to interpret cells."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        with_properties(self, visible=False, accessibleName="Import settings")
        self._studio = studio
        self._table_settings: ReadSettings | None = None
        self._options: dict[str, object] = {}
        self._title = ElidedLabel("hint")
        self.choices = {option: ComboBox(option.capitalize()) for option in _CHOICES}
        for option, choice in self.choices.items():
            choice.activated.connect(lambda _, option=option: self._override(option))
        self.rules_button = with_properties(QToolButton(), accessibleName="Import rules", menu=QMenu(self))
        self.rules_button.setToolTip(
            "Rules that changed how cells were read. Untick one to read those cells as written."
        )
        self.rules_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        close_button = with_properties(QToolButton(), text="✕", accessibleName="Hide the import settings")
        close_button.clicked.connect(self.hide)
        self.setProperty("role", "card")
        # The dates go in the top row, because five lists side by side would truncate their texts.
        top_row = row(self._title, self.choices["dates"], self.rules_button, close_button)
        choice_row = row(*(choice for option, choice in self.choices.items() if option != "dates"))
        self.choices["dates"].setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setLayout(column(top_row, choice_row, margins=(10, 3, 6, 7), spacing=3))
        studio.import_changed.connect(self._on_import)
        studio.changed.connect(self._on_project_changed)

    def _on_import(self) -> None:
        """Show the settings of the file that has just been read or refused."""
        importing, decided = self._studio.import_attempt, self._studio.state.table.decided
        self.setVisible(importing is not None)
        self._table_settings = decided if importing and importing.decided is decided else None
        if importing:
            self._title.setText(f"How to read {importing.name}")
            self._options = dict(importing.options)
            self._show_settings(importing.decided)

    def _on_project_changed(self) -> None:
        """Follow Undo and Redo, which may bring back a table that was read with other settings."""
        decided = self._studio.state.table.decided
        if self._table_settings and decided and decided is not self._table_settings:
            self._table_settings = decided
            self._options = {name: value for name, value in decided.options().items() if name in ("sheet", "literal")}
            self._show_settings(decided)

    def _show_settings(self, decided: ReadSettings) -> None:
        """Fill each list of import options, and select what the user chose or the reader decided."""
        for option, choice in self.choices.items():
            current = self._options.get(option, getattr(decided, option))
            standard = decided.sheets if option == "sheet" else _CHOICES[option]
            values = dict.fromkeys([*standard, current])
            items = [(f"{option.capitalize()}: {_describe_value(option, value)}", value) for value in values]
            choice.set_options(items, current)
            choice.setVisible(current is not None)
        self._list_rules(decided)

    def _list_rules(self, decided: ReadSettings) -> None:
        """Fill the menu: a ticked entry for each rule that had an effect, and an unticked one for each turned off."""
        menu = self.rules_button.menu()
        menu.clear()
        applied = decided.applied
        for switch in dict.fromkeys([*applied, *decided.literal]):
            action = menu.addAction(describe_switch(switch).replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(switch in applied)
            toggled = set(decided.literal).symmetric_difference({switch})
            action.triggered.connect(partial(self._set_literal, toggled))
        self.rules_button.setText(f"Interpreted: {len(applied)} ▾")
        self.rules_button.setVisible(not menu.isEmpty())

    def _set_literal(self, switches: set[str]) -> None:
        """Read the file again with these rules turned off."""
        if importing := self._studio.import_attempt:
            importing.retry(self._options | {"literal": sorted(switches)})

    def _override(self, option: str) -> None:
        """Read the file again with the value that the user has chosen for this setting."""
        if importing := self._studio.import_attempt:
            # Another sheet has its own header and decimal mark, so the other settings are dropped.
            options = {} if option == "sheet" else dict(self._options)
            options[option] = self.choices[option].value
            importing.retry({name: value for name, value in options.items() if value not in _AUTOMATIC})


def _describe_value(option: str, value: object) -> object:
    """Return what a drop-down list shows for one value of a setting."""
    if value in _AUTOMATIC:
        return "auto"
    if option == "header":
        return f"line {value}" if value else "none"
    if option == "decimal":
        return {".": "point", ",": "comma"}.get(str(value), value)
    return value
