"""The presets, and the plan that a preset makes by filling in the settings that a recipe leaves unset."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from rbfstudio.errors import StudioError
from rbfstudio.model.recipe import MAX_UNITS, PresetName, Recipe
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.choices import TAIL_DEGREES, Scale, Tail, Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method

_MIN_ROWS_TO_SEARCH_WIDTH = 12
"""Fewer rows are too few to choose a width by validation, so the rule of the `classic` preset sets the widths."""
_SPREAD_PER_WIDTH = math.sqrt(2 * math.log(2))
"""A Gaussian falls to ½ at this many widths from its centre. MATLAB calls that distance the spread."""


@dataclass(frozen=True)
class Preset:
    """Default values for the settings of a recipe.

    Attributes
    ----------
    help
        The description that the user sees.
    units
        Computes the number of units from the number of rows.
    widths
        The name of a width rule, or None to search for one width that all the units share.
    task
        The only task that the preset can do, or None if it can do both.
    is_advanced
        Whether the window lists it only under More.
    """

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
    is_advanced: bool = True


_QUICK = Preset(
    "Fast and simple: one network, with a unit on each cluster of rows.",
    lambda rows: min(4 * rows**0.5, 1000),
    "ridge",
    per_class=True,
    is_advanced=False,
)
_PNN = Preset(
    "A unit on every row votes for its class, as in MATLAB's newpnn.",
    lambda rows: rows,
    "targets",
    clustering="all",
    normalised=True,
    tail="none",
    task="classification",
)

AUTO_BASES = {
    "smooth": "gaussian",
    "firm": "matern:nu=2.5",
    "medium": "matern:nu=1.5",
    "rough": "laplacian",
    "heavy": "inverse-quadratic",
    "kinked": "linear",
}
"""The bases that `auto` chooses among, by their roles in its search. A basis that the recipe sets takes every role."""

PRESETS: dict[PresetName, Preset] = {
    "auto": replace(
        _QUICK, help="The most accurate: tries several kinds of network, and combines the best.", per_class=False
    ),
    "quick": _QUICK,
    "classic": Preset(
        "The textbook network: k-means places √rows units, and least squares finds the weights.",
        lambda rows: min(rows**0.5, 1000),
        "pinv",
        "neighbours",
        is_advanced=False,
    ),
    "exact": Preset(
        "A unit on every row, so that each training row is fitted exactly, as in MATLAB's newrbe.",
        lambda rows: rows,
        "interpolation",
        "neighbours",
        "all",
    ),
    "grow": Preset(
        "Adds units one at a time, each on the row that lowers the error most, as in MATLAB's newrb.",
        lambda rows: min(2 * rows**0.5, 500),
        "pinv",
        clustering="ols",
    ),
    "pnn": _PNN,
    "grnn": replace(_PNN, help="A weighted mean of the nearby rows' targets, as in MATLAB's newgrnn.", task=None),
}


@dataclass(frozen=True)
class Plan:
    """A recipe with every setting filled in, and with its methods looked up among the plugins.

    Attributes
    ----------
    searches
        Whether to run the `auto` search.
    hides_rows
        Whether the centres must be kept away from the training rows, as `auto` promises even without its search.
    widths
        A width rule, one width for all the units, or None to search for that width.
    bases, default_bases
        The basis for each role in the search, and what that would be if the recipe set none.
    """

    searches: bool
    hides_rows: bool
    scale: Scale
    units: int
    clustering: Method
    per_class: bool
    widths: Method | float | None
    basis: Basis
    normalised: bool
    solver: Method
    tail: Tail
    bases: Mapping[str, Basis]
    default_bases: Mapping[str, Basis]


def list_settings_blocking_search(recipe: Recipe) -> list[str]:
    """List the settings that leave the search nothing to choose. With any of them, `auto` trains as `quick` does."""
    names = [name for name in ("centres", "spread", "normalised") if getattr(recipe, name)]
    if recipe.widths and not isinstance(recipe.widths, str):
        names.append("widths")
    if recipe.units == 0:
        names.append("units")
    return names


def _adapt_exact_preset(recipe: Recipe, basis: Basis, n_rows: int) -> Preset:
    """Return the preset `exact`, adapted to the basis and to the number of units."""
    preset = PRESETS["exact"]
    if basis.scale_free or basis.tail_degree >= 1:
        # A spline is the same for any width, but only if all its units share that width.
        preset = replace(preset, widths="global")
    if recipe.units is not None and recipe.units < n_rows:
        preset = replace(preset, solver="pinv")  # Too few units to pass through every row.
    return preset


def _choose_tail(default: Tail, basis: Basis, n_rows: int, n_inputs: int) -> Tail:
    """Return the higher tail that a spline needs, if there is a row for each of its terms, or else the default."""
    degree = basis.tail_degree
    if degree > max(0, TAIL_DEGREES[default]) and math.comb(n_inputs + degree, degree) <= n_rows:
        return basis.tail
    return default


def _choose_units(recipe: Recipe, preset: Preset, clustering: Method, n_rows: int, n_classes: int) -> int:
    """Return the number of units to ask the clustering method for. Some methods stop before they reach it."""
    if recipe.centres:
        return len(recipe.centres)
    if recipe.units is not None:
        return recipe.units
    if clustering.plugin.every_row and n_rows > MAX_UNITS:
        raise StudioError(
            f"A unit on each of {n_rows:,} rows is more than the {MAX_UNITS:,} that a network can have. "
            "Set the number of units, or choose another preset."
        )
    if clustering.plugin.every_row or clustering.stops_by_itself:
        return min(n_rows, MAX_UNITS)
    return min(max(round(preset.units(n_rows)), n_classes, 2), n_rows, MAX_UNITS)


def _should_cluster_per_class(recipe: Recipe, preset: Preset, clustering: Method, units: int, n_classes: int) -> bool:
    """Decide whether to cluster each class separately. Raise an error if the recipe asks for it with too few units."""
    if not n_classes or not clustering.plugin.per_class:
        return False
    if recipe.per_class is None:
        return preset.per_class and units >= n_classes
    if recipe.per_class and 0 < units < n_classes:
        raise StudioError(f"Clustering per class needs a unit for each of the {n_classes} classes, but has {units}.")
    return recipe.per_class


def _choose_widths(recipe: Recipe, preset: Preset, n_rows: int) -> Method | float | None:
    """Return a width rule, one width for all the units, or None to search for that width."""
    if recipe.spread:
        return recipe.spread / _SPREAD_PER_WIDTH
    widths = recipe.widths or preset.widths
    if widths is None and n_rows < _MIN_ROWS_TO_SEARCH_WIDTH:
        widths = PRESETS["classic"].widths
    return current_registry().method("widths", widths) if isinstance(widths, str) else widths


def make_plan(recipe: Recipe, task: Task, n_rows: int, n_inputs: int, n_classes: int) -> Plan:
    """Fill in a recipe's unset settings from its preset, and check that the settings suit the data and each other.

    `n_classes` is 0 for regression.
    """
    searches = recipe.preset == "auto" and not list_settings_blocking_search(recipe)
    preset, registry = (
        PRESETS["quick" if recipe.preset == "auto" and not searches else recipe.preset],
        current_registry(),
    )
    basis = Basis(registry.method("basis", recipe.basis or preset.basis))
    _ = basis.signature  # This evaluates the basis, so parameters that make it infinite are refused before any work.
    if recipe.preset == "exact":
        preset = _adapt_exact_preset(recipe, basis, n_rows)
    clustering = registry.method("clustering", recipe.clustering or preset.clustering)
    solver = registry.method("solver", recipe.solver or preset.solver)
    for subject, required_task in ((f"preset '{recipe.preset}'", preset.task), (solver.plugin, solver.plugin.task)):
        if required_task not in (None, task):
            raise StudioError(f"The {subject} is only for {required_task}, and this is {task}.")

    units = _choose_units(recipe, preset, clustering, n_rows, n_classes)
    default_tail: Tail = preset.tail if units else "linear"
    tail = recipe.tail or _choose_tail(default_tail, basis, n_rows, n_inputs)
    if not units and TAIL_DEGREES[tail] < 0:
        raise StudioError("A network with no units needs a tail: choose 'linear'.")

    defaults = {role: Basis(registry.method("basis", name)) for role, name in AUTO_BASES.items() if searches}
    return Plan(
        searches=searches,
        hides_rows=recipe.preset == "auto",
        scale=recipe.scale or "standard",
        units=units,
        clustering=clustering,
        per_class=_should_cluster_per_class(recipe, preset, clustering, units, n_classes),
        widths=_choose_widths(recipe, preset, n_rows),
        basis=basis,
        normalised=preset.normalised if recipe.normalised is None else recipe.normalised,
        solver=solver,
        tail=tail,
        bases=dict.fromkeys(defaults, basis) if recipe.basis else defaults,
        default_bases=defaults,
    )
