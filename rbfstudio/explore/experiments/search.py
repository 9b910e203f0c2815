"""Finding the setting that a criterion scores highest, away from pending and failed runs, and rounding it."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from rbfstudio.core.stream import allow_stop
from rbfstudio.explore.experiments.beliefs import Beliefs
from rbfstudio.explore.experiments.criteria import Criterion
from rbfstudio.explore.experiments.region import Region
from rbfstudio.plugin.types import Array

Score = Callable[[Array], Array]

_N_NEAR_STARTS, _N_CLIMBERS, _N_TRIES = 300, 6, 30
_STEPS = (0.2, 0.1, 0.05, 0.02, 0.008, 0.003, 0.001)
"""The climbers try steps of about these shares of each range, in turn."""
_ROUNDING_LOSSES = {1e-2: 0.02, 1e-3: 0.02, 1e-4: 10, 1e-6: 10}
"""A setting is rounded to the first of these shares of each range that loses at most so much of its log score."""

_APART, _SAME = 0.1, 5e-4
"""Distances between coded settings, where a range is 3.5 long: that of different runs, and that of a repeat."""
_SCORE_FLOOR = -50
"""Below this, scores are squeezed into a span of some tens, so that each penalty outweighs any difference in them."""
_RISK_PENALTY, _FAILURE_PENALTY, _CROWDING_PENALTY, _REPEAT_PENALTY = 1e3, 2e3, 4e3, 8e3
_RECENT_RUNS, _SAFE = 5, 0.8
"""After a failure among so many runs, success must be forecast at this, on its scale from −1 to 1.

Otherwise, a search for an optimum on the edge of a failing region would bisect that edge, and lose every other run.
"""
_FAILURE_AVERSION = 3
"""The chance of success is raised to this power, since the surrogates promise most where they have had no result."""


def make_score(criterion: Criterion, beliefs: Beliefs, finished: Array, unfinished: Array) -> Score:
    """Combine a criterion with the rules on where not to run.

    From bad to worse, those are: where a run is likely to fail, beside a pending or failed run, and at a finished run.
    Each is allowed only if nothing better is left. A pending or failed run is never repeated.
    """
    experiment, coding = beliefs.experiment, beliefs.experiment.coding
    safe = _SAFE if experiment.results.is_failed[~experiment.is_pending][-_RECENT_RUNS:].any() else 0
    finished_tree, unfinished_tree = KDTree(coding(finished)), KDTree(coding(unfinished))

    def score(settings: Array) -> Array:
        allow_stop()
        if not len(settings):
            return np.empty(0)
        scores, inputs, penalties = criterion.score(settings), coding(settings), np.zeros(len(settings))
        if beliefs.success:
            forecast = beliefs.success.predict(settings)
            scores = scores + _FAILURE_AVERSION * forecast.compute_log_chance(0, np.inf)
            penalties += _FAILURE_PENALTY * (forecast.median < 0) + _RISK_PENALTY * (forecast.median < safe)
        scores = np.nan_to_num(scores, nan=-np.inf)
        scores = np.maximum(scores, _SCORE_FLOOR) - np.log1p(np.maximum(_SCORE_FLOOR - scores, 0))
        gaps = unfinished_tree.query(inputs, distance_upper_bound=_APART)[0]
        penalties += _CROWDING_PENALTY * (gaps < _APART)
        penalties += _REPEAT_PENALTY * (finished_tree.query(inputs, distance_upper_bound=_SAME)[0] < _SAME)
        return np.where(gaps > 0, scores - penalties, -np.inf)

    return score


def find_best_setting(
    score: Score, region: Region, drawn: Array, starts: Array, rng: np.random.Generator
) -> Array | None:
    """Maximise a score, or return None if every setting is ruled out.

    The best few of the `drawn` settings, and of some near the `starts`, climb by random steps that shrink.
    """
    settings = drawn
    if len(starts):
        near = region.draw_near(rng.choice(starts, _N_NEAR_STARTS), 10 ** rng.uniform(-3, -0.5, _N_NEAR_STARTS), rng)
        settings = np.vstack([drawn, near])
    settings = np.unique(settings, axis=0)
    scores = score(settings)
    best = np.argsort(-scores)[:_N_CLIMBERS]
    climbers, heights = settings[best], scores[best]
    for step in _STEPS:
        tries = [
            region.draw_near(np.tile(climber, (_N_TRIES, 1)), step * 10 ** rng.uniform(-1, 0.3, _N_TRIES), rng)
            for climber in climbers
        ]
        groups = np.split(score(np.vstack(tries)), np.cumsum([len(each) for each in tries])[:-1])
        for i, (settings, scores) in enumerate(zip(tries, groups, strict=True)):
            if len(scores) and scores.max() > heights[i]:
                climbers[i], heights[i] = settings[scores.argmax()], scores.max()
    if heights.max() == -np.inf:
        return None
    for resolution, loss in _ROUNDING_LOSSES.items():
        settings = region.round(climbers[heights.argmax()], resolution, _N_TRIES, rng)
        if len(settings) and (scores := score(settings)).max() >= heights.max() - loss:
            return np.asarray(settings[scores.argmax()])
    return np.asarray(climbers[heights.argmax()])
