"""A basis as a formula, found by calling the plugin's own NumPy function on a stand-in that records what is done."""

import inspect
import operator
from collections.abc import Callable
from functools import lru_cache, reduce
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np
import sympy as sp
from numpy.lib.mixins import NDArrayOperatorsMixin
from sympy.logic.boolalg import BooleanFunction

from rbfstudio.errors import StudioError
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.method import at, cause, line_in

Expression = Any
"""A SymPy expression."""

R, R2 = sp.symbols("r r2", nonnegative=True)

# Off the round numbers, at which a step may fall either way by rounding.
_RADII = np.r_[0, np.geomspace(1e-5, 1e3, 200), np.linspace(0.01, 12, 400)] * 1.0001234
_MOST_TERMS = 5000


class Gap(BooleanFunction):  # type: ignore[misc]
    """Whether its argument is NaN."""

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.isnan')}({printer._print(self.args[0])})"

    _pythoncode = _numpycode


def trace(basis: Basis) -> Expression:
    """φ in terms of `R` and `R2`, checked against the function's own values."""
    plugin, offered = basis.method.plugin, {"r": _Traced(R), "r2": _Traced(R2)}
    try:
        result = _without_casts(plugin.function)(**{n: offered[n] for n in plugin.needs}, **basis.method.values)
        phi = _number(result).replace(sp.ITE, lambda test, yes, no: (test & yes) | (~test & no))
        with np.errstate(all="ignore"):
            traced = sp.lambdify([R, R2], phi, ["scipy", "numpy"], cse=True)(_RADII, _RADII**2)
        actual = basis.at(_RADII)
        wrong = ~np.isclose(traced, actual, rtol=1e-9, atol=1e-11 * abs(actual[_RADII < 3]).max())
        if wrong.any():
            raise StudioError(f"the formula that was traced differs from the function at r = {_RADII[wrong][0]:.3g}")
    except Exception as error:
        why = cause(error) + at(plugin.file, line_in(error, plugin.file))
        raise StudioError(
            f"The {plugin} cannot be written as a formula: {why}. To export it, use only "
            "arithmetic and NumPy's elementwise functions, with np.where for cases."
        ) from error
    return phi


class _Traced(NDArrayOperatorsMixin):
    """Stands for an array of any shape, each element of which is `expression`."""

    dtype, shape, ndim = np.dtype(float), (1, 1), 2

    def __init__(self, expression: Expression) -> None:
        if _size(expression) > _MOST_TERMS:  # A loop can double it at every turn.
            raise StudioError(f"written out, it has more than {_MOST_TERMS:,} terms")
        self.expression = expression

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "_Traced":
        result = _apply(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}", *inputs)
        if "out" not in options:
            return result
        out: _Traced = options["out"][0]
        if "where" in options:
            out[options["where"]] = result
        else:
            out.expression = result.expression
        return out

    def __array_function__(self, function: Callable[..., Any], _types: Any, args: Any, options: Any) -> "_Traced":
        return _apply(function.__name__, *args, **{name: value for name, value in options.items() if name != "dtype"})

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        """`np.asarray` must give a true array, so this one travels inside it."""
        box = np.empty(self.shape, object)
        box[0, 0] = self
        return box

    def __getitem__(self, mask: Any) -> "_Traced":
        _truth(mask)
        return self.copy()

    def __setitem__(self, mask: Any, value: Any) -> None:
        self.expression = _where(mask, value, self)

    def __bool__(self) -> NoReturn:
        raise StudioError("it needs the value of r as a Python number")

    __float__ = __bool__

    def astype(self, dtype: Any, **_: Any) -> "_Traced":
        if np.dtype(dtype).kind != "f":
            raise StudioError(f"it turns r into {np.dtype(dtype)}")
        return _Traced(_number(self))

    def clip(self, min: Any = None, max: Any = None) -> "_Traced":
        return _apply("clip", self, min, max)

    def copy(self) -> "_Traced":
        return _Traced(self.expression)


def _without_casts(function: Any) -> Any:
    """A twin of `function`, and of its module's helpers, to which NumPy's casts are no obstacle."""
    if inspect.unwrap(function) is not function:
        return function

    def cast(value: Any, *args: Any, **options: Any) -> Any:
        return _Traced(_number(value)) if isinstance(value, _Traced) else np.array(value, *args, **options)

    def twin(old: FunctionType) -> FunctionType:
        new = FunctionType(old.__code__, scope, old.__name__, old.__defaults__, old.__closure__)
        new.__kwdefaults__ = old.__kwdefaults__
        return new

    def swapped(value: object) -> object:
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            return twin(value)
        return (
            numpy if value is np else cast if any(value is c for c in (np.array, np.asarray, np.asanyarray)) else value
        )

    numpy, scope = ModuleType("numpy"), dict(function.__globals__)
    vars(numpy).update({name: swapped(value) for name, value in vars(np).items()})
    scope.update({name: swapped(value) for name, value in function.__globals__.items()})
    return twin(function)


