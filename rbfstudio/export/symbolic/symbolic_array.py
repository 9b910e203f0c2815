"""What a basis is given in place of r: it behaves as an array, and records what is done to it."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from rbfstudio.errors import StudioError
from rbfstudio.export.symbolic.expressions import Expression, apply, is_truth, number, possible

_MAX_TERMS = 5000
_SHAPE = (1, 1)


class SymbolicArray(NDArrayOperatorsMixin):
    """An array of any shape, each element of which is `expression`."""

    dtype, shape, ndim = np.dtype(float), _SHAPE, 2

    def __init__(self, expression: Expression) -> None:
        if _size(expression) > _MAX_TERMS:  # A loop can double it at every turn.
            raise StudioError(f"written out, it has more than {_MAX_TERMS:,} terms")
        self.expression = expression

    def _sympy_(self) -> Expression:
        return self.expression

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "SymbolicArray":
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return _applied(name, *inputs, out=options.get("out", [None])[0], where=options.get("where"))

    def __array_function__(self, function: Callable[..., Any], _types: Any, args: Any, options: Any) -> Any:
        match function.__name__:
            case "shape" | "ndim":
                return getattr(self, function.__name__)
            case "any" | "all":
                return getattr(self, function.__name__)()
            case "putmask":
                return _applied("copy", args[2], out=args[0], where=args[1])
            case "copyto":
                return _applied("copy", args[1], out=args[0], where=options.get("where"))
        return _applied(function.__name__, *args, **{key: value for key, value in options.items() if key != "dtype"})

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        """`np.asarray` must give a true array, so this one travels inside it."""
        box = np.empty(self.shape, object)
        box[0, 0] = self
        return box

    def __getitem__(self, index: Any) -> "SymbolicArray":
        _mask(index)
        return self.copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        self.expression = apply("where", _mask(index), value, self)

    def __bool__(self) -> NoReturn:
        raise StudioError("it needs the value of r as a Python number")

    __float__ = __bool__

    def astype(self, dtype: Any, **_: Any) -> "SymbolicArray":
        if (kind := np.dtype(dtype).kind) == "b":
            return _applied("not_equal", self, 0)
        return _applied("positive" if kind == "f" or is_truth(self) else "trunc", self)

    def clip(self, *bounds: Any, **options: Any) -> "SymbolicArray":
        return _applied("clip", self, *bounds, **options)

    def copy(self, *_: Any) -> "SymbolicArray":
        return SymbolicArray(self.expression)

    ravel = flatten = reshape = copy

    def fill(self, value: Any) -> None:
        self[...] = value

    def any(self) -> bool:
        """As for a tile that holds all manner of distances, so that work which is skipped for some is recorded."""
        return possible(self)

    def all(self) -> bool:
        return not possible(apply("logical_not", self))


def accepting_stand_ins(function: Any) -> Any:
    """A twin of `function`, and of its module's helpers, for which NumPy's makers of arrays make stand-ins too."""
    if inspect.unwrap(function) is not function:
        return function

    def twin(old: FunctionType) -> FunctionType:
        new = FunctionType(old.__code__, scope, old.__name__, old.__defaults__, old.__closure__)
        new.__kwdefaults__ = old.__kwdefaults__
        return new

    def swapped(value: object) -> object:
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            return twin(value)
        return numpy if value is np else next((partial(_made, m) for m in _MAKERS if value is m), value)

    numpy, scope = ModuleType("numpy"), dict(function.__globals__)
    vars(numpy).update({name: swapped(value) for name, value in vars(np).items()})
    scope.update({name: swapped(value) for name, value in function.__globals__.items()})
    return twin(function)


_MAKERS = (np.array, np.asarray, np.asanyarray, np.ascontiguousarray, np.empty, np.zeros, np.ones, np.full)
"""The functions that NumPy does not hand over to `__array_function__`."""


def _made(maker: Any, first: Any, *args: Any, **options: Any) -> Any:
    if isinstance(first, SymbolicArray):
        return SymbolicArray(number(first))
    made = maker(first, *args, **options)
    return SymbolicArray(number(0 if maker is np.empty else made)) if first is _SHAPE else made


def _applied(
    name: str, *args: Any, out: SymbolicArray | None = None, where: Any = None, **options: Any
) -> SymbolicArray:
    result = SymbolicArray(apply(name, *args, **options))
    if out is None:
        return result
    out.expression = result.expression if where is None else apply("where", where, result, out)
    return out


def _mask(index: Any) -> Any:
    if index is ... or (isinstance(index, slice) and index == slice(None)):
        return True
    if not (isinstance(index, SymbolicArray) and is_truth(index)):
        raise StudioError("it picks elements by something other than a comparison")
    return index


@lru_cache(4096)
def _size(expression: Expression) -> int:
    return 1 + sum(map(_size, expression.args))
