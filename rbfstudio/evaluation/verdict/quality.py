"""The sentences on how good a model is: its score on rows that it has not seen, and how that compares."""

from collections.abc import Sequence

import numpy as np

from rbfstudio.errors import counted, listed
from rbfstudio.evaluation import metrics
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.criteria import measure_catch
from rbfstudio.evaluation.score.predictions import COVERAGE
from rbfstudio.evaluation.score.significance import beats_guessing, find_ranked_class, saves_cost
from rbfstudio.evaluation.score.text import WIDE_RANGE, format_cost, format_mean_cost, format_percent_range
from rbfstudio.evaluation.verdict.wording import format_bound, format_index, format_share
from rbfstudio.plugin.types import Array

MAX_NAMED_TARGETS = 3

_MIN_ROWS_FOR_BOUND = 9
"""Fewer errors cannot show what nine rows in ten stay within."""

_MIN_ROWS_FOR_FIRM_BOUND = 100
"""With fewer rows, the bound rests on a handful of errors."""


def describe_quality(score: Score) -> str:
    """Say how well the model predicts the scored rows, which it did not learn from."""
    if not score.target.labels:
        text = _describe_errors(score)
    elif score.costs:
        text = _describe_decisions(score)
    elif (ranked := find_ranked_class(score)) is not None:
        text = _describe_ranking(score, ranked)
    else:
        rows = "the rows" if _name_rows(score) else "new rows"
        text = (
            f"gets {score.target.names[0]} right for {_format_accuracy(score, score.accuracy)} of {rows} "
            f"(likely range {format_percent_range(*score.accuracy_interval)})"
        )
    return f"On {where}, it {text}." if (where := _name_rows(score)) else f"{text[0].upper()}{text[1:]}."


def describe_briefly(score: Score) -> str:
    """Give the main figure in a few words, with the rows that it is of."""
    rows = "training rows" if score.on == "training" else _name_rows(score) or "held-out rows"
    if score.costs and score.on != "training":
        positive = score.positive_class
        cost = f"Costs {format_mean_cost(score, score.cost)} a row on {rows}"
        if not score.class_shares[positive]:
            return cost
        return f"{cost}, and catches {format_share(score.recall[positive])} of '{score.target.outputs[positive]}'"
    if score.target.labels:
        if score.on != "training" and (ranked := find_ranked_class(score)) is not None:
            return f"AUC {format_index(score.second_class_auc)} for '{score.target.outputs[ranked]}' on {rows}"
        return f"{_format_accuracy(score, score.accuracy)} correct on {rows}"
    if len(score.target.names) > 1:
        return f"R² {_format_span(score.r2)} on {rows}"
    if score.on == "training" or len(score.rows) < _MIN_ROWS_FOR_BOUND:
        return f"R² {format_index(score.r2)} on {rows}"
    return f"Within {format_bound(score.error_bound)} nine times in ten on {rows}"


def describe_fit(score: Score) -> str:
    """Say how well the model fits the rows that it learned from."""
    n_rows = len(score.rows)
    if score.target.labels:
        n_right = int((score.truth == score.predicted).sum())
        count = "all of" if n_right == n_rows else f"{n_right:,} of"
        return f"Gets {score.target.names[0]} right for {count} its {counted(n_rows, 'training row')}."
    names = listed(score.target.names, MAX_NAMED_TARGETS)
    return f"Fits {names} with R² {_format_span(score.r2)} on its {counted(n_rows, 'training row')}."


def describe_comparison(score: Score) -> str:
    """Say how the model compares with guessing and, if one was scored, with a linear model."""
    guessing = _describe_guessing(score)
    linear = "a linear model" if score.target.labels else "a straight-line model"
    outcomes = np.array([comparison.outcome for comparison in score.linear])
    figures = _format_linear(score)
    is_useful = beats_guessing(score)
    if not is_useful.any() or (score.costs and not saves_cost(score)):
        if (outcomes < 0).any():
            return f"That is not clearly better than {guessing}, and {linear} does better ({figures})."
        return f"That is not clearly better than {guessing}."
    guessing += _name_targets(score, is_useful)
    if not len(outcomes):
        return f"That beats {guessing}."
    if (outcomes > 0).all():
        return f"That beats {guessing} and {linear} ({figures})."
    if not outcomes.any():
        return f"That beats {guessing}, but {linear} does about as well ({figures})."
    if not (outcomes > 0).any():
        return f"That beats {guessing}, but {linear} does better{_name_targets(score, outcomes < 0)} ({figures})."
    return f"That beats {guessing}, but it beats {linear} ({figures}) only{_name_targets(score, outcomes > 0)}."


def _name_rows(score: Score) -> str:
    """Name the scored rows, unless they were simply held out at random."""
    if score.on == "given":
        return "this row" if len(score.rows) == 1 else f"these {len(score.rows):,} rows"
    return score.where