@lru_cache(4096)
def _size(expression: Expression) -> int:
    return 1 + sum(map(_size, expression.args))


def _apply(name: str, *args: Any, **options: Any) -> _Traced:
    if name in _ON_NUMBERS:
        return _Traced(_ON_NUMBERS[name](*map(_number, args)))
    if name in _ON_TRUTHS:
        return _Traced(_ON_TRUTHS[name](*map(_truth, args)))
    if name in _ON_ANYTHING:
        return _Traced(_ON_ANYTHING[name](*args, **options))
    raise StudioError(f"it uses '{name}', which not every format has")


def _expression(value: Any) -> Expression:
    if isinstance(value, np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, _Traced):
        return value.expression
    if isinstance(value, bool | sp.Basic):
        return sp.sympify(value)
    # Exact halves let SymPy see squares and roots.
    return sp.Rational(value) if abs(value) < 1e6 and value % 0.5 == 0 else sp.Float(value)


def _number(value: Any) -> Expression:
    found = _expression(value)
    return found if isinstance(found, sp.Expr) and not found.is_Relational else sp.Piecewise((1, found), (0, True))


def _truth(value: Any) -> Expression:
    if isinstance(found := _expression(value), sp.Expr):
        raise StudioError("it picks elements by something other than a comparison")
    return found


def _where(test: Any, yes: Any, no: Any) -> Expression:
    return _select([test], [yes], no)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Expression:
    cases = zip(map(_number, choicelist), map(_truth, condlist), strict=True)
    return sp.Piecewise(*cases, (_number(default), True))


def _piecewise(x: _Traced, condlist: Any, funclist: Any) -> Expression:
    """Here the last case that holds wins."""
    values = [piece(x) if callable(piece) else piece for piece in funclist]
    return _select(condlist[::-1], values[: len(condlist)][::-1], *values[len(condlist) :])


def _clip(a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Expression:
    low, high = (a_min if min is None else min), (a_max if max is None else max)
    raised = _number(a) if low is None else sp.Max(_number(a), _number(low))
    return raised if high is None else sp.Min(raised, _number(high))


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
    "arctan": sp.atan,
    "arcsinh": sp.asinh,
    "less": sp.Lt,
    "less_equal": sp.Le,
    "greater": sp.Gt,
    "greater_equal": sp.Ge,
    "equal": sp.Eq,
    "not_equal": sp.Ne,
    "isnan": Gap,
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "cbrt": lambda x: sp.sign(x) * sp.cbrt(abs(x)),
    "ceil": lambda x: -sp.floor(-x),
    "remainder": lambda x, y: x - y * sp.floor(x / y),
    "hypot": lambda x, y: sp.sqrt(x**2 + y**2),
    "exp2": lambda x: 2**x,
    "expm1": lambda x: sp.exp(x) - 1,
    "log1p": lambda x: sp.log(1 + x),
    "log2": lambda x: sp.log(x, 2),
    "log10": lambda x: sp.log(x, 10),
    "logaddexp": lambda x, y: sp.Max(x, y) + sp.log(1 + sp.exp(-abs(x - y))),
    "heaviside": lambda x, middle: _select([x < 0, x > 0], [0, 1], middle),
    "sinc": lambda x: _where(sp.Eq(x, 0), 1, sp.sin(sp.pi * x) / (sp.pi * x)),
    "expit": lambda x: 1 / (1 + sp.exp(-x)),
    "xlogy": lambda x, y: _where(sp.Eq(x, 0), 0, x * sp.log(y)),
}

_ON_TRUTHS: dict[str, Callable[..., Expression]] = {
    "logical_and": sp.And,
    "bitwise_and": sp.And,
    "logical_or": sp.Or,
    "bitwise_or": sp.Or,
    "logical_not": sp.Not,
    "invert": sp.Not,
}

_ON_ANYTHING: dict[str, Callable[..., Expression]] = {
    "where": _where,
    "select": _select,
    "piecewise": _piecewise,
    "clip": _clip,
    "copy": _expression,
    "empty_like": lambda _: sp.S.Zero,
    "zeros_like": lambda _: sp.S.Zero,
    "ones_like": lambda _: sp.S.One,
    "full_like": lambda _, fill_value: _number(fill_value),
    "nan_to_num": lambda x, nan=0: _where(Gap(_number(x)), nan, x),
    "polyval": lambda p, x: reduce(lambda total, factor: total * _number(x) + _number(factor), p, sp.S.Zero),
}
