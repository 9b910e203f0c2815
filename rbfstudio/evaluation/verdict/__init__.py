"""The verdict on a model, in three or four plain sentences. The window, the command line and the report all show it.

It quotes no cell of the table, so it can be saved with a model and put into a report.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rbfstudio.errors import listed
from rbfstudio.evaluation.diagnoses import Diagnosis
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.significance import beats_guessing
from rbfstudio.evaluation.verdict import quality
from rbfstudio.evaluation.verdict.cautions import Caution, list_cautions

_MAX_DRIVERS, _MIN_SHARE_OF_FIRST = 3, 0.1
"""So many inputs are named at most, each with at least this share of the first one's importance."""

_MIN_NAMED_SHARE = 0.5
"""If the named inputs have less of the total importance than this, the verdict says that others count too."""

_EDITED = "It was edited by hand, so it has no held-out score: train again to learn how well it predicts new rows."


@dataclass(frozen=True)
class Verdict:
    """Whether a model can be trusted, in plain text. A sentence is empty if there is nothing to say.

    Attributes
    ----------
    brief
        The main figure in a few words, for a status bar or a list.
    quality
        How well it predicts rows that it has not seen. This is never empty.
    comparison
        How that compares with guessing, and with a linear model.
    drivers
        The inputs that matter most.
    caution
        What most to beware of.
    grade
        "caution" if that is serious or a linear model does better, "poor" if the model is no better than guessing,
        and "unknown" if it has no score on unseen rows.
    """

    brief: str
    quality: str
    comparison: str = ""
    drivers: str = ""
    caution: str = ""
    grade: Literal["good", "caution", "poor", "unknown"] = "unknown"

    @property
    def sentences(self) -> tuple[str, ...]:
        """The sentences that are not empty, in order."""
        return tuple(filter(None, (self.quality, self.comparison, self.drivers, self.caution)))

    def __str__(self) -> str:
        return " ".join(self.sentences)


def make_verdict(
    score: Score | None, diagnoses: Sequence[Diagnosis] = (), *, edited: bool = False, stopped: bool = False
) -> Verdict:
    """Put a score into plain words.

    Parameters
    ----------
    score
        The model's score, if it has one.
    diagnoses
        The problems that were found in training.
    edited
        Whether the network was edited by hand. Only a score on the training rows then counts.
    stopped
        Whether training was stopped before there was a score.

    Returns
    -------
    Verdict
        The sentences, which `str` joins.
    """
    if score and score.on == "training":
        caution = (
            _EDITED if edited else "There are too few different rows to hold any out, so it is untested on new ones."
        )
        brief = quality.describe_briefly(score) + (", edited by hand" if edited else "")
        return Verdict(brief, quality.describe_fit(score), caution=caution)
    if edited:
        return Verdict("Edited by hand, not scored", _EDITED)
    if score is None and stopped:
        caution = "Train again, and let it finish, to learn how well it predicts."
        return Verdict(
            "Stopped early, not scored", "Training was stopped before this network was scored.", caution=caution
        )
    if score is None:
        return Verdict("Not scored", "This network has no held-out score, so nothing says how well it predicts.")

    caution, is_serious = next(list_cautions(score, diagnoses), Caution("", False))
    brief, sentences = (
        quality.describe_briefly(score),
        (quality.describe_quality(score), quality.describe_comparison(score)),
    )
    is_serious |= any(comparison.outcome < 0 for comparison in score.linear)
    if not beats_guessing(score).any():
        return Verdict(f"{brief}: no better than guessing", *sentences, caution=caution, grade="poor")
    return Verdict(brief, *sentences, _describe_drivers(score), caution, "caution" if is_serious else "good")


def _describe_drivers(score: Score) -> str:
    """Name the inputs that matter most, unless there is only one input."""
    shares = score.importance_shares
    largest = max(shares.values(), default=0)
    if len(shares) < 2 or not largest:
        return ""
    names = [name for name, share in shares.items() if share >= _MIN_SHARE_OF_FIRST * largest][:_MAX_DRIVERS]
    if sum(shares[name] for name in names) < _MIN_NAMED_SHARE:
        return f"Many inputs count, led by {listed(names)}."
    if len(names) == 1:
        return f"The input that matters most, by far, is {names[0]}."
    if len(names) == len(shares):
        return f"{'Both' if len(names) == 2 else 'All three'} inputs matter, {names[0]} most."
    return f"The inputs that matter most are {listed(names)}."
