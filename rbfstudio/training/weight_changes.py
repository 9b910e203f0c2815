"""Refitting a network whose weights no single solver found, such as a blend of several models.

Solving for such weights afresh would lose what validation and early stopping gave them. So ridge regression finds
only a change to them, with the penalty ‖W − W₀‖² that leave-one-out chooses.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rbfstudio.core.editing.rank_one_update import RankOneUpdate
from rbfstudio.core.editing.unit_edits import set_weights
from rbfstudio.core.network import OUTPUT_TOLERANCE, Network
from rbfstudio.core.tiles import split_rows
from rbfstudio.core.weights import solve_weights
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import PRESETS

MAX_CHANGED_UNITS = 500
"""The most units whose weights change. It bounds the wait after an edit."""

MIN_GAIN = 0.1
"""A change that fits the targets is made only if it cuts the squared error by this share, as leave-one-out finds it."""

_MIN_PROBES, _MAX_PROBES = 2000, 4000
"""The number of points at which an edited network is made to agree with the original."""

_MAX_SCREENING_ROWS = 2000
"""The units to change are chosen on at most this many rows."""

_DRAG_PENALTY = 1e-10
"""The penalty for each probe during a drag. The sums have no noise, so it only has to outweigh rounding."""


def restore_sums(edited: Network, original: Network, x: Array) -> Steps[Network]:
    """Change the weights of an edited network, so that its sums near the rows `x` are those of the original."""
    probes = _make_probes(x)
    residuals = original.sums(probes) - edited.sums(probes)
    if (abs(residuals) <= 2 * OUTPUT_TOLERANCE * original.target_std).all():
        return edited
    units = _choose_units(edited, probes, residuals)
    change, _ = yield from _fit_change(edited, units, probes, residuals, np.ones(len(probes)))
    return replace(edited, coefficients=edited.coefficients + change)


def correct_residuals(network: Network, x: Array, targets: Array, row_weights: Array) -> Steps[Network]:
    """Change a regression network's weights to fit its residuals, for each target where that clearly helps.

    For any other target only the new units change, which are those whose weights are all 0.
    """
    sums, link = network.sums(x), network.link
    residuals = (link.invert(targets) if link else targets) - sums
    if link:
        residuals[(link.apply(sums) == link.floor) & (targets <= link.floor)] = 0
    change, remaining = yield from _fit_change(network, _choose_units(network, x, residuals), x, residuals, row_weights)
    helps = remaining < 1 - MIN_GAIN
    change[:, ~helps] = 0
    new_units = np.flatnonzero(~network.weights.any(axis=1))[:MAX_CHANGED_UNITS]
    if len(new_units) and not helps.all():
        lesser_change, _ = yield from _fit_change(network, new_units, x, residuals, row_weights, with_tail=False)
        change[:, ~helps] = lesser_change[:, ~helps]
    return replace(network, coefficients=network.coefficients + change)


def make_drag_restorer(original: Network, unit: int, x: Array) -> Callable[[Network], Network]:
    """Return a quick form of `restore_sums`, for networks that differ from the original in only one unit."""
    probes = _make_probes(x)
    contribution = original.hidden.select_units(np.array([unit])).activations(probes) * original.weights[unit]
    blank = replace(original, coefficients=np.zeros_like(original.coefficients))
    fit_contribution = RankOneUpdate(
        blank, unit, probes, contribution, np.ones(len(probes)), _DRAG_PENALTY * len(probes)
    )
    others = set_weights(original, unit, blank.weights[unit]).coefficients

    def restore(edited: Network) -> Network:
        return replace(
            edited, coefficients=others + fit_contribution(replace(blank, hidden=edited.hidden)).coefficients
        )

    return restore


def _make_probes(x: Array) -> Array:
    """Return a sample of the rows. If they are few, add points on the lines through random pairs of them."""
    rng, n_added = np.random.default_rng(0), max(0, _MIN_PROBES - len(x))
    first, second = x[rng.integers(len(x), size=(2, n_added))]
    added = first + rng.uniform(-0.2, 1.2, (n_added, 1)) * (second - first)
    return np.vstack([x[:: 1 + (len(x) - 1) // _MAX_PROBES], added])


def _choose_units(network: Network, x: Array, residuals: Array) -> Array:
    """Return the sorted indices of the units to change: the new ones, and those most correlated with the residuals."""
    if network.units <= MAX_CHANGED_UNITS:
        return np.arange(network.units)
    stride = 1 + len(x) // _MAX_SCREENING_ROWS
    x, residuals = x[::stride], residuals[::stride]
    residuals = (residuals - residuals.mean(axis=0)) / _get_scales(network)
    scores = []
    for units in split_rows(network.units, MAX_CHANGED_UNITS):
        phi = network.hidden.select_units(np.arange(network.units)[units]).activations(x)
        scores.append(np.linalg.norm(phi.T @ residuals, axis=1) / (phi.std(axis=0) + 1e-100))
    ranks = np.lexsort((-np.concatenate(scores), network.weights.any(axis=1)))
    return np.sort(ranks[:MAX_CHANGED_UNITS])


def _fit_change(
    network: Network, units: Array, x: Array, residuals: Array, row_weights: Array, with_tail: bool = True
) -> Steps[tuple[Array, Array]]:
    """Fit the residuals with only these units and, optionally, the tail.

    Returns
    -------
    change, remaining
        The change to the coefficients, and the share of each output's squared error that remains in leave-one-out.
        That is 0 if the rows are too few to find it.
    """
    hidden, scales = network.hidden.select_units(units), _get_scales(network)
    if network.hidden.normalised:  # Normalised activations depend on all the units.
        hidden, units = network.hidden, np.arange(network.units)
    tail = network.tail if with_tail else network.tail.with_degree(-1)
    solver, rng = current_registry().method("solver", PRESETS["quick"].solver), np.random.default_rng(0)
    scaled = residuals / scales
    fitted, solution = yield from solve_weights(solver, hidden, tail, x, scaled, "regression", rng, row_weights)
    change = np.zeros_like(network.coefficients)
    change[np.r_[units, network.units : network.units + tail.n_columns]] = fitted.coefficients * scales
    if not solution.left_out:
        return change, np.zeros(len(scales))
    rows, left_out = solution.left_out
    return change, row_weights[rows] @ (scaled[rows] - left_out) ** 2 / (row_weights[rows] @ scaled[rows] ** 2 + 1e-300)


def _get_scales(network: Network) -> Array:
    """Return what to divide each output by, so that they count equally."""
    return np.where(network.target_std > 0, network.target_std, 1)
