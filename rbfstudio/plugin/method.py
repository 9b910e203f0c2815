"""`Plugin`, a decorated function, and `Method`, a plugin with a value for each of its settings.

A method is written as text, `name:key=value,…`. Nothing here imports NumPy, so that `--help` stays instant.
"""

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

from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Tail, Task
from rbfstudio.plugin.parameters import Parameter, Value, format_value
from rbfstudio.plugin.step import Step

T = TypeVar("T")
Kind = Literal["basis", "clustering", "widths", "solver"]

BUILT_IN = "rbfstudio_plugins"
"""The package of the built-in plugins."""

KIND_NAMES: dict[Kind, str] = {
    "basis": "basis",
    "clustering": "clustering method",
    "widths": "width rule",
    "solver": "solver",
}
"""What each kind of plugin is called in messages."""


class PluginError(StudioError):
    """An error that a plugin caused. The message names the plugin, and the `line` of its file if that is known."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Interrupted(Exception):
    """Raised inside a plugin that hangs, to stop it."""


class PluginCall(NamedTuple):
    """A call of a plugin that is in progress. `started_at` is its start time, by `time.monotonic`."""

    plugin: "Plugin"
    started_at: float


active_calls: dict[int, PluginCall | None] = {}
"""The innermost plugin call of each thread, by thread id."""


def _run_tracked(plugin: "Plugin", work: Callable[[], T]) -> T:
    """Call `work`, and list it in `active_calls` while it runs."""
    thread = threading.get_ident()
    outer = active_calls.get(thread)
    active_calls[thread] = PluginCall(plugin, time.monotonic())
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
    engine_arguments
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
    engine_arguments: tuple[str, ...]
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

        return _unpickle_plugin, (cloudpickle.dumps([getattr(self, field.name) for field in fields(self)]),)

    def __deepcopy__(self, _memo: object) -> "Plugin":
        return self

    def __str__(self) -> str:
        return f"{KIND_NAMES[self.kind]} '{self.name}'"

    @cached
    def file(self) -> str:
        """The path of the file that defines the function."""
        return str(inspect.unwrap(self.function).__code__.co_filename)

    @property
    def package(self) -> str:
        """The top-level package that defines the function."""
        return str(self.function.__module__).partition(".")[0]

    @property
    def built_in(self) -> bool:
        return self.package == BUILT_IN

    @property
    def first_line(self) -> int:
        return int(inspect.unwrap(self.function).__code__.co_firstlineno)

    @property
    def line(self) -> int:
        """The line to blame for a bad result: the function's only `return` or `yield`, or else its first line."""
        code = inspect.unwrap(self.function).__code__
        opcode_prefix = "YIELD_VALUE" if code.co_flags & inspect.CO_GENERATOR else "RETURN_"
        lines = set()
        for instruction in dis.get_instructions(code):
            if instruction.positions and instruction.opname.startswith(opcode_prefix):
                lines.add(instruction.positions.lineno)
        only_line = lines.pop() if len(lines) == 1 else None
        return only_line or self.first_line

    def make_error(self, problem: str, advice: str = "") -> PluginError:
        """Make the error for a broken contract. `problem` continues a sentence that starts with the plugin's name."""
        return PluginError(f"The {self} {problem}{format_location(self.file, self.line)}. {advice}".strip(), self.line)

    @property
    def help(self) -> str:
        """The docstring's first paragraph."""
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    @property
    def formula(self) -> str:
        """The first later line of the docstring that holds ` = ` or ` ← `."""
        lines = (inspect.getdoc(self.function) or "").partition("\n\n")[2].splitlines()
        return next((line.strip() for line in lines if " = " in line or " ← " in line), "")

    def with_settings(self, given: Mapping[str, object]) -> "Method":
        """Make a method from the `given` settings, as values or text. They are validated, and the rest get defaults."""
        parameters = {parameter.name: parameter for parameter in self.parameters}
        values = {name: parameter.default for name, parameter in parameters.items()}
        for key, value in given.items():
            name = key if key in parameters else key.replace("-", "_").lower()
            if name not in parameters:
                raise unknown_name_error(f"parameter of the {self}", key, parameters)
            try:
                values[name] = parameters[name].parse(value)
            except StudioError as error:
                raise StudioError(f"In the {self}, {error}") from None
        return Method(self, values)


