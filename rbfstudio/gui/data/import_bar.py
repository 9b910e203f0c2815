"""What was decided in reading a file, with a list to overrule each decision."""

from functools import partial

from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from rbfstudio.data.inference.rules import describe_switch
from rbfstudio.data.inference.type_inference import DATE_ORDERS
from rbfstudio.data.table import Decided
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Choice, Line, column, having, row

_CHOICES: dict[str, list[object]] = {
    "sheet": [],
    "header": list(range(21)),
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
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        having(self, visible=False, accessibleName="Import settings")
        self._studio = studio
        self._table_read_as: Decided | None = None
        self._options: dict[str, object] = {}
        self._name = Line("hint")
        self.choices = {option: Choice(option.capitalize()) for option in _CHOICES}
        for option, choice in self.choices.items():
            choice.activated.connect(lambda _, option=option: self._overrule(option))
        self.rules = having(QToolButton(), accessibleName="Rules of reading", menu=QMenu(self))
        self.rules.setToolTip("What was not taken literally. Untick a rule to read those cells as they are written.")
        self.rules.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        dismiss = having(QToolButton(), text="✕", accessibleName="Hide the import settings")
        dismiss.clicked.connect(self.hide)
        self.setProperty("role", "card")
        # Five lists side by side would cut their texts short.
        top = row(self._name, self.choices["dates"], self.rules, dismiss)
        lists = row(*(choice for option, choice in self.choices.items() if option != "dates"))
        self.choices["dates"].setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.setLayout(column(top, lists, margins=(10, 3, 6, 7), spacing=3))
        studio.imported.connect(self._on_import)
        studio.changed.connect(self._on_change)

    def _on_import(self) -> None:
        importing, decided = self._studio.importing, self._studio.state.table.decided
        self.setVisible(importing is not None)
        self._table_read_as = decided if importing and importing.decided is decided else None
        if importing:
            self._name.setText(f"How to read {importing.name}")
            self._options = dict(importing.options)
            self._display(importing.decided)

    def _on_change(self) -> None:
        """Undo may bring back an earlier reading."""
        decided = self._studio.state.table.decided
        if self._table_read_as and decided and decided is not self._table_read_as:
            self._table_read_as = decided
            self._options = {name: value for name, value in decided.options().items() if name in ("sheet", "literal")}
            self._display(decided)

    def _display(self, decided: Decided) -> None:
        for option, choice in self.choices.items():
            current = self._options.get(option, getattr(decided, option))
            values = dict.fromkeys([*(decided.sheets if option == "sheet" else _CHOICES[option]), current])
            choice.offer(((f"{option.capitalize()}: {_word(option, value)}", value) for value in values), current)
            choice.setVisible(current is not None)
        self._list_rules(decided)

    def _list_rules(self, decided: Decided) -> None:
        """A tick for each rule that changed something, and an empty box for each that the user has turned off."""
        menu = self.rules.menu()
        menu.clear()
        applied = decided.applied
        for switch in dict.fromkeys([*applied, *decided.literal]):
            action = menu.addAction(describe_switch(switch).replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(switch in applied)
            action.triggered.connect(partial(self._set_literal, set(decided.literal) ^ {switch}))
        self.rules.setText(f"Interpreted: {len(applied)} ▾")
        self.rules.setVisible(not menu.isEmpty())

    def _set_literal(self, switches: set[str]) -> None:
        if importing := self._studio.importing:
            importing.again(self._options | {"literal": sorted(switches)})

    def _overrule(self, option: str) -> None:
        if importing := self._studio.importing:
            # Another sheet has its own header and decimal mark.
            options = ({} if option == "sheet" else self._options) | {option: self.choices[option].value}
            importing.again({name: value for name, value in options.items() if value not in ("", -1)})


def _word(option: str, value: object) -> object:
    if value in ("", -1):
        return "auto"
    if option == "header":
        return f"line {value}" if value else "none"
    return {".": "point", ",": "comma"}.get(str(value), value) if option == "decimal" else value
