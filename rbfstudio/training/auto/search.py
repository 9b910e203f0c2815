"""The entry point of the `auto` preset, which runs its stages in order from a dataset to a network."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import hash_rows
from rbfstudio.core.network import Network
from rbfstudio.core.refine.ensemble import Ensemble
from rbfstudio.core.refine.gradient_descent import refine
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.notes import Note
from rbfstudio.data.scaling import fit_encoder
from rbfstudio.errors import counted, quoted
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.records import build_tail
from rbfstudio.plugin.choices import Scale
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import blending, ensemble_setup, input_selection
from rbfstudio.training.auto.problem import Problem
from rbfstudio.training.auto.unrefined import train_unrefined
from rbfstudio.training.presets import MIN_ROWS_TO_REFINE, Plan
from rbfstudio.training.repeats import Repeats
from rbfstudio.training.training_result import TrainingResult

MAX_ROWS = 500_000
"""Larger tables are sampled. At an effort of 1, gradient descent makes only four passes over this many rows."""

_MAX_LOOKUP_ROWS = 300
"""With at most this many distinct rows of inputs, each often repeated, a unit on each is all there is to learn."""
_MIN_ROWS_PER_RELEVANT_INPUT = 3
"""A table with many relevant inputs is refined only if it has this many rows for each of them."""
_MAX_UNREFINED_UNITS = 500
"""The maximum number of units that such a table gets when it is not refined."""
_WARPING_PREFERENCE = 3
"""Warped inputs are kept unless standard scaling lowers the ARD loss by more than this many nats."""
_MAX_LISTED_COLUMNS = 5
"""The number of columns whose relevance is shown during training."""


@dataclass(frozen=True, eq=False)
class _ScalingTrial:
    """One way of scaling the inputs, with the problem that it gives and the ARD fit that scores it."""

    scale: Scale
    encoder: Encoder
    notes: list[Note]
    problem: Problem
    relevance_fit: input_selection.RelevanceFit

    @property
    def adjusted_loss(self) -> float:
        """The ARD loss, lowered for warped inputs so that they win a close comparison."""
        loss = self.relevance_fit.loss
        return loss - _WARPING_PREFERENCE if self.scale == "warped" else loss


def search_network(dataset: Dataset, recipe: Recipe, plan: Plan, row_weights: Array) -> Steps[TrainingResult]:
    """Train a network with the `auto` preset, on a random sample of the rows if they are very many.

    From the first validation check of gradient descent on, a step's value is the best result so far.
    """
    max_rows = round(MAX_ROWS * max(1, recipe.effort or 1))
    sample = dataset.sample_indices(max_rows, recipe.seed)
    if sample is None:
        return (yield from _search_all_rows(dataset, recipe, plan, row_weights))
    result = yield from _search_all_rows(dataset.take(sample), recipe, plan, row_weights[sample])
    note = Note(
        "sampled-rows",
        f"The network learned from a random {len(sample):,} of the {len(dataset):,} rows. "
        "Raise the effort to use more.",
    )
    return replace(result, notes=[*result.notes, note])


def _search_all_rows(dataset: Dataset, recipe: Recipe, plan: Plan, row_weights: Array) -> Steps[TrainingResult]:
    """Choose the scaling and the inputs, and then fit the network. Skip refinement where it would only fit noise."""
    repeats = Repeats.from_dataset(dataset)
    n_distinct = len(repeats.sizes)
    if n_distinct < MIN_ROWS_TO_REFINE or (repeats.are_observations and n_distinct <= _MAX_LOOKUP_ROWS):
        fallback = replace(plan, units=recipe.units or n_distinct)
        reason = f"only {n_distinct} rows have different inputs"
        return (yield from train_unrefined(dataset, recipe, fallback, row_weights, reason))

    rng = np.random.default_rng(recipe.seed)
    rows, merged_weights = _merge_duplicates_and_shuffle(dataset, repeats, row_weights, rng)
    scaling = yield from scale_progress(0, 0.08, _choose_scaling(dataset, rows, merged_weights, recipe, plan))
    elimination = input_selection.eliminate_weak_inputs(scaling.problem, scaling.relevance_fit, rng)
    relevance_fit = yield from scale_progress(0.08, 0.15, elimination)
    relevance = relevance_fit.relevance
    is_kept = relevance > 0

    if is_kept.sum() > max(input_selection.MAX_DIMENSIONS, len(rows) / _MIN_ROWS_PER_RELEVANT_INPUT):
        # A projection learned from so few rows would overfit. Isotropic units on the inputs themselves do better.
        fallback = replace(plan, scale=scaling.scale, units=recipe.units or min(len(rows), _MAX_UNREFINED_UNITS))
        reason = "there are too many inputs for so few rows"
        return (yield from scale_progress(0.15, 1, train_unrefined(dataset, recipe, fallback, row_weights, reason)))

    encoder, problem = scaling.encoder, scaling.problem
    notes = [*scaling.notes, *_note_dropped_columns(encoder, is_kept)]
    yield _report_relevance(encoder, relevance, progress=0.15)
    # If warping changed no input, the scaling is the standard one and is recorded as such.
    settings = {"scale": scaling.scale if recipe.scale or encoder.softness.any() else "standard"}
    encoded = problem.x * problem.x_scale + problem.x_mean
    problem = problem.select_inputs(is_kept)
    del scaling  # It holds a copy of the rows with all their inputs.

    def make_result(network: Network) -> TrainingResult:
        network = replace(network, sharpness=1.0 if problem.is_classification else None)
        return TrainingResult(problem.unstandardise(network), encoder, encoded, settings, notes)

    def attach_result(step: Step) -> Step:
        return step if step.value is None else replace(step, value=make_result(step.value))

    projection = input_selection.build_initial_projection(problem, relevance[is_kept])
    network, curve = yield from scale_progress(
        0.15, 1, map_steps(_fit_network(problem, projection, recipe, rng), attach_result)
    )
    return replace(make_result(network), curve=curve)


def _fit_network(
    problem: Problem, initial_projection: Array, recipe: Recipe, rng: np.random.Generator
) -> Steps[tuple[Network, Array]]:
    """Refine an ensemble with Adam, blend it with a ridge network, and prune the blend.

    Return the network, in the problem's standardised units, and the learning curve. If the recipe fixes the number of
    units, the better of the two networks is returned as it is.
    """
    tail, target_std = problem.tail, problem.targets.std(axis=0)
    n_rows, n_inputs = problem.x.shape
    budget = ensemble_setup.choose_budget(n_rows, n_inputs, len(target_std), recipe.effort or 1, recipe.units)

    def attach_network(step: Step) -> Step:
        if step.value is None:
            return step
        best: Ensemble = step.value
        return replace(step, value=best.network(tail, target_std))

    setup = ensemble_setup.initialise_ensemble(problem, initial_projection, budget, rng)
    ensemble, folded = yield from scale_progress(0, 0.05, setup)
    descent = refine(ensemble, folded, tail, budget.schedule, rng)
    ensemble, curve = yield from scale_progress(0.05, 0.7, map_steps(descent, attach_network))
    network = ensemble.network(tail, target_std)

    projection = ensemble.projection.astype(float)
    metric = np.exp(np.log(network.widths).mean(axis=0))  # The geometric mean of the widths along each dimension.
    ridge_steps = blending.fit_ridge_candidate(problem, projection, metric, budget.ridge_units, recipe.seed)
    ridge = yield from scale_progress(0.7, 0.9, ridge_steps)

    # The two are compared on the rows for which both have out-of-sample outputs.
    rows = ridge.rows[folded.folds[ridge.rows] < budget.n_members]
    refined = blending.Candidate(f"{network.units} refined units", network, rows, folded.outputs(ensemble, rows))
    refined = refined.restrict_and_calibrate(problem, rows)
    ridge = ridge.restrict_and_calibrate(problem, rows)
    chosen = yield from scale_progress(
        0.9, 1, blending.choose_candidate(problem, refined, ridge, allow_blend=not recipe.units)
    )
    if recipe.units:
        return chosen.network, curve
    pruned = yield from scale_progress(0.9, 1, blending.prune_candidate(problem, chosen, rng))
    return pruned, curve


def _merge_duplicates_and_shuffle(
    dataset: Dataset, repeats: Repeats, row_weights: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return row indices in random order, and their weights with a mean of 1.

    Exact duplicates become one row with their total weight, unless they are repeated observations.
    """
    rows = np.arange(len(dataset))
    if not repeats.are_observations and len(repeats.sizes) < len(rows):
        keys = hash_rows(np.c_[repeats.group, dataset.y_true])
        _, rows, merged_into = np.unique(keys, return_index=True, return_inverse=True)
        row_weights = np.bincount(merged_into, row_weights)
    order = rng.permutation(len(rows))
    return rows[order], row_weights[order] / row_weights.mean()


