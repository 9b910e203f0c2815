"""The control that chooses the column of row weights."""

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ComboBox
from rbfstudio.project.edits import set_role

HELP = (
    "A column of numbers that says how much each row counts, in training and in the score. "
    "A row of weight 2 counts twice as much as a row of weight 1, and a row of weight 0 is left out."
)


class WeightChooser(ComboBox):
    """A list of the numeric columns that are not targets. A column that stops being the weights becomes ignored."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Column of row weights")
        self._studio = studio
        self.activated.connect(self._on_chosen)
        studio.changed.connect(self._refresh)

    def _refresh(self) -> None:
        columns = self._studio.state.table.columns
        names = [c.name for c in columns if c.role == "weight" or (c.kind == "number" and c.role != "target")]
        self.set_options([("none", None), *zip(names, names, strict=True)], self._current)

    @property
    def _current(self) -> str | None:
        return next(iter(self._studio.state.table.names("weight")), None)

    def _on_chosen(self) -> None:
        chosen, current = self.value, self._current
        if isinstance(chosen, str):
            self._studio.edit("Change row weights", lambda table: set_role(table, chosen, "weight"))
        elif current:
            self._studio.edit("Remove row weights", lambda table: set_role(table, current, "ignored"))
        self._refresh()  # A column that was refused must not stay selected.
