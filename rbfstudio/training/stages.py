"""Training as the textbooks do it, one stage after another: centres, widths, weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from rbfstudio.core.centres import place_centres, place_centres_per_class
from rbfstudio.core.geometry import distinct_rows
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.core.weights import solve_weights
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder, LazyInputs
from rbfstudio.data.fields import format_number
from rbfstudio.data.notes import Note
from rbfstudio.data.scaling import fit_encoder
from rbfstudio.errors import StudioError, counted
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.records import build_tail
from rbfstudio.plugin.contracts import validate_widths
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.placement import move_off_rows
from rbfstudio.training.intervals.held_out import SolvedNetwork, fit_stage_intervals
from rbfstudio.training.presets import Plan
from rbfstudio.training.training_result import PartialNetwork, TrainingResult
from rbfstudio.training.width_search import search_width

MAX_CLUSTERED_ROWS = 500_000
"""The centres and the widths are found from a sample of about this many rows. The weights always use all the rows."""
_TRIAL_CENTRES_PER_ROOT_ROW = 2
"""A width that is needed before clustering is searched for with up to this many times √rows random centres."""


def train_in_stages(dataset: Dataset, recipe: Recipe, plan: Plan, row_weights: Array) -> Steps[TrainingResult]:
    """Train a network in three stages: place the centres, set the widths, and solve for the weights.

    A step's value is a `PartialNetwork` until there are weights, and a `TrainingResult` once there are.
    """
    task, rng = dataset.target.task, np.random.default_rng(recipe.seed)
    encoder, notes = fit_encoder(dataset, plan.scale)
    indices = dataset.sample_indices(MAX_CLUSTERED_ROWS, recipe.seed)
    sample = dataset if indices is None else dataset.take(indices)
    sample_weights = row_weights if indices is None else row_weights[indices]
    x, targets = _view_read_only(encoder.encode(sample.values)), _view_read_only(sample.to_target_matrix())
    tail = build_tail(plan.tail, encoder)
    tail.check_precision(x)
    width_rule = plan.widths if isinstance(plan.widths, Method) else None
    shared_width = None if isinstance(plan.widths, Method) else plan.widths

    def make_result(network: Network, solver: Method = plan.solver) -> TrainingResult:
        return TrainingResult(network, encoder, x, _collect_settings(recipe, plan, network, solver), notes)

    def attach_result(step: Step) -> Step:
        return replace(step, value=make_result(step.value)) if isinstance(step.value, Network) else step

    def find_shared_width(centres: Array) -> Steps[float]:
        return map_steps(
            search_width(plan, tail, centres, x, targets, sample_weights, task, recipe.seed), attach_result
        )

    # Stage 1: the centres.
    if recipe.centres:
        centres = _encode_given_centres(recipe, encoder)
        yield Step(PartialNetwork(encoder, centres), f"{counted(len(centres), 'centre')} given", stage="centres")
    elif not plan.units:
        centres = np.empty((0, x.shape[1]))
    elif plan.normalised and plan.clustering.plugin.every_row and plan.units >= len(x) and not plan.hides_rows:
        centres = x.copy()  # In a weighted mean a repeated row counts again, so it keeps its own unit.
    else:
        if plan.widths is None and "activate" in plan.clustering.plugin.engine_arguments:
            # This method picks centres by their activations, so the width is found first, with random centres.
            n_centres = min(plan.units, round(_TRIAL_CENTRES_PER_ROOT_ROW * len(x) ** 0.5))
            shared_width = yield from scale_progress(0, 0.1, find_shared_width(x[distinct_rows(x, n_centres, rng)]))
        run_clustering = place_centres_per_class if plan.per_class else place_centres
        clustering_steps = run_clustering(plan.clustering, x, targets, plan.units, plan.basis, rng, shared_width)
        centres = yield from scale_progress(
            0.1, 0.3, map_steps(clustering_steps, lambda s: _attach_partial_network(s, sample, encoder))
        )
        if plan.hides_rows:
            centres = move_off_rows(centres, x[distinct_rows(x, len(x), rng)], rng)
        if len(centres) < (recipe.units or 0):
            text = f"Made {counted(len(centres), 'unit')}, not {recipe.units:,}: no more distinct centres were found."
            notes.append(Note("fewer-units", text))
    centres = _view_read_only(centres)

    # Stage 2: the widths. A search for them takes a larger share of the progress bar.
    progress = 0.4 if width_rule or shared_width else 0.8
    if not plan.units:
        widths = np.empty(0)
    elif width_rule:
        widths = validate_widths(width_rule, width_rule(centres=centres, x=x), centres)
    else:
        if not shared_width:
            shared_width = yield from scale_progress(0.3, progress, find_shared_width(centres))
        widths = np.full(len(centres), float(shared_width))
    if plan.units:
        limits = dict.fromkeys(
            [format_number(widths.min()), format_number(widths.max())]
        )  # Equal limits are shown once.
        draft = PartialNetwork(encoder, centres, widths, width_rule, solver=plan.solver)
        formula = width_rule.plugin.formula if width_rule else "σᵢ = σ"
        yield Step(draft, f"Widths set to {' … '.join(limits)}", progress, formula=formula, stage="widths")

    # Stage 3: the weights, from all the rows.
    hidden = HiddenLayer.single(centres, widths, plan.basis, normalised=plan.normalised)
    all_x = x if indices is None else LazyInputs(encoder, dataset.values)
    all_targets = targets if indices is None else _view_read_only(dataset.to_target_matrix())
    solver_steps = solve_weights(plan.solver, hidden, tail, all_x, all_targets, task, rng, row_weights)
    network, solution = yield from scale_progress(progress, 1, map_steps(solver_steps, attach_result))
    solver = plan.solver.plugin.with_settings({**plan.solver.values, **solution.chosen})
    intervals = fit_stage_intervals(SolvedNetwork(network, solver, solution, dataset, all_x, row_weights), recipe.seed)
    return replace(make_result(network, solver), intervals=intervals)


def _collect_settings(recipe: Recipe, plan: Plan, network: Network, solver: Method) -> dict[str, Any]:
    """Collect the settings that would train this network again. A setting that played no part is None."""
    widths: str | float | None
    if not network.units:
        widths = None
    elif isinstance(plan.widths, Method):
        widths = str(plan.widths)
    else:
        widths = float(network.widths[0])
    was_clustered = network.units > 0 and not recipe.centres
    return {
        "scale": plan.scale,
        "clustering": str(plan.clustering) if was_clustered else None,
        "per_class": plan.per_class if was_clustered else None,
        "widths": widths,
        "spread": None,
        "normalised": plan.normalised,
        "solver": str(solver),
    }


def _attach_partial_network(step: Step, dataset: Dataset, encoder: Encoder) -> Step:
    """Wrap a clustering step's centres in a `PartialNetwork`. If it is for one class, name that in the caption."""
    if step.rows is not None:
        label = dataset.target.outputs[dataset.y_true[step.rows[0]]]
        step = replace(step, caption=f"Class {label}. {step.caption}")
    if step.value is None:
        return step
    table_rows = None
    if step.assignments is not None:
        table_rows = dataset.rows if step.rows is None else dataset.rows[step.rows]
    return replace(step, value=PartialNetwork(encoder, step.value, None, None, table_rows, step.assignments))


def _encode_given_centres(recipe: Recipe, encoder: Encoder) -> Array:
    """Convert the recipe's centres from the table's own units to the network's inputs."""
    try:
        values = encoder.read(recipe.centres)
        if np.isnan(values[:, encoder.sources]).any():
            raise StudioError("One of them has a missing value.")
        return np.array(encoder.encode(values), order="C")
    except StudioError as error:
        raise StudioError(f"The centres do not fit the table. {error}") from None


def _view_read_only(array: Array) -> Array:
    """Return a view that a plugin cannot change. `array` may be the caller's own, and later stages read it too."""
    view = array.view()
    view.flags.writeable = False
    return view
