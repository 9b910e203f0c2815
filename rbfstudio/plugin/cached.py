"""A cached property with no lock."""

from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class cached(cached_property[T]):
    """For a property that calls a plugin. Before Python 3.12, `cached_property` holds one lock for all instances
    while it works, so one plugin that hangs there would hold up every other.
    """

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
