"""Whether a model beats guessing, or a linear model, by more than chance. Both are judged on the same rows."""

import numpy as np

from rbfstudio.evaluation import metrics
from rbfstudio.evaluation.score import LinearComparison, Score
from rbfstudio.plugin.types import Array

_CHANCE_STANDARD_ERRORS = 2
"""A difference within so many standard errors may be chance."""

_MAX_CHANCE_SHARE = 0.25
"""A gain over guessing of more than this share of its loss is never put down to chance."""

_DECISIVE_RATIO = 2
"""Nor is this ratio between two squared errors. On few rows, one large miss inflates the standard error too."""

_MIN_GAIN_SHARE, _MIN_GAIN_OF_BASELINE = 0.02, 1e-4
"""Two models tie, however many rows tell them apart, within these shares of the larger loss or of guessing's loss."""

_CHANCE_AUC = 0.5


def beats_guessing(score: Score) -> Array:
    """Return whether the model beats the baseline, for each target. If a class is judged by its AUC, that decides."""
    if find_ranked_class(score) is not None:
        return np.array([_ranks_above_chance(score)])
    return _has_lower_loss_than_guessing(score)


def find_ranked_class(score: Score) -> int | None:
    """Return the class by whose AUC the model should be judged, or None if accuracy tells the story.

    That is a rare class, or the second commonest if the model ranks it well but seldom finds it the likelier.
    """
    if score.rare_class is not None:
        return score.rare_class
    if score.second_class is None or _has_lower_loss_than_guessing(score).all() or not _ranks_above_chance(score):
        return None
    return score.second_class


def compare_with_linear(score: Score, outputs: Array) -> tuple[LinearComparison, ...]:
    """Compare a score with a linear model's `outputs` for the same rows: numbers, or the classes' probabilities."""
    if not np.isfinite(np.square(outputs).sum()):
        return ()
    if (ranked := find_ranked_class(score)) is not None:
        assert score.probabilities is not None
        is_positive = score.truth == ranked
        ours, theirs = (metrics.auc_placements(is_positive, p[:, ranked]) for p in (score.probabilities, outputs))
        gains = ours - theirs
        # This is DeLong's test.
        error = np.sqrt(sum(part.var() / len(part) for part in (gains[is_positive], gains[~is_positive])))
        auc, gain = theirs[is_positive].mean(), gains[is_positive].mean()
        margin = max(_CHANCE_STANDARD_ERRORS * error, _MIN_GAIN_SHARE * (1 - auc))
        outcome = 1 if gain > margin else -1 if -gain > margin and auc > _CHANCE_AUC else 0
        return (LinearComparison("AUC", float(auc), outcome),)

    y_linear = outputs.argmax(axis=1) if score.target.labels else outputs
    ours, theirs, guesses = (metrics.row_losses(score.truth, y) for y in (score.predicted, y_linear, score.guessed))
    gain = (theirs - ours).mean(axis=0)
    larger = np.maximum(ours.mean(axis=0), theirs.mean(axis=0))
    margin = _CHANCE_STANDARD_ERRORS * metrics.standard_error(theirs - ours, score.groups)
    if not score.target.labels:
        margin = np.minimum(margin, larger * (1 - 1 / _DECISIVE_RATIO))
    margin = np.max([margin, _MIN_GAIN_SHARE * larger, _MIN_GAIN_OF_BASELINE * guesses.mean(axis=0)], axis=0)
    # A linear model that is itself no better than guessing is not worth recommending.
    is_clear = (gain > margin) | ((-gain > margin) & (theirs.mean(axis=0) < guesses.mean(axis=0)))
    signs = np.where(is_clear, np.sign(gain), 0).astype(int).tolist()
    if score.target.labels:
        return (LinearComparison("accuracy", metrics.accuracy(score.truth, y_linear), signs[0]),)
    # Any R² below −1 reads the same, and a very low one could not be saved.
    values = np.maximum(np.nan_to_num(metrics.r2(score.truth, y_linear), nan=-1), -1).tolist()
    return tuple(LinearComparison("R²", value, sign) for value, sign in zip(values, signs, strict=True))


def _has_lower_loss_than_guessing(score: Score) -> Array:
    baseline_losses = metrics.row_losses(score.truth, score.guessed)
    gains = baseline_losses - metrics.row_losses(score.truth, score.predicted)
    margin = _CHANCE_STANDARD_ERRORS * metrics.standard_error(gains, score.groups)
    return np.asarray(gains.mean(axis=0) > np.minimum(margin, _MAX_CHANCE_SHARE * baseline_losses.mean(axis=0)))


def _ranks_above_chance(score: Score) -> bool:
    """Test the AUC of the second commonest class against a random order (the Mann-Whitney test)."""
    assert score.second_class is not None
    n_rows, n_positive = len(score.rows), int((score.truth == score.second_class).sum())
    error = np.sqrt((n_rows + 1) / (12 * n_positive * (n_rows - n_positive)))
    return bool(score.second_class_auc > _CHANCE_AUC + _CHANCE_STANDARD_ERRORS * error)
