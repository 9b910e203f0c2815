"""A computation for one row, as steps of six kinds that every format knows how to print.

Each step gives a name to a vector. Names in lower case are such vectors, and may be given anew; those in capitals
are the model's own tables. A vector of one element goes with every element of a longer one. A gap is NaN.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.plugin.types import Array

VALUES = "values"
"""The vector that the steps start from: each input column's number, days since 1970, or category's code."""


@dataclass(frozen=True)
class Formula:
    """The same expression for each element."""

    expression: Expression


@dataclass(frozen=True)
class Pick:
    """of[places]."""

    of: str
    places: str


@dataclass(frozen=True)
class Product:
    """of · matrix."""

    of: str
    matrix: str


@dataclass(frozen=True)
class Distances:
    """‖(of − centre) / width‖² for each unit. Unless they are `narrow`, a matrix product finds it closely enough."""

    of: str
    centres: str
    widths: str
    narrow: bool


@dataclass(frozen=True)
class Reduce:
    """One number from all the elements. Places count from 0, and the first wins a tie."""

    of: str
    how: Literal["sum", "max", "argmin", "argmax"]


@dataclass(frozen=True)
class Leading:
    """The sums of the 1, 2, … largest elements."""

    of: str


Operation = Formula | Pick | Product | Distances | Reduce | Leading


@dataclass(frozen=True)
class Step:
    """`about` says what this step, and those after it that say nothing, are for."""

    name: str
    size: int
    operation: Operation
    about: str = ""


@dataclass(frozen=True, eq=False)
class Computation:
    """`steps` end in `outputs`. For classes, `decision` goes on to `best`, and `chances` to `probabilities`."""

    steps: tuple[Step, ...]
    decision: tuple[Step, ...]
    chances: tuple[Step, ...]
    tables: Mapping[str, Array]

    def __iter__(self) -> Iterator[Step]:
        return iter((*self.steps, *self.decision, *self.chances))
