"""The bar that asks for a new plugin's kind and name."""

from collections.abc import Callable
from itertools import chain, count
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton

from rbfstudio.errors import StudioError
from rbfstudio.gui.widgets.basic import Choice, column, having, label, row
from rbfstudio.plugin import authoring
from rbfstudio.plugin.discovery import current_registry, stamps
from rbfstudio.plugin.method import NOUNS, Kind, spelled


class NewPluginBar(QFrame):
    created = Signal(Path)

    def __init__(self, may_leave: Callable[[], bool]) -> None:
        super().__init__()
        having(self, visible=False, accessibleName="New plugin")
        self.setProperty("role", "notice")
        self._may_leave = may_leave
        self.kind, self.start = (having(Choice(name), minimumContentsLength=16) for name in ("Kind", "Start from"))
        self.name = having(QLineEdit(), accessibleName="Name", acceptDrops=False)
        self.button, cancel = QPushButton("Create"), QPushButton("Cancel")
        self.fault = having(label(role="fault", wrap=True), visible=False)
        caution = label("A plugin is Python code, and runs with your rights.", "hint")
        fields = label("New"), self.kind, label("named"), self.name, label("from"), self.start
        self.setLayout(column(row(*fields, self.button, cancel, spacing=8), self.fault, caution, margins=(12, 8, 8, 6)))
        self.kind.activated.connect(lambda: self.begin(self._kind))
        self.start.activated.connect(self._suggest)
        self.name.returnPressed.connect(self._create)
        self.button.clicked.connect(self._create)
        cancel.clicked.connect(self.hide)
        QShortcut(Qt.Key.Key_Escape, self).activated.connect(self.hide)

    def begin(self, kind: Kind, copy: str | None = None) -> None:
        self.kind.offer(((noun, each) for each, noun in NOUNS.items()), kind)
        copies = [
            (f"a copy of {plugin.name}", plugin.name) for plugin in current_registry().of_kind(kind) if plugin.built_in
        ]
        self.start.offer([("a template", None), *copies], copy)
        self.name.setModified(self.name.isModified() and self.isVisible())
        self.fault.hide()
        self.show()
        self._suggest()

    @property
    def _kind(self) -> Kind:
        return list(NOUNS)[self.kind.currentIndex()]

    def _suggest(self) -> None:
        """A name that is free, unless one has been typed."""
        if not self.name.isModified():
            taken = {name for _, name in current_registry().plugins} | {spelled(path.stem) for path in stamps()}
            stem = f"my-{self.start.value or self._kind}"
            self.name.setText(next(n for n in chain([stem], (f"{stem}-{i}" for i in count(2))) if n not in taken))
            self.name.selectAll()
        self.name.setFocus()

    def _create(self) -> None:
        if not self._may_leave():
            return
        try:
            path = authoring.create(self._kind, self.name.text(), str(self.start.value or ""))
        except StudioError as error:
            self.fault.setText(str(error))
            self.fault.show()
        else:
            self.hide()
            self.created.emit(path)
