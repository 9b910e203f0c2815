"""Whether one model beats another, or guessing, by more than chance. All are judged by one test, on the same rows."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from rbfstudio.evaluation import metrics
from rbfstudio.evaluation.score.criteria import Estimate, compute_guess_losses, compute_losses
from rbfstudio.evaluation.score.predictions import Criterion, Predictions
from rbfstudio.model.decisions import choose_classes
from rbfstudio.plugin.types import Array

Outcome = Literal["better", "tie", "worse"]

_SIGNIFICANCE = 0.05
"""Equal models are told apart about this often, however many comparisons are made at once (Bonferroni)."""

_RATIO_FOR_RANKS, _SHARE_FOR_RANKS = 2, 0.5
"""Ranks are tested if two mean squared errors differ by this ratio. As a second try, they get this share of that."""

_MAX_CHANCE_SHARE = 0.25
"""A gain over guessing of more than this share of its loss is never put down to chance."""

_DECISIVE_RATIO = 4
"""Nor, in a verdict, is this ratio between two squared errors: "about as well" cannot mean twice the RMSE."""

_MIN_GAIN_SHARE, _MIN_GAIN_OF_BASELINE = 0.02, 1e-12
"""Two models tie, however many rows tell them apart, within these shares of the larger loss or of guessing's loss."""

_MIN_GAIN_OVER_GUESSING = 0.02
"""A linear model is worth recommending only if it takes at least this share off guessing's loss."""

_MIN_GAIN_OVER_LINEAR = 1e-4
"""A linear model also does about as well within this share of guessing's loss, since both R² then read the same."""

_HUGE_LOSS = 1e150
"""A loss that overflowed counts as this."""

_CHANCE_AUC, _CHANCE_STANDARD_ERRORS = 0.5, 2
"""An AUC within so many standard errors of that of a random order may be chance."""


class LinearComparison(NamedTuple):
    """A linear model's `value` of a `metric` on the same rows, and whether the network did better (1) or worse (−1).

    The `outcome` is 0 if the difference is small, or may be chance.
    """

    metric: Literal["R²", "accuracy", "AUC", "cost"]
    value: float
    outcome: int


def compare_paired(
    score: Predictions, other: Predictions, criterion: Criterion | None = None, n_comparisons: int = 1
) -> Outcome:
    """Say whether `score` is clearly better or worse than `other`, which must be of the same rows.

    Parameters
    ----------
    criterion
        What to judge by, if not the score's own criterion.
    n_comparisons
        How many such comparisons are shown together. The more there are, the clearer each must be.
    """
    criterion = criterion or score.criterion
    ours, theirs = (compute_relative_losses(each, criterion) for each in (score, other))
    (sign,) = _compare_losses(score, ours, theirs, criterion, _MIN_GAIN_OF_BASELINE, n_comparisons)
    return "better" if sign > 0 else "worse" if sign < 0 else "tie"


def estimate_difference(
    score: Predictions, other: Predictions, criterion: Criterion, n_comparisons: int = 1
) -> Estimate:
    """Estimate a criterion of `score` minus that of `other`, with the paired t-test's interval. It is of one target."""
    from scipy.special import stdtrit

    ours, theirs = (np.fmin(compute_losses(each, criterion)[:, :1], _HUGE_LOSS) for each in (score, other))
    error, freedom = _measure_uncertainty(ours - theirs, score.groups, score.weights)
    radius = float(error[0] * stdtrit(freedom[0], 1 - _SIGNIFICANCE / n_comparisons / 2))
    our_mean, their_mean = (float(_average(score, losses)[0]) for losses in (ours, theirs))
    factor = 1.0 if criterion == "cost" else -1.0
    if criterion == "RMSE":  # √a − √b = (a − b) / (√a + √b)
        factor = 1 / (our_mean**0.5 + their_mean**0.5 or 1)
    value = factor * (our_mean - their_mean)
    return Estimate(value, value - abs(factor) * radius, value + abs(factor) * radius)


