"""The one selection that every view shares."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """At most one of: a unit, a row of the table, and a (true class, predicted class) cell of the confusion matrix."""

    unit: int | None = None
    row: int | None = None
    cell: tuple[int, int] | None = None