def _choose_scaling(
    dataset: Dataset, rows: Array, row_weights: Array, recipe: Recipe, plan: Plan
) -> Steps[_ScalingTrial]:
    """Run ARD on warped and on standardised inputs, and return the better. A scaling set in the recipe is kept."""
    targets = dataset.to_target_matrix()[rows]
    scales: list[Scale] = [recipe.scale] if recipe.scale else ["warped", "standard"]
    trials = []
    for i, scale in enumerate(scales):
        encoder, notes = fit_encoder(dataset, scale)
        x = encoder.encode(dataset.values[rows])
        tail = build_tail(plan.tail, encoder)
        tail.check_precision(x)
        problem = Problem.from_rows(plan, tail, dataset.target.task, x, encoder.codes < 0, targets, row_weights)
        steps = input_selection.estimate_relevance(problem, np.random.default_rng(recipe.seed))
        relevance_fit = yield from scale_progress(i / 2, (i + 1) / 2, steps)
        trials.append(_ScalingTrial(scale, encoder, notes, problem, relevance_fit))
        if not encoder.softness.any():  # No input was warped, so the second trial would repeat the first.
            break
    return min(trials, key=lambda trial: trial.adjusted_loss)


def _note_dropped_columns(encoder: Encoder, is_kept: Array) -> list[Note]:
    """Return a note that names the columns whose inputs were all dropped, if there are any."""
    kept_fields = {encoder.fields[source] for source in encoder.sources[is_kept]}
    dropped = [field.name for field in encoder.used_fields if field not in kept_fields]
    if not dropped:
        return []
    pronoun = "them" if len(dropped) > 1 else "it"
    text = f"{quoted(dropped)} did not improve the predictions, so the network ignores {pronoun}."
    return [Note("dropped-inputs", text)]


def _report_relevance(encoder: Encoder, relevance: Array, progress: float) -> Step:
    """Build the step that says how many columns were kept, and lists the most relevant."""
    ranked_sources = list(dict.fromkeys(encoder.sources[np.argsort(-relevance)]))
    entries = [
        f"{encoder.fields[source].name} {relevance[encoder.sources == source].max():.2f}"
        for source in ranked_sources[:_MAX_LISTED_COLUMNS]
    ]
    n_kept = len(set(encoder.sources[relevance > 0]))
    caption = f"Estimated how much each input matters, and kept {counted(n_kept, 'column')}"
    return Step(None, caption, progress, formula=f"relevance: {', '.join(entries)}", stage="inputs")
