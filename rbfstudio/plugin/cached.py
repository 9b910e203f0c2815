"""A cached property with no lock."""

from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

T = TypeVar("T")


class cached(cached_property[T]):
    """A `cached_property` that takes no lock.

    Before Python 3.12, `cached_property` holds one lock for all instances while it computes. A plugin that hangs there
    would block every other, and a process that is forked meanwhile would never get the lock.
    """

    if not TYPE_CHECKING:  # Type checkers should see the inherited signatures, which are more precise.

        def __get__(self, instance, owner=None):
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
