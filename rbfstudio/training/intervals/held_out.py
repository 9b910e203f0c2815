"""The intervals of a network that was trained in stages, from the cheapest held-out errors that its solver allows."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import Distances, hash_rows, is_among
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.stream import allow_stop, finish_quietly
from rbfstudio.core.weights import Inputs, solve_weights
from rbfstudio.data.dataset import Dataset
from rbfstudio.errors import StudioError
from rbfstudio.model.intervals import Intervals, measure_distances
from rbfstudio.plugin.design import Solution
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.types import Array
from rbfstudio.training.intervals.fitting import MAX_ROWS, Coverage, HeldOut, fit_intervals
from rbfstudio.training.intervals.limits import find_limits
from rbfstudio.training.repeats import Repeats

_MIN_ROWS, _ROWS_PER_SAMPLED_ROW = 1000, 50
"""One row in so many is sampled, but at least so many, which keeps the cost a small part of training."""
_MANY_ROWS_PER_WEIGHT = 20
"""With this many rows for each weight, leaving a row out adds about 5% to its error, which a formula gives well."""
_MAX_DUPLICATE_SHARE = 0.02
"""If more rows than this are copies, leaving one out at a time would give away too many answers."""
_FEW_ROWS, _FEW_ROWS_PER_WEIGHT = 100, 2
"""With fewer rows by both counts, the search for the width and the penalty can overfit the leave-one-out errors."""
_FOLDS, _ENOUGH_REFITTED_ROWS = 8, 250
"""The weights are found again without one of so many folds at a time, until so many rows have been predicted."""
_PATCH_ROWS, _PATCH_CORE_ROWS, _PATCHES = 200, 25, 16
"""An interpolant's errors are found at the core of each of some patches of neighbouring rows, unless one holds all."""
_MAX_WHOLE_ROWS = 600
_EXACT_TOLERANCE = 1e-3
"""A network interpolates if it misses no row by more than this share of the target's standard deviation."""
_SAME_POINT = 1e-6
"""A centre within this many radii of a row is on it."""


@dataclass(frozen=True, eq=False)
class SolvedNetwork:
    """A network, with the solver that found its weights and the rows that it learned from."""

    network: Network
    solver: Method
    solution: Solution
    dataset: Dataset
    x: Inputs
    row_weights: Array


