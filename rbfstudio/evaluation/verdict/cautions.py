"""What to beware of, as one sentence for each problem. A verdict gives the most serious."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rbfstudio.errors import counted, listed
from rbfstudio.evaluation.diagnoses import Diagnosis
from rbfstudio.evaluation.metrics import quantile
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.significance import beats_guessing, find_ranked_class, saves_cost
from rbfstudio.evaluation.score.text import format_mean_cost
from rbfstudio.evaluation.verdict.quality import MAX_NAMED_TARGETS
from rbfstudio.evaluation.verdict.wording import format_bound, format_index, format_share

_FEW_ROWS, _FEW_CASES = 50, 20
"""A score on fewer rows, or an AUC on fewer rows of its class, is rough."""

_NOTICEABLE_RATIO = 1.1
"""New clumps are worth a caution if their error is this many times as large."""

_WEAK_R2 = 0.25
"""Below this R², a model's errors are nearly as large as those of guessing."""

_MIN_SEEN_SHARE = 0.05
"""A test file is flattering if this share of its rows was trained on."""

_WEAK_RECALL_GAP, _MIN_CLASS_ROWS = 0.15, 10
"""A class with this many rows is weak if its recall is this far below the accuracy."""

_TAIL_SHARE, _HEAVY_TAIL_RATIO, _MIN_ROWS_FOR_TAIL = 0.02, 2.5, 200
"""The worst one row in fifty is worth a caution if it misses by this many times the bound. Normal errors give 1.4."""

_MIN_TAIL_OF_BASELINE = 0.25
"""Errors below this share of the baseline's RMSE are no concern, however they are distributed."""

_SETTINGS_PROBLEMS = {
    "overfitting": "It overfits: it does far better on its training rows than on new ones, so try other settings.",
    "narrow": "Its units are too narrow to reach most rows, so wider ones should do better.",
    "wide": "Its units are too wide to tell the rows apart, so narrower ones should do better.",
    "ill-conditioned": "Its weights are huge and cancel each other, so a small change in the data can upset it.",
}


class Caution(NamedTuple):
    """A sentence, and whether it is a reason to doubt the score or the model, and not merely a limit to know of."""

    text: str
    is_serious: bool


def list_cautions(score: Score, diagnoses: Sequence[Diagnosis]) -> Iterator[Caution]:
    """Yield what to beware of, the most serious first."""
    by_name = {diagnosis.name: diagnosis for diagnosis in diagnoses}
    if leak := by_name.get("leak"):
        verb, subject = ("alone gives", "it is") if len(leak.ignore) == 1 else ("each give", "they are")
        finding = f"{listed(leak.ignore)} {verb} the answer away"
        yield Caution(f"Beware: {finding}, so the score holds only if {subject} known in advance.", True)
    if score.n_seen >= _MIN_SEEN_SHARE * len(score.rows):
        seen = f"{score.n_seen:,} of the {counted(len(score.rows), 'test row')}"
        yield Caution(f"Beware: it was trained on the inputs of {seen}, which may flatter the score.", True)
    yield from (Caution(text, True) for name, text in _SETTINGS_PROBLEMS.items() if name in by_name)
    is_useful = beats_guessing(score)
    if is_useful.any() and not is_useful.all():
        names = listed(np.array(score.target.names)[~is_useful], MAX_NAMED_TARGETS)
        yield Caution(f"For {names} it is not clearly better than guessing the average.", True)
    if is_useful.any():
        if score.costs and not saves_cost(score):
            yield Caution("It has learned something, but at these costs that makes little difference.", True)
        yield from _warn_of_clumps(score)
    yield from _warn_of_intervals(score)
    if outliers := by_name.get("outliers"):
        yield Caution(f"{outliers.finding.removesuffix('.')}: check for a typing error.", True)
    yield from _warn_of_few_rows(score)
    if is_useful.any() and not score.target.labels and np.all(np.ravel(score.r2) < _WEAK_R2):
        yield Caution("Most of the variation is left unexplained, so single predictions say little.", True)
    if not is_useful.any():
        yield Caution("Do not rely on it: it needs more rows, more telling inputs or other settings.", True)
    if score.on == "given":
        yield Caution("If it was trained on any of these rows, expect it to do worse on new ones.", False)
    yield from _warn_of_classes(score) if score.target.labels else _warn_of_large_errors(score)
    if score.on == "held-out" and score.where == "later rows":
        yield Caution("The score is for the period just after the training rows, and may fade further ahead.", False)


