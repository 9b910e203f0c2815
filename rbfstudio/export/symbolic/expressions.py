"""Translating NumPy's functions into SymPy expressions, using only operations that every export format has.

The tables at the end hold the functions that docs/exports.md lists as traceable.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import BooleanFunction

from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array

Expression = Any
"""A SymPy expression: either numeric, or a boolean such as r < 1."""

R, R2 = sp.symbols("r r2", nonnegative=True)
"""The distance to a centre divided by the width, and its square."""

PROBE_RADII = np.r_[0, np.geomspace(1e-5, 1e3, 200), np.linspace(0.01, 12, 400)] * 1.0001234
"""The distances at which a formula is checked. They avoid round numbers, where rounding decides a step function."""

_MAX_FINITE = 1e300
"""A larger number counts as infinite, because a spreadsheet has no infinity to compare with."""
_MAX_EXACT_CONSTANT = 1e6
"""Multiples of ½ below this are kept as exact fractions, so that SymPy recognises squares and square roots."""


class IsNaN(BooleanFunction):  # type: ignore[misc]
    """The condition that its argument is NaN, which stands for a missing value."""

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.isnan')}({printer._print(self.args[0])})"

    _pythoncode = _numpycode


def translate_call(name: str, *args: Any, **options: Any) -> Expression:
    """Return the expression for a call of the NumPy function `name`, or raise an error if it cannot be exported."""
    # `add` and `multiply` are in both tables, since NumPy treats them as "or" and "and" if all operands are boolean.
    if name in _BOOLEAN_FUNCTIONS and (name not in _NUMERIC_FUNCTIONS or all(map(is_boolean, args))):
        return _BOOLEAN_FUNCTIONS[name](*map(_to_boolean, args))
    if name in _NUMERIC_FUNCTIONS:
        return _NUMERIC_FUNCTIONS[name](*map(to_number, args))
    if name in _ARRAY_FUNCTIONS:
        return _ARRAY_FUNCTIONS[name](*args, **options)
    raise StudioError(f"it uses '{name}', which cannot be exported")


def evaluate_at_probes(value: Any) -> Array:
    """Evaluate an expression of `R` and `R2` at the `PROBE_RADII`."""
    with np.errstate(all="ignore"):
        function = sp.lambdify([R, R2], to_exportable(value), "scipy", cse=True)
        return np.broadcast_to(function(PROBE_RADII, PROBE_RADII**2), PROBE_RADII.shape)


def to_exportable(value: Any) -> Expression:
    """Convert to a numeric expression whose conditions use only and, or and not, and never SymPy's if-then-else."""
    return to_number(value).replace(
        sp.ITE, lambda condition, if_true, if_false: (condition & if_true) | (~condition & if_false)
    )


def can_be_true(value: Any) -> bool:
    """Return False only if SymPy can tell that the condition holds at no distance."""
    return _to_boolean(value) is not sp.false


def to_number(value: Any) -> Expression:
    """Convert to a numeric expression, in which a boolean counts as 1 or 0."""
    expression = _to_expression(value)
    return sp.Piecewise((1, expression), (0, True)) if is_boolean(expression) else expression


def is_boolean(value: Any) -> bool:
    """Return whether a value is a condition, such as r < 1, and not a number."""
    return not isinstance(_to_expression(value), sp.Expr)


def _to_boolean(value: Any) -> Expression:
    """Convert to a condition, in which any number but 0 counts as true."""
    expression = _to_expression(value)
    return expression if is_boolean(expression) else sp.Ne(expression, 0)


def _to_expression(value: Any) -> Expression:
    """Convert a Python or NumPy scalar, or a symbolic array, to SymPy."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, float) and abs(value) < _MAX_EXACT_CONSTANT and value % 0.5 == 0:
        return sp.Rational(value)
    return sp.sympify(value, strict=True)


# Each function below translates the NumPy function of the same name. Parameters that a plugin may pass by keyword
# have NumPy's names.


def _where(condition: Any, if_true: Any, if_false: Any) -> Expression:
    return _select([condition], [if_true], if_false)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Expression:
    cases = zip(map(to_number, choicelist), map(_to_boolean, condlist), strict=True)
    return sp.Piecewise(*cases, (to_number(default), True))


def _piecewise(x: Any, condlist: Any, funclist: Any) -> Expression:
    """Build the expression for `np.piecewise`."""
    values = [piece(x) if callable(piece) else piece for piece in funclist]
    choices, default = values[: len(condlist)], values[len(condlist) :]
    # The last condition that holds wins in `np.piecewise`, and the first in `np.select`.
    return _select(condlist[::-1], choices[::-1], *default)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Expression:
    """Build the expression for `np.clip`, whose bounds have two names each."""
    low = a_min if min is None else min
    high = a_max if max is None else max
    result = to_number(a)
    if low is not None:
        result = sp.Max(result, to_number(low))
    if high is not None:
        result = sp.Min(result, to_number(high))
    return result


def _nan_to_num(x: Any, nan: float = 0, posinf: float = _MAX_FINITE, neginf: float = -_MAX_FINITE) -> Expression:
    """Build the expression for `np.nan_to_num`."""
    x = to_number(x)
    replacements = {IsNaN(x): nan}
    if np.isinf(evaluate_at_probes(x)).any():  # Each case repeats x, so these two are added only if they are needed.
        replacements[sp.Gt(x, _MAX_FINITE, evaluate=False)] = posinf
        replacements[sp.Lt(x, -_MAX_FINITE, evaluate=False)] = neginf
    return _select(replacements.keys(), replacements.values(), x)


def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Expression:
    return abs(to_number(a) - to_number(b)) <= atol + rtol * abs(to_number(b))


def _polyval(p: Any, x: Any) -> Expression:
    """Evaluate a polynomial by Horner's method."""
    total = sp.S.Zero
    for coefficient in p:
        total = total * to_number(x) + to_number(coefficient)
    return total


