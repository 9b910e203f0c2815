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
LEVEL = "level"
"""The vector of one element that holds the level of the intervals, such as 0.9."""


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
    reduction: Literal["sum", "min", "max", "argmin", "argmax"]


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


Steps = tuple[Step, ...]

RESULTS = frozenset({"outputs", "probabilities", "best", "low", "high", "inputs_outside", "outputs_outside"})
"""The vectors that an export hands to its user."""


@dataclass(frozen=True, eq=False)
class Computation:
    """All the steps of a model, in stages, and the constants that they refer to. A stage that it lacks is empty.

    Attributes
    ----------
    tables
        The constant arrays, by name.
    input_steps, sum_steps, link_steps
        From `values` to the encoded inputs `x`, from those to the network's `sums`, and from those to `outputs`.
    probability_steps
        For classes, from `outputs` to `probabilities`.
    decision_steps
        For classes, from one of those two to `best`, the index of the predicted class.
    level_steps
        From `level` to `low_factor` and `high_factor`, which are the same for every row.
    interval_steps
        From `x`, `sums` and those factors to `low` and `high`, the ends of each target's interval.
    input_check_steps
        From `values` to `inputs_outside`, which is 1 for a column that is well outside its training range, or else 0.
    output_check_steps
        For numbers, from `outputs` to `outputs_outside`, which says the same of each prediction.
    """

    tables: Mapping[str, Array]
    input_steps: Steps
    sum_steps: Steps
    link_steps: Steps
    probability_steps: Steps = ()
    decision_steps: Steps = ()
    level_steps: Steps = ()
    interval_steps: Steps = ()
    input_check_steps: Steps = ()
    output_check_steps: Steps = ()

    @property
    def row_steps(self) -> Steps:
        """All the steps but the `level_steps`, in an order in which they can run."""
        return (
            self.input_steps
            + self.sum_steps
            + self.link_steps
            + self.probability_steps
            + self.decision_steps
            + self.interval_steps
            + self.input_check_steps
            + self.output_check_steps
        )

    @property
    def steps_from_outputs_to_best(self) -> Steps:
        """The `decision_steps`, after the `probability_steps` if they need those."""
        needs_probabilities = any("probabilities" in step.operands for step in self.decision_steps)
        return self.probability_steps + self.decision_steps if needs_probabilities else self.decision_steps

    def __iter__(self) -> Iterator[Step]:
        return iter(self.level_steps + self.row_steps)
