"""The last stage of the search: fit a ridge network, average it with the refined one, and prune the result."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from rbfstudio.core.calibration import fit_sharpness, mean_loss, softmax
from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.refine.pruning import prune_network
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import solve_weights
from rbfstudio.plugin.design import Solution
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem
from rbfstudio.training.width_search import search_width

T = TypeVar("T")

_MAX_RIDGE_ROWS = 200_000
"""The final ridge fit uses at most this many rows, which bounds its cost."""
_TRIAL_ROWS_PER_UNIT = 4
"""The width and the tail are chosen by trial fits on a sample, with this many rows for each unit."""
_MIN_TRIAL_ROWS = 1500
"""The minimum size of that sample."""

_MAX_LOSS_RATIO = 0.7
"""A single network is preferred only if its loss is at most this share of the blend's. On few rows, a slightly lower
loss is luck."""

_PRUNING_TOLERANCE = 0.007
"""Pruning may change the predictions by a mean square of this share of the validation loss."""
_MIN_CLASSIFICATION_TOLERANCE = 0.2
"""Where the loss is almost 0, a classifier may still change by a fifth of one row's class, over all the rows."""
_MIN_REGRESSION_TOLERANCE = 1e-8
"""Where the loss is almost 0, a standardised prediction may still change in its fourth digit."""
_PRUNING_TEST_POINTS = 1500
"""The number of synthetic points on which a pruned network is compared with the full one."""
_PRUNING_POINTS_PER_UNIT = 6
"""A pruned network is fitted on this many synthetic points for each unit of the full one."""
_MIN_PRUNING_POINTS = 2000
"""The minimum number of those points."""

_MIN_JITTER = 0.3
"""The smallest jitter of the synthetic points, as a share of the difference between two random rows."""
_JITTER_SAMPLE_ROWS = 2000
"""The jitter is estimated from at most this many rows."""
_JITTER_QUERY_ROWS = 200
"""Of those rows, at most this many have their nearest neighbour looked up among the rest."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A candidate for the final network, with its out-of-sample outputs.

    Attributes
    ----------
    name
        What the progress captions call it.
    rows
        The sorted indices of the rows that it is validated on.
    outputs
        Its outputs on those rows, each computed as if the row had been left out of training.
    """

    name: str
    network: Network
    rows: Array
    outputs: Array

    def restrict_and_calibrate(self, problem: Problem, rows: Array) -> "Candidate":
        """Keep only some of the validation rows, and calibrate a classifier on them by temperature scaling.

        The temperature is folded into the weights, so that the outputs are calibrated logits.
        """
        network, outputs = self.network, self.outputs[np.searchsorted(self.rows, rows)]
        if problem.is_classification:
            sharpness = fit_sharpness(outputs, problem.targets[rows], problem.row_weights[rows])
            outputs = sharpness * outputs
            network = replace(network, coefficients=sharpness * network.coefficients, sharpness=1.0)
        return Candidate(self.name, network, rows, outputs)

    def compute_loss(self, problem: Problem) -> float:
        """Compute the validation loss: the mean squared error, or the Brier score of a classifier."""
        targets, row_weights = problem.targets[self.rows], problem.row_weights[self.rows]
        return mean_loss(self.outputs, targets, row_weights, problem.is_classification)


def fit_ridge_candidate(problem: Problem, projection: Array, metric: Array, units: int, seed: int) -> Steps[Candidate]:
    """Fit a network by clustering and ridge regression, in the metric that the ensemble learned.

    `metric` holds a width for each dimension of the `projection`. All the units have the same multiple of it as their
    widths. That multiple and the degree of the tail are chosen by leave-one-out error.
    """
    # Centres placed class by class would leak a row's class into its leave-one-out prediction.
    plan = replace(problem.plan, per_class=False)
    x, targets, row_weights = problem.x, problem.targets, problem.row_weights
    scaled_projection = projection / metric
    centres = yield from replace(problem, plan=plan).find_centres(units, scaled_projection, np.random.default_rng(seed))

    # Every degree is tried, from a plain bias up to that of the recipe's tail.
    tails = [problem.tail.with_degree(degree) for degree in range(problem.tail.degree)] + [problem.tail]
    n_trial_rows = max(_MIN_TRIAL_ROWS, _TRIAL_ROWS_PER_UNIT * len(centres))
    width_steps = search_width(
        plan,
        PolynomialTail(tails[0].name, scaled_projection.shape[1]),
        centres @ scaled_projection,
        x[:n_trial_rows] @ scaled_projection,
        targets[:n_trial_rows],
        row_weights[:n_trial_rows],
        problem.task,
        seed,
        fine=False,
    )
    width = yield from _report_progress_only(0, 0.5, width_steps)
    hidden = HiddenLayer.single(centres, np.tile(width * metric, (len(centres), 1)), plan.basis, projection)

    def fit_weights(tail: PolynomialTail, n_rows: int) -> Steps[tuple[Network, Solution]]:
        rng = np.random.default_rng(seed)
        return solve_weights(
            plan.solver, hidden, tail, x[:n_rows], targets[:n_rows], problem.task, rng, row_weights[:n_rows]
        )

    trials = []
    for tail in tails:
        trial = yield from _report_progress_only(0.5, 0.6, fit_weights(tail, n_trial_rows))
        trials.append(trial)
    network, solution = min(trials, key=lambda trial: trial[1].error or 0)
    if len(x) > n_trial_rows:
        network, solution = yield from _report_progress_only(0.6, 1, fit_weights(network.tail, _MAX_RIDGE_ROWS))

    # Blending adds the two networks' tails term by term, so both must have the same tail.
    coefficients = problem.tail.convert_from(network.tail, network.coefficients)
    network = replace(network, tail=problem.tail, coefficients=coefficients)
    assert solution.left_out
    return Candidate(f"{len(centres)} units fitted by ridge regression", network, *solution.left_out)


