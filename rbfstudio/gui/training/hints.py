"""The sentences and summaries with which the training panel explains its settings."""

from rbfstudio.data.fields import format_number
from rbfstudio.errors import listed
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import parse_method
from rbfstudio.plugin.parameters import format_value
from rbfstudio.project.state import State
from rbfstudio.training.presets import PRESETS, list_settings_blocking_refinement

SEARCHED_METHODS = {
    "widths": ("learned", "The widths are learned from the rows, with how much each input matters."),
    "basis": ("searched", "Chosen among the built-in bases. Groups of units may have different ones."),
    "solver": ("distilled", "The weights are fitted by least squares to a blend of the best models."),
}
"""For each kind of method that the `auto` search does without, a word and a sentence for what it does instead."""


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
    if recipe.preset == "auto" and (fixed := list_settings_blocking_refinement(recipe)):
        return f"Trains as Quick does, since the search would override the {listed(fixed)} that you set."
    description = PRESETS[recipe.preset].help
    names = ["centres" if recipe.centres else "units", "clustering", "widths", "spread", "normalised", "solver"]
    overridden = [name for name in names if getattr(recipe, name) is not None]
    if overridden and recipe.preset not in ("auto", "quick"):
        description += f" Your own {listed(overridden)}, set below, will be used instead."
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


def short_text(value: object) -> str:
    """Write a setting briefly: a method without its parameters, or a number with few digits."""
    if isinstance(value, str):
        return parse_method(value)[0]
    return format_number(value) if isinstance(value, float) else format_value(value)