def _warn_of_clumps(score: Score) -> Iterator[Caution]:
    """Give the score on new clumps, if it is noticeably worse."""
    if (clumps := score.new_clumps) is None:
        return
    if not score.target.labels:
        is_worse = bool(np.any(clumps.error_bound > _NOTICEABLE_RATIO * score.error_bound))
        figure = listed(map(format_bound, np.ravel(clumps.error_bound)), MAX_NAMED_TARGETS + 1)
    elif score.costs:
        is_worse = clumps.cost > _NOTICEABLE_RATIO * score.cost
        figure = f"a cost of {format_mean_cost(score, clumps.cost)}"
    elif find_ranked_class(score) is not None:
        is_worse = 1 - clumps.second_class_auc > _NOTICEABLE_RATIO * (1 - score.second_class_auc)
        figure = f"AUC {format_index(clumps.second_class_auc)}"
    else:
        is_worse = 1 - clumps.accuracy > _NOTICEABLE_RATIO * (1 - score.accuracy)
        figure = f"{format_share(clumps.accuracy)} right"
    if is_worse:
        yield Caution(f"Many rows are near copies of each other: for a row with no near copy, expect {figure}.", True)


def _warn_of_intervals(score: Score) -> Iterator[Caution]:
    """Say how often the intervals held, if that is clearly less often than they promise."""
    if (coverage := score.coverage) and coverage.falls_short.any():
        worst = int(np.where(coverage.falls_short, coverage.held, 1).argmin())
        target = f" for {score.target.names[worst]}" if len(score.target.names) > 1 else ""
        yield Caution(
            f"Its {coverage.level:.0%} intervals{target} are too narrow: they held for "
            f"{format_share(coverage.held[worst])} of the scored rows.",
            True,
        )


def _warn_of_few_rows(score: Score) -> Iterator[Caution]:
    sought = score.positive_class if score.costs else find_ranked_class(score)
    if len(score.rows) < _FEW_ROWS:
        yield Caution(f"With only {counted(len(score.rows), 'row')} to test on, these figures are rough.", False)
    elif sought is not None and (n := int((score.truth == sought).sum())) < _FEW_CASES:
        yield Caution(f"With only {counted(n, 'case')} to test on, these figures are rough.", False)


def _warn_of_classes(score: Score) -> Iterator[Caution]:
    """Name the class that is missed most, if the leading figure hides that."""
    sizes, names = score.confusion.sum(axis=1), score.target.outputs
    if (ranked := find_ranked_class(score)) is not None:
        if score.recall[ranked] < score.accuracy - _WEAK_RECALL_GAP:
            found = int(score.confusion[ranked, ranked])
            share, count = format_share(score.class_shares[ranked]), f"only {found:,}" if found else "none"
            yield Caution(
                f"Just {share} of the rows are '{names[ranked]}', and its predicted class finds {count} of those "
                f"{sizes[ranked]:,}, so go by its probabilities, or set a cost for missing one.",
                False,
            )
        return
    recalls = np.where(sizes >= _MIN_CLASS_ROWS, score.recall, 1)
    weakest = int(recalls.argmin())
    leading = score.recall[score.positive_class] if score.costs else score.accuracy
    if recalls[weakest] < leading - _WEAK_RECALL_GAP:
        subject = "At these costs it" if score.costs else "It"
        missed = format_share(1 - recalls[weakest])
        yield Caution(f"{subject} misses {missed} of the rows that are '{names[weakest]}'.", False)


def _warn_of_large_errors(score: Score) -> Iterator[Caution]:
    """Say how bad the worst errors are, if the bound would not lead one to expect them."""
    if len(score.rows) < _MIN_ROWS_FOR_TAIL or len(score.target.names) > 1:
        return
    tail = float(quantile(abs(score.predicted - score.truth), 1 - _TAIL_SHARE, score.weights)[0])
    if tail > _HEAVY_TAIL_RATIO * score.error_bound and tail > _MIN_TAIL_OF_BASELINE * score.baseline:
        yield Caution(
            f"A few misses are much larger: one row in fifty is off by about {format_bound(tail)[1:]} or more.", False
        )
