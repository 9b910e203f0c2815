"""Scoring several learners on the same folds, for a sweep or a comparison."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.errors import StudioError, listed
from rbfstudio.evaluation.cross_validation import FoldResult, combine_folds, follow_folds, list_fold_tasks
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.parallel.tasks import start_tasks
from rbfstudio.evaluation.predictors import Learner
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.criteria import Estimate
from rbfstudio.evaluation.score.predictions import Criterion
from rbfstudio.evaluation.score.significance import (
    Outcome,
    compare_paired,
    compute_relative_losses,
    estimate_difference,
)
from rbfstudio.evaluation.score.text import format_baseline, format_headline
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.parameters import format_value
from rbfstudio.plugin.step import Step, Steps

T = TypeVar("T")

COMPARED = "model"
"""What a comparison varies. Its first value is the network."""

_OUTCOME_TEXTS: dict[Outcome, str] = {"better": "better", "tie": "no clear difference", "worse": "worse"}

_MAX_LISTED = 7


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """The result of a sweep or a comparison.

    Attributes
    ----------
    varied
        The name of what was varied.
    scores
        The score for each value, in the order in which they were tried.
    skipped
        A sentence for each optional value that could not be scored, with the reason.
    learned
        For each value, what its learner reported of each fold. It is not saved.
    """

    varied: str
    scores: dict[Any, Score]
    skipped: tuple[str, ...] = ()
    learned: dict[Any, list[Any]] = field(default_factory=dict)

    @property
    def criterion(self) -> Criterion:
        """The metric that all the scores go by. In a file from 0.2.0, some have no probabilities and so no AUC."""
        first, *others = {score.criterion for score in self.scores.values()}
        return "accuracy" if others else first

    @cached
    def ranks(self) -> dict[Any, int]:
        """Each value's rank, from 1 for the least error, and in that order. Equal errors share a rank."""
        errors = {
            value: float(np.average(compute_relative_losses(score, self.criterion)[:, 0], weights=score.weights))
            for value, score in self.scores.items()
        }
        ordered = sorted(errors, key=errors.__getitem__)
        return {value: 1 + sum(error < errors[value] for error in errors.values()) for value in ordered}

    @property
    def best(self) -> Any:
        """The value with the least error; the first, among equals. `outcomes` says whether that may be chance."""
        return next(iter(self.ranks))

    @property
    def reference(self) -> Any:
        """The value that the others are judged against: the network in a comparison, and the best in a sweep."""
        return next(iter(self.scores)) if self.varied == COMPARED else self.best

    @cached
    def outcomes(self) -> dict[Any, Outcome]:
        """Whether each other value is clearly better or worse than `reference`, row by row, from best to worst."""
        return self._compare_each(compare_paired)

    @cached
    def differences(self) -> dict[Any, Estimate]:
        """Each other value's `criterion` minus that of `reference`. Together, the intervals hold 95 times in 100."""
        return self._compare_each(estimate_difference)

    @property
    def conclusion(self) -> str:
        """Which differences are clear, then the baseline and any skipped values, as text."""
        finding = self._describe_comparison() if self.varied == COMPARED else self._describe_sweep()
        best = self.scores[self.best]
        baseline = best.baseline_text if best.criterion == self.criterion else format_baseline(best, self.criterion)
        return " ".join([finding, f"For comparison, {baseline}.", *self.skipped]).strip()

    def details(self) -> list[tuple[str, ...]]:
        """Return a table as text: a heading, then each value's score, its outcome and its times."""
        lines = [
            (
                format_value(value),
                score.headline if score.criterion == self.criterion else format_headline(score, self.criterion),
                _OUTCOME_TEXTS[self.outcomes[value]] if value in self.outcomes else "",
                _format_duration(score.training_time),
                _format_duration(score.prediction_time),
            )
            for value, score in self.scores.items()
        ]
        against = "against the network" if self.varied == COMPARED else "against the best"
        return [(self.varied, "held-out score", against, "time to train", "time to predict a row"), *lines]

    def summary(self) -> list[dict[str, Any]]:
        """Return each value's metrics, outcome and times as plain values that can be written as JSON."""
        return [
            {
                self.varied: value,
                **score.summary(),
                "outcome": self.outcomes.get(value),
                "training_time": score.training_time,
                "prediction_time": score.prediction_time,
            }
            for value, score in self.scores.items()
        ]

    def _compare_each(self, compare: Callable[[Score, Score, Criterion, int], T]) -> dict[Any, T]:
        others, reference = [value for value in self.ranks if value != self.reference], self.scores[self.reference]
        # A sweep's best is picked after the fact, so any pair of values could have been the one compared.
        n_comparisons = len(others) if self.varied == COMPARED else math.comb(len(self.scores), 2)
        return {value: compare(self.scores[value], reference, self.criterion, n_comparisons) for value in others}

    def _select(self, outcome: Outcome) -> list[Any]:
        return [value for value, each in self.outcomes.items() if each == outcome]

    def _describe_sweep(self) -> str:
        best, ties = format_value(self.best), self._select("tie")
        if not self.outcomes:
            return f"Best: {best}."
        if not ties:
            return f"Best: {best}, and clearly so."
        others = (
            "any other value" if 1 < len(ties) == len(self.outcomes) else listed(map(format_value, ties), _MAX_LISTED)
        )
        return f"Best: {best}, but with no clear difference from {others}."

    def _describe_comparison(self) -> str:
        better, ties, worse = ([_name_model(name) for name in self._select(each)] for each in _OUTCOME_TEXTS)
        sentences = []
        if better:
            names = listed(better, _MAX_LISTED)
            sentences.append(f"{names[0].upper()}{names[1:]} {'are' if better[1:] else 'is'} better than the network.")
        if ties:
            names = "any other model" if 1 < len(ties) == len(self.outcomes) else listed(ties, _MAX_LISTED)
            sentences.append(f"There is no clear difference between the network and {names}.")
        if worse:
            names = "every other model" if 1 < len(worse) == len(self.outcomes) else listed(worse, _MAX_LISTED)
            sentences.append(f"The network is better than {names}.")
        return " ".join(sentences)

    def __repr__(self) -> str:
        return format_columns(self.details())


