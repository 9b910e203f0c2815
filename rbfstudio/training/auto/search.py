"""The entry point of the `auto` preset, which runs its stages in order from a dataset to a network."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import hash_rows
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.side_by_side import run_side_by_side
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.input_codes import LEVEL_SCORE
from rbfstudio.data.level_scores import encode_cross_fitted
from rbfstudio.data.notes import Note
from rbfstudio.data.scaling import fit_encoder
from rbfstudio.errors import counted, listed, quoted
from rbfstudio.model.recipe import MAX_UNITS, Recipe
from rbfstudio.model.records import build_tail
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import assembly, kriging, outliers, placement, portfolio, stacking, target_scale
from rbfstudio.training.auto.distillation import distil
from rbfstudio.training.auto.input_selection import narrow_for_pilot, select_inputs
from rbfstudio.training.auto.intervals import Validation, fit_auto_intervals, validate
from rbfstudio.training.auto.problem import Problem
from rbfstudio.training.intervals.limits import find_limits
from rbfstudio.training.presets import Plan
from rbfstudio.training.repeats import Repeats
from rbfstudio.training.training_result import TrainingResult

MAX_ROWS = 500_000
"""Larger tables are sampled. At an effort of 1, gradient descent makes only about four passes over this many rows."""

_MAX_SEPARATE_TARGETS = 12
"""Up to this many numeric targets each get a search of their own. More share one, or the wait would be too long."""
_MAX_LISTED_ROWS = 10


@dataclass(frozen=True, eq=False)
class _Outcome:
    """The search's result for one problem, and the indices of the rows whose target it took for mistyped."""

    problem: Problem
    network: Network
    curve: Array
    mistyped: Array
    validation: Validation | None


