"""What `auto` does where gradient steps would only learn noise."""

from dataclasses import replace

from rbfstudio.core.calibration import calibrate, discriminant
from rbfstudio.core.stream import within
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.notes import Note
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan
from rbfstudio.training.stages import by_stages
from rbfstudio.training.training_result import Found


def unrefined(dataset: Dataset, recipe: Recipe, plan: Plan, row_weights: Array, why: str) -> Steps[Found]:
    """By stages, with a linear tail or without, whichever the solver expects to do better."""
    tails: list[Tail] = (
        [recipe.tail] if recipe.tail else ["bias", "linear"] if len(dataset.fields) <= 2000 else ["bias"]
    )
    options = []
    for i, tail in enumerate(tails):
        steps = by_stages(dataset, recipe, replace(plan, tail=tail, per_class=bool(recipe.per_class)), row_weights)
        options.append((yield from within(i / len(tails), (i + 1) / len(tails), steps)))
    best = _unmasked(min(options, key=lambda found: found.error or 0), dataset, row_weights)
    return replace(best, notes=[*best.notes, Note("not-refined", f"No gradient steps were taken, as {why}.")])


def _unmasked(found: Found, dataset: Dataset, row_weights: Array) -> Found:
    """With its outputs remixed, if that clearly puts more of the rows that were left out in their classes."""
    network, classes = found.network, len(dataset.target.labels)
    if classes < 3 or not network.tail.has_bias or not found.left_out or len(found.left_out[0]) < 10 * classes:
        return found
    rows, outputs = found.left_out
    some, weights = dataset.take(rows), row_weights[rows]
    mixing, offsets = discriminant(outputs, some.targets(), weights)
    logits = outputs @ mixing + offsets
    before, after = (weights @ (each.argmax(axis=1) != some.truth) for each in (outputs, logits))
    if after + classes > 0.75 * before:
        return found
    coefficients = network.tail.add_to_bias(network.coefficients @ mixing, offsets)
    network = replace(network, coefficients=coefficients, sharpness=calibrate(logits, some.targets(), weights))
    note = Note(
        "discriminant", "The outputs were remixed by discriminant analysis, since least squares was masking a class."
    )
    return replace(found, network=network, chosen={**found.chosen, "solver": None}, notes=[*found.notes, note])
