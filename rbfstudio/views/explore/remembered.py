"""Settings of the inputs that the user keeps with the project, to compare them or to return to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from rbfstudio.views.current_row import Cell


@dataclass(frozen=True)
class Remembered:
    """A name, and a value for each input by its column's name."""

    name: str
    cells: dict[str, Cell]


def choose_name(wanted: str, others: Sequence[Remembered]) -> str:
    """Return a name that none of the `others` has: `wanted` itself, or that with a number, such as `Settings 2`."""
    taken, wanted = {other.name for other in others}, " ".join(wanted.split())
    if wanted and wanted not in taken:
        return wanted
    names = (f"{wanted or 'Settings'} {number}" for number in count(2 if wanted else 1))
    return next(name for name in names if name not in taken)