def run_trials(
    folds: Folds, earlier: Trials, learners: Sequence[tuple[Any, Learner]], optional: Container[Any], threads: int
) -> Steps[Trials]:
    """Score each learner on the same folds, with the plugins as they are now.

    Parameters
    ----------
    earlier
        The trials to add to, which say what is varied.
    learners
        Each value, with its learner.
    optional
        The values that are skipped if they fail. Any other failure raises.
    threads
        As for `start_tasks`. Each fold of each learner is a task.

    Returns
    -------
    A stream of steps that returns the trials. After each learner, a step holds the trials so far.
    """

    def score_all() -> Steps[Trials]:
        tasks = [task for _, learn in learners for task in list_fold_tasks(folds, learn)]
        trials, n_folds = earlier, folds.n_tested
        with start_tasks(tasks, threads) as streams:
            for i, (value, _) in enumerate(learners):
                steps = _add_trial(trials, folds, value, streams[i * n_folds : (i + 1) * n_folds], value in optional)
                progress = (i + 1) / len(learners)
                trials = yield from scale_progress(i / len(learners), progress, steps)
                if trials.scores:
                    yield Step(trials, progress=progress, stage="score")
        return trials

    return current_registry().run_pinned(score_all())


def _add_trial(
    trials: Trials, folds: Folds, value: Any, streams: Sequence[Steps[FoldResult]], is_optional: bool
) -> Steps[Trials]:
    """Follow one value's folds, and return the trials with its score, or with the reason why it was skipped."""
    name = f"{trials.varied} {format_value(value)}"
    try:
        results = yield from map_steps(
            follow_folds(streams), lambda step: replace(step, caption=f"Trying {name}. {step.caption}")
        )
    except StudioError as error:
        if not is_optional:
            raise StudioError(f"Cannot try {name}. {error}") from None
        return replace(trials, skipped=(*trials.skipped, f"Skipped {name}. {error}"))
    return replace(
        trials,
        scores=trials.scores | {value: combine_folds(folds, results)},
        learned=trials.learned | {value: [each.learned for each in results]},
    )


def _name_model(label: str) -> str:
    """Name a model in a sentence, as "the random forest" or "gradient boosting", without the note on its rows."""
    name = str(label).partition(" (")[0]
    return name if name.endswith(("regression", "boosting")) else f"the {name}"


def _format_duration(seconds: float) -> str:
    """Write a duration to two digits, in s, ms or µs."""
    if seconds >= 1:
        amount, unit = seconds, "s"
    elif seconds >= 1e-3:
        amount, unit = seconds / 1e-3, "ms"
    else:
        amount, unit = seconds / 1e-6, "µs"
    rounded = float(f"{amount:.2g}")
    return f"{rounded:g} {unit}"


def format_columns(rows: Sequence[Sequence[object]], indent: str = "") -> str:
    """Format rows of cells as text in left-aligned columns."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = ("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(indent + line.rstrip() for line in lines)
