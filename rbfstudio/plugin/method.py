"""A plugin, and a method: a plugin with a value for each of its parameters."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from rbfstudio.errors import StudioError, unknown
from rbfstudio.plugin.parameters import Parameter, Value, write
from rbfstudio.plugin.step import Step
from rbfstudio.plugin.types import Tail, Task

Kind = Literal["basis", "clustering", "widths", "solver"]

NOUNS: dict[Kind, str] = {
    "basis": "basis",
    "clustering": "clustering method",
    "widths": "width rule",
    "solver": "solver",
}


@dataclass(frozen=True, eq=False)
class Plugin:
    """A decorated function. `needs` are the names that it asks the engine for; the later fields are its traits."""

    kind: Kind
    name: str
    function: Callable[..., Any]
    needs: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    tail: Tail | None = None
    scale_free: bool | None = None
    derivative: Callable[..., Any] | None = None
    per_class: bool = True
    task: Task | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled by name, as in a .rbf file."""
        return _named, (self.kind, self.name)

    def __str__(self) -> str:
        return f"{NOUNS[self.kind]} '{self.name}'"

    @property
    def file(self) -> str:
        return str(inspect.unwrap(self.function).__code__.co_filename)

    @property
    def help(self) -> str:
        """The docstring's first paragraph."""
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    @property
    def formula(self) -> str:
        """The first later line of the docstring that holds ` = ` or ` ← `."""
        lines = (inspect.getdoc(self.function) or "").partition("\n\n")[2].splitlines()
        return next((line.strip() for line in lines if " = " in line or " ← " in line), "")

    def using(self, given: Mapping[str, object]) -> "Method":
        """The method with the `given` values, checked, and defaults for the rest."""
        parameters = {parameter.name: parameter for parameter in self.parameters}
        values = {name: parameter.default for name, parameter in parameters.items()}
        for key, value in given.items():
            name = key if key in parameters else key.replace("-", "_").lower()
            if name not in parameters:
                raise unknown(f"parameter of the {self}", key, parameters)
            try:
                values[name] = parameters[name].parse(value)
            except StudioError as error:
                raise StudioError(f"In the {self}, {error}") from None
        return Method(self, values)


@dataclass(frozen=True, eq=False)
class Method:
    plugin: Plugin
    values: Mapping[str, Value]

    def __str__(self) -> str:
        """`name:key=value,…` with every value, so that it means the same if a default changes."""
        return join(self.plugin.name, self.values)

    def __call__(self, **offered: object) -> Any:
        try:
            return self.plugin.function(**{name: offered[name] for name in self.plugin.needs}, **self.values)
        except (Exception, SystemExit) as error:
            raise self._blame(error) from error

    def steps(self, **offered: object) -> Iterator[Step]:
        """The results so far, whether the function returns one or yields many. The last is the result."""
        result = self(**offered)
        try:
            for value in _yielded(result) if inspect.isgenerator(result) else [result]:
                yield value if isinstance(value, Step) else Step(value)
        except (Exception, SystemExit) as error:
            raise self._blame(error) from error

    def _blame(self, error: BaseException) -> StudioError:
        if isinstance(error, StudioError):
            return StudioError(str(error))
        return StudioError(f"The {self.plugin} failed: {explain(error, self.plugin.file)}")


def _named(kind: Kind, name: str) -> Plugin:
    from rbfstudio.plugin.catalogue import catalogue  # It imports this module.

    return catalogue().method(kind, name).plugin


def _yielded(generator: Any) -> Iterator[object]:
    """What a generator yields, and then what it returns."""
    if (returned := (yield from generator)) is not None:
        yield returned


def explain(error: BaseException, file: str) -> str:
    """An exception in one line, with the last place in `file` that it passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    cause = str(error) if isinstance(error, StudioError) else f"{type(error).__name__}: {error}"
    return f"{cause} ({Path(file).name}, line {lines[-1]})" if lines else cause


def join(name: str, values: Mapping[str, object]) -> str:
    settings = ",".join(f"{key}={write(value)}" for key, value in values.items())
    return f"{name}:{settings}" if settings else name


def split(text: str) -> tuple[str, dict[str, str]]:
    """The name and the settings of `name:key=value,key=value`."""
    name, _, rest = text.partition(":")
    settings = {}
    for setting in filter(str.strip, rest.split(",")):
        key, equals, value = setting.partition("=")
        if not equals:
            raise StudioError(f"Cannot read '{text}': write a method as name or name:key=value,key=value.")
        settings[key.strip()] = value.strip()
    return spelled(name), settings


def spelled(name: str) -> str:
    """A function's name as a method's: `first_rows` is `first-rows`."""
    return name.strip().strip("_").replace("_", "-").lower()
