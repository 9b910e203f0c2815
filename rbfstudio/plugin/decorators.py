"""The four decorators. Each turns a function into a plugin, and reads its settings from its signature."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, get_args, overload

from rbfstudio.errors import StudioError, quoted
from rbfstudio.plugin.choices import Tail, Task
from rbfstudio.plugin.method import NOUNS, Kind, Plugin, spelled
from rbfstudio.plugin.parameters import Parameter, from_signature

Function = Callable[..., Any]

made: ContextVar[list[Plugin] | None] = ContextVar("made", default=None)
"""While a file loads, the list that hears of every plugin that it makes, whether or not it keeps a name for it."""

_TRAIT_CHOICES: dict[str, tuple[object, ...]] = {"tail": get_args(Tail), "task": get_args(Task)}

_SETTING_TRAITS = ("stops_at", "neighbours", "penalty")
"""The traits whose value is the name of one of the plugin's own numeric settings."""


class _Decorator:
    """Used bare, as `@basis`, or with a `name` or traits, as `@basis(tail="linear")`."""

    def __init__(self, kind: Kind, offered: tuple[str, ...], traits: tuple[str, ...] = ()) -> None:
        self.kind, self.offered, self.traits = kind, offered, traits

    @overload
    def __call__(self, function: Function) -> Plugin: ...
    @overload
    def __call__(self, function: None = None, *, name: str = "", **traits: object) -> Callable[[Function], Plugin]: ...
    def __call__(self, function: Function | None = None, *, name: str = "", **traits: Any) -> Any:
        for trait in traits:
            if trait not in self.traits:
                raise StudioError(f"A {NOUNS[self.kind]} cannot declare '{trait}'.")
        if function is None:
            return lambda function: self._plugin(function, name, traits)
        return self._plugin(function, name, traits)

    def _plugin(self, function: Function, name: str, traits: dict[str, Any]) -> Plugin:
        if not inspect.isfunction(inspect.unwrap(function)):
            raise StudioError(
                f"A {NOUNS[self.kind]} must be a plain function of arrays, not {type(function).__name__}."
            )
        needs, parameters = [], []
        for declared in inspect.signature(function).parameters.values():
            if declared.name in self.offered:
                needs.append(declared.name)
            elif declared.default is declared.empty:
                raise StudioError(
                    f"'{function.__name__}' asks for '{declared.name}', but a {NOUNS[self.kind]} is offered only "
                    f"{quoted(self.offered)}. Give it a default to make it a setting."
                )
            else:
                parameters.append(from_signature(_evaluated(declared, function)))
        if self.kind == "basis" and not needs:
            raise StudioError(f"'{function.__name__}' must take 'r' or 'r2'.")
        for trait, value in traits.items():
            _check_trait(trait, value, parameters)
        plugin = Plugin(
            self.kind, spelled(name or function.__name__), function, tuple(needs), tuple(parameters), **traits
        )
        if (witness := made.get()) is not None:
            witness.append(plugin)
        return plugin


def _check_trait(trait: str, value: object, parameters: list[Parameter]) -> None:
    """Raise an error unless a plugin with these settings may declare this value for the trait."""
    if trait == "derivative":
        if not callable(value):
            raise StudioError("'derivative' must be a function of r2, phi and the basis's settings.")
    elif trait in _SETTING_TRAITS:
        if not any(parameter.name == value and parameter.type in (int, float) for parameter in parameters):
            raise StudioError(f"'{trait}' must be the name of one of the function's numeric settings, not {value!r}.")
    elif value not in (choices := _TRAIT_CHOICES.get(trait, (True, False))):
        raise StudioError(f"'{trait}' must be one of {quoted(choices)}.")


def _evaluated(declared: inspect.Parameter, function: Function) -> inspect.Parameter:
    """Resolve a postponed annotation. Only settings' are needed: the others may name what only type checkers see."""
    if isinstance(declared.annotation, str):
        return declared.replace(annotation=eval(declared.annotation, inspect.unwrap(function).__globals__))
    return declared


basis = _Decorator("basis", ("r", "r2"), traits=("tail", "scale_free", "derivative"))
"""φ(r): from `r`, distance / width, or `r2`, its square, to activations of the same shape and dtype."""

clustering = _Decorator(
    "clustering", ("x", "k", "rng", "targets", "activate"), traits=("per_class", "every_row", "stops_at")
)
"""From the rows `x` to at most `k` centres, (units, inputs). May yield its centres so far."""

width_rule = _Decorator("widths", ("centres", "x"), traits=("neighbours",))
"""From the `centres` and the rows `x` to widths: one number, (units,) or (units, inputs)."""

solver = _Decorator(
    "solver",
    ("design", "task", "rng"),
    traits=("task", "least_squares", "penalty", "pseudo_inverse", "softmax", "low_memory"),
)
"""From a `Design` to weights, (columns, outputs), or a `Solution`. May yield its weights so far."""
