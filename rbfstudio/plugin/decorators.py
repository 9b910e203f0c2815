"""The four decorators. Each turns a function into a plugin, and reads its settings from its signature."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, get_args, overload

from rbfstudio.errors import StudioError, quoted
from rbfstudio.plugin.choices import Tail, Task
from rbfstudio.plugin.method import KIND_NAMES, Kind, Plugin, normalise_plugin_name
from rbfstudio.plugin.parameters import Parameter, from_signature

Function = Callable[..., Any]

plugin_collector: ContextVar[list[Plugin] | None] = ContextVar("made", default=None)
"""While a file loads, the list that collects every plugin that it creates, even one that is not bound to a name."""

_TRAIT_CHOICES: dict[str, tuple[object, ...]] = {"tail": get_args(Tail), "task": get_args(Task)}

_SETTING_TRAITS = ("stops_at", "neighbours", "penalty")
"""The traits whose value is the name of one of the plugin's own numeric settings."""


class _Decorator:
    """The decorator for one kind of plugin. It is used bare, as `@basis`, or as `@basis(name=…, tail="linear")`.

    `offered` are the arguments that the engine can pass to such a function, and `traits` are those it may declare.
    """

    def __init__(self, kind: Kind, offered: tuple[str, ...], traits: tuple[str, ...] = ()) -> None:
        self.kind, self.offered, self.traits = kind, offered, traits

    @overload
    def __call__(self, function: Function) -> Plugin: ...
    @overload
    def __call__(self, function: None = None, *, name: str = "", **traits: object) -> Callable[[Function], Plugin]: ...
    def __call__(self, function: Function | None = None, *, name: str = "", **traits: Any) -> Any:
        for trait in traits:
            if trait not in self.traits:
                raise StudioError(f"A {KIND_NAMES[self.kind]} cannot declare '{trait}'.")
        if function is None:
            return lambda function: self._make_plugin(function, name, traits)
        return self._make_plugin(function, name, traits)

    def _make_plugin(self, function: Function, name: str, traits: dict[str, Any]) -> Plugin:
        """Make a plugin of a function. Each argument that the engine does not offer becomes a setting."""
        if not inspect.isfunction(inspect.unwrap(function)):
            raise StudioError(
                f"A {KIND_NAMES[self.kind]} must be a plain function of arrays, not {type(function).__name__}."
            )
        needs, parameters = [], []
        for declared in inspect.signature(function).parameters.values():
            if declared.name in self.offered:
                needs.append(declared.name)
            elif declared.default is declared.empty:
                raise StudioError(
                    f"'{function.__name__}' asks for '{declared.name}', but a {KIND_NAMES[self.kind]} is offered only "
                    f"{quoted(self.offered)}. Give it a default to make it a setting."
                )
            else:
                parameters.append(from_signature(_resolve_annotation(declared, function)))
        if self.kind == "basis" and not needs:
            raise StudioError(f"'{function.__name__}' must take 'r' or 'r2'.")
        for trait, value in traits.items():
            _check_trait(trait, value, parameters)
        plugin = Plugin(
            self.kind,
            normalise_plugin_name(name or function.__name__),
            function,
            tuple(needs),
            tuple(parameters),
            **traits,
        )
        collector = plugin_collector.get()
        if collector is not None:
            collector.append(plugin)
        return plugin


def _check_trait(trait: str, value: object, parameters: list[Parameter]) -> None:
    """Raise an error unless a plugin with these settings may declare this value for the trait."""
    if trait == "derivative":
        if not callable(value):
            raise StudioError("'derivative' must be a function of r2, phi and the basis's settings.")
    elif trait in _SETTING_TRAITS:
        if not any(parameter.name == value and parameter.type in (int, float) for parameter in parameters):
            raise StudioError(f"'{trait}' must be the name of one of the function's numeric settings, not {value!r}.")
    else:
        choices = _TRAIT_CHOICES.get(trait, (True, False))
        if value not in choices:
            raise StudioError(f"'{trait}' must be one of {quoted(choices)}.")


def _resolve_annotation(declared: inspect.Parameter, function: Function) -> inspect.Parameter:
    """Evaluate a setting's postponed annotation. Other arguments may name types that only mypy sees."""
    if isinstance(declared.annotation, str):
        return declared.replace(annotation=eval(declared.annotation, inspect.unwrap(function).__globals__))
    return declared


basis = _Decorator("basis", ("r", "r2"), traits=("tail", "scale_free", "derivative"))
"""Define a basis function φ. It takes `r` (distance / width) or `r2` (its square), and returns that shape and dtype."""

clustering = _Decorator(
    "clustering", ("x", "k", "rng", "targets", "activate"), traits=("per_class", "every_row", "stops_at")
)
"""Define a clustering method. It returns at most `k` centres, (units, inputs), for `x`, and may yield steps."""

width_rule = _Decorator("widths", ("centres", "x"), traits=("neighbours",))
"""Define a width rule. Given `centres` and the rows `x`, it returns one width, (units,) or (units, inputs)."""

solver = _Decorator(
    "solver",
    ("design", "task", "rng"),
    traits=("task", "least_squares", "penalty", "pseudo_inverse", "softmax", "low_memory"),
)
"""Define a solver. Given a `Design`, it returns weights, (columns, outputs), or a `Solution`, and may yield steps."""
