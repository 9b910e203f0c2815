"""Scoring several learners on the same folds, for a sweep or a comparison."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.cross_validation import score_held_out
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.predictors import Learner
from rbfstudio.evaluation.score import Score
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.parameters import format_value
from rbfstudio.plugin.step import Step, Steps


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
    """

    varied: str
    scores: dict[Any, Score]
    skipped: tuple[str, ...] = ()

    @property
    def best(self) -> Any:
        """The value with the least error; the first, among equals."""
        return min(self.scores, key=lambda value: _compute_ranking_error(self.scores[value]))

    @property
    def conclusion(self) -> str:
        """The best value, the baseline and any skipped values, as text."""
        text = f"Best: {format_value(self.best)}. For comparison, {self.scores[self.best].baseline_text}."
        return " ".join([text, *self.skipped])

    @property
    def ranks(self) -> dict[Any, int]:
        """Each value's rank, from 1 for the least error, and in that order. Equal errors share a rank."""
        errors = {value: _compute_ranking_error(score) for value, score in self.scores.items()}
        ordered = sorted(errors, key=errors.__getitem__)
        return {value: 1 + sum(error < errors[value] for error in errors.values()) for value in ordered}

    def details(self) -> list[tuple[str, ...]]:
        """Return a table as text: a heading, then each value's score and times."""
        lines = [
            (
                format_value(value),
                score.headline,
                _format_duration(score.training_time),
                _format_duration(score.prediction_time),
            )
            for value, score in self.scores.items()
        ]
        return [(self.varied, "held-out score", "time to train", "time to predict a row"), *lines]

    def summary(self) -> list[dict[str, Any]]:
        """Return each value's metrics and times as plain values that can be written as JSON."""
        return [
            {
                self.varied: value,
                **score.summary(),
                "training_time": score.training_time,
                "prediction_time": score.prediction_time,
            }
            for value, score in self.scores.items()
        ]

    def __repr__(self) -> str:
        return format_columns(self.details())


def run_trials(
    folds: Folds, varied: str, learners: Sequence[tuple[Any, Learner]], optional: Container[Any] = ()
) -> Steps[Trials]:
    """Score each learner in turn, with the plugins as they are now.

    Parameters
    ----------
    varied
        The name of what differs between the learners.
    learners
        Each value, with its learner.
    optional
        The values that are skipped if they fail. Any other failure raises.

    Returns
    -------
    A stream of steps that returns the trials. After each learner, a step holds the trials so far.
    """
    return current_registry().run_pinned(_score_each(folds, varied, learners, optional))


def _score_each(
    folds: Folds, varied: str, learners: Sequence[tuple[Any, Learner]], optional: Container[Any]
) -> Steps[Trials]:
    """Score each learner on the same folds. One that fails is skipped if its value is `optional`."""
    scores: dict[Any, Score] = {}
    skipped = []
    for i, (value, learn) in enumerate(learners):
        name = f"{varied} {format_value(value)}"

        def label_step(step: Step, name: str = name) -> Step:
            return replace(step, caption=f"Trying {name}. {step.caption}")

        progress = (i + 1) / len(learners)
        try:
            scores[value] = yield from scale_progress(
                i / len(learners), progress, map_steps(score_held_out(folds, learn), label_step)
            )
        except StudioError as error:
            if value not in optional:
                raise StudioError(f"Cannot try {name}. {error}") from None
            skipped.append(f"Skipped {name}. {error}")
        if scores:
            yield Step(Trials(varied, dict(scores), tuple(skipped)), progress=progress, stage="score")
    return Trials(varied, scores, tuple(skipped))


def _compute_ranking_error(score: Score) -> float:
    """Reduce a score to one number, where lower is better. Each target's RMSE is relative to its own baseline."""
    if score.target.labels:
        return -score.accuracy
    return float(np.mean(score.rmse / np.maximum(score.baseline, 1e-150)))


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
