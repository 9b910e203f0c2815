"""The controls that choose the column, or the columns, to predict."""

from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from rbfstudio.data.inference.roles import with_targets
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ComboBox, row, with_properties


class TargetChooser(QWidget):
    """A list that chooses the target, and a button whose `menu` adds or removes further numeric targets."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.choice = ComboBox("Target")
        self.menu = QMenu("Add a &Target", self)
        self.add_button = with_properties(QPushButton("Add"), accessibleName="Add a target")
        self.add_button.setProperty("role", "small")
        layout = row(self.choice, self.add_button, spacing=4)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.choice.activated.connect(self._on_chosen)
        self.add_button.clicked.connect(
            lambda: self.menu.popup(self.mapToGlobal(self.add_button.geometry().bottomLeft()))
        )
        self.menu.aboutToShow.connect(self._fill_menu)
        studio.changed.connect(self._refresh)

    def _refresh(self) -> None:
        """List the columns, where several current targets form one entry, and say if no target can be added."""
        state = self._studio.state
        targets = tuple(state.table.names("target"))
        choices: list[tuple[str, ...]] = [(name,) for name in state.table.frame.columns]
        if len(targets) > 1:
            choices.insert(0, targets)
        self.choice.set_options(((", ".join(names), names) for names in choices), targets)
        can_add = bool(targets) and state.task == "regression"
        self.add_button.setEnabled(can_add)
        self.menu.menuAction().setEnabled(can_add)
        self.add_button.setToolTip(
            "Predict another numeric column too" if can_add else "Only numeric targets can be predicted together."
        )

    def _fill_menu(self) -> None:
        """List the numeric columns, with the targets ticked. The only target cannot be unticked."""
        table = self._studio.state.table
        targets = table.names("target")
        self.menu.clear()
        for name in (column.name for column in table.columns if column.kind == "number"):
            action = self.menu.addAction(name.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(name in targets)
            action.setEnabled(targets != [name])
            others = [target for target in targets if target != name]
            action.triggered.connect(partial(self._set_targets, others if name in targets else [*others, name]))

    def _on_chosen(self) -> None:
        if isinstance(names := self.choice.value, tuple):
            self._set_targets(list(names))

    def _set_targets(self, names: list[str]) -> None:
        if names != self._studio.state.table.names("target"):
            self._studio.edit("Change target", lambda table: with_targets(table, names))
