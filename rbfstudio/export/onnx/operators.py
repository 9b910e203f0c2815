"""Building an ONNX graph from SymPy expressions, all in float64.

ONNX Runtime has several functions only in float32, and large weights would magnify their rounding errors. They are
built here from the functions that it has in float64.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from onnx import NodeProto, TensorProto, helper, numpy_helper

from rbfstudio.export.symbolic.expressions import Expression, IsNaN

_OPERATOR_NAMES = {
    sp.Add: "Sum",  # ONNX Runtime drops an Add of what is 0 in float32, such as the 1e-308 that guards a logarithm.
    sp.Max: "Max",
    sp.Min: "Min",
    sp.And: "And",
    sp.Or: "Or",
    sp.Eq: "Equal",
    sp.Lt: "Less",
    sp.Le: "LessOrEqual",
    sp.Gt: "Greater",
    sp.Ge: "GreaterOrEqual",
    IsNaN: "IsNaN",
}
"""The ONNX operator for a SymPy class. Any class that is not listed uses its own name, capitalised."""

_REWRITES: dict[Any, Callable[..., Expression]] = {
    sp.cos: lambda x: sp.sin(x + math.pi / 2, evaluate=False),
    sp.tan: lambda x: sp.Mul(sp.sin(x), 1 / sp.cos(x), evaluate=False),
    sp.sinh: lambda x: (sp.exp(x) - sp.exp(-x)) / 2,
    sp.cosh: lambda x: (sp.exp(x) + sp.exp(-x)) / 2,
    sp.asinh: lambda x: sp.sign(x) * sp.log(abs(x) + sp.sqrt(x**2 + 1)),
    sp.erfc: lambda x: 1 - sp.erf(x),
    sp.Ne: lambda x, y: sp.Not(sp.Eq(x, y), evaluate=False),
}
"""Functions that have no float64 operator, in terms of those that have one."""

_ERF_LIMIT = 6
"""Beyond this, erf(x) is 1 in float64."""
_ERF_TERMS = 100
"""The length of the series for erf(x). It converges most slowly at `_ERF_LIMIT`."""


@dataclass
class GraphBuilder:
    """Collects the nodes and constants of an ONNX graph. A tensor is referred to by its name.

    Attributes
    ----------
    prefix
        The start of every generated tensor name, which keeps those names apart from the user's column names.
    tensors
        For each vector or table of the computation, the tensor that now holds it.
    """

    prefix: str
    tensors: dict[str, str] = field(default_factory=dict)
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)

    def add_node(self, operator: str, *inputs: str, outputs: int = 1, name: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its first output, which is generated unless `name` is given."""
        names = [name or f"{self.prefix}{operator}{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def add_constant(self, values: object, name: str = "constant") -> str:
        """Add a constant tensor, and return its unique name."""
        unique_name = f"{self.prefix}{name}{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), unique_name))
        return unique_name

    def add_gather(self, tensor: str, indices: str, axis: int = 0) -> str:
        """Add the nodes for `np.take(tensor, indices, axis)`, where the indices are stored as floats."""
        integer_indices = self.add_node("Cast", indices, to=TensorProto.INT64)
        return self.add_node("Gather", tensor, integer_indices, axis=axis)

    def add_expression(self, expression: Expression, **bindings: str) -> str:
        """Add the nodes that compute an expression, and return the tensor that holds the result.

        Each symbol's tensor is looked up in `bindings`, and then in `tensors`. A repeated part is computed once.
        """
        by_name = self.tensors | bindings
        computed = {symbol: by_name[symbol.name] for symbol in expression.free_symbols}

        def to_tensor(part: Expression) -> str:
            if part not in computed:
                computed[part] = self._add_operation(part, to_tensor)
            return computed[part]

        return to_tensor(expression)

    def _add_operation(self, expression: Expression, to_tensor: Callable[[Expression], str]) -> str:
        """Add the nodes for the outermost operation of an expression. `to_tensor` gives the tensor of an operand."""
        if expression.is_number:
            return self.add_constant(float(expression))
        if isinstance(expression, sp.Piecewise):
            *cases, (default, _) = expression.args
            result = to_tensor(default)
            for value, condition in reversed(cases):
                result = self.add_node("Where", to_tensor(condition), to_tensor(value), result)
            return result
        if expression.is_Pow:
            base, exponent = expression.args
            if exponent.is_number and exponent < 0:
                return self.add_node("Div", to_tensor(sp.S.One), to_tensor(base**-exponent))
            if exponent == sp.S.Half:
                return self.add_node("Sqrt", to_tensor(base))
            if exponent in (2, 4):
                root = to_tensor(base ** (exponent / 2))
                return self.add_node("Mul", root, root)

        operands = list(map(to_tensor, expression.args))
        if expression.func in _REWRITES:
            bindings = dict(zip(("x", "y"), operands, strict=False))
            rewritten = _REWRITES[expression.func](*map(sp.Symbol, bindings))
            return self.add_expression(rewritten, **bindings)
        if isinstance(expression, sp.atan):
            return self._add_atan(operands[0])
        if isinstance(expression, sp.erf):
            return self._add_erf(operands[0])
        operator = _OPERATOR_NAMES.get(expression.func, expression.func.__name__.capitalize())
        if len(operands) == 1:
            return self.add_node(operator, operands[0])
        return reduce(lambda left, right: self.add_node(operator, left, right), operands)

    def _add_atan(self, tensor: str) -> str:
        """Add arctan: its float32 value, refined by one step of Newton's method, which squares the error."""
        as_float32 = self.add_node("Cast", tensor, to=TensorProto.FLOAT)
        estimate = self.add_node("Cast", self.add_node("Atan", as_float32), to=TensorProto.DOUBLE)
        x, y = sp.symbols("x y")
        refined = y - (sp.sin(y) - x * sp.cos(y)) / (sp.cos(y) + x * sp.sin(y))
        return self.add_expression(refined, x=tensor, y=estimate)

    def _add_erf(self, tensor: str) -> str:
        """Add erf as the series 2/√π · exp(−x²) · Σ sⁿ x / (2n + 1)!!, with s = 2x². Its terms never cancel."""
        x, s, total = sp.symbols("x s total")
        clipped = self.add_expression(sp.Max(sp.Min(x, _ERF_LIMIT), -_ERF_LIMIT), x=tensor)
        twice_square = self.add_expression(2 * x**2, x=clipped)
        series = self.add_constant(1.0)
        for n in range(_ERF_TERMS, 0, -1):
            series = self.add_expression(1 + s * total / (2 * n + 1), s=twice_square, total=series)
        erf = 2 / math.sqrt(math.pi) * x * sp.exp(-s / 2) * total
        return self.add_expression(erf, x=clipped, s=twice_square, total=series)
