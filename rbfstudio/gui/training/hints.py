"""What the training panel says about the choices."""

from rbfstudio.data.fields import figure
from rbfstudio.errors import listed
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import split
from rbfstudio.plugin.parameters import write
from rbfstudio.project.state import State
from rbfstudio.training.presets import PRESETS, pinned


def why(state: State) -> str:
    """Why the target and the task were guessed as they were."""
    table = state.table
    reasons = [f"Target: {column.why}." for column in table.columns if column.role == "target" and column.why]
    if table.task_why and not state.recipe.task:
        reasons.append(f"{table.task.capitalize()}: {table.task_why}.")
    return " ".join(reasons)


def about_preset(recipe: Recipe) -> str:
    """What it does, and which of the user's own settings make it do otherwise."""
    if recipe.preset == "auto" and (fixed := pinned(recipe)):
        return f"No unit is refined, as that would override your {listed(fixed)}."
    own = [
        name
        for name in ("centres" if recipe.centres else "units", *pinned(recipe))
        if getattr(recipe, name) is not None
    ]
    but = f" Set below instead: {listed(dict.fromkeys(own))}." if own and recipe.preset not in ("auto", "quick") else ""
    return PRESETS[recipe.preset].help + but


def picks(state: State) -> dict[str, str | float]:
    """What the current model's preset chose. A choice that the user made then says nothing about auto."""
    if not state.run or state.run.recipe.preset != state.recipe.preset:
        return {}
    asked, now = state.run.recipe.settings(), state.recipe.settings()
    used = state.run.model.recipe.settings().items()
    return {
        name: value
        for name, value in used
        if asked.get(name) == now.get(name) and not (state.run.by_hand and name == "units")
    }


def brief(value: object) -> str:
    return split(value)[0] if isinstance(value, str) else figure(value) if isinstance(value, float) else write(value)
