"""Expressions as ONNX nodes, all in float64.

ONNX Runtime has several functions only in float32, whose rounding large weights would magnify. They are built here
from those that it has in float64.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from onnx import NodeProto, TensorProto, helper, numpy_helper

from rbfstudio.export.symbolic.expressions import Expression, Gap

_NAMES = {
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
    Gap: "IsNaN",
}

_BY_OTHERS: dict[Any, Callable[..., Expression]] = {
    sp.cos: lambda x: sp.sin(x + math.pi / 2, evaluate=False),
    sp.tan: lambda x: sp.Mul(sp.sin(x), 1 / sp.cos(x), evaluate=False),
    sp.sinh: lambda x: (sp.exp(x) - sp.exp(-x)) / 2,
    sp.cosh: lambda x: (sp.exp(x) + sp.exp(-x)) / 2,
    sp.asinh: lambda x: sp.sign(x) * sp.log(abs(x) + sp.sqrt(x**2 + 1)),
    sp.erfc: lambda x: 1 - sp.erf(x),
    sp.Ne: lambda x, y: sp.Not(sp.Eq(x, y), evaluate=False),
}


@dataclass
class Graph:
    """`named` says which tensor each name of the computation now stands for. All that it makes start with `prefix`."""

    prefix: str
    named: dict[str, str] = field(default_factory=dict)
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)

    def node(self, kind: str, *inputs: str, outputs: int = 1, name: str = "", **attributes: Any) -> str:
        """Add a node, and give the name of its first output."""
        names = [name or f"{self.prefix}{kind}{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names[0]

    def constant(self, values: object, name: str = "constant") -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), f"{self.prefix}{name}{len(self.constants)}"))
        return self.constants[-1].name

    def gather(self, of: str, places: str, axis: int = 0) -> str:
        return self.node("Gather", of, self.node("Cast", places, to=TensorProto.INT64), axis=axis)

    def value(self, expression: Expression, **bound: str) -> str:
        """The tensor that holds an expression. `bound` gives the tensors of some symbols."""
        known = {s: (self.named | bound)[s.name] for s in expression.free_symbols}

        def tensor(node: Expression) -> str:
            if node not in known:
                known[node] = self._make(node, tensor)
            return known[node]

        return tensor(expression)

    def _make(self, node: Expression, tensor: Callable[[Expression], str]) -> str:
        if node.is_number:
            return self.constant(float(node))
        if isinstance(node, sp.Piecewise):
            result = tensor(node.args[-1].expr)
            for value, test in reversed(node.args[:-1]):
                result = self.node("Where", tensor(test), tensor(value), result)
            return result
        if node.is_Pow and node.exp.is_number and node.exp < 0:
            return self.node("Div", tensor(sp.S.One), tensor(node.base**-node.exp))
        if node.is_Pow and node.exp == sp.S.Half:
            return self.node("Sqrt", tensor(node.base))
        if node.is_Pow and node.exp in (2, 4):
            return self.node("Mul", *[tensor(node.base ** (node.exp / 2))] * 2)
        parts = list(map(tensor, node.args))
        if node.func in _BY_OTHERS:
            symbols = sp.symbols("x y")[: len(parts)]
            return self.value(_BY_OTHERS[node.func](*symbols), **dict(zip("xy", parts, strict=False)))
        if isinstance(node, sp.atan | sp.erf):
            return (self._atan if isinstance(node, sp.atan) else self._erf)(parts[0])
        kind = _NAMES.get(node.func, node.func.__name__.capitalize())
        return reduce(lambda a, b: self.node(kind, a, b), parts) if len(parts) > 1 else self.node(kind, *parts)

    def _atan(self, of: str) -> str:
        """A step of Newton's method from the float32 value squares its error."""
        rough = self.node("Cast", self.node("Atan", self.node("Cast", of, to=TensorProto.FLOAT)), to=TensorProto.DOUBLE)
        x, y = sp.symbols("x y")
        return self.value(y - (sp.sin(y) - x * sp.cos(y)) / (sp.cos(y) + x * sp.sin(y)), x=of, y=rough)

    def _erf(self, of: str) -> str:
        """2/√π · exp(−x²) · Σ (2x²)ⁿ x / (2n + 1)!!, whose terms never cancel. Beyond 6 it is 1."""
        x, s, total = sp.symbols("x s total")
        of = self.value(sp.Max(sp.Min(x, 6), -6), x=of)
        twice, series = self.value(2 * x**2, x=of), self.constant(1.0)
        for n in range(100, 0, -1):
            series = self.value(1 + s * total / (2 * n + 1), s=twice, total=series)
        return self.value(2 / math.sqrt(math.pi) * x * sp.exp(-s / 2) * total, x=of, s=twice, total=series)
