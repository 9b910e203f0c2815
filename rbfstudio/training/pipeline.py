"""The training pipeline: make a plan, train in stages or by the `auto` search, and build the model."""

from dataclasses import replace

import numpy as np
import psutil

from rbfstudio.core.stream import map_steps
from rbfstudio.core.tail import estimate_columns
from rbfstudio.core.tiles import THREADS
from rbfstudio.core.training_domain import TrainingDomain, count_copied_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.input_choice import MAX_LEVELS
from rbfstudio.data.notes import Note
from rbfstudio.data.ranges import Ranges, compute_min_max
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.model.decisions import name_costs
from rbfstudio.model.distribution.summary import InputSummary
from rbfstudio.model.model import NO_INTERVALS_CODE, Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training import presets
from rbfstudio.training.auto.input_maps import estimate_ramps
from rbfstudio.training.auto.input_selection import MAX_CURVED_INPUTS
from rbfstudio.training.auto.search import search_network
from rbfstudio.training.stages import MAX_CLUSTERED_ROWS, train_in_stages
from rbfstudio.training.training_result import TrainingResult

_NO_INTERVALS_NOTE = Note(
    NO_INTERVALS_CODE,
    "This model has no intervals, because its rows could not be predicted from each other to measure its errors.",
)


def train_stepwise(dataset: Dataset, recipe: Recipe) -> Steps[Model]:
    """Train a model step by step, so that the caller can show the progress or stop early.

    Parameters
    ----------
    dataset
        The training rows. None of them is set aside for testing.
    recipe
        The settings. Its preset chooses those that are unset.

    Returns
    -------
    Steps[Model]
        A generator of steps that returns the model. Where a step's value is a model, it is the best so far.
    """
    task, baseline = dataset.target.task, dataset.baseline
    plan = presets.make_plan(recipe, task, len(dataset), len(dataset.fields), len(dataset.target.labels))
    costs = name_costs(recipe.costs, dataset.target)
    _check_memory(dataset, plan)
    notes = [*dataset.notes, *_note_skipped_search(recipe, plan)]
    yield Step(caption=f"Preparing {counted(len(dataset), 'row')}", stage="inputs")

    extremes = np.stack(compute_min_max(dataset.values))
    input_ranges = Ranges.from_values(extremes)
    input_summary = InputSummary.from_values(dataset.fields, dataset.values, extremes)
    target_ranges = Ranges.from_values(np.full((1, 1), np.nan) if dataset.target.labels else dataset.y_true)
    domain = TrainingDomain(np.empty((0, 0)), 0)
    privacy_notes: list[Note] = []

    def build_model(result: TrainingResult) -> Model:
        nonlocal domain, privacy_notes
        network = result.network
        # The centres stay the same while the widths and the weights are found, so this work is not repeated.
        if domain.centres is not network.centres:
            domain = TrainingDomain.from_rows(network.centres, result.x)
            privacy_notes = [] if recipe.centres else note_exposed_rows(network.centres, result.x)
        bases = network.hidden.bases
        filled_recipe = replace(
            recipe,
            task=task,
            units=network.units,
            basis=str(bases[0].method) if len(bases) == 1 else None,
            tail=network.tail.name,
            **result.settings,
        )
        model = Model(
            network,
            result.encoder,
            dataset.target,
            filled_recipe,
            len(dataset),
            baseline,
            domain,
            result.curve,
            input_ranges.keep_columns(_mark_numeric_fields(result.encoder)),
            target_ranges,
            (*notes, *result.notes, *privacy_notes),
            intervals=result.intervals,
            measured_inputs=input_summary,
        )
        return model.with_costs(costs)

    def attach_model(step: Step) -> Step:
        return replace(step, value=build_model(step.value)) if isinstance(step.value, TrainingResult) else step

    train_network = search_network if plan.searches else train_in_stages
    row_weights = compute_row_weights(dataset.y_true, recipe, dataset.weights)
    result = yield from map_steps(train_network(dataset, recipe, plan, row_weights), attach_model)
    network = result.network
    # A unit's width is infinite in a dimension that it ignores.
    widths = network.widths if network.widths.ndim == 1 else network.widths.min(axis=1)
    if not all(np.isfinite(array).all() for array in (network.coefficients, widths, network.target_std)):
        raise StudioError(
            "Training produced numbers too large to compute with. "
            "Check the table for extreme values, and scale the inputs."
        )
    if not (dataset.target.labels or result.intervals):
        result = replace(result, notes=[*result.notes, _NO_INTERVALS_NOTE])
    return build_model(result)


