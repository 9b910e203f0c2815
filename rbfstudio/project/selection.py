"""The one selection that every view shares."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """What is selected: a unit, rows of the table, or a (true, predicted) cell of the confusion matrix, or none."""

    unit: int | None = None
    rows: tuple[int, ...] = ()
    cell: tuple[int, int] | None = None

    @property
    def row(self) -> int | None:
        """The row, if just one is selected."""
        return self.rows[0] if len(self.rows) == 1 else None