def _name_targets(score: Score, is_named: Array) -> str:
    """Return ` for a and b`, or nothing if that would be every target."""
    return "" if is_named.all() else f" for {listed(np.array(score.target.names)[is_named], MAX_NAMED_TARGETS)}"


def _describe_errors(score: Score) -> str:
    names, n_rows = score.target.names, len(score.rows)
    about = "about " if _MIN_ROWS_FOR_BOUND <= n_rows < _MIN_ROWS_FOR_FIRM_BOUND and score.on != "given" else ""
    bounds = [
        f"{name} to within {about}{format_bound(bound)}"
        for name, bound in zip(names[:MAX_NAMED_TARGETS], np.ravel(score.error_bound), strict=False)
    ]
    if n_rows < _MIN_ROWS_FOR_BOUND:
        often = "every time" if _name_rows(score) else f"on the {counted(n_rows, 'row')} that could be held out"
    else:
        often = "nine times in ten" if _name_rows(score) else "on nine new rows in ten"
    if len(names) > MAX_NAMED_TARGETS:
        return f"predicts {listed(bounds)} {often} (R² {_format_span(score.r2)} over all {len(names):,} targets)"
    return f"predicts {listed(bounds)} {often} (R² {listed(map(format_index, np.ravel(score.r2)))})"


def _describe_decisions(score: Score) -> str:
    """Say what is caught, how many rows are flagged to catch it, and what the mistakes cost."""
    positive, rows = score.positive_class, "the rows" if _name_rows(score) else "new rows"
    name, other_costs = score.target.outputs[positive], np.unique(np.delete(score.costs, positive))
    others = " to ".join(dict.fromkeys(map(format_cost, other_costs[[0, -1]])))
    cost = (
        f"its mistakes cost {format_mean_cost(score, score.cost)} a row, at {format_cost(score.costs[positive])} for a "
        f"missed '{name}' and {others} for {'a false alarm' if len(score.costs) == 2 else 'any other'}"
    )
    flagged = format_share(float(np.average(score.predicted == positive, weights=score.weights)))
    if not score.class_shares[positive]:
        return f"flags {flagged} of {rows} as '{name}'; {cost}"
    auc = f" (AUC {format_index(score.second_class_auc)})" if positive == score.rare_class else ""
    return f"catches {format_share(score.recall[positive])} of '{name}' by flagging {flagged} of {rows}{auc}; {cost}"


def _describe_ranking(score: Score, ranked: int) -> str:
    """Give a class's AUC, and how much of it the rows with the highest probabilities hold."""
    part, caught = measure_catch(score, ranked)
    rows = "the rows" if _name_rows(score) else "new rows"
    return (
        f"ranks {rows} by their chance of {score.target.names[0]} = {score.target.outputs[ranked]} "
        f"with AUC {format_index(score.second_class_auc)}: the top {part} catches {format_share(caught)} of the cases"
    )


def _describe_guessing(score: Score) -> str:
    """Name the baseline, with its figure in the terms of the first sentence."""
    if score.costs:
        cheapest = score.target.outputs[score.cheapest_class]
        return f"always predicting '{cheapest}' ({format_mean_cost(score, score.baseline_cost)} a row)"
    if score.target.labels:
        if find_ranked_class(score) is not None:
            return "guessing (AUC 0.50)"
        return f"always guessing the commonest class ({_format_accuracy(score, score.baseline)})"
    bounds = metrics.error_bound(score.truth, score.guessed, COVERAGE, score.weights)
    # If the gain is all in the worst tenth of the rows, this figure would seem to contradict the sentence.
    if len(bounds) > 1 or (beats_guessing(score) & (bounds <= score.error_bound)).any():
        return "guessing the average"
    return f"guessing the average ({format_bound(bounds[0])})"


def _format_accuracy(score: Score, accuracy: float) -> str:
    """Write an accuracy to as many digits as the score's own range has."""
    low, high = score.accuracy_interval
    return format_share(accuracy, precise=high - low <= WIDE_RANGE)


def _format_linear(score: Score) -> str:
    if not (comparisons := score.linear):
        return ""
    values = [comparison.value for comparison in comparisons]
    if comparisons[0].metric == "accuracy":
        return _format_accuracy(score, values[0])
    if comparisons[0].metric == "cost":
        return format_mean_cost(score, values[0])
    figures = _format_span(values) if len(values) > MAX_NAMED_TARGETS else listed(map(format_index, values))
    return f"{comparisons[0].metric} {figures}"


def _format_span(values: Sequence[float] | Array) -> str:
    """Write the lowest and the highest R², or one figure if they read the same."""
    ordered = np.sort(np.ravel(values))
    return " to ".join(dict.fromkeys(map(format_index, ordered[[0, -1]])))
