"""Scoring one setting at several values."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import Any, get_args

import numpy as np

from rbfstudio.errors import StudioError, unknown
from rbfstudio.evaluation.cross_validation import learner_of
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.trials import Trials, trying
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import Scale, Tail, Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import NOUNS, Kind, Method, Plugin
from rbfstudio.plugin.parameters import Parameter, write
from rbfstudio.plugin.step import Steps
from rbfstudio.training.presets import PRESETS

_SETTINGS = [field.name for field in fields(Recipe) if field.name not in ("task", "centres")]
_DOUBLINGS = (0.25, 0.5, 1, 2, 4)
_USUAL: dict[str, Iterable[object]] = {
    "units": (5, 10, 20, 40, 80),
    "preset": ("auto", "quick", "classic"),
    "scale": get_args(Scale),
    "tail": get_args(Tail),
    "seed": range(5),
    **dict.fromkeys(("widths", "spread", "effort"), _DOUBLINGS),
    **dict.fromkeys(("per_class", "normalised", "balanced"), (False, True)),
}


def sweeping(folds: Folds, recipe: Recipe, setting: str, values: Iterable[object]) -> Steps[Trials]:
    """`setting` is one of a recipe's, or `kind.parameter` for the method of that kind, such as `solver.alpha`."""
    if isinstance(values, str) or not isinstance(values, Iterable) or not (given := list(values)):
        raise StudioError(f"Give a list of values of '{setting}' to try.")
    # "auto" leaves any other setting unset, but is a preset's own name.
    read = [_read(value) or "auto" if setting == "preset" else _read(value) for value in given]
    recipes = {value: varied(recipe, setting, value) for value in read}
    return trying(folds, setting, [(value, learner_of(recipe)) for value, recipe in recipes.items()])


def varied(recipe: Recipe, setting: str, value: object) -> Recipe:
    name, _, parameter = setting.partition(".")
    name = name.replace("-", "_")
    kind = next((kind for kind in NOUNS if kind == name), None)
    if name not in _SETTINGS or (parameter and not kind):
        raise unknown("setting to sweep", setting, _SETTINGS)
    if kind and parameter:
        if not (method := _method(recipe, kind)):
            raise StudioError(f"Choose a {NOUNS[kind]} first, and then its '{parameter}' can be swept.")
        value = str(method.plugin.using({**method.values, parameter: value}))
    elif kind and isinstance(value, str):
        current_registry().method(kind, value)  # A slip in the last value should not wait for all the others.
    return Recipe.of(recipe.settings() | {name: value})


def sweepable(recipe: Recipe, task: Task) -> dict[str, str]:
    """Each setting that can be swept, with some values to start from."""
    found = {name: _USUAL.get(name, ()) for name in sorted(_SETTINGS, key=lambda name: name != "units")}
    for kind in NOUNS:
        found[kind] = found[kind] or [p.name for p in current_registry().of_kind(kind) if p.task in (None, task)]
        with suppress(StudioError):  # A method that is missing has no parameters to offer.
            if method := _method(recipe, kind):
                found |= {f"{kind}.{p.name}": _around(p) for p in method.plugin.parameters}
    return {name: " ".join(map(write, values)) for name, values in found.items()}


def _method(recipe: Recipe, kind: Kind) -> Method | None:
    text = getattr(recipe, kind) or getattr(PRESETS[recipe.preset], kind)
    return current_registry().method(kind, text) if isinstance(text, str) else None


def _around(parameter: Parameter) -> Iterable[object]:
    if parameter.choices or parameter.type in (bool, str):
        return parameter.choices or ((False, True) if parameter.type is bool else (parameter.default,))
    decades = (1, 10, 100) if parameter.type is int else (1e-4, 1e-3, 1e-2, 0.1, 1, 10)
    values = [float(parameter.default) * factor for factor in _DOUBLINGS] if parameter.default else decades
    return dict.fromkeys(v for value in values if (v := parameter.type(value)) in parameter.range)


def _read(value: object) -> Any:
    """A value that may have been typed, as what it stands for."""
    if isinstance(value, Plugin):
        return current_registry().adopt(value)
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, str | int | float | None):
        raise StudioError(f"A value to sweep must be a number, a word or a plugin, not {value!r}.")
    if not isinstance(value, str):
        return value
    for number in (int, float):
        with suppress(ValueError):
            return number(value)
    return {"auto": None, "true": True, "yes": True, "false": False, "no": False}.get(value.lower(), value)