def compute_relative_losses(score: Predictions, criterion: Criterion) -> Array:
    """Compute one loss for each row, (rows, 1). Each target's squared error is relative to that of guessing."""
    losses = compute_losses(score, criterion)
    if criterion == "RMSE":
        losses = (losses / np.maximum(np.square(score.baseline), 1 / _HUGE_LOSS)).mean(axis=1, keepdims=True)
    return np.asarray(np.fmin(losses, _HUGE_LOSS))


def beats_guessing(score: Predictions) -> Array:
    """Return whether the model has learned anything, for each target.

    With a rare class, the AUC decides. Costs do not count against a model: they lower its accuracy on purpose, and
    extreme ones make a constant decision the cheapest however good it is.
    """
    if score.costs and score.probabilities is not None:
        likeliest = replace(score, predicted=score.probabilities.argmax(axis=1), costs=())
        return np.asarray(saves_cost(score) | beats_guessing(likeliest))
    if find_ranked_class(score) is not None:
        return np.array([_ranks_above_chance(score)])
    return _has_lower_loss_than_guessing(score, "accuracy" if score.target.labels else "RMSE")


def saves_cost(score: Predictions) -> bool:
    """Return whether the model's decisions clearly cost less than the cheapest constant one."""
    return bool(_has_lower_loss_than_guessing(score, "cost")[0])


def find_ranked_class(score: Predictions) -> int | None:
    """Return the class by whose AUC the model should be judged, or None if accuracy or cost tells the story.

    That is a rare class, or the second commonest if the model ranks it well but seldom finds it the likelier.
    """
    if score.costs or score.second_class is None:
        return None
    if score.rare_class is not None:
        return score.rare_class
    if _has_lower_loss_than_guessing(score, "accuracy").all() or not _ranks_above_chance(score):
        return None
    return score.second_class


def compare_with_linear(score: Predictions, outputs: Array) -> tuple[LinearComparison, ...]:
    """Compare a score with a linear model's `outputs` for the same rows: numbers, or the classes' probabilities."""
    if not np.isfinite(np.square(outputs).sum()):
        return ()
    if score.target.labels:
        linear = replace(score, predicted=choose_classes(outputs, score.costs), probabilities=outputs)
    else:
        linear = replace(score, predicted=outputs)
    criterion = score.criterion if find_ranked_class(score) is None else "AUC"
    ours, theirs = compute_losses(score, criterion), compute_losses(linear, criterion)
    our_mean, their_mean = _average(score, ours), _average(score, theirs)
    guess_mean = _average(score, compute_guess_losses(score, criterion))
    least_gain = _MIN_GAIN_OVER_LINEAR * guess_mean
    signs = _compare_losses(score, ours, theirs, criterion, least_gain)
    if criterion == "RMSE":
        gain, smaller = their_mean - our_mean, np.minimum(our_mean, their_mean)
        signs = np.where(abs(gain) > np.maximum((_DECISIVE_RATIO - 1) * smaller, least_gain), np.sign(gain), signs)
    is_like_guessing = their_mean >= (1 - _MIN_GAIN_OVER_GUESSING) * guess_mean
    outcomes = np.where((signs < 0) & is_like_guessing, 0, signs).astype(int).tolist()
    if criterion != "RMSE":
        loss = float(their_mean[0])
        return (LinearComparison(criterion, loss if criterion == "cost" else 1 - loss, outcomes[0]),)
    # Any R² below −1 reads the same, and a very low one could not be saved.
    values = np.maximum(np.nan_to_num(np.ravel(linear.r2), nan=-1), -1).tolist()
    return tuple(LinearComparison("R²", value, outcome) for value, outcome in zip(values, outcomes, strict=True))


