"""What looks wrong with a trained model, in plain words, and what to do about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.fields import figure
from rbfstudio.errors import quoted
from rbfstudio.evaluation.cross_validation import score_of, scored_training
from rbfstudio.evaluation.diagnostics import activity, leaks
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.metrics import standard_error
from rbfstudio.evaluation.score import Score, losses
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.parameters import write
from rbfstudio.plugin.step import Steps
from rbfstudio.training.presets import PRESETS

_VALIDATING = ("auto", "quick", "pnn", "grnn")
"""The presets that choose by validation how closely to fit."""


@dataclass(frozen=True)
class Diagnosis:
    """The `fix` is to change these `settings`, where None leaves one to the preset, and to `ignore` these columns."""

    name: str
    finding: str
    fix: str
    settings: Mapping[str, object] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()

    @property
    def advice(self) -> str:
        changes = (
            f"{name} unset" if value is None else f"{name}={write(value)}" for name, value in self.settings.items()
        )
        return f"{self.fix}: {', '.join(changes)}." if self.settings else f"{self.fix}."

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}"


def diagnosed_training(folds: Folds, asked: Recipe) -> Steps[tuple[Model, Score, tuple[Diagnosis, ...]]]:
    """The model from all the rows, its recipe's score, and the diagnoses, with causes before their effects."""
    dataset = folds.dataset
    model, score = yield from scored_training(dataset, asked, folds)
    rows = max(2000, 20 * model.network.units)
    sample = dataset.take(np.random.default_rng(0).permutation(len(dataset))[:rows])
    return (
        model,
        score,
        (*_of_inputs(sample), *_of_units(model, sample, asked), *_of_score(model, score, sample, asked)),
    )


def _of_inputs(sample: Dataset) -> Iterator[Diagnosis]:
    # Where most inputs would do, the problem is simply easy.
    if 0 < len(names := leaks(sample)) <= len(sample.fields) / 2:
        finding = (
            f"{quoted(names)} {'alone gives' if len(names) == 1 else 'each give'} the target away. "
            "If that is not known when a prediction is needed, the score is too good to be true."
        )
        yield Diagnosis("leak", finding, f"Ignore {quoted(names)}", ignore=tuple(names))


def _of_units(model: Model, sample: Dataset, asked: Recipe) -> Iterator[Diagnosis]:
    if not (units := model.network.units):
        return
    found = activity(model.network, model.encoder.encode(sample.values))
    # Widths that validation chose have earned their place, however they look.
    ruled = asked.widths or asked.spread or PRESETS[asked.preset].widths
    searched = _validated(asked, "widths", "spread") if ruled and not model.network.hidden.basis.scale_free else {}
    fix = "Let validation choose the widths"
    if searched and found.unreached > 0.5:
        finding = f"The widths are too narrow: {found.unreached:.0%} of the rows lie beyond the reach of the units."
        yield Diagnosis("narrow", finding, fix, searched)
    elif searched and found.variation < 0.05:
        finding = "The widths are too wide: each unit answers almost the same to every row."
        yield Diagnosis("wide", finding, fix, searched)
    elif found.idle >= 0.2 * units:
        finding = f"{found.idle:,} of the {units:,} units are idle: no training row comes near enough to wake them."
        if asked.centres or asked.clustering not in (None, "kmeans"):
            yield Diagnosis(
                "idle", finding, "Put the centres among the rows", _changes(asked, centres=None, clustering="kmeans")
            )
        else:
            yield Diagnosis(
                "idle", finding, "Use fewer units", {"units": max(units - found.idle, len(model.target.outputs))}
            )
    if found.cancellation > 1e6 and (penalised := _changes(asked, solver="ridge")) and _validated(asked, "solver"):
        finding = (
            f"The weights are ill-conditioned: terms {found.cancellation:.0e} times the size of the output cancel "
            "each other, so a small change in the rows can change them wildly."
        )
        yield Diagnosis("ill-conditioned", finding, "Penalise large weights", penalised)


def _of_score(model: Model, score: Score, sample: Dataset, asked: Recipe) -> Iterator[Diagnosis]:
    if score.on == "training":
        return
    held, guessed = losses(score.predicted, score.truth), losses(score.guessed, score.truth)
    error, baseline, trained = (
        held.mean(axis=0),
        guessed.mean(axis=0),
        score_of(model, sample.values, sample.truth, sample.rows),
    )
    fitted = losses(trained.predicted, trained.truth).mean(axis=0)
    restrained = _validated(asked, "units", "centres", "clustering", "widths", "spread", "solver")
    if restrained and ((error > 2 * fitted) & (error - fitted > baseline / 3) & (baseline > 0)).any():
        own = (
            f"{trained.accuracy:.1%} correct"
            if model.target.labels
            else f"RMSE {', '.join(map(figure, np.ravel(trained.rmse)))}"
        )
        finding = f"The network overfits: {own} on the rows that it learned from, but {score.headline} on others."
        yield Diagnosis("overfitting", finding, "Let validation choose how closely to fit", restrained)
    doubt = np.minimum(2 * standard_error(guessed - held, score.groups), 0.25 * baseline)
    if (baseline - error <= doubt).all():
        finding = f"The network is no better than the baseline, beyond chance: {score.headline} ({score.comparison})."
        unset = dict.fromkeys(f.name for f in fields(Recipe) if f.name not in ("task", "seed", "effort", "balanced"))
        if reset := _changes(asked, **(unset | {"preset": "auto"})):
            yield Diagnosis("baseline", finding, "Leave every choice to auto", reset)
        else:
            yield Diagnosis("baseline", finding, "Check the target, and add rows or inputs that bear on it")


def _validated(asked: Recipe, *names: str) -> dict[str, object]:
    """The changes that leave `names` to a preset that validates; none if they already are."""
    return _changes(asked, preset=asked.preset if asked.preset in _VALIDATING else "quick", **dict.fromkeys(names))


def _changes(asked: Recipe, **settings: object) -> dict[str, object]:
    return {name: value for name, value in settings.items() if asked.settings().get(name) != value}
