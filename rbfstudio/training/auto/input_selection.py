"""Input selection by automatic relevance determination (ARD), followed by backward elimination.

The loss here is always the negative log marginal likelihood of a small network, in nats.
"""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.refine.relevance import MarginalLikelihood
from rbfstudio.core.stream import scale_progress
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem

MAX_DIMENSIONS = 64
"""The maximum number of dimensions that the projection maps to. More inputs than this are reduced by PCA."""
_PCA_ROWS = 2000
"""The principal components are estimated from at most this many rows."""

_ARD_ROWS = 800
"""The maximum number of rows that one ARD fit uses. A search makes several fits, so each is kept small."""
_ARD_UNITS = 100
"""The maximum number of hidden units in the network of an ARD fit."""
_ARD_ITERATIONS = 12
"""The number of Rprop iterations in an ARD fit."""
_MAX_ARD_INPUTS = 200
"""The maximum number of inputs that the first ARD fit starts with. Screening chooses them if there are more."""

_MAX_UNSCREENED_INPUTS = 30
"""With more inputs than this, ARD is also started from the scores of a univariate screening."""
_SCREENING_ROWS = 4000
"""Screening only computes correlations, so it can afford more rows than ARD."""

_ELIMINATION_ROUNDS = 3
"""The maximum number of times that weak inputs are dropped and the rest fitted again."""
_WEAK_RELEVANCE = 0.35
"""Only an input whose relevance is below this share of the largest may be dropped."""
_CUTS_PER_ROUND = 2
"""The number of thresholds tried in a round. An input with a linear effect has a low relevance too, so the largest
jump in relevance may lie just above an input that is needed."""
_MIN_ELIMINATION_GAIN = 0.04
"""Dropping inputs must lower the loss by this much for each row and output, so that the gain is a clear one."""
_CREDIT_PER_DROPPED_INPUT = 0.25
"""Each dropped input reduces the gain that is required by this much, which favours the simpler model."""

_COST_PER_RELEVANCE = 1.5
"""The penalty for each fitted relevance, when fitted relevances are compared with equal ones."""
_MIN_CLASSIFICATION_GAIN = 0.2
"""A further penalty for each row and output of a classifier. Squared error on one-hot targets rewards detail that
changes no predicted class, so there the gain must be large too."""


@dataclass(frozen=True, eq=False)
class RelevanceFit:
    """The result of ARD: each input's `relevance`, from 0 (dropped) to 1 (the strongest), and the `loss` reached."""

    relevance: Array
    loss: float


def estimate_relevance(problem: Problem, rng: np.random.Generator) -> Steps[RelevanceFit]:
    """Estimate each input's relevance by maximising the marginal likelihood (ARD).

    The fit starts from equal relevances, from a univariate screening, or from both, depending on the number of inputs.
    The fit with the lowest loss is returned.
    """
    n_inputs = problem.x.shape[1]
    starts = []
    if n_inputs <= _MAX_ARD_INPUTS:
        starts.append(np.ones(n_inputs))
    if n_inputs > _MAX_UNSCREENED_INPUTS:
        starts.append(_screen_inputs(problem))
    fits = []
    for i, start in enumerate(starts):
        fit = yield from scale_progress(i / len(starts), (i + 1) / len(starts), _fit_ard(problem, start, rng))
        fits.append(fit)
    return min(fits, key=lambda fit: fit.loss)


def eliminate_weak_inputs(problem: Problem, best: RelevanceFit, rng: np.random.Generator) -> Steps[RelevanceFit]:
    """Drop the weakest inputs and refit the rest, for as long as the loss clearly falls (backward elimination).

    If the result does not beat equal relevances by more than a complexity penalty, every input is kept, with equal
    relevance.
    """
    min_gain = _MIN_ELIMINATION_GAIN * _count_ard_rows(problem) * _count_independent_outputs(problem)
    share = 1 / (_ELIMINATION_ROUNDS + 1)  # The last share of the progress is for the fit with equal relevances.
    for i in range(_ELIMINATION_ROUNDS):
        improvements = []
        for threshold, n_dropped in _propose_cuts(best.relevance):
            start = np.where(best.relevance > threshold, best.relevance, 0)
            fit = yield from scale_progress(i * share, (i + 1) * share, _fit_ard(problem, start, rng))
            if fit.loss < best.loss - min_gain + _CREDIT_PER_DROPPED_INPUT * n_dropped:
                improvements.append(fit)
        if not improvements:
            break
        best = min(improvements, key=lambda fit: fit.loss)

    steps = _fit_ard(problem, np.ones(len(best.relevance)), rng, freeze_relevance=True)
    isotropic = yield from scale_progress(1 - share, 1, steps)
    if best.loss + _compute_complexity_penalty(problem, best.relevance) < isotropic.loss:
        return best
    return isotropic


