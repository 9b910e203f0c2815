"""The helper with which the parts of the forward pass make their steps."""

from dataclasses import dataclass, field

import numpy as np
import sympy as sp

from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import Formula, Operation, Step
from rbfstudio.plugin.types import Array

HUGE = 1e300
"""Stands in a table for an infinite bound, since a spreadsheet has no infinity. No valid input is this large."""


@dataclass
class Builder:
    """Makes steps, while it collects the constant tables and tracks the length of every named vector."""

    sizes: dict[str, int]
    tables: dict[str, Array] = field(default_factory=dict)

    def add_table(self, name: str, values: object) -> Expression:
        """Store a constant array, and return the symbol that refers to it."""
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
