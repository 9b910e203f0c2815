"""What a task leaves behind, in a form that can be carried from its thread or process to the caller's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from rbfstudio.errors import StudioError, collecting_warnings, warn
from rbfstudio.plugin.step import Steps

T = TypeVar("T")

Task: TypeAlias = Callable[[], Steps[T]]
"""A function that makes a stream. It changes nothing outside itself, since it may run in another process."""


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """A task's result, or the error that ended it, with its warnings."""

    result: T | StudioError
    warnings: list[str]

    def deliver(self) -> T:
        """Issue the warnings here, and return the result or raise the error."""
        for message in self.warnings:
            warn(message)
        if isinstance(self.result, StudioError):
            raise self.result
        return self.result


def capture(task: Task[T]) -> Steps[Outcome[T]]:
    """Run a task, and keep its warnings and any `StudioError`, which would otherwise end the other tasks too."""
    with collecting_warnings() as warnings:
        try:
            return Outcome((yield from task()), warnings)
        except StudioError as error:
            return Outcome(error, warnings)
