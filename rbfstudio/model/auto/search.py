"""The whole search, from examples to a network."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.geometry import row_keys
from rbfstudio.core.network import Network
from rbfstudio.core.refinement import refine
from rbfstudio.core.stream import relay, within
from rbfstudio.data import encoder as encoding
from rbfstudio.data.examples import Examples
from rbfstudio.errors import counted, quoted
from rbfstudio.model.auto import blending, inputs, members
from rbfstudio.model.auto.problem import Problem
from rbfstudio.model.found import Found
from rbfstudio.model.presets import FEWEST_TO_REFINE, Plan
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.stages import by_stages
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array


def search(examples: Examples, recipe: Recipe, plan: Plan, all_weights: Array) -> Steps[Found]:
    """From the first check of the refinement on, a step's value is the best that has been found."""
    rng = np.random.default_rng(recipe.seed)
    rows, row_weights = _distinct(examples, all_weights, rng)
    if len(rows) < FEWEST_TO_REFINE:
        return (yield from by_stages(examples, recipe, replace(plan, tail=recipe.tail or "bias"), all_weights))
    scale, encoder, notes, problem, weighing = yield from within(
        0, 0.08, _scaling(examples, rows, row_weights, recipe, plan)
    )
    weighing = yield from within(0.08, 0.15, inputs.settle(problem, weighing, rng))
    if (dimensions := int((weighing.relevance > 0).sum())) > max(inputs.MOST_DIMENSIONS, len(rows) / 3):
        # Directions found in so few rows fit those rows alone: round units on the inputs themselves do better.
        units, tail = recipe.units or min(len(rows), 500), recipe.tail or "bias"
        round_units = replace(plan, scale=scale, units=units, per_class=False, tail=tail)
        return (yield from within(0.15, 1, by_stages(examples, recipe, round_units, all_weights)))
    kept = {encoder.fields[source] for source in encoder.sources[weighing.relevance > 0]}
    if dropped := [field.name for field in encoder.used if field not in kept]:
        notes.append(f"No help was found in {quoted(dropped)}, so the units ignore {'them' if dropped[1:] else 'it'}.")
    yield Step(caption=f"Weighed the inputs, and kept {counted(len(kept), 'column')}", progress=0.15, stage="inputs")

    size = members.budget(len(rows), dimensions, problem.targets.shape[1], recipe.effort or 1, recipe.units)
    committee, folded = yield from within(
        0.15, 0.2, members.assemble(problem, inputs.first_projection(problem, weighing.relevance), size, rng)
    )
    spread, sharpness = problem.targets.std(axis=0), 1.0 if problem.classes else None

    x = problem.x * problem.x_size + problem.x_middle

    def found(network: Network, curve: Array) -> Found:
        return Found(problem.restore(replace(network, sharpness=sharpness)), encoder, x, {"scale": scale}, notes, curve)

    def so_far(step: Step) -> Step:
        return replace(step, value=step.value and found(step.value.network(plan.tail, spread), np.empty((0, 3))))

    refining = refine(committee, folded, plan.tail, size.schedule, rng)
    committee, curve = yield from within(0.2, 0.75, relay(refining, so_far))
    refined = committee.network(plan.tail, spread)

    projection, metric = committee.projection.astype(float), np.exp(np.log(refined.widths).mean(axis=0))
    solved = yield from within(0.75, 0.92, blending.solved(problem, projection, metric, size.solved_units, recipe.seed))
    judged = solved.rows[folded.folds[solved.rows] < size.members]
    first = blending.Candidate(f"{refined.units} refined units", refined, judged, folded.outputs(committee, judged))
    candidates = [candidate.on(problem, judged) for candidate in (first, solved)]
    chosen = yield from within(0.92, 1, blending.choose(problem, candidates, blends=not recipe.units))
    return found(
        chosen.network if recipe.units else (yield from within(0.92, 1, blending.thin(problem, chosen, rng))), curve
    )


def _distinct(examples: Examples, row_weights: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """One of each set of identical rows, with the weight of them all, shuffled: no row may vouch for its copy."""
    keys = row_keys(np.c_[examples.values, examples.truth])
    _, rows, group = np.unique(keys, return_index=True, return_inverse=True)
    order, weights = rng.permutation(len(rows)), np.bincount(group, row_weights)
    return rows[order], weights[order] / weights.mean()


def _scaling(
    examples: Examples, rows: Array, row_weights: Array, recipe: Recipe, plan: Plan
) -> Steps[tuple[encoding.Scale, encoding.Encoder, list[str], Problem, inputs.Weighing]]:
    """Weigh the inputs warped and plain, and keep them warped unless plain is clearly better."""
    options, targets = [], examples.targets()[rows]
    scales: list[encoding.Scale] = [recipe.scale] if recipe.scale else ["warped", "standard"]
    for i, scale in enumerate(scales):
        encoder, notes = encoding.fit(examples, scale)
        x = encoder.encode(examples.values[rows])
        problem = Problem.of(plan, examples.target.task, x, encoder.codes < 0, targets, row_weights)
        weighing = yield from within(i / 2, (i + 1) / 2, inputs.weigh(problem, np.random.default_rng(recipe.seed)))
        options.append((scale, encoder, notes, problem, weighing))
        if not encoder.softness.any():
            break
    return min(options, key=lambda option: option[-1].loss - 3 * (option[0] == "warped"))
