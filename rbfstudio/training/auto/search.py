"""The whole search, from examples to a network."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.geometry import row_keys
from rbfstudio.core.network import Network
from rbfstudio.core.refine.gradient_descent import refine
from rbfstudio.core.stream import relay, within
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.notes import Note
from rbfstudio.data.scaling import fit
from rbfstudio.errors import counted, quoted
from rbfstudio.model.model import build_tail
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import Scale
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import blending, ensemble_setup, input_selection
from rbfstudio.training.auto.problem import Problem
from rbfstudio.training.auto.unrefined import unrefined
from rbfstudio.training.presets import MIN_TO_REFINE, Plan
from rbfstudio.training.repeats import Repeats
from rbfstudio.training.training_result import Found

MAX_ROWS = 500_000
"""At the usual effort, the refinement goes through so many four times. More would be seen only in passing."""

MAX_TO_TABULATE = 300
"""With so few different inputs, each often repeated, a unit for each is all that there is to learn."""


def search(dataset: Dataset, recipe: Recipe, plan: Plan, all_weights: Array) -> Steps[Found]:
    """From the first check of the refinement on, a step's value is the best that has been found."""
    given, most = len(dataset), round(MAX_ROWS * max(1, recipe.effort or 1))
    if (some := dataset.some(most, recipe.seed)) is not None:
        found = yield from _search(dataset.take(some), recipe, plan, all_weights[some])
        note = Note(
            "sampled-rows",
            f"It learned from a random {len(some):,} of the {given:,} rows. A greater effort takes more.",
        )
        return replace(found, notes=[*found.notes, note])
    return (yield from _search(dataset, recipe, plan, all_weights))


def _search(dataset: Dataset, recipe: Recipe, plan: Plan, all_weights: Array) -> Steps[Found]:
    rng, repeats = np.random.default_rng(recipe.seed), Repeats.of(dataset)
    if len(repeats.sizes) < MIN_TO_REFINE or (repeats.natural and len(repeats.sizes) <= MAX_TO_TABULATE):
        units = recipe.units or len(repeats.sizes)
        why = f"only {len(repeats.sizes)} rows have different inputs"
        return (yield from unrefined(dataset, recipe, replace(plan, units=units), all_weights, why))
    rows, row_weights = _shuffled(dataset, repeats, all_weights, rng)
    scaling = _scaling(dataset, rows, row_weights, recipe, plan)
    scale, encoder, notes, problem, weighing = yield from within(0, 0.08, scaling)
    relevance = (yield from within(0.08, 0.15, input_selection.settle(problem, weighing, rng))).relevance
    if (relevance > 0).sum() > max(input_selection.MAX_DIMENSIONS, len(rows) / 3):
        # Directions found in so few rows fit those rows alone: round units on the inputs themselves do better.
        plain = replace(plan, scale=scale, units=recipe.units or min(len(rows), 500))
        return (
            yield from within(
                0.15, 1, unrefined(dataset, recipe, plain, all_weights, "the inputs are too many for the rows")
            )
        )

    kept = {encoder.fields[source] for source in encoder.sources[relevance > 0]}
    if dropped := [field.name for field in encoder.used if field not in kept]:
        notes.append(
            Note(
                "dropped-inputs",
                f"No help was found in {quoted(dropped)}, so the network ignores {'them' if dropped[1:] else 'it'}.",
            )
        )
    strongest = dict.fromkeys(encoder.sources[np.argsort(-relevance)])
    shares = [f"{encoder.fields[i].name} {relevance[encoder.sources == i].max():.2f}" for i in list(strongest)[:5]]
    caption = f"Weighed the inputs, and kept {counted(len(kept), 'column')}"
    yield Step(None, caption, 0.15, formula=f"relevance: {', '.join(shares)}", stage="inputs")
    x, problem = problem.x * problem.x_size + problem.x_middle, problem.keeping(relevance > 0)

    def found(network: Network) -> Found:
        network = problem.restore(replace(network, sharpness=1.0 if problem.classes else None))
        return Found(
            network, encoder, x, {"scale": scale if recipe.scale or encoder.softness.any() else "standard"}, notes
        )

    def so_far(step: Step) -> Step:
        return replace(step, value=step.value and found(step.value))

    learning = _learn(problem, input_selection.first_projection(problem, relevance[relevance > 0]), recipe, rng)
    network, curve = yield from within(0.15, 1, relay(learning, so_far))
    return replace(found(network), curve=curve)


def _learn(problem: Problem, start: Array, recipe: Recipe, rng: np.random.Generator) -> Steps[tuple[Network, Array]]:
    """From the first projection to the network and its training curve, in the problem's own units."""
    tail, spread = problem.tail, problem.targets.std(axis=0)
    size = ensemble_setup.budget(len(problem.x), problem.x.shape[1], len(spread), recipe.effort or 1, recipe.units)
    ensemble, folded = yield from within(0, 0.05, ensemble_setup.assemble(problem, start, size, rng))
    refining = refine(ensemble, folded, tail, size.schedule, rng)
    as_networks = relay(refining, lambda step: replace(step, value=step.value and step.value.network(tail, spread)))
    ensemble, curve = yield from within(0.05, 0.7, as_networks)
    refined = ensemble.network(tail, spread)

    projection, metric = ensemble.projection.astype(float), np.exp(np.log(refined.widths).mean(axis=0))
    solved = yield from within(0.7, 0.9, blending.solved(problem, projection, metric, size.solved_units, recipe.seed))
    judged = solved.rows[folded.folds[solved.rows] < size.members]
    first = blending.Candidate(f"{refined.units} refined units", refined, judged, folded.outputs(ensemble, judged))
    candidates = [candidate.on(problem, judged) for candidate in (first, solved)]
    chosen = yield from within(0.9, 1, blending.choose(problem, candidates, blends=not recipe.units))
    return chosen.network if recipe.units else (yield from within(0.9, 1, blending.thin(problem, chosen, rng))), curve


def _shuffled(dataset: Dataset, repeats: Repeats, row_weights: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The rows in random order, with their weights. Copies become one row with the weight of them all."""
    rows = np.arange(len(dataset))
    if not repeats.natural and len(repeats.sizes) < len(rows):
        _, rows, group = np.unique(
            row_keys(np.c_[repeats.group, dataset.truth]), return_index=True, return_inverse=True
        )
        row_weights = np.bincount(group, row_weights)
    order = rng.permutation(len(rows))
    return rows[order], row_weights[order] / row_weights.mean()


def _scaling(
    dataset: Dataset, rows: Array, row_weights: Array, recipe: Recipe, plan: Plan
) -> Steps[tuple[Scale, Encoder, list[Note], Problem, input_selection.Weighing]]:
    """Weigh the inputs warped and plain, and keep them warped unless plain is clearly better."""
    options, targets = [], dataset.targets()[rows]
    scales: list[Scale] = [recipe.scale] if recipe.scale else ["warped", "standard"]
    for i, scale in enumerate(scales):
        encoder, notes = fit(dataset, scale)
        x = encoder.encode(dataset.values[rows])
        tail = build_tail(plan.tail, encoder)
        tail.check_precision(x)
        problem = Problem.of(plan, tail, dataset.target.task, x, encoder.codes < 0, targets, row_weights)
        weighing = yield from within(
            i / 2, (i + 1) / 2, input_selection.weigh(problem, np.random.default_rng(recipe.seed))
        )
        options.append((scale, encoder, notes, problem, weighing))
        if not encoder.softness.any():
            break
    return min(options, key=lambda option: option[-1].loss - 3 * (option[0] == "warped"))
