"""What each preset does with the choices that a recipe leaves unset."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from rbfstudio.errors import StudioError
from rbfstudio.model.recipe import MAX_UNITS, PresetName, Recipe
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.choices import TAIL_DEGREES, Scale, Tail, Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method

MIN_TO_SEARCH = 12
MIN_TO_REFINE = 30


@dataclass(frozen=True)
class Preset:
    """`widths` is a rule, or None to search for one width that all units share. `rare` ones are listed under More."""

    help: str
    units: Callable[[int], float]
    solver: str
    widths: str | None = None
    clustering: str = "kmeans"
    per_class: bool = False
    basis: str = "gaussian"
    normalised: bool = False
    tail: Tail = "bias"
    task: Task | None = None
    rare: bool = True


_QUICK = Preset(
    "k-means within each class; the width and the ridge penalty are chosen by validation.",
    lambda rows: min(4 * rows**0.5, 1000),
    "ridge",
    per_class=True,
    rare=False,
)
_PNN = Preset(
    "A unit on every row votes for its class, as in MATLAB's newpnn.",
    float,
    "targets",
    clustering="all",
    normalised=True,
    tail="none",
    task="classification",
)

PRESETS: dict[PresetName, Preset] = {
    "auto": replace(_QUICK, help="The most accurate: learns which inputs matter, and refines every unit."),
    "quick": _QUICK,
    "classic": Preset(
        "The textbook network: √N units by k-means, widths from 2 neighbours, the pseudo-inverse.",
        lambda rows: min(rows**0.5, 1000),
        "pinv",
        "neighbours",
        rare=False,
    ),
    "exact": Preset(
        "A unit on every row, and no error on any, as in MATLAB's newrbe.",
        float,
        "interpolation",
        "neighbours",
        "all",
    ),
    "grow": Preset(
        "Adds the row that helps most as a unit, again and again, as in MATLAB's newrb.",
        lambda rows: min(2 * rows**0.5, 500),
        "pinv",
        clustering="ols",
    ),
    "pnn": _PNN,
    "grnn": replace(_PNN, help="A weighted mean of the nearby rows' targets, as in MATLAB's newgrnn.", task=None),
}


@dataclass(frozen=True)
class Plan:
    """A recipe with its blanks filled and its methods found. Only a width that is to be searched for is still None."""

    refines: bool
    scale: Scale
    units: int
    clustering: Method
    per_class: bool
    widths: Method | float | None
    basis: Basis
    normalised: bool
    solver: Method
    tail: Tail


def pinned(recipe: Recipe) -> list[str]:
    """The settings that refinement would override. With any of them, `auto` does what `quick` does."""
    names = [
        name for name in ("centres", "clustering", "widths", "spread", "solver", "normalised") if getattr(recipe, name)
    ]
    return names + ["units"] * (recipe.units == 0)


def _exact(recipe: Recipe, basis: Basis, rows: int) -> Preset:
    """The preset `exact`, adapted to the basis and to the number of units."""
    preset = PRESETS["exact"]
    if basis.scale_free or basis.tail_degree >= 1:
        # A spline is the same for any width, but only if all its units share that width.
        preset = replace(preset, widths="global")
    if recipe.units is not None and recipe.units < rows:
        preset = replace(preset, solver="pinv")  # Too few units to pass through every row.
    return preset


def _choose_tail(default: Tail, basis: Basis, rows: int, inputs: int) -> Tail:
    """Return the higher tail that a spline needs, if there is a row for each of its terms, or else the default."""
    degree = basis.tail_degree
    if degree > max(0, TAIL_DEGREES[default]) and math.comb(inputs + degree, degree) <= rows:
        return basis.tail
    return default


def plan(recipe: Recipe, task: Task, rows: int, inputs: int, classes: int) -> Plan:
    preset, method = PRESETS[recipe.preset], current_registry().method
    basis = Basis(method("basis", recipe.basis or preset.basis))
    _ = basis.signature  # Values of its parameters that make it infinite are refused before any work.
    if recipe.preset == "exact":
        preset = _exact(recipe, basis, rows)
    clustering = method("clustering", recipe.clustering or preset.clustering)
    solver = method("solver", recipe.solver or preset.solver)
    for what, only in ((f"preset '{recipe.preset}'", preset.task), (solver.plugin, solver.plugin.task)):
        if only not in (None, task):
            raise StudioError(f"The {what} is only for {only}, and this is {task}.")

    units = len(recipe.centres) if recipe.centres else recipe.units
    if units is None:
        unlimited = clustering.plugin.every_row or clustering.stops_by_itself
        units = rows if unlimited else min(rows, max(round(preset.units(rows)), classes, 2))
        if clustering.plugin.every_row and units > MAX_UNITS:
            raise StudioError(
                f"A unit on each of {rows:,} rows is more than the {MAX_UNITS:,} that a network can have. "
                "Set the number of units, or choose another preset."
            )
        units = min(units, MAX_UNITS)
    refines = recipe.preset == "auto" and not pinned(recipe) and rows >= max(MIN_TO_REFINE, recipe.units or 0)
    tail = recipe.tail or _choose_tail("linear" if refines or not units else preset.tail, basis, rows, inputs)
    if not units and TAIL_DEGREES[tail] < 0:
        raise StudioError("A network with no units needs a tail: choose 'linear'.")

    per_class = classes > 0 and clustering.plugin.per_class and (recipe.per_class or preset.per_class)
    if recipe.per_class is False or (recipe.per_class is None and units < classes):
        per_class = False
    if per_class and 0 < units < classes:
        raise StudioError(f"Clustering per class needs a unit for each of the {classes} classes, but has {units}.")

    widths = recipe.spread / math.sqrt(2 * math.log(2)) if recipe.spread else recipe.widths or preset.widths
    if widths is None and rows < MIN_TO_SEARCH:
        widths = PRESETS["classic"].widths
    return Plan(
        refines,
        recipe.scale or "standard",
        units,
        clustering,
        per_class,
        method("widths", widths) if isinstance(widths, str) else widths,
        basis,
        preset.normalised if recipe.normalised is None else recipe.normalised,
        solver,
        tail,
    )