def search_network(dataset: Dataset, recipe: Recipe, plan: Plan, row_weights: Array) -> Steps[TrainingResult]:
    """Train a network with the `auto` preset. Where a step has a value, it is the best result so far."""
    notes = []
    sample = dataset.sample_indices(round(MAX_ROWS * max(1, recipe.effort or 1)), recipe.seed)
    if sample is not None:
        text = f"The network learned from a random {len(sample):,} of the {len(dataset):,} rows."
        notes.append(Note("sampled-rows", f"{text} Raise the effort to use more."))
        dataset, row_weights = dataset.take(sample), row_weights[sample]

    is_usable = row_weights > 0
    for name, rows in outliers.find_mistyped_inputs(dataset).items():
        notes.append(_note_mistyped(name, dataset.rows[rows], "the other rows' values"))
        is_usable[rows] = False
    rng = np.random.default_rng(recipe.seed)
    dataset, row_weights = _merge_duplicates_and_shuffle(dataset.take(is_usable), row_weights[is_usable], rng)

    y, is_classification = dataset.to_target_matrix(), bool(dataset.target.labels)

    def encode(scored: Array) -> tuple[Problem, list[Note]]:
        """Encode the rows, with the levels of a large category scored by their means of `scored`."""
        encoder, notes = fit_encoder(dataset, plan.scale, derive=True, targets=scored)
        x = encode_cross_fitted(encoder, dataset, rng, scored)
        return Problem(recipe, plan, encoder, is_classification, x, y, row_weights, _find_varying(encoder, x)), notes

    whole, encoder_notes = encode(y if is_classification else outliers.winsorise(y))
    if whole.encoder.level_scores and not is_classification and y.shape[1] <= _MAX_SEPARATE_TARGETS:
        whole, encoder_notes = encode(np.hstack([_remove_other_effects(replace(whole, y=c[:, None])) for c in y.T]))
    encoder, x = whole.encoder, whole.x
    build_tail(plan.tail, encoder).check_precision(x)
    is_separate = not (is_classification or recipe.units) and y.shape[1] <= _MAX_SEPARATE_TARGETS
    problems = [replace(whole, y=column[:, None]) for column in y.T] if is_separate else [whole]

    # Until a target's turn comes, it is predicted by its mean.
    parts = [(problem, _build_constant_network(problem)) for problem in problems]
    notes += encoder_notes

    def make_result() -> TrainingResult:
        return TrainingResult(assembly.assemble(parts), encoder, x, {"scale": plan.scale}, notes)

    def attach_result(step: Step) -> Step:
        if step.value is None:
            return step
        parts[i] = step.value
        return replace(step, value=make_result())

    curves, validations = [], []
    for i, problem in enumerate(problems):
        steps = map_steps(_search_problem(problem, MAX_UNITS // len(problems)), attach_result)
        outcome = yield from scale_progress(i / len(problems), (i + 1) / len(problems), steps)
        parts[i] = outcome.problem, outcome.network
        curves.append(outcome.curve)
        if outcome.validation:
            validations.append(outcome.validation)
        if len(outcome.mistyped):
            rows = np.sort(dataset.rows[outcome.mistyped])
            notes.append(_note_mistyped(dataset.target.names[i], rows, "what the other rows predict"))
    result = make_result()
    notes += _note_ignored_columns(encoder, result.network)
    intervals = fit_auto_intervals(result.network, validations, find_limits(dataset.target, y)) if validations else None
    return replace(result, curve=max(curves, key=len), intervals=intervals)


def _search_problem(problem: Problem, max_units: int) -> Steps[_Outcome]:
    """Find the network for one problem. A step's value is the problem as it now stands, with its best network."""
    yield Step(caption="Looking for mistyped rows", stage="inputs")
    mistyped = outliers.find_mistyped_targets(problem)
    if len(mistyped):
        problem = problem.take(np.delete(np.arange(len(problem)), mistyped))
        problem = replace(problem, inputs=_find_varying(problem.encoder, problem.x))
    problem, smooth = yield from scale_progress(0, 0.2, _prepare(problem))

    def attach_problem(step: Step) -> Step:
        if step.value is None:
            return step
        network = step.value if step.stage == "choice" else _move_off_rows(problem, step.value)
        return replace(step, value=(problem, network))

    training = map_steps(portfolio.train_candidates(problem, smooth), attach_problem)
    candidates = yield from scale_progress(0.2, 0.8, training)
    blend = stacking.stack(problem, candidates)
    terms = (f"{share:.2f} × {each.name}" for share, each in zip(blend.shares, blend.candidates, strict=True))
    caption = f"Weighed {counted(len(candidates), 'model')} on rows that they did not learn from"
    yield Step(None, caption, 0.8, formula=f"o = {' + '.join(terms)}", stage="choice")
    distilled = yield from scale_progress(0.8, 1, map_steps(distil(problem, blend, max_units), attach_problem))
    curve = max((each.curve for each in candidates), key=len)
    validation = None if problem.is_classification else validate(problem, blend, distilled, smooth, len(curve) > 0)
    return _Outcome(problem, distilled.network, curve, mistyped, validation)


def _prepare(problem: Problem) -> Steps[tuple[Problem, kriging.Fit | None]]:
    """Choose the inputs and the target's scale. For an experiment, that takes fitting its smooth process."""
    problem = yield from select_inputs(problem)
    is_design = portfolio.is_design(problem)
    scales = target_scale.list_scales(problem, is_design)
    if is_design:
        fits = yield from run_side_by_side([kriging.fit_smooth(scale, is_thorough=True) for scale in scales])
        best = target_scale.choose_scale(*fits) if len(fits) > 1 else fits[0]
        return best.problem, best
    if len(scales) == 1:
        return scales[0], None
    yield Step(caption="Trying a logarithmic scale", stage="inputs")
    best = target_scale.choose_scale(*(kriging.fit_pilot(narrow_for_pilot(scale)) for scale in scales))
    return replace(problem, link=best.problem.link), None


def _merge_duplicates_and_shuffle(
    dataset: Dataset, row_weights: Array, rng: np.random.Generator
) -> tuple[Dataset, Array]:
    """Return the rows in random order, and their weights with a mean of 1.

    Exact duplicates become one row with their total weight, unless they are repeated observations.
    """
    repeats, rows = Repeats.from_dataset(dataset), np.arange(len(dataset))
    if not repeats.are_observations and len(repeats.sizes) < len(rows):
        keys = hash_rows(np.c_[repeats.group, dataset.y_true])
        _, rows, merged_into = np.unique(keys, return_index=True, return_inverse=True)
        row_weights = np.bincount(merged_into, row_weights)
    order = rng.permutation(len(rows))
    return dataset.take(rows[order]), row_weights[order] / row_weights.mean()


def _remove_other_effects(problem: Problem) -> Array:
    """Return the targets less a pilot's effects of all but the scored categories (one round of backfitting).

    A level's mean of these is far more precise than its mean target.
    """
    encoder = problem.encoder
    scale = target_scale.list_scales(replace(problem, y=outliers.winsorise(problem.y)), is_design=False)[-1]
    pilot = kriging.fit_pilot(narrow_for_pilot(scale))
    is_scored = np.isin(encoder.sources, encoder.sources[encoder.codes == LEVEL_SCORE])
    effects = pilot.predict(pilot.condition(), np.where(is_scored, problem.typical, problem.x))
    return outliers.winsorise(scale.standardise(problem.y) - effects, share=0.005)


def _find_varying(encoder: Encoder, x: Array) -> Array:
    """Return the indices of the inputs that vary. A derived one must do so by more than rounding."""
    return np.flatnonzero(np.ptp(x, axis=0) > np.where(encoder.is_number, 0, 1e-6))


def _build_constant_network(problem: Problem) -> Network:
    return problem.build_network([problem.make_empty_group()], problem.mean_target[None])


def _move_off_rows(problem: Problem, network: Network) -> Network:
    """Move a checkpoint's centres off the rows, since Stop would make it the model."""
    (group,) = network.hidden.groups
    centres = placement.move_off_rows(group.centres, problem.distinct, problem.make_rng())
    return replace(network, hidden=HiddenLayer((replace(group, centres=centres),)))


def _note_mistyped(column: str, rows: Array, expected: str) -> Note:
    """Write the note that names rows, by their indices in the table, whose value in `column` looks mistyped."""
    numbers = [f"{row + 1:,}" for row in rows[:_MAX_LISTED_ROWS]]
    if len(rows) > _MAX_LISTED_ROWS:
        numbers.append(f"{len(rows) - _MAX_LISTED_ROWS:,} more")
    subject, pronoun = ("rows", "them") if len(rows) > 1 else ("row", "it")
    text = f"In {subject} {listed(numbers)}, '{column}' is far from {expected}, so training left {pronoun} out."
    return Note("outliers", text, column=column, rows=rows)


def _note_ignored_columns(encoder: Encoder, network: Network) -> Iterator[Note]:
    """Yield a note that names the columns whose inputs were all dropped, if there are any."""
    used = set(encoder.sources[assembly.find_used_inputs(network)].tolist())
    if dropped := [encoder.fields[i].name for i in np.unique(encoder.sources) if i not in used]:
        pronoun = "them" if len(dropped) > 1 else "it"
        yield Note(
            "dropped-inputs", f"{quoted(dropped)} did not improve the predictions, so the network ignores {pronoun}."
        )