def blend_candidates(problem: Problem, first: Candidate, second: Candidate) -> Candidate:
    """Merge two networks that share a projection into their weighted average, with weights of 1 / loss².

    Their errors differ, so the average beats both unless one is far worse.
    """
    losses = np.array([first.compute_loss(problem), second.compute_loss(problem)]) + 1e-12
    share = float(1 / (1 + (losses[0] / losses[1]) ** 2))
    a, b = first.network, second.network
    centres, widths = np.vstack([a.centres, b.centres]), np.vstack([a.widths, b.widths])
    hidden = HiddenLayer((replace(a.hidden.groups[0], centres=centres, widths=widths),))
    tail = share * a.coefficients[a.units :] + (1 - share) * b.coefficients[b.units :]
    network = replace(a, hidden=hidden, coefficients=np.vstack([share * a.weights, (1 - share) * b.weights, tail]))
    outputs = share * first.outputs + (1 - share) * second.outputs
    blend = Candidate(f"the average of {first.name} and {second.name}", network, first.rows, outputs)
    return blend.restrict_and_calibrate(problem, first.rows)


def choose_candidate(problem: Problem, first: Candidate, second: Candidate, allow_blend: bool) -> Steps[Candidate]:
    """Return the blend of two candidates, or the better one if it is far better or a blend is not allowed."""
    candidates = [first, second]
    if allow_blend:
        candidates.append(blend_candidates(problem, first, second))
    losses = [candidate.compute_loss(problem) for candidate in candidates]
    for candidate, loss in zip(candidates, losses, strict=True):
        formula = f"loss = Σ ‖prediction − y‖² / {len(candidate.rows):,} unseen rows = {loss:.4g}"
        yield Step(candidate.network, f"Trying {candidate.name}", 0.2, formula=formula, stage="choice")
    if allow_blend and min(losses) > _MAX_LOSS_RATIO * losses[-1]:
        return candidates[-1]
    return candidates[losses.index(min(losses))]


def prune_candidate(problem: Problem, candidate: Candidate, rng: np.random.Generator) -> Steps[Network]:
    """Return the network with the fewest of the candidate's units that still makes almost the same predictions.

    Units are added by forward selection. The networks are fitted and compared on synthetic points near the rows.
    """
    network, x = candidate.network, problem.x
    min_tolerance = _MIN_CLASSIFICATION_TOLERANCE / len(x) if problem.is_classification else _MIN_REGRESSION_TOLERANCE
    tolerance = max(_PRUNING_TOLERANCE * candidate.compute_loss(problem), min_tolerance)

    jitter = _estimate_jitter(x)
    test_points = _sample_near_rows(x, _PRUNING_TEST_POINTS, jitter, rng)
    fit_points = _sample_near_rows(x, max(_MIN_PRUNING_POINTS, _PRUNING_POINTS_PER_UNIT * network.units), jitter, rng)
    expected = network.outputs(test_points)
    if problem.is_classification:
        expected = softmax(expected)

    for smaller in prune_network(network, fit_points):
        change = mean_loss(smaller.outputs(test_points), expected, np.ones(len(test_points)), problem.is_classification)
        if change <= tolerance:
            caption = f"Kept {smaller.units} of the {network.units} units, which give almost the same predictions"
            yield Step(smaller, caption, 1, formula=f"Σ ‖change in prediction‖² / N ≤ {tolerance:.3g}", stage="choice")
            return smaller
    return network


def _estimate_jitter(x: Array) -> float:
    """Estimate how far synthetic points should lie from the rows, as a share of the distance between two random rows.

    They should lie as far away as rows do from their nearest neighbours, which in many dimensions is far.
    """
    sample = x[:_JITTER_SAMPLE_ROWS]
    queries, others = np.split(sample, [min(_JITTER_QUERY_ROWS, len(x) // 5)])
    squared_to_neighbour = np.median(nearest_centres(queries, others)[1])
    squared_to_random_row = 2 * sample.var(axis=0).sum() + 1e-300
    # Each point moves by a uniform random share of the jitter, so doubling it gives the right mean.
    return float(max(_MIN_JITTER, 2 * np.sqrt(squared_to_neighbour / squared_to_random_row)))


def _sample_near_rows(x: Array, count: int, jitter: float, rng: np.random.Generator) -> Array:
    """Draw random rows, and move each by up to `jitter` times the difference between two other random rows."""
    origins, heads, tails = (x[rng.integers(len(x), size=count)] for _ in range(3))
    return np.asarray(origins + jitter * rng.random((count, 1)) * (heads - tails))


def _report_progress_only(start: float, end: float, steps: Steps[T]) -> Steps[T]:
    """Run trial fits from the progress `start` to `end`, hiding their networks so that none passes for the best."""
    return scale_progress(start, end, map_steps(steps, lambda step: replace(step, value=None, formula="")))
