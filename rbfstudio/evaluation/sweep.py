"""Scoring one setting at several values."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import Any, get_args

import numpy as np

from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.evaluation.cross_validation import make_learner
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.parallel.threads import count_threads
from rbfstudio.evaluation.trials import Trials, run_trials
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import Scale, Tail, Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import KIND_NAMES, Kind, Method, Plugin
from rbfstudio.plugin.parameters import Parameter, format_value
from rbfstudio.plugin.step import Steps
from rbfstudio.training.presets import PRESETS

_SETTINGS = [field.name for field in fields(Recipe) if field.name not in ("task", "centres", "costs")]
_FACTORS = (0.25, 0.5, 1, 2, 4)
_SUGGESTED_VALUES: dict[str, Iterable[object]] = {
    "units": (5, 10, 20, 40, 80),
    "preset": ("auto", "quick", "classic"),
    "scale": get_args(Scale),
    "tail": get_args(Tail),
    "seed": range(5),
    **dict.fromkeys(("widths", "spread", "effort"), _FACTORS),
    **dict.fromkeys(("per_class", "normalised", "balanced"), (False, True)),
}


def run_sweep(folds: Folds, recipe: Recipe, setting: str, values: Iterable[object]) -> Steps[Trials]:
    """Score the recipe with each value of one setting. Invalid values raise at once, before any training.

    Parameters
    ----------
    setting
        A recipe's setting, or `kind.parameter` for a parameter of one of its methods, such as `solver.alpha`.
    values
        The values, or their text as the user typed it.

    Returns
    -------
    A stream of steps that returns the trials. After each value, a step holds the trials so far.
    """
    given = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not given:
        raise StudioError(f"Give a list of values of '{setting}' to try.")
    parsed = [_parse_value(value) for value in given]
    if setting == "preset":
        # "auto" leaves any other setting unset, but it is also the name of a preset.
        parsed = [value or "auto" for value in parsed]
    recipes = {value: vary_recipe(recipe, setting, value) for value in parsed}
    learners = [(value, make_learner(each)) for value, each in recipes.items()]
    # A quadratic tail is among the suggested values, but it is refused on very wide tables.
    optional = ("quadratic",) if setting == "tail" and len(learners) > 1 else ()
    return run_trials(folds, Trials(setting, {}), learners, optional, count_threads(folds.dataset, [*recipes.values()]))


def vary_recipe(recipe: Recipe, setting: str, value: object) -> Recipe:
    """Return the recipe with one setting, or one `kind.parameter` of a method, changed to `value`."""
    name, _, parameter = setting.partition(".")
    name = name.replace("-", "_")
    kind = next((kind for kind in KIND_NAMES if kind == name), None)
    if name not in _SETTINGS or (parameter and not kind):
        raise unknown_name_error("setting to sweep", setting, _SETTINGS)
    if kind and parameter:
        method = _find_method(recipe, kind)
        if not method:
            raise StudioError(f"Choose a {KIND_NAMES[kind]} first, and then its '{parameter}' can be swept.")
        value = str(method.plugin.with_settings({**method.values, parameter: value}))
    elif kind and isinstance(value, str):
        # Looking the method up now reports a mistyped name before the other values are trained.
        current_registry().method(kind, value)
    return Recipe.from_settings(recipe.settings() | {name: value})


def suggest_sweeps(recipe: Recipe, task: Task) -> dict[str, str]:
    """Return each setting that can be swept, with suggested values separated by spaces."""
    suggestions = {
        name: _SUGGESTED_VALUES.get(name, ()) for name in sorted(_SETTINGS, key=lambda name: name != "units")
    }
    for kind in KIND_NAMES:
        if not suggestions[kind]:
            plugins = current_registry().of_kind(kind)
            suggestions[kind] = [plugin.name for plugin in plugins if plugin.task in (None, task)]
        with suppress(StudioError):  # A method that is missing has no parameters to offer.
            if method := _find_method(recipe, kind):
                for parameter in method.plugin.parameters:
                    suggestions[f"{kind}.{parameter.name}"] = _suggest_parameter_values(parameter)
    return {name: " ".join(map(format_value, values)) for name, values in suggestions.items()}


def _find_method(recipe: Recipe, kind: Kind) -> Method | None:
    """Return the method of this kind that the recipe or its preset names, if either does."""
    text = getattr(recipe, kind) or getattr(PRESETS[recipe.preset], kind)
    return current_registry().method(kind, text) if isinstance(text, str) else None


def _suggest_parameter_values(parameter: Parameter) -> Iterable[object]:
    """Suggest valid values: all the choices, multiples of the default, or powers of ten if the default is 0 or auto."""
    if parameter.choices:
        return parameter.choices
    if parameter.type is bool:
        return (False, True)
    if parameter.type is str:
        return (parameter.default,)
    candidates: Iterable[float]
    if parameter.default:
        candidates = [float(parameter.default) * factor for factor in _FACTORS]
    elif parameter.type is int:
        candidates = (1, 10, 100)
    else:
        candidates = (1e-4, 1e-3, 1e-2, 0.1, 1, 10)
    values = [parameter.type(candidate) for candidate in candidates]
    return dict.fromkeys(value for value in values if value in parameter.range)


def _parse_value(value: object) -> Any:
    """Convert a value, or its text, to a number, a boolean, a name, or None for "auto"."""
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
