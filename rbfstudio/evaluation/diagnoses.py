"""Diagnosing common problems of a trained model, such as overfitting, and suggesting a fix for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.errors import quoted
from rbfstudio.evaluation.cross_validation import score_model, train_and_score
from rbfstudio.evaluation.diagnostics import find_leaks, measure_unit_activity
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.criteria import compute_guess_losses, compute_losses
from rbfstudio.evaluation.score.predictions import Criterion
from rbfstudio.evaluation.score.significance import beats_guessing
from rbfstudio.evaluation.score.text import format_headline
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.parameters import format_value
from rbfstudio.plugin.step import Steps
from rbfstudio.training.presets import PRESETS

_VALIDATING_PRESETS = ("auto", "quick", "pnn", "grnn")
"""The presets that choose by validation how closely to fit."""

_KEPT_SETTINGS = ("task", "seed", "effort", "balanced", "costs")
"""The settings that say what the user wants, and so stay when every choice is left to auto."""

_MIN_SAMPLE_ROWS, _SAMPLE_ROWS_PER_UNIT = 2000, 20
"""The sample of rows grows with the network, so that a unit does not look idle only because its rows were left out."""

_MAX_UNCOVERED_SHARE = 0.5
"""The widths are too narrow if a larger share of the rows activates no unit."""

_MIN_VARIATION = 0.05
"""The widths are too wide if a typical unit's activation varies by less than this share."""

_MAX_IDLE_SHARE = 0.2
"""Idle units are reported from this share of all the units."""

_MAX_CANCELLATION = 1e6
"""The weights are ill-conditioned if the terms of an output are this many times its size."""

_OVERFIT_RATIO, _OVERFIT_BASELINE_SHARE = 2, 1 / 3
"""Overfitting is a held-out loss above the training loss both by this ratio and by this share of the baseline's."""


@dataclass(frozen=True)
class Diagnosis:
    """One problem with a model, and how to fix it.

    Attributes
    ----------
    name
        A short code for the problem, such as `overfitting`.
    finding, fix
        What is wrong, and what to do, in words.
    settings
        The settings that the fix changes. None leaves a setting to the preset.
    ignore
        The columns that the fix ignores.
    """

    name: str
    finding: str
    fix: str
    settings: Mapping[str, object] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()

    @property
    def advice(self) -> str:
        """The fix as a sentence, with the settings that it changes."""
        changes = (
            f"{name} unset" if value is None else f"{name}={format_value(value)}"
            for name, value in self.settings.items()
        )
        return f"{self.fix}: {', '.join(changes)}." if self.settings else f"{self.fix}."

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}"


def train_and_diagnose(folds: Folds, recipe: Recipe) -> Steps[tuple[Model, Score, tuple[Diagnosis, ...]]]:
    """Train, score and diagnose a recipe.

    Returns
    -------
    The model trained on all the rows, the recipe's score on `folds`, and the diagnoses, with causes before effects.
    """
    dataset = folds.dataset
    model, score = yield from train_and_score(dataset, recipe, folds)
    n_rows = max(_MIN_SAMPLE_ROWS, _SAMPLE_ROWS_PER_UNIT * model.network.units)
    sample = dataset.take(np.random.default_rng(0).permutation(len(dataset))[:n_rows])
    diagnoses = (
        *_diagnose_outliers(model),
        *_diagnose_inputs(sample),
        *_diagnose_units(model, sample, recipe),
        *_diagnose_score(model, score, sample, recipe),
        *_diagnose_intervals(score),
    )
    return model, score, diagnoses


def _diagnose_outliers(model: Model) -> Iterator[Diagnosis]:
    """Name the rows that training took for mistyped. They still count in the score."""
    for note in model.notes:
        if note.code == "outliers":
            yield Diagnosis("outliers", str(note), "Check for a typing error, which would also worsen the score")


def _diagnose_inputs(sample: Dataset) -> Iterator[Diagnosis]:
    """Check for target leakage."""
    names = find_leaks(sample)
    # If most inputs predict the target on their own, the problem is simply easy.
    if 0 < len(names) <= len(sample.fields) / 2:
        verb = "alone gives" if len(names) == 1 else "each give"
        finding = (
            f"{quoted(names)} {verb} the target away. "
            "If that is not known when a prediction is needed, the score is too good to be true."
        )
        yield Diagnosis("leak", finding, f"Ignore {quoted(names)}", ignore=tuple(names))