def _arcsin(x: Expression) -> Expression:
    return 2 * sp.atan(x / (1 + sp.sqrt(1 - x**2)))


def _round(x: Expression, decimals: Expression = 0) -> Expression:
    """Round half to even, as NumPy does."""
    scaled = x * 10**decimals
    is_half = sp.Eq(scaled - sp.floor(scaled), sp.S.Half)
    return _where(is_half, 2 * sp.floor((scaled + 1) / 2), sp.floor(scaled + sp.S.Half)) / 10**decimals


_NUMERIC_FUNCTIONS: dict[str, Callable[..., Expression]] = {
    "exp": sp.exp,
    "log": sp.log,
    "sqrt": sp.sqrt,
    "sin": sp.sin,
    "cos": sp.cos,
    "tan": sp.tan,
    "sinh": sp.sinh,
    "cosh": sp.cosh,
    "tanh": sp.tanh,
    "sign": sp.sign,
    "floor": sp.floor,
    "erf": sp.erf,
    "erfc": sp.erfc,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": operator.pos,
    "power": operator.pow,
    "absolute": sp.Abs,
    "maximum": sp.Max,
    "minimum": sp.Min,
    "less": sp.Lt,
    "less_equal": sp.Le,
    "greater": sp.Gt,
    "greater_equal": sp.Ge,
    "equal": sp.Eq,
    "not_equal": sp.Ne,
    "isnan": IsNaN,
    "isfinite": lambda x: ~IsNaN(x / (1 + abs(x))),  # An infinite x gives ∞/∞, which is NaN too.
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "cbrt": lambda x: sp.sign(x) * sp.cbrt(abs(x)),
    "copysign": lambda x, y: _where(y < 0, -abs(x), abs(x)),
    "ceil": lambda x: -sp.floor(-x),
    "round": _round,
    "trunc": lambda x: sp.sign(x) * sp.floor(abs(x)),
    "floor_divide": lambda x, y: sp.floor(x / y),
    "remainder": lambda x, y: x - y * sp.floor(x / y),
    "hypot": lambda x, y: sp.sqrt(x**2 + y**2),
    "exp2": lambda x: 2**x,
    "expm1": lambda x: sp.exp(x) - 1,
    "log1p": lambda x: sp.log(1 + x),
    "log2": lambda x: sp.log(x, 2),
    "log10": lambda x: sp.log(x, 10),
    "logaddexp": lambda x, y: sp.Max(x, y) + sp.log(1 + sp.exp(-abs(x - y))),
    "arcsin": _arcsin,
    "arccos": lambda x: sp.pi / 2 - _arcsin(x),
    "arctan": sp.atan,
    "arctan2": lambda y, x: 2 * sp.atan(y / (x + sp.sqrt(x**2 + y**2))),
    "arcsinh": sp.asinh,
    "arccosh": lambda x: sp.log(x + sp.sqrt(x**2 - 1)),
    "arctanh": lambda x: sp.log((1 + x) / (1 - x)) / 2,
    "heaviside": lambda x, at_zero: _select([x < 0, x > 0], [0, 1], at_zero),
    "sinc": lambda x: _where(sp.Eq(x, 0), 1, sp.sin(sp.pi * x) / (sp.pi * x)),
    "expit": lambda x: 1 / (1 + sp.exp(-x)),
    "ndtr": lambda x: sp.erfc(-x / sp.sqrt(2)) / 2,
    "xlogy": lambda x, y: _where(sp.Eq(x, 0), 0, x * sp.log(y)),
}
"""Functions whose arguments are first converted to numbers."""

_BOOLEAN_FUNCTIONS: dict[str, Callable[..., Expression]] = {
    **dict.fromkeys(("logical_and", "bitwise_and", "multiply"), sp.And),
    **dict.fromkeys(("logical_or", "bitwise_or", "add"), sp.Or),
    **dict.fromkeys(("logical_xor", "bitwise_xor"), lambda a, b: (a & ~b) | (~a & b)),
    **dict.fromkeys(("logical_not", "invert"), sp.Not),
}
"""Functions whose arguments are first converted to conditions: `& | ^ ~`, under each of their names in NumPy."""

_ARRAY_FUNCTIONS: dict[str, Callable[..., Expression]] = {
    **dict.fromkeys(("copy", "ravel", "reshape"), lambda x, *_: _to_expression(x)),
    "where": _where,
    "select": _select,
    "piecewise": _piecewise,
    "clip": _clip,
    "isclose": _isclose,
    "nan_to_num": _nan_to_num,
    "empty_like": lambda _: sp.S.Zero,
    "zeros_like": lambda _: sp.S.Zero,
    "ones_like": lambda _: sp.S.One,
    "full_like": lambda _, fill_value: to_number(fill_value),
    "polyval": _polyval,
}
"""Functions that take lists or keywords, and so convert their own arguments."""
