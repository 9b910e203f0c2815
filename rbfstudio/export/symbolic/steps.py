"""The intermediate representation of an exported model: a list of steps that compute the prediction for one row.

Each step applies one of seven operations, which every export format can print, and assigns the result to a named
vector. Names in lower case are such vectors, and may be assigned again, with another length. Names in capitals are the
model's constant tables, of which only the widths may be infinite. A vector of one element is broadcast against a longer
one. A missing value is NaN.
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
    """An expression that is evaluated element by element."""

    expression: Expression


@dataclass(frozen=True)
class Gather:
    """The elements of the vector `operand` at the indices in the table `indices` (a gather)."""

    operand: str
    indices: str


@dataclass(frozen=True)
class Lookup:
    """The entries of the one-dimensional `table` at the indices in the vector `operand`."""

    operand: str
    table: str


@dataclass(frozen=True)
class Product:
    """The product of the vector `operand` and the table `matrix`."""

    operand: str
    matrix: str


@dataclass(frozen=True)
class Distances:
    """The squared distance from the vector `operand` to each unit's centre, in widths: ‖(x − centre) / width‖².

    `has_narrow_units` is True if some unit is so narrow that a matrix product would lose too many digits.
    """

    operand: str
    centres: str
    widths: str
    has_narrow_units: bool


@dataclass(frozen=True)
class Reduce:
    """The reduction of a vector to one number. Indices count from 0, and the first index wins a tie."""

    operand: str
    reduction: Literal["sum", "max", "argmin", "argmax"]


@dataclass(frozen=True)
class SortedCumulativeSum:
    """The cumulative sum of a vector that is sorted in descending order: the sums of its 1, 2, … largest elements."""

    operand: str


Operation = Formula | Gather | Lookup | Product | Distances | Reduce | SortedCumulativeSum


@dataclass(frozen=True)
class Step:
    """The assignment of an operation's result to the vector `name`, which has `size` elements.

    `description` is a comment for the exported code. It also covers the steps that follow with no comment of their own.
    """

    name: str
    size: int
    operation: Operation
    description: str = ""

    @property
    def operands(self) -> set[str]:
        """The names of the vectors that it reads and, for a formula, of the tables too."""
        if isinstance(self.operation, Formula):
            return {symbol.name for symbol in self.operation.expression.free_symbols}
        return {self.operation.operand}


@dataclass(frozen=True, eq=False)
class Computation:
    """All the steps of a model, and the constants that they refer to.

    Attributes
    ----------
    steps
        The steps from `values` to the vector `outputs`.
    decision_steps
        The steps from `outputs` to `best`, the index of the predicted class. Empty for regression.
    probability_steps
        The steps from `outputs` to `probabilities`. Empty for regression.
    tables
        The constant arrays, by name.
    """

    steps: tuple[Step, ...]
    decision_steps: tuple[Step, ...]
    probability_steps: tuple[Step, ...]
    tables: Mapping[str, Array]

    def __iter__(self) -> Iterator[Step]:
        return iter((*self.steps, *self.decision_steps, *self.probability_steps))
