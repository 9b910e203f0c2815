"""Examples and a recipe to a model, by stages or by the search of the `auto` preset."""

import os
from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import relay
from rbfstudio.core.tail import estimate_columns
from rbfstudio.core.tiles import THREADS
from rbfstudio.core.training_domain import TrainingDomain, copied_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.notes import Note
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.scaling import MAX_LEVELS
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training import presets
from rbfstudio.training.auto.search import search
from rbfstudio.training.stages import MAX_CLUSTERED, by_stages
from rbfstudio.training.training_result import Found


def training(dataset: Dataset, recipe: Recipe) -> Steps[Model]:
    """Learn from every one of `dataset`. A step's value, where it is a model, is the best so far."""
    task, baseline = dataset.target.task, dataset.baseline
    plan = presets.plan(recipe, task, len(dataset), len(dataset.fields), len(dataset.target.labels))
    _refuse_too_large(dataset, plan)
    notes = list(dataset.notes)
    if recipe.preset == "auto" and (pinned := presets.pinned(recipe)):
        notes.append(
            Note(
                "not-refined", f"No gradient steps were taken, as they would override the setting of {quoted(pinned)}."
            )
        )
    elif recipe.preset == "auto" and not plan.refines:
        notes.append(Note("not-refined", "No gradient steps were taken, as the rows are too few for them."))
    yield Step(caption=f"Preparing {counted(len(dataset), 'row')}", stage="inputs")

    input_ranges = Ranges.of(dataset.values)
    target_ranges = Ranges.of(np.full((1, 1), np.nan) if dataset.target.labels else dataset.truth)
    domain, told = TrainingDomain(np.empty((0, 0)), 0), list[Note]()

    def model_of(found: Found) -> Model:
        nonlocal domain, told
        network = found.network
        if domain.centres is not network.centres:  # They stand still while the widths and the weights are found.
            domain = TrainingDomain.of(network.centres, found.x)
            told = [] if recipe.centres else disclosure(network.centres, found.x)
        hidden = network.hidden
        chosen = replace(
            recipe,
            task=task,
            units=network.units,
            basis=str(hidden.basis.method),
            tail=network.tail.name,
            **found.chosen,
        )
        return Model(
            network,
            found.encoder,
            dataset.target,
            chosen,
            len(dataset),
            baseline,
            domain,
            found.curve,
            input_ranges.only(_quantities(found.encoder)),
            target_ranges,
            (*notes, *found.notes, *told),
        )

    def as_model(step: Step) -> Step:
        return replace(step, value=model_of(step.value)) if isinstance(step.value, Found) else step

    learn = search if plan.refines else by_stages
    found = yield from relay(
        learn(dataset, recipe, plan, row_weights_of(dataset.truth, recipe, dataset.weights)), as_model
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


def disclosure(centres: Array, x: Array) -> list[Note]:
    """The note that some centres are rows of `x`, if any are."""
    if not (len(centres) and len(x) and (copies := copied_rows(centres, x))):
        return []
    are = "is itself a training row" if copies == 1 else "are themselves training rows"
    return [
        Note(
            "centres-are-rows",
            f"{copies:,} of the {len(centres):,} centres {are}, which anyone who has the saved model can read.",
        )
    ]


def _refuse_too_large(dataset: Dataset, plan: presets.Plan) -> None:
    """Before any work: the copies of the encoded rows, and the square matrices of the solver and its threads."""
    inputs = sum(min(len(field.levels), MAX_LEVELS) or 1 for field in dataset.fields)
    columns = plan.units + estimate_columns(plan.tail, inputs)
    squares = 0 if plan.solver.plugin.low_memory else (2 * THREADS + 4) * columns**2
    outputs, encoded = len(dataset.target.outputs), min(len(dataset), MAX_CLUSTERED)
    needed = 8 * ((2 + 2 * plan.refines) * encoded * (inputs + outputs) + len(dataset) * outputs + squares)
    if needed > (memory := _memory()):
        raise StudioError(
            f"This needs about {needed / 1e9:,.1f} GB of memory, and the computer has {memory / 1e9:,.1f} GB. "
            "Use fewer units, rows or columns."
        )


def _memory() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else np.inf