def _diagnose_units(model: Model, sample: Dataset, recipe: Recipe) -> Iterator[Diagnosis]:
    """Check for widths that are too narrow or too wide, idle units, and ill-conditioned weights."""
    n_units = model.network.units
    if not n_units:
        return
    usage = measure_unit_activity(model.network, model.encoder.encode(sample.values))
    # Widths that validation chose are not questioned, however they look.
    has_fixed_widths = recipe.widths or recipe.spread or PRESETS[recipe.preset].widths
    width_changes = {}
    if has_fixed_widths and not all(basis.scale_free for basis in model.network.hidden.bases):
        width_changes = _defer_to_validation(recipe, "widths", "spread")
    fix = "Let validation choose the widths"
    if width_changes and usage.uncovered_share > _MAX_UNCOVERED_SHARE:
        finding = f"The widths are too narrow: {usage.uncovered_share:.0%} of the training rows are far from all units."
        yield Diagnosis("narrow", finding, fix, width_changes)
    elif width_changes and usage.variation < _MIN_VARIATION:
        finding = (
            "The widths are too wide: each unit responds almost equally to every row, so it cannot tell them apart."
        )
        yield Diagnosis("wide", finding, fix, width_changes)
    elif usage.n_idle >= _MAX_IDLE_SHARE * n_units:
        finding = (
            f"{usage.n_idle:,} of the {n_units:,} units are idle: no training row is near enough to activate them."
        )
        if recipe.centres or recipe.clustering not in (None, "kmeans"):
            changes = _select_changes(recipe, centres=None, clustering="kmeans")
            yield Diagnosis("idle", finding, "Put the centres among the rows", changes)
        else:
            n_needed = max(n_units - usage.n_idle, len(model.target.outputs))
            yield Diagnosis("idle", finding, "Use fewer units", {"units": n_needed})
    if usage.cancellation > _MAX_CANCELLATION:
        changes = _select_changes(recipe, solver="ridge")
        if changes and _defer_to_validation(recipe, "solver"):
            finding = (
                f"The weights are huge and cancel each other (ill-conditioned): the terms of the sum are "
                f"{usage.cancellation:.0e} times its size, so a small change in the data can upset them."
            )
            yield Diagnosis("ill-conditioned", finding, "Penalise large weights", changes)


def _diagnose_score(model: Model, score: Score, sample: Dataset, recipe: Recipe) -> Iterator[Diagnosis]:
    """Check for overfitting, and for a score that is no better than the baseline."""
    if score.on == "training":
        return
    # Costs can change with no training, so the findings are of the likeliest class, and stay true.
    score = score.with_costs(None) if score.costs else score
    training_score = score_model(model.with_costs(None), sample.values, sample.y_true, sample.rows, sample.weights)
    criterion: Criterion = "accuracy" if model.target.labels else "RMSE"
    held_out_loss, training_loss = (
        np.average(compute_losses(each, criterion), axis=0, weights=each.weights) for each in (score, training_score)
    )
    baseline_loss = np.average(compute_guess_losses(score, criterion), axis=0, weights=score.weights)

    overfits = (
        (held_out_loss > _OVERFIT_RATIO * training_loss)
        & (held_out_loss - training_loss > _OVERFIT_BASELINE_SHARE * baseline_loss)
        & (baseline_loss > 0)
    )
    changes = _defer_to_validation(recipe, "units", "centres", "clustering", "widths", "spread", "solver")
    if changes and overfits.any():
        fit = format_headline(replace(training_score, on="training"), criterion)
        unseen = format_headline(score, criterion)
        finding = f"The network overfits: {fit} on its training rows, but {unseen} on unseen rows."
        yield Diagnosis("overfitting", finding, "Let validation choose how closely to fit", changes)

    if not beats_guessing(score).any():
        finding = f"The network is not clearly better than guessing: {score.headline} ({score.baseline_text})."
        unset = dict.fromkeys(f.name for f in fields(Recipe) if f.name not in _KEPT_SETTINGS)
        if changes := _select_changes(recipe, **(unset | {"preset": "auto"})):
            yield Diagnosis("baseline", finding, "Leave every choice to auto", changes)
        else:
            yield Diagnosis("baseline", finding, "Check the target, and add more rows or more relevant inputs")


def _diagnose_intervals(score: Score) -> Iterator[Diagnosis]:
    """Check for intervals that held clearly less often than they promise."""
    if score.coverage and score.coverage.falls_short.any():
        fix = "Ask for a higher level than you need, or train on more rows like those that were scored"
        yield Diagnosis("intervals", f"The intervals are too narrow. {score.coverage_text}", fix)


def _defer_to_validation(recipe: Recipe, *names: str) -> dict[str, object]:
    """Return the changes that let a validating preset choose these settings. There are none if it already does."""
    preset = recipe.preset if recipe.preset in _VALIDATING_PRESETS else "quick"
    return _select_changes(recipe, preset=preset, **dict.fromkeys(names))


def _select_changes(recipe: Recipe, **settings: object) -> dict[str, object]:
    """Return those of the `settings` that differ from the recipe's."""
    return {name: value for name, value in settings.items() if recipe.settings().get(name) != value}