def build_initial_projection(problem: Problem, relevance: Array) -> Array:
    """Build the projection that gradient descent starts from, (inputs, dimensions).

    Each input is multiplied by the square root of its relevance, which softens the differences between inputs. More
    than `MAX_DIMENSIONS` inputs are then reduced by PCA. The columns are scaled to a mean squared length of 1.
    """
    projection = np.diag(relevance**0.5)
    if projection.shape[1] > MAX_DIMENSIONS:
        components = np.linalg.svd(problem.x[:_PCA_ROWS] @ projection, full_matrices=False)[2]
        projection = projection @ components[:MAX_DIMENSIONS].T
    return np.asarray(projection / np.sqrt((projection**2).sum(axis=0).mean()))


def _fit_ard(
    problem: Problem, start: Array, rng: np.random.Generator, freeze_relevance: bool = False
) -> Steps[RelevanceFit]:
    """Run one ARD fit from the relevances `start`. An input that starts at 0 stays dropped.

    With `freeze_relevance`, only the overall length scale and the ridge penalty are fitted.
    """
    is_kept, n_rows = start > 0, _count_ard_rows(problem)
    n_units = min(_ARD_UNITS, n_rows // 2)
    centres = yield from problem.find_centres(n_units, np.diag(start)[:, is_kept], rng, np.arange(n_rows))
    x, targets = problem.x[:n_rows, is_kept], problem.targets[:n_rows]
    evidence = MarginalLikelihood(
        x, targets - targets.mean(axis=0), _count_independent_outputs(problem), centres[:, is_kept], problem.plan.basis
    )
    geometric_mean = np.exp(np.log(start[is_kept]).mean())
    log_parameters = evidence.initial_parameters(start[is_kept] / geometric_mean)
    loss, log_parameters = yield from evidence.minimise(log_parameters, _ARD_ITERATIONS, freeze_relevance)
    log_relevance = log_parameters[2:]  # The first two are the overall scale and the ridge penalty.
    relevance = np.zeros(len(start))
    relevance[is_kept] = np.exp(log_relevance - log_relevance.max())
    return RelevanceFit(relevance, loss)


def _propose_cuts(relevance: Array) -> list[tuple[float, int]]:
    """Return thresholds at the largest jumps in the sorted relevances, each with the number of inputs that it drops."""
    ascending = np.sort(relevance[relevance > 0])
    ratios = np.where(ascending[:-1] < _WEAK_RELEVANCE, ascending[1:] / ascending[:-1], 0)
    largest = np.argsort(-ratios)[:_CUTS_PER_ROUND]
    return [(ascending[i], i + 1) for i in largest if ratios[i]]


def _compute_complexity_penalty(problem: Problem, relevance: Array) -> float:
    """Compute how much lower the loss of fitted relevances must be than that of equal ones.

    This is a description length: the cost of saying which inputs matter, and how much. The inputs that matter are
    counted by the participation ratio of the squared relevances.
    """
    n_inputs, squared = len(relevance), relevance**2
    n_effective = squared.sum() ** 2 / (squared**2).sum()
    penalty = _COST_PER_RELEVANCE * min(n_inputs, n_effective * (1 + np.log(n_inputs)))
    if problem.is_classification:
        penalty += _MIN_CLASSIFICATION_GAIN * _count_ard_rows(problem) * _count_independent_outputs(problem)
    return float(penalty)


def _screen_inputs(problem: Problem) -> Array:
    """Score each input alone by its correlation with the targets (univariate screening).

    The correlation of |x| is included, to catch a U-shaped effect. The best score is 1, and every input outside the
    best `_MAX_ARD_INPUTS` scores 0.
    """
    x, targets = problem.x[:_SCREENING_ROWS], problem.targets[:_SCREENING_ROWS]
    targets = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)

    def correlate(features: Array) -> Array:
        """Compute the correlations times the number of rows, (inputs, outputs)."""
        return np.asarray((features - features.mean(axis=0)).T @ targets / (features.std(axis=0)[:, None] + 1e-12))

    squared_correlations = correlate(x) ** 2 + correlate(abs(x)) ** 2
    scores = np.sqrt(np.mean(squared_correlations, axis=1)) + 1e-9
    min_score = np.sort(scores)[-_MAX_ARD_INPUTS:][0]
    return np.where(scores >= min_score, scores / scores.max(), 0)


def _count_ard_rows(problem: Problem) -> int:
    return min(len(problem.x), _ARD_ROWS)


def _count_independent_outputs(problem: Problem) -> int:
    """Count the outputs that vary freely. One-hot targets add up to 1, so one of them follows from the others."""
    n_outputs: int = problem.targets.shape[1]
    return n_outputs - 1 if problem.is_classification else n_outputs
