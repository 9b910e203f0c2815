"""The helper with which the parts of the forward pass make their steps."""

from dataclasses import dataclass, field, replace

import numpy as np
import sympy as sp

from rbfstudio.core.geometry import Distances as DistanceCalculator
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import Distances, Formula, Gather, Operation, Product, Step
from rbfstudio.plugin.types import Array

HUGE = 1e300
"""Stands in a table for an infinite bound, since a spreadsheet has no infinity. No valid input is this large."""


@dataclass
class Builder:
    """Makes steps, while it collects the constant tables and tracks the length of every named vector.

    `prefix` starts the name of each table that is added.
    """

    sizes: dict[str, int]
    tables: dict[str, Array] = field(default_factory=dict)
    prefix: str = ""

    def with_prefix(self, prefix: str) -> "Builder":
        """Return a builder of the same vectors and tables, for a part whose tables need names of their own."""
        return replace(self, prefix=prefix)

    def add_table(self, name: str, values: object) -> Expression:
        """Store a constant array, and return the symbol that refers to it."""
        name = self.prefix + name
        self.tables[name] = np.atleast_1d(np.asarray(values))
        self.sizes[name] = len(self.tables[name])
        return sp.Symbol(name)

    def make_step(self, name: str, size: int, operation: Operation, description: str = "") -> Step:
        """Make a step, and record the length of the vector that it assigns."""
        self.sizes[name] = size
        return Step(name, size, operation, description)

    def make_formula(self, name: str, expression: Expression, description: str = "") -> Step:
        """Make an element-wise step, which is as long as the longest vector in its expression."""
        size = max(self.sizes[symbol.name] for symbol in expression.free_symbols)
        return self.make_step(name, size, Formula(expression), description)

    def make_gather(self, name: str, operand: str, table_name: str, indices: Array, description: str = "") -> Step:
        """Make the step that picks elements of the vector `operand`, and store their indices as a table."""
        table = self.add_table(table_name, indices)
        return self.make_step(name, len(indices), Gather(operand, table.name), description)

    def make_product(self, name: str, operand: str, table_name: str, matrix: Array, description: str = "") -> Step:
        """Make the step that multiplies the vector `operand` by a matrix, and store that matrix as a table."""
        table = self.add_table(table_name, matrix)
        return self.make_step(name, matrix.shape[1], Product(operand, table.name), description)

    def make_distances(self, operand: str, suffix: str, centres: Array, widths: Array, description: str) -> Step:
        """Make the step that assigns to `r2` the squared distances from `operand` to some centres, in their widths."""
        distances = Distances(
            operand,
            self.add_table(f"CENTRES{suffix}", centres).name,
            self.add_table(f"WIDTHS{suffix}", widths.reshape(len(centres), -1)).name,
            DistanceCalculator(centres, widths).has_narrow_units,
        )
        return self.make_step("r2", len(centres), distances, description)

    def make_warp(self, name: str, pivot: Array, softness: Array, table_name: str, description: str = "") -> Step:
        """Make the step that warps each element of the vector `name` whose softness is above 0.

        `table_name` has `{}` in the place of PIVOT or SOFTNESS.
        """
        v = sp.Symbol(name)
        p, s = (
            self.add_table(table_name.format("PIVOT"), pivot),
            self.add_table(table_name.format("SOFTNESS"), softness),
        )
        return self.make_formula(name, sp.Piecewise((sp.asinh((v - p) / s), s > 0), (v, True)), description)
