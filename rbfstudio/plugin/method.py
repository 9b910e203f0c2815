"""A plugin, and a method: a plugin with a value for each of its parameters."""

import dis
import inspect
import pickle
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from rbfstudio.errors import StudioError, unknown
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Tail, Task
from rbfstudio.plugin.parameters import Parameter, Value, write
from rbfstudio.plugin.step import Step

T = TypeVar("T")
Kind = Literal["basis", "clustering", "widths", "solver"]

BUILT_IN = "rbfstudio_plugins"

NOUNS: dict[Kind, str] = {
    "basis": "basis",
    "clustering": "clustering method",
    "widths": "width rule",
    "solver": "solver",
}


class Fault(StudioError):
    """A plugin's own fault. The message names the plugin, and the `line` of its file where that is known."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Interrupted(Exception):
    """Raised inside a plugin to end it."""


class Call(NamedTuple):
    """`since` is by `time.monotonic`."""

    plugin: "Plugin"
    since: float


active_calls: dict[int, Call | None] = {}


def watched(plugin: "Plugin", work: Callable[[], T]) -> T:
    """`work()`, known meanwhile as this thread's call."""
    thread = threading.get_ident()
    outer, active_calls[thread] = active_calls.get(thread), Call(plugin, time.monotonic())
    try:
        return work()
    finally:
        active_calls[thread] = outer


@dataclass(frozen=True, eq=False)
class Plugin:
    """A decorated function, with its settings and its traits.

    The application never branches on a plugin's name. It reads the traits, so a copy behaves as its original does.

    Attributes
    ----------
    needs
        The names of the arguments that the function asks the engine for.
    tail, scale_free, derivative
        For a basis: the smallest tail that it needs, whether its width is irrelevant, and dφ/d(r²).
    per_class
        For a clustering method: it may be run on each class separately.
    every_row
        For a clustering method: it puts a unit on every row, unless the number of units is set.
    stops_at
        For a clustering method: the name of the setting that, if not 0, makes it stop adding units by itself.
    neighbours
        For a width rule: the name of the setting that says how many nearest centres each width is measured to.
    task
        For a solver: the only task that it serves.
    least_squares
        For a solver: it minimises the squared error, so a drag can use a rank-one update in its place.
    penalty
        For a solver: the name of the setting that is its ridge penalty. Left on auto, the solver cross-validates.
    pseudo_inverse
        For a solver: its weights are Φ⁺y, so playback shows Φ⁺.
    softmax
        For a solver: its outputs are logits, found by iterating from `design.start`. A drag holds the weights.
    low_memory
        For a solver: it keeps no (columns, columns) matrix.
    """

    kind: Kind
    name: str
    function: Callable[..., Any]
    needs: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    tail: Tail | None = None
    scale_free: bool | None = None
    derivative: Callable[..., Any] | None = None
    per_class: bool = True
    every_row: bool = False
    stops_at: str | None = None
    neighbours: str | None = None
    task: Task | None = None
    least_squares: bool = False
    penalty: str | None = None
    pseudo_inverse: bool = False
    softmax: bool = False
    low_memory: bool = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the code itself. `discovery` pickles a plugin by name instead wherever it can be found again."""
        import cloudpickle

        return _rebuilt, (cloudpickle.dumps([getattr(self, field.name) for field in fields(self)]),)

    def __deepcopy__(self, _memo: object) -> "Plugin":
        return self

    def __str__(self) -> str:
        return f"{NOUNS[self.kind]} '{self.name}'"

    @cached
    def file(self) -> str:
        return str(inspect.unwrap(self.function).__code__.co_filename)

    @property
    def package(self) -> str:
        return str(self.function.__module__).partition(".")[0]

    @property
    def built_in(self) -> bool:
        return self.package == BUILT_IN

    @property
    def first_line(self) -> int:
        return int(inspect.unwrap(self.function).__code__.co_firstlineno)

    @property
    def line(self) -> int:
        """Where its result comes from: its one `return` or `yield`, or else its first line."""
        code = inspect.unwrap(self.function).__code__
        ends = "YIELD_VALUE" if code.co_flags & inspect.CO_GENERATOR else "RETURN_"
        lines = {i.positions.lineno for i in dis.get_instructions(code) if i.positions and i.opname.startswith(ends)}
        return (len(lines) == 1 and lines.pop()) or self.first_line

    def fault(self, what: str, advice: str = "") -> "Fault":
        """The error for a result that breaks the contract. `what` goes on from the plugin's name."""
        return Fault(f"The {self} {what}{at(self.file, self.line)}. {advice}".strip(), self.line)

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
        return self.run(partial(self.plugin.function, **{n: offered[n] for n in self.plugin.needs}, **self.values))

    @property
    def stops_by_itself(self) -> bool:
        """Whether this clustering method has been given a goal at which to stop adding units."""
        return self.plugin.stops_at is not None and bool(self.values[self.plugin.stops_at])

    @property
    def n_neighbours(self) -> int:
        """The number of nearest centres that this width rule measures to, or 0 if it does not work that way."""
        if self.plugin.neighbours is None:
            return 0
        return int(self.values[self.plugin.neighbours] or 0)

    @property
    def penalty(self) -> float | None:
        """This solver's ridge penalty: 0 if it has none, and None if it is left to choose one by cross-validation."""
        if self.plugin.penalty is None:
            return 0.0
        value = self.values[self.plugin.penalty]
        return None if value is None else float(value)

    def steps(self, **offered: object) -> Iterator[Step]:
        """The results so far, whether the function returns one or yields many. The last is the result."""
        result = self(**offered)
        values = _yielded(result) if inspect.isgenerator(result) else iter([result])
        while (value := self.run(partial(next, values, values))) is not values:
            yield value if isinstance(value, Step) else Step(value)

    def run(self, work: Callable[[], Any]) -> Any:
        """Call some of the plugin's code. Whatever it raises becomes an error with its name and line."""
        plugin = self.plugin
        try:
            return watched(plugin, work)
        except (Exception, SystemExit) as error:
            # Another plugin's fault, or one of the input that the engine or a built-in has put into words.
            if isinstance(error, StudioError) and (plugin.built_in or _frames(error)[-1].filename != plugin.file):
                raise
            line = line_in(error, plugin.file) or plugin.line
            raise Fault(f"The {plugin} failed: {cause(error)}{at(plugin.file, line)}", line) from error


def _rebuilt(pickled: bytes) -> Plugin:
    return Plugin(*pickle.loads(pickled))


def _yielded(generator: Any) -> Iterator[object]:
    """What a generator yields, and then what it returns."""
    if (returned := (yield from generator)) is not None:
        yield returned


def cause(error: BaseException) -> str:
    """An exception in one line."""
    if isinstance(error, Interrupted):
        return "it did not answer, and was interrupted"
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return text if isinstance(error, StudioError) else f"{type(error).__name__}: {text}".removesuffix(": ")


def line_in(error: BaseException, file: str) -> int | None:
    """The last line of `file` that an exception passed through."""
    if isinstance(error, SyntaxError) and error.filename == file:
        return error.lineno
    return next((frame.lineno for frame in reversed(_frames(error)) if frame.filename == file), None)


def at(file: str, line: int | None) -> str:
    return f" ({Path(file).name}, line {line})" if line else ""


def _frames(error: BaseException) -> traceback.StackSummary:
    return traceback.extract_tb(error.__traceback__)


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


def name_of(text: str) -> str:
    return spelled(text.partition(":")[0])


def spelled(name: str) -> str:
    """A function's name as a method's: `first_rows` is `first-rows`."""
    return name.strip().strip("_").replace("_", "-").lower()