def fit_stage_intervals(solved: SolvedNetwork, seed: int) -> Intervals | None:
    """Fit the intervals. Return None for classes, or if no row can be predicted from the others."""
    network, dataset = solved.network, solved.dataset
    if dataset.target.labels:
        return None
    rng = np.random.default_rng(seed)
    n_sampled = min(max(_MIN_ROWS, len(dataset) // _ROWS_PER_SAMPLED_ROW), MAX_ROWS, len(dataset))
    sample = rng.choice(len(dataset), n_sampled, replace=False)
    x = solved.x[sample]
    size = np.ptp(x) or 1.0  # Dividing by this keeps the squares of tiny numbers from underflowing.
    radius = size * np.sqrt((x / size).var(axis=0).sum()) or 1.0
    anchors = network.centres if network.units else x.mean(axis=0, keepdims=True)
    coverage = Coverage(anchors, np.full(x.shape[1], radius))

    sums = network.sums(x)
    is_exact = bool((abs(sums - dataset.y_true[sample]) <= _EXACT_TOLERANCE * network.target_std).all())
    try:
        rows, predicted, distances = _predict_held_out(solved, coverage, sample, sums, is_exact, rng)
    except (StudioError, np.linalg.LinAlgError):  # A solver need not work on fewer rows than it was given.
        return None
    is_used = solved.row_weights[rows] > 0
    rows, predicted, distances = rows[is_used], predicted[is_used], distances[is_used]
    if len(rows) < 2:
        return None
    x, weights = solved.x[rows], solved.row_weights[rows]
    held_out = [
        HeldOut(x, *pair, weights, distances, expected_share=is_exact)
        for pair in zip(predicted.T, dataset.y_true[rows].T, strict=True)
    ]
    return fit_intervals(network, held_out, coverage, find_limits(dataset.target, dataset.y_true))


def _predict_held_out(
    solved: SolvedNetwork, coverage: Coverage, sample: Array, sums: Array, is_exact: bool, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return the indices of some rows, their held-out predictions and their distances from the anchors.

    `sums` are the network's own predictions for the `sample`.
    """
    network, y = solved.network, solved.dataset.y_true
    n_rows, n_weights = np.count_nonzero(solved.row_weights), len(network.coefficients)
    if n_rows >= _MANY_ROWS_PER_WEIGHT * n_weights:
        # As in generalised cross-validation, every row is given the mean leverage.
        predicted = y[sample] - (y[sample] - sums) / (1 - n_weights / n_rows)
        return sample, predicted, measure_distances(solved.x[sample], coverage.anchors, coverage.widths)

    repeats = Repeats.from_dataset(solved.dataset)
    groups = np.arange(len(y)) if repeats.are_observations else repeats.group
    has_duplicates = groups.max() + 1 < (1 - _MAX_DUPLICATE_SHARE) * len(y)
    has_few_rows = n_rows < min(_FEW_ROWS, _FEW_ROWS_PER_WEIGHT * n_weights)
    if solved.solution.left_out and not (has_duplicates or has_few_rows):
        rows, predicted = solved.solution.left_out
        order = rng.permutation(len(rows))[: len(sample)]
        rows, predicted = rows[order], predicted[order]
    elif is_exact and _is_interpolant(solved):
        rows, errors = _leave_out_of_interpolant(network, rng)
        predicted = y[rows] - errors
    else:
        return _cross_validate(solved, coverage, groups, rng)
    is_alone = repeats.sizes[repeats.group[rows]] == 1
    return rows, predicted, _measure_distances_without_own(solved.x[rows], coverage, is_alone)


def _is_interpolant(solved: SolvedNetwork) -> bool:
    """Return whether a least-squares solver had a unit on each row, in order, and more rows than the tail needs."""
    network = solved.network
    if not solved.solver.plugin.least_squares or network.hidden.normalised or network.units != len(solved.x):
        return False
    has_spare_rows = 2 * network.tail.n_columns < min(network.units, _PATCH_ROWS)
    return has_spare_rows and np.array_equal(network.centres, solved.x[:])


def _leave_out_of_interpolant(network: Network, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return some rows, and their errors when each is left out with its unit, by Rippa's formula wᵢ / (A⁻¹)ᵢᵢ.

    A is the matrix of the interpolation equations. The nearest rows all but decide an entry of the inverse's diagonal,
    so in a large table it is found from a patch of those.
    """
    x = network.centres
    patches, n_core = [rng.permutation(len(x))], len(x)
    if len(x) > _MAX_WHOLE_ROWS:
        seeds, n_core = x[rng.choice(len(x), _PATCHES, replace=False)], _PATCH_CORE_ROWS
        patches = [np.argsort(np.square(x - seed).sum(axis=1))[:_PATCH_ROWS] for seed in seeds]
    diagonal = np.full(len(x), np.nan)
    for patch in patches:
        allow_stop()
        hidden = HiddenLayer((network.hidden.groups[0].select_units(patch),))
        tail = network.tail.compute_columns(x[patch], x[patch].mean(axis=0))
        vectors, values, _ = np.linalg.svd(tail, full_matrices=False)  # The tail's columns may depend on each other.
        tail = vectors[:, values > 1e-8 * values.max(initial=0)]
        system = np.block([[hidden.activations(x[patch]), tail], [tail.T, np.zeros((tail.shape[1],) * 2)]])
        diagonal[patch[:n_core]] = np.linalg.solve(system, np.eye(len(system), n_core)).diagonal()
    rows = rng.permutation(np.flatnonzero(abs(diagonal) > 0))
    return rows, network.weights[rows] / diagonal[rows, None]


def _cross_validate(
    solved: SolvedNetwork, coverage: Coverage, groups: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Predict folds of rows with weights that the solver finds without them, and without any unit on one of them."""
    network, x, y = solved.network, solved.x[:], solved.dataset.y_true
    n_folds = max(_FOLDS, len(x) // _MIN_ROWS)
    folds = (rng.permutation(groups.max() + 1) % n_folds)[groups]
    row_keys, centre_keys = hash_rows(x), hash_rows(network.centres)
    is_on_row = is_among(centre_keys, row_keys)
    parts = [(np.empty(0, int), y[:0], np.empty(0))]
    for fold in np.unique(folds):
        held, kept = rng.permutation(np.flatnonzero(folds == fold)), np.flatnonzero(folds != fold)
        if sum(len(rows) for rows, _, _ in parts) >= _ENOUGH_REFITTED_ROWS or not solved.row_weights[kept].any():
            break
        units = np.flatnonzero(~is_on_row | is_among(centre_keys, row_keys[kept]))
        hidden = network.hidden.select_units(units) if len(units) else network.hidden
        anchors = hidden.centres if len(hidden) else coverage.anchors
        steps = solve_weights(
            solved.solver, hidden, network.tail, x[kept], y[kept], "regression", rng, solved.row_weights[kept]
        )
        refitted, _ = finish_quietly(steps)  # Its steps are no part of how the network was made.
        parts.append((held, refitted.sums(x[held]), measure_distances(x[held], anchors, coverage.widths)))
    rows, predicted, distances = map(np.concatenate, zip(*parts, strict=True))
    return rows, predicted, distances


def _measure_distances_without_own(x: Array, coverage: Coverage, is_alone: Array) -> Array:
    """Measure the distances to the nearest anchor, where one on a row that `is_alone` is there only for that row."""
    anchors, distances = coverage.anchors / coverage.widths, np.empty(len(x))
    for rows, r2 in Distances(anchors, np.ones(len(anchors))).tiles(x / coverage.widths):
        if len(anchors) > 1:
            nearest = np.arange(len(r2)), r2.argmin(axis=1)
            r2[nearest] += np.where(is_alone[rows] & (r2[nearest] < _SAME_POINT**2), np.inf, 0)
        distances[rows] = r2.min(axis=1)
    return np.sqrt(distances)
