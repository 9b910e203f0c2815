"""The line that says that a file was read. It opens to the notes on that, and to the settings that were used."""

from functools import partial

from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QToolButton, QWidget

from rbfstudio.data.inference.rules import describe_switch
from rbfstudio.data.inference.type_inference import DATE_ORDERS
from rbfstudio.data.table import ReadSettings
from rbfstudio.errors import counted
from rbfstudio.gui.controllers.storage import UNDECIDED
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, column, row, with_properties
from rbfstudio.gui.widgets.note_list import NoteList

_MAX_HEADER_LINE = 20
"""The last line of the file that is offered as the header."""
_MIN_CHOICE_WIDTH = 60
"""The lists may shrink to this many pixels, so that a long name of a sheet cannot widen the window."""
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
    """One line about the file that was just read, above details that a click opens.

    The details are the reader's `notes`, a drop-down list for each import setting, and a menu of the rules that were
    used to interpret cells. They open by themselves if the file was refused.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        with_properties(self, visible=False, accessibleName="How the file was read")
        self.setProperty("role", "card")
        self._studio = studio
        self._table_settings: ReadSettings | None = None
        self._options: dict[str, object] = {}
        self.summary, self.notes = ElidedLabel("hint"), NoteList("Notes on reading")
        self.choices = {option: ComboBox(option.capitalize()) for option in _CHOICES}
        for option, choice in self.choices.items():
            choice.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToContents)
            choice.setMinimumWidth(_MIN_CHOICE_WIDTH)
            choice.activated.connect(lambda _, option=option: self._override(option))
        self.rules_button = with_properties(QToolButton(), accessibleName="Import rules", menu=QMenu(self))
        self.rules_button.setToolTip(
            "Rules that changed how cells were read. Untick one to read those cells as written."
        )
        self.rules_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.details_button = with_properties(QToolButton(), checkable=True, text="Details")
        self.details_button.setProperty("role", "link")
        close_button = with_properties(QToolButton(), text="✕", accessibleName="Hide how the file was read")
        self._settings = with_properties(QWidget(), layout=row(*self.choices.values(), self.rules_button, None))
        details = with_properties(
            QWidget(), visible=False, layout=column(self.notes, self._settings, margins=(0, 2, 0, 6))
        )
        self.summary.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        line = row(self.summary, self.details_button, None, close_button)
        self.setLayout(column(line, details, margins=(10, 2, 6, 2), spacing=0))

        close_button.clicked.connect(self.hide)
        self.details_button.toggled.connect(details.setVisible)
        studio.opened.connect(lambda: self.details_button.setChecked(False))
        studio.import_changed.connect(self._on_import)
        studio.changed.connect(self._on_project_changed)

    def has_details(self) -> bool:
        """Return whether there are settings or notes to show."""
        return bool(self._studio.import_attempt or self._studio.state.table.notes)

    def show_details(self) -> None:
        """Show the bar, opened."""
        self.details_button.setChecked(True)
        self.show()

    def _on_import(self) -> None:
        """Describe the file that has just been read or refused."""
        studio = self._studio
        importing, decided = studio.import_attempt, studio.state.table.decided
        self._table_settings = decided if importing and importing.decided is decided else None
        self._settings.setVisible(importing is not None)
        if importing:
            self._options = dict(importing.options)
            self._show_settings(importing.decided)
        self._show_summary()
        is_new_table = not (studio.state.run or studio.project.sample)
        if not importing:
            self.setVisible(is_new_table and bool(studio.state.table.notes))
        elif self._table_settings or studio.predictor.error:  # A file that was predicted has a page of its own.
            self.show()
        elif not self.details_button.isChecked():
            self.hide()
        if importing and importing.decided is UNDECIDED:
            self.show_details()

    def _on_project_changed(self) -> None:
        """Follow Undo and Redo, which may bring back a table that was read with other settings."""
        decided = self._studio.state.table.decided
        if self._table_settings and decided and decided is not self._table_settings:
            self._table_settings = decided
            self._options = {name: value for name, value in decided.options().items() if name in ("sheet", "literal")}
            self._show_settings(decided)
            self._show_summary()

    def _show_summary(self) -> None:
        """Write the line, and list the notes if the file is the project's own table."""
        importing, table = self._studio.import_attempt, self._studio.state.table
        name = importing.name if importing else table.name
        notes = table.notes if self._table_settings or not importing else ()
        self.notes.display(notes)
        if importing and importing.decided is UNDECIDED:
            self.summary.setText(f"Try reading {name} with other settings.")
        elif notes:
            self.summary.setText(f"Read {name}, with {counted(len(notes), 'note')} on what was skipped or assumed.")
        else:
            self.summary.setText(f"Read {name}.")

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