@dataclass(frozen=True, eq=False)
class Method:
    """A plugin with a value for each of its settings."""

    plugin: Plugin
    values: Mapping[str, Value]

    def __str__(self) -> str:
        """Write `name:key=value,…` with every value, so that it means the same if a default changes."""
        return format_method(self.plugin.name, self.values)

    def __call__(self, **offered: object) -> Any:
        """Call the plugin with its settings, and with those of the `offered` arguments that it asks for."""
        arguments = {name: offered[name] for name in self.plugin.engine_arguments}
        return self.run(partial(self.plugin.function, **arguments, **self.values))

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
        """Call the plugin, and yield a step for each value that it yields or returns. The last is its result."""
        result = self(**offered)
        values = _iter_yielded_and_returned(result) if inspect.isgenerator(result) else iter([result])
        finished = object()
        while True:
            value = self.run(partial(next, values, finished))
            if value is finished:
                return
            yield value if isinstance(value, Step) else Step(value)

    def run(self, work: Callable[[], Any]) -> Any:
        """Call some of the plugin's code. Whatever it raises becomes an error with its name and line."""
        plugin = self.plugin
        try:
            return _run_tracked(plugin, work)
        except (Exception, SystemExit) as error:
            # A StudioError from a built-in, the engine or another plugin already has a message for the user.
            if isinstance(error, StudioError) and (
                plugin.built_in or _extract_frames(error)[-1].filename != plugin.file
            ):
                raise
            line = find_error_line(error, plugin.file) or plugin.line
            raise PluginError(
                f"The {plugin} failed: {describe_exception(error)}{format_location(plugin.file, line)}", line
            ) from error


def _unpickle_plugin(pickled: bytes) -> Plugin:
    return Plugin(*pickle.loads(pickled))


def _iter_yielded_and_returned(generator: Any) -> Iterator[object]:
    """Yield what a generator yields, and then what it returns, unless that is None."""
    returned = yield from generator
    if returned is not None:
        yield returned


def describe_exception(error: BaseException) -> str:
    """Describe an exception in one line."""
    if isinstance(error, Interrupted):
        return "it did not answer, and was interrupted"
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return text if isinstance(error, StudioError) else f"{type(error).__name__}: {text}".removesuffix(": ")


def find_error_line(error: BaseException, file: str) -> int | None:
    """Return the last line of `file` that an exception passed through, if any."""
    if isinstance(error, SyntaxError) and error.filename == file:
        return error.lineno
    return next((frame.lineno for frame in reversed(_extract_frames(error)) if frame.filename == file), None)


def format_location(file: str, line: int | None) -> str:
    """Format a location as " (file.py, line 3)", or as an empty string if the line is unknown."""
    return f" ({Path(file).name}, line {line})" if line else ""


def _extract_frames(error: BaseException) -> traceback.StackSummary:
    return traceback.extract_tb(error.__traceback__)


def format_method(name: str, values: Mapping[str, object]) -> str:
    """Write a method as `name:key=value,key=value`."""
    settings = ",".join(f"{key}={format_value(value)}" for key, value in values.items())
    return f"{name}:{settings}" if settings else name


def parse_method(text: str) -> tuple[str, dict[str, str]]:
    """Parse `name:key=value,key=value` into the name and the text of each setting."""
    name, _, rest = text.partition(":")
    settings = {}
    for setting in filter(str.strip, rest.split(",")):
        key, equals, value = setting.partition("=")
        if not equals:
            raise StudioError(f"Cannot read '{text}': write a method as name or name:key=value,key=value.")
        settings[key.strip()] = value.strip()
    return normalise_plugin_name(name), settings


def parse_method_name(text: str) -> str:
    """Return the plugin's name from `name:key=value,…`."""
    return normalise_plugin_name(text.partition(":")[0])


def normalise_plugin_name(name: str) -> str:
    """Convert a name to its standard spelling: `First_Rows` becomes `first-rows`."""
    return name.strip().strip("_").replace("_", "-").lower()
