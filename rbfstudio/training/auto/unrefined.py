"""The fallback of the `auto` preset, for data on which gradient descent would only fit noise."""

from dataclasses import replace

from rbfstudio.core.calibration import fit_discriminant, fit_sharpness
from rbfstudio.core.stream import scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.notes import Note
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan
from rbfstudio.training.stages import train_in_stages
from rbfstudio.training.training_result import TrainingResult

_MAX_COLUMNS_FOR_LINEAR_TAIL = 2000
"""A linear tail adds a term for each input to the solver's matrix, so it is not tried on wider tables."""
_MIN_LDA_ROWS_PER_CLASS = 10
"""Discriminant analysis is tried only with this many leave-one-out rows for each class, on average."""
_MAX_LDA_ERROR_RATIO = 0.75
"""Discriminant analysis is kept only if its errors, plus one for each class, are at most this share of those before."""


def train_unrefined(
    dataset: Dataset, recipe: Recipe, plan: Plan, row_weights: Array, reason: str
) -> Steps[TrainingResult]:
    """Train in stages with and without a linear tail, and return the result with the lower validation error.

    `reason` completes the note that tells the user why no gradient steps were taken.
    """
    tails: list[Tail]
    if recipe.tail:
        tails = [recipe.tail]
    elif len(dataset.fields) <= _MAX_COLUMNS_FOR_LINEAR_TAIL:
        tails = ["bias", "linear"]
    else:
        tails = ["bias"]
    results = []
    for i, tail in enumerate(tails):
        trial_plan = replace(plan, tail=tail, per_class=bool(recipe.per_class))
        steps = train_in_stages(dataset, recipe, trial_plan, row_weights)
        result = yield from scale_progress(i / len(tails), (i + 1) / len(tails), steps)
        results.append(result)
    best = min(results, key=lambda result: result.error or 0)
    best = _correct_class_masking(best, dataset, row_weights)
    return replace(best, notes=[*best.notes, Note("not-refined", f"No gradient steps were taken, as {reason}.")])


def _correct_class_masking(result: TrainingResult, dataset: Dataset, row_weights: Array) -> TrainingResult:
    """Apply linear discriminant analysis (LDA) to the outputs, if that clearly lowers the leave-one-out error.

    With three or more classes, least squares can mask a class that lies between two others: its output is never the
    largest. LDA is linear, so it is folded into the network's coefficients.
    """
    network, n_classes = result.network, len(dataset.target.labels)
    if n_classes < 3 or not network.tail.has_bias or not result.left_out:
        return result
    rows, outputs = result.left_out
    if len(rows) < _MIN_LDA_ROWS_PER_CLASS * n_classes:
        return result

    validation, weights = dataset.take(rows), row_weights[rows]
    mixing, offsets = fit_discriminant(outputs, validation.to_target_matrix(), weights)
    logits = outputs @ mixing + offsets
    errors_before = weights @ (outputs.argmax(axis=1) != validation.y_true)
    errors_after = weights @ (logits.argmax(axis=1) != validation.y_true)
    if errors_after + n_classes > _MAX_LDA_ERROR_RATIO * errors_before:
        return result

    coefficients = network.tail.add_to_bias(network.coefficients @ mixing, offsets)
    network = replace(
        network, coefficients=coefficients, sharpness=fit_sharpness(logits, validation.to_target_matrix(), weights)
    )
    note = Note(
        "discriminant",
        "The outputs were adjusted by linear discriminant analysis, because least squares alone overlooked a class.",
    )
    return replace(result, network=network, settings={**result.settings, "solver": None}, notes=[*result.notes, note])