def _compare_losses(
    score: Predictions, ours: Array, theirs: Array, criterion: Criterion, least_gain: float | Array, n_tests: int = 1
) -> Array:
    """Return, for each column of two models' row losses, 1 if ours are clearly lower, −1 if theirs are, or else 0.

    This is a paired t-test. A few enormous squared errors would blind it, so where one mean is far above the other,
    it is also run on the differences' signed ranks (Wilcoxon's test). Ranks alone would favour a model that is
    usually a little closer and sometimes far off.
    """
    gains = theirs - ours
    mean_gain, larger = _average(score, gains), np.maximum(_average(score, ours), _average(score, theirs))
    p_values = _compute_p_values(gains, score.groups, score.weights)
    is_far_apart = larger > _RATIO_FOR_RANKS * (larger - abs(mean_gain))
    if criterion == "RMSE" and is_far_apart.any():
        totals = metrics.sum_by_group(gains if score.weights is None else gains * score.weights[:, None], score.groups)
        ranks = np.sign(totals) * (1 + abs(totals).argsort(axis=0).argsort(axis=0))
        agrees = ranks.mean(axis=0) * np.sign(mean_gain) > 0
        # With n differences, even the most one-sided ranks come about by chance twice in 2ⁿ times.
        rank_p_values = np.maximum(_compute_p_values(ranks), 2 * 0.5 ** np.count_nonzero(totals, axis=0))
        p_values = np.minimum(p_values, np.where(is_far_apart & agrees, rank_p_values / _SHARE_FOR_RANKS, 1))
    matters = abs(mean_gain) > np.maximum(_MIN_GAIN_SHARE * larger, least_gain)
    return np.where(matters & (p_values < _SIGNIFICANCE / n_tests), np.sign(mean_gain), 0)


def _compute_p_values(gains: Array, groups: Array | None = None, weights: Array | None = None) -> Array:
    """Test whether each column's mean is 0, by a two-sided t-test in which a group counts as one observation."""
    from scipy.special import stdtr  # SciPy is slow to load, and predicting does not need it.

    error, freedom = _measure_uncertainty(gains, groups, weights)
    return np.asarray(2 * stdtr(freedom, -abs(np.average(gains, axis=0, weights=weights)) / error))


def _measure_uncertainty(gains: Array, groups: Array | None, weights: Array | None) -> tuple[Array, Array]:
    """Compute the standard error of each column's mean, and its degrees of freedom.

    Those are Satterthwaite's, so they are few if a few rows make up most of the variance, as when two models disagree
    on only a few rows or a class has only a few cases.
    """
    tiny = 1 / _HUGE_LOSS
    deviations = metrics.sum_deviations(gains, groups, weights)
    squares = np.square(deviations / np.maximum(abs(deviations).max(axis=0), tiny))
    # Normal deviations have a kurtosis of 3, and so keep about all their degrees of freedom.
    kurtosis = np.maximum(len(squares) * np.square(squares).sum(axis=0) / np.maximum(squares.sum(axis=0) ** 2, tiny), 3)
    freedom = np.clip(2 * len(squares) / (kurtosis - 1), 1, max(1, len(squares) - 1))
    return np.maximum(metrics.standard_error(gains, groups, weights), tiny), freedom


def _average(score: Predictions, losses: Array) -> Array:
    return np.asarray(np.average(losses, axis=0, weights=score.weights))


def _has_lower_loss_than_guessing(score: Predictions, criterion: Criterion) -> Array:
    ours, guesses = compute_losses(score, criterion), compute_guess_losses(score, criterion)
    gain = _average(score, guesses - ours)
    is_clear = gain > _MAX_CHANCE_SHARE * _average(score, guesses)
    if is_clear.all():
        return np.asarray(is_clear)
    return np.asarray(
        is_clear | ((gain > 0) & (_compute_p_values(guesses - ours, score.groups, score.weights) < _SIGNIFICANCE))
    )


def _ranks_above_chance(score: Predictions) -> bool:
    """Test the AUC of the second commonest class against a random order (the Mann-Whitney test)."""
    is_positive = score.truth == score.second_class
    n_positive, n_negative = (
        metrics.count_effective_rows(int(rows.sum()), None if score.weights is None else score.weights[rows])
        for rows in (is_positive, ~is_positive)
    )
    error = np.sqrt((n_positive + n_negative + 1) / (12 * n_positive * n_negative))
    return bool(score.second_class_auc > _CHANCE_AUC + _CHANCE_STANDARD_ERRORS * error)
