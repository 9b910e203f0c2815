"""The sentences and summaries with which the training panel explains its settings."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted, listed
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import Kind, parse_method
from rbfstudio.plugin.parameters import format_value
from rbfstudio.project.state import State
from rbfstudio.training.presets import PRESETS, list_settings_blocking_search

_OVERRIDABLE = {
    "centres": "centres",
    "units": "number of units",
    "clustering": "way of placing the centres",
    "widths": "widths",
    "spread": "spread",
    "normalised": "normalising",
    "solver": "solver",
}
"""The settings that a preset's description may speak of, each in the words that a sentence uses."""
CLUSTERING_IN_SEARCH = "For Auto this is only a start: the final centres are learned."
_SCALINGS = {"none": "not scaled", "standard": "standardised", "range": "0 to 1"}


@dataclass(frozen=True)
class Description:
    """A way of doing one stage of training: a short name, a sentence of help, and its formula if it has one."""

    name: str
    help: str
    formula: str = ""


def describe_search(kind: Kind, state: State, picked: object) -> Description | None:
    """Describe what the `auto` search does in place of a method of this kind, or return None if it uses the method.

    `picked` is what the current model used, if that is known.
    """
    if kind == "widths":
        help = "Training learns the widths from the rows. An input that matters less gets a larger width."
        return Description("learned", help)
    if kind == "basis" and picked == "mixed" and state.run:
        names = dict.fromkeys(basis.method.plugin.name for basis in state.run.model.network.hidden.bases)
        return Description("mixed", f"Each group of units has its own basis. This network uses {listed(list(names))}.")
    if kind == "basis":
        return Description("best of several", "Training chooses among the built-in bases, for each group of units.")
    if kind != "solver":
        return None
    help = "Training combines its best networks, then finds the weights with which one small network copies them."
    sums = "Σ wⱼ·φⱼ(x) + tail"
    if state.task == "classification":
        return Description("learned", f"{help} A softmax turns its sums into probabilities.", f"p = softmax({sums})")
    link = state.run.model.network.link if state.run and not state.outdated_reason else None
    if link and link.is_exponential.any():
        help, sums = f"{help} A skewed target is modelled by its logarithm.", f"exp({sums}) − c"
    if link and np.isfinite(link.floor).any():
        sums = f"max({format_number(link.floor.max())}, {sums})"
    return Description("learned", help, f"y = {sums}")


def explain_guesses(state: State) -> str:
    """Say why the target and the task were guessed as they were."""
    table = state.table
    targets = [column for column in table.columns if column.role == "target"]
    sentences = [f"Chosen as the target because {column.why}." for column in targets if column.why]
    if table.task_why and not state.recipe.task:
        sentences.append(f"{table.task.capitalize()}, because {table.task_why}.")
    return " ".join(sentences)


def describe_preset(recipe: Recipe) -> str:
    """Say what the preset does, and which of the user's own settings override it."""
    if recipe.preset == "auto" and (fixed := list_settings_blocking_search(recipe)):
        words = listed([_OVERRIDABLE[name] for name in fixed])
        return f"You have fixed the {words}, which leaves Auto nothing to search. It trains as Quick does."
    description = PRESETS[recipe.preset].help
    overridden = [name for name in _OVERRIDABLE if getattr(recipe, name) is not None]
    if overridden and recipe.preset not in ("auto", "quick"):
        description += f" Your own settings below change its {listed([_OVERRIDABLE[name] for name in overridden])}."
    return description


def automatic_choices(state: State) -> dict[str, str | float]:
    """Return the values that the current model used, for the settings that have not changed since it was trained."""
    run = state.run
    if not run or run.recipe.preset != state.recipe.preset:
        return {}
    asked, current = run.recipe.settings(), state.recipe.settings()
    settings = run.model.recipe.settings()
    if len(run.model.network.hidden.bases) > 1:
        settings["basis"] = "mixed"
    used = {name: value for name, value in settings.items() if asked.get(name) == current.get(name)}
    if run.by_hand:  # Units may have been added or deleted since.
        used.pop("units", None)
    return used


def summarise_setting(name: str, value: object) -> str:
    """Write a setting for a section's heading, in words that need no label."""
    if name == "scale":
        return _SCALINGS.get(str(value), str(value))
    if name == "units" and isinstance(value, int):
        return counted(value, "unit")
    return short_text(value)


def summarise_costs(costs: Mapping[str, float] | None) -> str:
    """Write the costs that are not 1, as in "missing 'bad': 5"."""
    parts = [f"'{name}': {format_number(cost)}" for name, cost in (costs or {}).items()]
    return f"missing {', '.join(parts)}" if parts else ""


def summarise_weights(state: State) -> str:
    """Say how much each row counts, for a section's heading."""
    names = state.table.names("weight")
    return f"weighted by {names[0]}" if names else "all count equally"


def short_text(value: object) -> str:
    """Write a setting briefly: a method without its parameters, or a number with few digits."""
    if isinstance(value, str):
        return parse_method(value)[0]
    return format_number(value) if isinstance(value, float) else format_value(value)
