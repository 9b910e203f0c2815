"""Reading values from the records of a .rbf file, each checked for its type, shape and range."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, is_dataclass
from functools import cache
from reprlib import repr as short_repr
from typing import Any, TypeVar, get_type_hints

import msgspec
import numpy as np

from rbfstudio.data.notes import Note
from rbfstudio.plugin.types import Array

T = TypeVar("T")

LARGEST = 1e300
"""The largest size of a saved number. It leaves room to add a few of them without overflow."""

ABOVE_ZERO = math.ulp(0)

_KEYS_BY_ATTRIBUTE = {"column_format": "habit", "column_formats": "habits"}
"""The attributes that are saved under another key."""

_ATTRIBUTES_BY_KEY = {key: name for name, key in _KEYS_BY_ATTRIBUTE.items()}
_type_hints = cache(get_type_hints)


class DamagedFile(Exception):
    """What is wrong with a file, as a clause. `archive.reading` adds the file's name."""


def require(condition: object, otherwise: str) -> None:
    """Raise `DamagedFile` with the clause `otherwise`, unless the condition holds."""
    if not condition:
        raise DamagedFile(otherwise)


def as_record(instance: Any) -> dict[str, Any]:
    """Convert a dataclass to JSON values, under the keys that files use."""
    return asdict(instance, dict_factory=lambda pairs: {_KEYS_BY_ATTRIBUTE.get(k, k): item for k, item in pairs})


def read_value(record: Mapping[str, Any], key: str, hint: Any) -> Any:
    """Read a JSON value as the type `hint`. Lists become tuples, and objects become dataclasses, where it says so."""
    require(key in record, f"'{key}' is missing")
    if isinstance(hint, type) and is_dataclass(hint):
        return read_dataclass(hint, record[key])
    try:
        return msgspec.convert(record[key], hint)
    except msgspec.ValidationError:
        raise DamagedFile(f"'{key}' cannot be {short_repr(record[key])}") from None


def read_dataclass(cls: type[T], record: Mapping[str, Any], **given: Any) -> T:
    """Make a dataclass from a record, reading each field that is not `given` as its annotation says."""
    hints: dict[str, Any] = _type_hints(cls)  # type: ignore[arg-type]
    for key in record:
        name = _ATTRIBUTES_BY_KEY.get(key, key)
        if name not in given:
            given[name] = read_value(record, key, hints[name])
    return cls(**given)


def read_notes(record: Mapping[str, Any]) -> tuple[Note, ...]:
    """Read a record's notes, with their codes and, for a table, their public wordings."""
    keys = "note_codes", "notes", "public_notes" if "public_notes" in record else "notes"
    codes, texts, public = (read_value(record, key, tuple[str, ...]) for key in keys)
    require(len(codes) == len(texts) == len(public), "the notes do not fit their codes")
    return tuple(map(Note, codes, texts, public))


def read_floats(
    record: Mapping[str, Any],
    key: str,
    *shape: int | None,
    low: float = -LARGEST,
    high: float = LARGEST,
    unchecked: bool = False,
) -> Array:
    """Read an array of floats.

    Parameters
    ----------
    shape
        The length along each axis, or None for any length.
    low, high
        The bounds of its values.
    unchecked
        Whether to accept any value, NaN and infinities included.
    """
    array = _array(record, key, shape, "fiu")
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(float)
    if array.size and not unchecked:
        in_range = low <= float(array.min()) and float(array.max()) <= high
        require(in_range, f"'{key}' holds NaN, or a number out of range")
    return array


def read_indices(
    record: Mapping[str, Any], key: str, *shape: int | None, low: int = 0, below: int = sys.maxsize
) -> Array:
    """Read an array of indices, each from `low` up to but not including `below`."""
    array = _array(record, key, shape, "iu")
    require(not array.size or (low <= array.min() and array.max() < below), f"'{key}' holds a number out of range")
    return array.astype(np.intp, copy=False)


def _array(record: Mapping[str, Any], key: str, shape: Sequence[int | None], dtype_kinds: str) -> Array:
    """Return the array under `key`, after checking its type and shape. None in `shape` allows any length."""
    array = record.get(key)
    if not isinstance(array, np.ndarray):
        raise DamagedFile(f"the array '{key}' is missing")
    if array.dtype.kind not in dtype_kinds:
        raise DamagedFile(f"'{key}' holds the wrong type, {array.dtype}")
    if array.ndim != len(shape) or any(wanted not in (None, n) for wanted, n in zip(shape, array.shape, strict=True)):
        raise DamagedFile(f"'{key}' has the shape {array.shape}, which does not fit the rest")
    return array
