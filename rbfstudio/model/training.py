"""Examples and a recipe to a model, by stages or by the search of the `auto` preset."""

import os
from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import relay
from rbfstudio.core.territory import Territory, copied_rows
from rbfstudio.core.tiles import THREADS
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.examples import Examples
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.scaling import MOST_LEVELS
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.model import presets
from rbfstudio.model.auto.search import search
from rbfstudio.model.found import Found
from rbfstudio.model.model import GIVES_AWAY, Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.stages import MOST_CLUSTERED, by_stages
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array


def training(examples: Examples, recipe: Recipe) -> Steps[Model]:
    """Learn from every one of `examples`. A step's value, where it is a model, is the best so far."""
    task, baseline = examples.target.task, examples.baseline
    plan = presets.plan(recipe, task, len(examples), len(examples.fields), len(examples.target.labels))
    _refuse_too_large(examples, plan)
    notes = list(examples.notes)
    if recipe.preset == "auto" and (pinned := presets.pinned(recipe)):
        notes.append(f"No gradient steps were taken, as they would override the setting of {quoted(pinned)}.")
    elif recipe.preset == "auto" and not plan.refines:
        notes.append("No gradient steps were taken, as the rows are too few for them.")
    yield Step(caption=f"Preparing {counted(len(examples), 'row')}", stage="inputs")

    input_ranges = Ranges.of(examples.values)
    target_ranges = Ranges.of(np.full((1, 1), np.nan) if examples.target.labels else examples.truth)
    territory, told = Territory(np.empty((0, 0)), 0), list[str]()

    def model_of(found: Found) -> Model:
        nonlocal territory, told
        network = found.network
        if territory.centres is not network.centres:  # They stand still while the widths and the weights are found.
            territory = Territory.of(network.centres, found.x)
            told = [] if recipe.centres else disclosure(network.centres, found.x)
        hidden = network.hidden
        chosen = replace(
            recipe, task=task, units=network.units, basis=str(hidden.basis.method), tail=network.tail, **found.chosen
        )
        return Model(
            network,
            found.encoder,
            examples.target,
            chosen,
            len(examples),
            baseline,
            territory,
            found.curve,
            input_ranges.only(_quantities(found.encoder)),
            target_ranges,
            (*notes, *found.notes, *told),
        )

    def as_model(step: Step) -> Step:
        return replace(step, value=model_of(step.value)) if isinstance(step.value, Found) else step

    learn = search if plan.refines else by_stages
    found = yield from relay(
        learn(examples, recipe, plan, row_weights_of(examples.truth, recipe, examples.weights)), as_model
    )
    if not all(
        np.isfinite(array).all() for array in (found.network.coefficients, found.network.widths, found.network.spread)
    ):
        raise StudioError(
            "Training ran into numbers too large to hold. Check the table for extreme values, and scale the inputs."
        )
    return model_of(found)


def row_weights_of(truth: Array, recipe: Recipe, given: Array | None = None) -> Array:
    """The table's own weights, if it has any, with a mean of 1. Balanced, every class weighs the same in all."""
    balanced = recipe.balanced and truth.ndim == 1
    if given is None and not balanced:
        return np.broadcast_to(1.0, len(truth))
    weights = np.ones(len(truth)) if given is None else given
    if balanced:
        weights = weights / np.bincount(truth, weights)[truth]
    return np.asarray(weights / weights.mean())


def _quantities(encoder: Encoder) -> Array:
    """Whether each field is a number or a date that the network uses."""
    used = np.zeros(len(encoder.fields), bool)
    used[encoder.sources[encoder.codes < 0]] = True
    return used


def disclosure(centres: Array, x: Array) -> list[str]:
    """The note that some centres are rows of `x`, if any are."""
    if not (len(centres) and len(x) and (copies := copied_rows(centres, x))):
        return []
    are = "is itself a training row" if copies == 1 else "are themselves training rows"
    return [f"{copies:,} of the {len(centres):,} centres {are}{GIVES_AWAY}"]


def _refuse_too_large(examples: Examples, plan: presets.Plan) -> None:
    """Before any work: the copies of the encoded rows, and the square matrices of the solver and its threads."""
    inputs = sum(min(len(field.levels), MOST_LEVELS) or 1 for field in examples.fields)
    columns = plan.units + inputs * (plan.tail == "linear")
    squares = 0 if plan.solver.plugin.name in ("targets", "lms", "perceptron") else (2 * THREADS + 4) * columns**2
    outputs, encoded = len(examples.target.outputs), min(len(examples), MOST_CLUSTERED)
    needed = 8 * ((2 + 2 * plan.refines) * encoded * (inputs + outputs) + len(examples) * outputs + squares)
    if needed > (memory := _memory()):
        raise StudioError(
            f"This needs about {needed / 1e9:,.1f} GB of memory, and the computer has {memory / 1e9:,.1f} GB. "
            "Use fewer units, rows or columns."
        )


def _memory() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else np.inf
