"""Which rows a score is to be measured on, as the user asks for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from rbfstudio.data.inference.roles import with_group
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, counted

FOLDS = 5
SHARE = 0.2
CHOICES = ("folds", "hold_out", "time", "group")


@dataclass(frozen=True)
class Split:
    """With nothing set, the rows decide: their number, their subjects, and whether they drift in time.

    folds     each row is held out once, in so many folds
    hold_out  this share of the rows is held out
    time      a column, or True for the rows' own order: later rows are predicted from earlier ones
    group     a column, which is then no input: rows with one value of it are held out together
    test      other rows to score on, which were read from `file`
    """

    folds: int | None = None
    hold_out: float | None = None
    time: str | bool | None = None
    group: str | None = None
    test: Table | None = None
    file: str = ""

    def __post_init__(self) -> None:
        if self.folds is not None and not (isinstance(self.folds, Integral) and self.folds >= 2):
            raise StudioError(f"'folds' must be a whole number of at least 2, not {self.folds!r}.")
        if self.hold_out is not None and not (isinstance(self.hold_out, Real) and 0.01 <= self.hold_out <= 0.9):
            raise StudioError(f"The share to hold out must be from 0.01 to 0.9, not {self.hold_out!r}.")
        if not (isinstance(self.time, str | bool | None) and isinstance(self.group, str | None)):
            raise StudioError("'time' and 'group' each take the name of a column; time=True takes the rows' order.")
        if self.folds and self.hold_out:
            raise StudioError("Choose either folds or a share to hold out, not both.")
        if self.time and self.group:
            raise StudioError("Split either by time or by group, not both.")
        if self.test is not None and self.settings():
            raise StudioError("A test file holds the rows to score on, so it goes with no other way to split.")

    def settings(self) -> dict[str, Any]:
        """The choices that are set, other than a test file."""
        return {name: value for name in CHOICES if (value := getattr(self, name))}

    def but(self, changes: Mapping[str, Any]) -> "Split":
        """The split with `changes`, and without whatever they contradict."""
        rivals = {"folds": "hold_out", "hold_out": "folds", "time": "group", "group": "time"}
        kept = {name: value for name, value in self.settings().items() if rivals[name] not in changes}
        return Split(**(kept | dict(changes))) if changes else self

    def without_group(self, table: Table) -> Table:
        """The table as it is learned from."""
        return with_group(table, self.group)

    def __str__(self) -> str:
        if self.test is not None:
            return self.test.name
        order = "in row order" if self.time is True else f"in order of {self.time}" if self.time else ""
        size = counted(self.folds, "fold") if self.folds else f"{self.hold_out:.0%} held out" if self.hold_out else ""
        return ", ".join(filter(None, [size, order, self.group and f"by {self.group}"])) or "auto"
