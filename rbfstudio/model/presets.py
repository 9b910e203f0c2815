"""What each preset does with the choices that a recipe leaves unset."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rbfstudio.errors import StudioError
from rbfstudio.model.recipe import PresetName, Recipe
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.catalogue import catalogue
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.types import Tail, Task

FEWEST_TO_SEARCH = 12


@dataclass(frozen=True)
class Preset:
    """`widths` is a rule, or None to search for one width that all units share."""

    help: str
    units: Callable[[int], float]
    per_class: bool
    widths: str | None
    solver: str
    clustering: str = "kmeans"
    basis: str = "gaussian"


_QUICK = Preset(
    "k-means within each class; the width and the ridge penalty are chosen by validation.",
    units=lambda rows: min(4 * rows**0.5, 1000),
    per_class=True,
    widths=None,
    solver="ridge",
)

PRESETS: dict[PresetName, Preset] = {
    "auto": replace(_QUICK, help="Chooses the size, the widths and the penalty for you."),
    "quick": _QUICK,
    "classic": Preset(
        "The textbook network: √N units by k-means, widths from 2 neighbours, the pseudo-inverse.",
        units=lambda rows: min(rows**0.5, 1000),
        per_class=False,
        widths="neighbours",
        solver="pinv",
    ),
}


@dataclass(frozen=True)
class Plan:
    """A recipe with its blanks filled and its methods found. Only a width that is to be searched for is still None."""

    units: int
    clustering: Method
    per_class: bool
    widths: Method | float | None
    basis: Basis
    normalised: bool
    solver: Method
    tail: Tail


def plan(recipe: Recipe, task: Task, rows: int, inputs: int, classes: int) -> Plan:
    preset, method = PRESETS[recipe.preset], catalogue().method
    basis = Basis(method("basis", recipe.basis or preset.basis))
    _ = basis.signature  # Values of its parameters that make it infinite are refused before any work.
    clustering = method("clustering", recipe.clustering or preset.clustering)
    solver = method("solver", recipe.solver or preset.solver)
    if solver.plugin.task not in (None, task):
        raise StudioError(f"The {solver.plugin} is only for {solver.plugin.task}, and this is {task}.")

    units = len(recipe.centres) if recipe.centres else recipe.units
    if units is None:
        units = min(rows, max(round(preset.units(rows)), classes, 2))
    tail = recipe.tail or ("linear" if (basis.tail == "linear" and inputs < rows) or not units else "bias")
    if not units and tail == "none":
        raise StudioError("A network with no units needs a tail: choose 'linear'.")

    per_class = classes > 0 and clustering.plugin.per_class and (recipe.per_class or preset.per_class)
    if recipe.per_class is False or (recipe.per_class is None and units < classes):
        per_class = False
    if per_class and 0 < units < classes:
        raise StudioError(f"Clustering per class needs a unit for each of the {classes} classes, but has {units}.")

    widths = recipe.widths or preset.widths
    if widths is None and rows < FEWEST_TO_SEARCH:
        widths = "neighbours"
    rule = method("widths", widths) if isinstance(widths, str) else widths
    return Plan(units, clustering, per_class, rule, basis, bool(recipe.normalised), solver, tail)