def compute_row_weights(y_true: Array, recipe: Recipe, table_weights: Array | None = None) -> Array:
    """Compute each row's weight in training, with a mean of 1.

    These are the table's own weights, if it has any. A balanced recipe gives every class the same total weight.
    """
    is_balanced = recipe.balanced and y_true.ndim == 1  # Only class indices are one-dimensional.
    if table_weights is None and not is_balanced:
        return np.broadcast_to(1.0, len(y_true))
    weights = np.ones(len(y_true)) if table_weights is None else table_weights
    if is_balanced:
        weights = weights / np.bincount(y_true, weights)[y_true]
    return np.asarray(weights / weights.mean())


def note_exposed_rows(centres: Array, x: Array) -> list[Note]:
    """Return a note if some centres are copies of training rows, since a saved model then reveals those rows."""
    n_copies = count_copied_rows(centres, x) if len(centres) and len(x) else 0
    if not n_copies:
        return []
    predicate = "is itself a training row" if n_copies == 1 else "are themselves training rows"
    text = f"{n_copies:,} of the {len(centres):,} centres {predicate}, which anyone who has the saved model can read."
    return [Note("centres-are-rows", text)]


def _note_skipped_search(recipe: Recipe, plan: presets.Plan) -> list[Note]:
    """Return a note that says why, if the preset is `auto` but the search does not run."""
    if recipe.preset != "auto" or plan.searches:
        return []
    names = presets.list_settings_blocking_search(recipe)
    return [
        Note("not-refined", f"The network was trained as by 'quick', since the search would override {quoted(names)}.")
    ]


def _mark_numeric_fields(encoder: Encoder) -> Array:
    """Return whether each field is a number or a date that the network uses."""
    is_numeric = np.zeros(len(encoder.fields), bool)
    is_numeric[encoder.sources[encoder.is_number]] = True
    return is_numeric


def estimate_memory(dataset: Dataset, plan: presets.Plan) -> int:
    """Estimate the bytes that training needs: copies of the encoded rows, the targets, and the solver's matrices."""
    n_inputs = sum(min(len(field.levels), MAX_LEVELS) or 1 for field in dataset.fields)
    n_outputs = len(dataset.target.outputs)
    n_columns = plan.units + estimate_columns(plan.tail, n_inputs)
    n_copies = 4 if plan.searches else 2
    cells_per_row = n_copies * (n_inputs + n_outputs)
    if plan.searches:  # The search also keeps the height of each ramp in float32, which takes half a cell.
        n_numbers = sum(not field.levels for field in dataset.fields)
        cells_per_row += estimate_ramps(min(n_numbers, MAX_CURVED_INPUTS)) // 2
    row_cells = min(len(dataset), MAX_CLUSTERED_ROWS) * cells_per_row
    target_cells = len(dataset) * n_outputs
    solver_cells = 0 if plan.solver.plugin.low_memory else (2 * THREADS + 4) * n_columns**2
    return np.dtype(float).itemsize * (row_cells + target_cells + solver_cells)


def _check_memory(dataset: Dataset, plan: presets.Plan) -> None:
    """Raise an error before any work is done, if training would need more memory than the computer has."""
    needed, available = estimate_memory(dataset, plan), _get_physical_memory()
    if needed > available:
        raise StudioError(
            f"This needs about {needed / 1e9:,.1f} GB of memory, and the computer has {available / 1e9:,.1f} GB. "
            "Use fewer units, rows or columns."
        )


def _get_physical_memory() -> float:
    """Return the computer's memory in bytes."""
    return float(psutil.virtual_memory().total)
