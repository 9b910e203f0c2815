"""NumPy's functions as SymPy expressions, built from only what every format of export has."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import BooleanFunction

from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array

Expression = Any
"""A SymPy expression: a number, or a truth such as r < 1."""

R, R2 = sp.symbols("r r2", nonnegative=True)

RADII = np.r_[0, np.geomspace(1e-5, 1e3, 200), np.linspace(0.01, 12, 400)] * 1.0001234
"""Where an expression is tried: off the round numbers, at which a step may fall either way by rounding."""

_LARGEST = 1e300
"""Beyond this a number counts as infinite, for which a spreadsheet has no word."""


class Gap(BooleanFunction):  # type: ignore[misc]
    """Whether its argument is NaN."""

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.isnan')}({printer._print(self.args[0])})"

    _pythoncode = _numpycode


def apply(name: str, *args: Any, **options: Any) -> Expression:
    """What NumPy's function of this name gives."""
    if name in _ON_TRUTHS and (name not in _ON_NUMBERS or all(map(is_truth, args))):
        return _ON_TRUTHS[name](*map(_truth, args))
    if name in _ON_NUMBERS:
        return _ON_NUMBERS[name](*map(number, args))
    if name in _ON_ANYTHING:
        return _ON_ANYTHING[name](*args, **options)
    raise StudioError(f"it uses '{name}', which not every format has")


def at_radii(value: Any) -> Array:
    """Its numbers at the `RADII`."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(sp.lambdify([R, R2], plain(value), "scipy", cse=True)(RADII, RADII**2), RADII.shape)


def plain(value: Any) -> Expression:
    """As a number, with its tests in terms of only and, or and not."""
    return number(value).replace(sp.ITE, lambda test, yes, no: (test & yes) | (~test & no))


def possible(value: Any) -> bool:
    """Whether it may hold for some r."""
    return _truth(value) is not sp.false


def number(value: Any) -> Expression:
    """A truth counts as 1 or 0."""
    return sp.Piecewise((1, _expression(value)), (0, True)) if is_truth(value) else _expression(value)


def is_truth(value: Any) -> bool:
    return not isinstance(_expression(value), sp.Expr)


def _truth(value: Any) -> Expression:
    return _expression(value) if is_truth(value) else sp.Ne(_expression(value), 0)


def _expression(value: Any) -> Expression:
    if isinstance(value, np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, float) and abs(value) < 1e6 and value % 0.5 == 0:
        return sp.Rational(value)  # Exact halves let SymPy see squares and roots.
    return sp.sympify(value, strict=True)


def _where(test: Any, yes: Any, no: Any) -> Expression:
    return _select([test], [yes], no)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Expression:
    cases = zip(map(number, choicelist), map(_truth, condlist), strict=True)
    return sp.Piecewise(*cases, (number(default), True))


def _piecewise(x: Any, condlist: Any, funclist: Any) -> Expression:
    """Here the last case that holds wins."""
    values = [piece(x) if callable(piece) else piece for piece in funclist]
    return _select(condlist[::-1], values[: len(condlist)][::-1], *values[len(condlist) :])


def _clip(a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Expression:
    low, high = (a_min if min is None else min), (a_max if max is None else max)
    raised = number(a) if low is None else sp.Max(number(a), number(low))
    return raised if high is None else sp.Min(raised, number(high))


def _nan_to_num(x: Any, nan: float = 0, posinf: float = _LARGEST, neginf: float = -_LARGEST) -> Expression:
    """A case for an infinity is left out unless there is one."""
    x, values = number(x), at_radii(x)
    cases = {Gap(x): nan}
    if np.isinf(values).any():
        cases |= {sp.Gt(x, _LARGEST, evaluate=False): posinf, sp.Lt(x, -_LARGEST, evaluate=False): neginf}
    return _select(cases.keys(), cases.values(), x)


def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Expression:
    return abs(number(a) - number(b)) <= atol + rtol * abs(number(b))


def _arcsin(x: Expression) -> Expression:
    return 2 * sp.atan(x / (1 + sp.sqrt(1 - x**2)))


def _rint(x: Expression) -> Expression:
    """A half goes to the even neighbour."""
    return _where(sp.Eq(x - sp.floor(x), sp.S.Half), 2 * sp.floor((x + 1) / 2), sp.floor(x + sp.S.Half))


_SAME_NAME = ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign", "floor", "erf", "erfc")

_ON_NUMBERS: dict[str, Callable[..., Expression]] = {name: getattr(sp, name) for name in _SAME_NAME} | {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": operator.pos,
    "power": operator.pow,
    "float_power": operator.pow,
    "absolute": sp.Abs,
    "fabs": sp.Abs,
    "maximum": sp.Max,
    "minimum": sp.Min,
    "fmax": sp.Max,
    "fmin": sp.Min,
    "less": sp.Lt,
    "less_equal": sp.Le,
    "greater": sp.Gt,
    "greater_equal": sp.Ge,
    "equal": sp.Eq,
    "not_equal": sp.Ne,
    "isnan": Gap,
    "isfinite": lambda x: ~Gap(x / (1 + abs(x))),  # ∞/∞ is NaN too.
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "cbrt": lambda x: sp.sign(x) * sp.cbrt(abs(x)),
    "copysign": lambda x, y: _where(y < 0, -abs(x), abs(x)),
    "ceil": lambda x: -sp.floor(-x),
    "rint": _rint,
    "round": lambda x, decimals=0: _rint(x * 10**decimals) / 10**decimals,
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
    "heaviside": lambda x, middle: _select([x < 0, x > 0], [0, 1], middle),
    "sinc": lambda x: _where(sp.Eq(x, 0), 1, sp.sin(sp.pi * x) / (sp.pi * x)),
    "expit": lambda x: 1 / (1 + sp.exp(-x)),
    "ndtr": lambda x: sp.erfc(-x / sp.sqrt(2)) / 2,
    "xlogy": lambda x, y: _where(sp.Eq(x, 0), 0, x * sp.log(y)),
}

_ON_TRUTHS: dict[str, Callable[..., Expression]] = {
    **dict.fromkeys(("logical_and", "bitwise_and", "multiply"), sp.And),
    **dict.fromkeys(("logical_or", "bitwise_or", "add"), sp.Or),
    **dict.fromkeys(("logical_xor", "bitwise_xor"), lambda a, b: (a & ~b) | (~a & b)),
    **dict.fromkeys(("logical_not", "invert"), sp.Not),
}

_ON_ANYTHING: dict[str, Callable[..., Expression]] = {
    **dict.fromkeys(("copy", "real", "atleast_1d", "ravel", "reshape"), lambda x, *_: _expression(x)),
    "where": _where,
    "select": _select,
    "piecewise": _piecewise,
    "clip": _clip,
    "isclose": _isclose,
    "nan_to_num": _nan_to_num,
    "empty_like": lambda _: sp.S.Zero,
    "zeros_like": lambda _: sp.S.Zero,
    "ones_like": lambda _: sp.S.One,
    "full_like": lambda _, fill_value: number(fill_value),
    "polyval": lambda p, x: reduce(lambda total, factor: total * number(x) + number(factor), p, sp.S.Zero),
}
