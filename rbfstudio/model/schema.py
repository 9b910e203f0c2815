"""Taking values from a .rbf file's records, each checked to be what the code that uses it counts on."""

import math
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from functools import cache
from reprlib import repr as briefly
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from rbfstudio.data.notes import Note
from rbfstudio.plugin.types import Array

T = TypeVar("T")

_SAVED_AS = {"column_format": "habit", "column_formats": "habits"}
"""The attributes whose keys in a file differ from their names."""

LARGEST = 1e300
ABOVE_ZERO = math.ulp(0)


class Damage(Exception):
    """What is wrong with a file, as a clause. `archive.reading` adds the file's name."""


def require(sound: object, otherwise: str) -> None:
    if not sound:
        raise Damage(otherwise)


def value(record: Mapping[str, Any], key: str, hint: Any) -> Any:
    """A JSON value as the type `hint`: lists become tuples, and objects become dataclasses."""
    require(key in record, f"'{key}' is missing")
    return _reader(hint)(record[key], key)


def built(kind: type[T], record: Mapping[str, Any], **ready: Any) -> T:
    """The dataclass `kind`, with each field that is not `ready` taken from the record as its annotation says."""
    readers = _field_readers(cast(Hashable, kind))
    names = {key: name for name, key in _SAVED_AS.items()}
    saved = ((names.get(key, key), item) for key, item in record.items())
    return kind(**{name: readers[name](item, name) for name, item in saved if name not in ready}, **ready)


def as_record(instance: Any) -> dict[str, Any]:
    """A dataclass as JSON values, under the keys that files use."""
    return asdict(instance, dict_factory=lambda pairs: {_SAVED_AS.get(name, name): item for name, item in pairs})


def saved_notes(record: Mapping[str, Any]) -> tuple[Note, ...]:
    """A record's notes, with their codes and, for a table, their public wordings."""
    keys = "note_codes", "notes", "public_notes" if "public_notes" in record else "notes"
    codes, texts, public = (value(record, key, tuple[str, ...]) for key in keys)
    require(len(codes) == len(texts) == len(public), "the notes do not fit their codes")
    return tuple(map(Note, codes, texts, public))


def numbers(
    record: Mapping[str, Any],
    key: str,
    *shape: int | None,
    low: float = -LARGEST,
    high: float = LARGEST,
    gaps: bool = False,
) -> Array:
    """An array of floats, where None in the `shape` is any length. Only with `gaps` may it hold NaN or infinities."""
    array = _array(record, key, shape, "fiu")
    array = array if array.dtype in (np.float32, np.float64) else array.astype(float)
    sound = gaps or not array.size or (low <= float(array.min()) and float(array.max()) <= high)
    require(sound, f"'{key}' holds NaN, or a number out of range")
    return array


def places(record: Mapping[str, Any], key: str, *shape: int | None, low: int = 0, below: int = sys.maxsize) -> Array:
    """An array of indices."""
    array = _array(record, key, shape, "iu")
    require(not array.size or (low <= array.min() and array.max() < below), f"'{key}' holds a number out of range")
    return array.astype(np.intp, copy=False)


def _array(record: Mapping[str, Any], key: str, shape: Sequence[int | None], kinds: str) -> Array:
    if not isinstance(array := record.get(key), np.ndarray):
        raise Damage(f"the array '{key}' is missing")
    if array.dtype.kind not in kinds:
        raise Damage(f"'{key}' holds the wrong type, {array.dtype}")
    if array.ndim != len(shape) or any(wanted not in (None, n) for wanted, n in zip(shape, array.shape, strict=True)):
        raise Damage(f"'{key}' has the shape {array.shape}, which does not fit the rest")
    return array


@cache
def _field_readers(kind: Any) -> dict[str, Callable[[Any, str], Any]]:
    return {name: _reader(hint) for name, hint in get_type_hints(kind).items()}


@cache
def _reader(hint: Any) -> Callable[[Any, str], Any]:
    """Worked out once for each type, since a model may have thousands of fields."""
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    plain = {option for option in options if option in (str, bool, type(None))}
    words = [word for option in options if get_origin(option) is Literal for word in get_args(option)]
    makers, anything = dict(map(_maker, options)), hint in (Any, object)

    def read(item: Any, key: str) -> Any:
        if type(item) in plain or item in words or anything:
            return item
        if type(item) in (int, float) and abs(item) <= LARGEST and (float in options or type(item) in options):
            return item
        if make := makers.get(type(item)):
            return make(item, key)
        raise Damage(f"'{key}' cannot be {briefly(item)}")

    return read


def _maker(hint: Any) -> tuple[type | None, Callable[[Any, str], Any] | None]:
    """The JSON container that stands for `hint`, if one does, and how to make the one from the other."""
    if isinstance(hint, type) and is_dataclass(hint):
        return dict, lambda item, _: built(hint, item)
    if get_origin(hint) in (Mapping, dict):
        return dict, lambda item, _: item
    if get_origin(hint) in (tuple, Sequence):
        read = _reader(get_args(hint)[0])
        return list, lambda items, key: tuple([read(item, key) for item in items])
    return None, None
