"""The array that a basis function receives while it is traced. It records each operation as a SymPy expression."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from rbfstudio.errors import StudioError
from rbfstudio.export.symbolic.expressions import Expression, can_be_true, is_boolean, to_number, translate_call

_MAX_TERMS = 5000
"""A loop can double the formula on every pass, so tracing gives up at this size."""

_SHAPE = (1, 1)
"""The shape of every symbolic array. A call such as `np.zeros(r.shape)` is recognised by this very tuple object."""

_ARRAY_CONSTRUCTORS = (np.array, np.asarray, np.empty, np.zeros, np.ones, np.full)
"""NumPy does not dispatch these to `__array_function__`, so `make_traceable` replaces them."""


class SymbolicArray(NDArrayOperatorsMixin):
    """An array whose every element is the SymPy `expression`.

    It implements NumPy's dispatch protocols, so operators and NumPy functions on it return new symbolic arrays. Its
    methods follow those of `np.ndarray`.
    """

    dtype = np.dtype(float)
    shape = _SHAPE

    def __init__(self, expression: Expression) -> None:
        if _count_terms(expression) > _MAX_TERMS:
            raise StudioError(f"written out, it has more than {_MAX_TERMS:,} terms")
        self.expression = expression

    def _sympy_(self) -> Expression:
        """Return the expression, when SymPy converts this object."""
        return self.expression

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "SymbolicArray":
        """Record an operator, or a ufunc such as `np.exp`."""
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        out = options["out"][0] if "out" in options else None
        return _record(name, *inputs, out=out, where=options.get("where"))

    def __array_function__(self, function: Callable[..., Any], _types: Any, args: Any, options: Any) -> Any:
        """Record a NumPy function that is not a ufunc, such as `np.where`."""
        match function.__name__:
            case "any":
                return self.any()
            case "putmask":
                destination, mask, source = args
                return _record("copy", source, out=destination, where=mask)
            case "copyto":
                destination, source = args[:2]
                return _record("copy", source, out=destination, where=options.get("where"))
        options = {key: value for key, value in options.items() if key != "dtype"}
        return _record(function.__name__, *args, **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        """Wrap this in an object array, for an `np.asarray` that `make_traceable` could not replace."""
        wrapper = np.empty(self.shape, object)
        wrapper[0, 0] = self
        return wrapper

    def __getitem__(self, index: Any) -> "SymbolicArray":
        """Return every element, since the mask takes effect when the result is assigned with `phi[mask] = …`."""
        _index_to_mask(index)  # This refuses any other kind of index.
        return self.copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        self.expression = translate_call("where", _index_to_mask(index), value, self)

    def __bool__(self) -> NoReturn:
        raise StudioError("it needs the value of r as a Python number")

    __float__ = __bool__

    def astype(self, dtype: Any, **_: Any) -> "SymbolicArray":
        """Convert to booleans, to floats, or to integers by truncation."""
        kind = np.dtype(dtype).kind
        if kind == "b":
            return _record("not_equal", self, 0)
        if kind == "f" or is_boolean(self):
            return SymbolicArray(to_number(self))
        return _record("trunc", self)

    def clip(self, *bounds: Any, **options: Any) -> "SymbolicArray":
        """Limit the values, as `np.clip` does."""
        return _record("clip", self, *bounds, **options)

    def copy(self, *_: Any) -> "SymbolicArray":
        """Return a copy. Reshaping does the same, since it changes no element."""
        return SymbolicArray(self.expression)

    ravel = reshape = copy

    def fill(self, value: Any) -> None:
        """Set every element to `value`."""
        self[...] = value

    def any(self) -> bool:
        """Return whether the condition can hold at some distance, so that code under `if mask.any():` is traced."""
        return can_be_true(self)


def make_traceable(function: Any) -> Any:
    """Return a copy of `function` in which `np.zeros(r.shape)`, `np.asarray(r)` and the like give symbolic arrays.

    The copy has its own globals. In them, NumPy's array constructors are replaced, and so are the other functions of
    its module, by copies with the same globals. Neither NumPy nor the plugin's module is changed. A function that a
    decorator has wrapped is returned as it is.
    """
    if inspect.unwrap(function) is not function:
        return function
    patched_numpy = ModuleType("numpy")
    patched_globals = dict(function.__globals__)

    def copy_function(original: FunctionType) -> FunctionType:
        copy = FunctionType(
            original.__code__, patched_globals, original.__name__, original.__defaults__, original.__closure__
        )
        copy.__kwdefaults__ = original.__kwdefaults__
        return copy

    def patch(value: object) -> object:
        if value is np:
            return patched_numpy
        if any(value is constructor for constructor in _ARRAY_CONSTRUCTORS):
            return partial(_construct_array, value)
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            return copy_function(value)
        return value

    vars(patched_numpy).update({name: patch(value) for name, value in vars(np).items()})
    patched_globals.update({name: patch(value) for name, value in function.__globals__.items()})
    return copy_function(function)


def _construct_array(constructor: Any, array_or_shape: Any, *args: Any, **options: Any) -> Any:
    """Call one of NumPy's array constructors. The result is symbolic if it is made from a symbolic array or shape."""
    if isinstance(array_or_shape, SymbolicArray):
        return SymbolicArray(to_number(array_or_shape))
    array = constructor(array_or_shape, *args, **options)
    if array_or_shape is not _SHAPE:
        return array
    return SymbolicArray(to_number(0 if constructor is np.empty else array))


def _record(
    name: str, *args: Any, out: SymbolicArray | None = None, where: Any = None, **options: Any
) -> SymbolicArray:
    """Apply the NumPy function `name` symbolically. `out` and `where` mean what they do for a ufunc."""
    result = SymbolicArray(translate_call(name, *args, **options))
    if out is None:
        return result
    out.expression = result.expression if where is None else translate_call("where", where, result, out)
    return out


def _index_to_mask(index: Any) -> Any:
    """Return the condition that an index selects by. Only `...`, `:` and a boolean mask can be traced."""
    if index is ... or (isinstance(index, slice) and index == slice(None)):
        return True
    if not (isinstance(index, SymbolicArray) and is_boolean(index)):
        raise StudioError("it picks elements by something other than a comparison")
    return index


@lru_cache(4096)
def _count_terms(expression: Expression) -> int:
    return 1 + sum(map(_count_terms, expression.args))
