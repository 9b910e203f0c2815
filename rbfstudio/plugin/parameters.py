"""Parameters of plugins and settings of recipes: read from a signature, and checked when given a value."""

import inspect
import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, cast, get_args, get_origin

from rbfstudio.errors import StudioError, listed, unknown_name_error

Value = bool | int | float | str | None

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Range:
    """The bounds of a number, as in `c: Annotated[float, Range(0, exclusive=True)] = 1.0`."""

    low: float = -math.inf
    high: float = math.inf
    exclusive: bool = False

    def __contains__(self, number: float) -> bool:
        return self.low < number < self.high if self.exclusive else self.low <= number <= self.high

    def __str__(self) -> str:
        words = ("above", "below") if self.exclusive else ("of at least", "of at most")
        bounds = zip(words, (self.low, self.high), strict=True)
        return " and ".join(f"{word} {bound:.10g}" for word, bound in bounds if math.isfinite(bound))


@dataclass(frozen=True)
class Parameter:
    """One setting. An `optional` one may be None, written `auto`, which leaves the choice to the plugin."""

    name: str
    type: type
    default: Value
    range: Range = Range()
    choices: tuple[Value, ...] = ()
    optional: bool = False
    help: str = ""

    def parse(self, given: object) -> Value:
        """Convert a value or its text to a valid value, or raise an error that says what is expected."""
        text = format_value(given).strip()
        if self.optional and text.lower() in ("auto", "none", ""):
            return None
        try:
            return self._read(text)
        except (KeyError, ValueError):
            raise StudioError(f"'{self.name}' must be {self._expected()}, not '{text}'.") from None

    def check(self, value: object) -> None:
        """Raise an error unless `value` is already valid. Unlike `parse`, this converts nothing."""
        if self.choices:
            if value not in self.choices:
                raise unknown_name_error(self.name, value, map(format_value, self.choices))
            return
        accepted = (int, float) if self.type is float else self.type
        is_number = self.type in (int, float)
        if not isinstance(value, accepted) or (is_number and cast(float, value) not in self.range):
            raise StudioError(f"'{self.name}' must be {self._expected()}, not {value!r}.")

    def _read(self, text: str) -> Value:
        """Convert text to a value of this parameter, or raise KeyError or ValueError."""
        if self.choices:
            return {format_value(choice): choice for choice in self.choices}[text]
        if self.type is bool:
            return _BOOLEANS[text.lower()]
        if self.type is str:
            if "," in text:
                raise ValueError
            return text
        number = float(text)
        if not (math.isfinite(number) or number == self.default) or number not in self.range:
            raise ValueError
        return number if self.type is float else int(text.removesuffix(".0"))

    def _expected(self) -> str:
        """Describe the values that are allowed, for an error message."""
        if self.choices:
            return "one of " + listed(map(format_value, self.choices), 12)
        noun = {bool: "true or false", int: "a whole number", float: "a number", str: "text with no comma"}[self.type]
        return f"{noun} {self.range}".strip()


def format_value(value: object) -> str:
    """Write a value as it stands in `name:key=value`. Parsing that text gives the same value."""
    match value:
        case None:
            return "auto"
        case bool():
            return str(value).lower()
        case Real() if not isinstance(value, Integral):
            return repr(float(value)).removesuffix(".0")
    return str(value)


def from_signature(declared: inspect.Parameter) -> Parameter:
    """Describe a function's parameter from its annotation and its default."""
    default = declared.default
    if getattr(default, "shape", None) == ():  # A NumPy scalar.
        default = default.item()
    hint, extras, optional = _unwrap(declared.annotation)
    choices = get_args(hint) if get_origin(hint) is Literal else ()
    if choices:
        hint = type(choices[0])
    elif hint is inspect.Parameter.empty:
        hint = type(default) if isinstance(default, bool | str | int) else float
    if hint not in (bool, int, float, str):
        raise StudioError(f"The parameter '{declared.name}' must be a bool, int, float, str or Literal.")
    parameter = Parameter(
        declared.name,
        hint,
        default,
        range=next((extra for extra in extras if isinstance(extra, Range)), Range()),
        choices=choices,
        optional=optional or default is None,
        help=next((extra for extra in extras if isinstance(extra, str)), ""),
    )
    return replace(parameter, default=parameter.parse(default))


def _unwrap(hint: object) -> tuple[object, tuple[object, ...], bool]:
    """Split a hint into the type inside any `Annotated` and `| None`, the annotations, and whether None is allowed."""
    arguments = get_args(hint)
    if get_origin(hint) is Annotated:
        inner, extras, optional = _unwrap(arguments[0])
        return inner, extras + arguments[1:], optional
    if get_origin(hint) in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        inner, extras, _ = _unwrap(next(argument for argument in arguments if argument is not NoneType))
        return inner, extras, True
    return hint, (), False
