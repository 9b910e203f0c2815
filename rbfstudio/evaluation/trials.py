"""Several ways of learning, scored on the same folds: what a sweep or a comparison gives."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rbfstudio.core.stream import relay, within
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.cross_validation import Learner, held_out
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.score import Score
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.parameters import write
from rbfstudio.plugin.step import Step, Steps


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """`scores` has the score for each value of what was `varied`, in the order in which they were tried."""

    varied: str
    scores: dict[Any, Score]

    @property
    def best(self) -> Any:
        """The value with the least error; the first, among equals."""
        return min(self.scores, key=lambda value: _error(self.scores[value]))

    @property
    def conclusion(self) -> str:
        return f"Best: {write(self.best)}. Baseline, {self.scores[self.best].comparison}."

    @property
    def places(self) -> dict[Any, int]:
        """Each value's place, from 1 for the least error, and in that order. Equals share a place."""
        errors = {value: _error(score) for value, score in self.scores.items()}
        ordered = sorted(errors, key=errors.__getitem__)
        return {value: 1 + sum(error < errors[value] for error in errors.values()) for value in ordered}

    def details(self) -> list[tuple[str, ...]]:
        lines = [
            (write(value), s.headline, _duration(s.training_time), _duration(s.prediction_time))
            for value, s in self.scores.items()
        ]
        return [(self.varied, "score", "training", "predicting a row"), *lines]

    def summary(self) -> list[dict[str, Any]]:
        return [
            {self.varied: value, **s.summary(), "training_time": s.training_time, "prediction_time": s.prediction_time}
            for value, s in self.scores.items()
        ]

    def __repr__(self) -> str:
        return in_columns(self.details())


def trying(
    folds: Folds, varied: str, learners: Sequence[tuple[Any, Learner]], optional: Container[Any] = ()
) -> Steps[Trials]:
    """Score each learner in turn. After each, a step's value is the trials so far.

    An `optional` value that cannot be tried is left out. All use the plugins as they are now.
    """
    return current_registry().keep(_in_turn(folds, varied, learners, optional))


def _in_turn(
    folds: Folds, varied: str, learners: Sequence[tuple[Any, Learner]], optional: Container[Any]
) -> Steps[Trials]:
    scores: dict[Any, Score] = {}
    for i, (value, learn) in enumerate(learners):
        name = f"{varied} {write(value)}"

        def as_trial(step: Step, name: str = name) -> Step:
            return replace(step, caption=f"Trying {name}. {step.caption}")

        done = (i + 1) / len(learners)
        try:
            scores[value] = yield from within(i / len(learners), done, relay(held_out(folds, learn), as_trial))
        except StudioError as error:
            if value in optional:
                continue
            raise StudioError(f"Cannot try {name}. {error}") from None
        yield Step(Trials(varied, dict(scores)), progress=done, stage="score")
    return Trials(varied, scores)


def _error(score: Score) -> float:
    """Several targets count alike, each against its own baseline."""
    return -score.accuracy if score.target.labels else float(np.mean(score.rmse / np.maximum(score.baseline, 1e-150)))


def _duration(seconds: float) -> str:
    size, unit = next((pair for pair in ((1, "s"), (1e-3, "ms")) if seconds >= pair[0]), (1e-6, "µs"))
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"


def in_columns(rows: Sequence[Sequence[object]], indent: str = "") -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = ("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(indent + line.rstrip() for line in lines)
