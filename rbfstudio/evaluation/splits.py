"""The user's choice of how to split the rows into training and test rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from rbfstudio.data.inference.roles import with_group
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, counted

DEFAULT_FOLDS = 5
DEFAULT_HOLD_OUT = 0.2
"""The number of folds, and the share of the rows in a single hold-out, unless the user chooses another."""

SPLIT_SETTINGS = ("folds", "hold_out", "time", "group")


@dataclass(frozen=True)
class Split:
    """How to split the rows. With nothing set, it depends on their number, their subjects and any drift in time.

    Attributes
    ----------
    folds
        The number of folds for cross-validation.
    hold_out
        The share of the rows in a single hold-out.
    time
        A column, or True for the rows' own order. Later rows are predicted from earlier ones.
    group
        A column, which is then not an input. Rows with the same value in it are held out together.
    test, file
        Other rows to score on, and the file that they were read from.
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
        """Return the settings that are set, other than a test file."""
        return {name: value for name in SPLIT_SETTINGS if (value := getattr(self, name))}

    def with_changes(self, changes: Mapping[str, Any]) -> "Split":
        """Return this split with `changes`, and without the settings that they conflict with."""
        conflicts = {"folds": "hold_out", "hold_out": "folds", "time": "group", "group": "time"}
        kept = {name: value for name, value in self.settings().items() if conflicts[name] not in changes}
        return Split(**(kept | dict(changes))) if changes else self

    def without_group(self, table: Table) -> Table:
        """Return the table for training, in which the group column is not an input."""
        return with_group(table, self.group)

    def __str__(self) -> str:
        if self.test is not None:
            return self.test.name
        parts = []
        if self.folds:
            parts.append(counted(self.folds, "fold"))
        elif self.hold_out:
            parts.append(f"{self.hold_out:.0%} held out")
        if self.time is True:
            parts.append("in row order")
        elif self.time:
            parts.append(f"in order of {self.time}")
        if self.group:
            parts.append(f"by {self.group}")
        return ", ".join(parts) or "auto"
