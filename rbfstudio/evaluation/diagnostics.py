"""The measurements behind the diagnoses. Each uses a sample of the rows, so it costs little next to training."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import hash_rows
from rbfstudio.core.network import Network
from rbfstudio.core.tiles import BLOCK_CELLS, split_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array

_MAX_LEAK_ROWS = 2000
_MIN_LEAK_ROWS = 30
"""The search for leaks uses at most the first number of rows, and is skipped with fewer than the second."""

_CLASS_LEAK_TOLERANCE, _RANK_LEAK_TOLERANCE = 0.02, 0.002
"""Along a leaking input, the target may change by this share of how much it changes in a random order."""

_MIN_CHANCE_MARGIN = 12
"""A random order must change the target by this much more than a sorted one, or an input could match by luck."""

_MIN_PAIRED_SHARE = 0.5
"""A category is tested only if this share of the adjacent rows have the same level."""

_FAR_RADIUS = 1e3
"""A basis is local if a unit is inactive at this many widths from its centre."""

_ACTIVE_LEVEL, _IDLE_LEVEL, _OWN_ROW_LEVEL = 1e-2, 1e-3, 1 - 1e-6
"""Activations as shares of φ(0): a unit is active above the first, idle below the second, on its row at the third."""

_MIN_VARIATION = 0.5
"""Unless the activations vary this much, the units are wide and no row counts as uncovered."""

_MIN_USEFUL_EFFECT = 0.01
"""A useful unit changes an output by at least this share of the target's standard deviation."""


@dataclass(frozen=True)
class UnitActivity:
    """Statistics of the hidden layer's activations on the training rows.

    Attributes
    ----------
    uncovered_share
        The share of the rows that activate no unit, other than one centred on the row itself.
    variation
        The range of a unit's activation over the rows, as a share of its maximum. This is the median over the units.
    n_idle
        The number of units that no row activates.
    useful_units
        The indices of the units that some row activates, and that have a noticeable effect on an output.
    cancellation
        The total size of the terms in an output's sum, relative to the target's standard deviation.
    """

    uncovered_share: float
    variation: float
    n_idle: int
    useful_units: Array
    cancellation: float


def measure_unit_activity(network: Network, x: Array) -> UnitActivity:
    """Measure how the hidden units respond to the encoded rows `x`."""
    ends = np.array([group.basis.at(np.array([0.0, _FAR_RADIUS])) for group in network.hidden.groups])
    peak, far = abs(ends[network.hidden.group_indices]).T
    # With a global basis, or with normalised activations, even a distant row activates some unit.
    is_local = (far < _ACTIVE_LEVEL * peak) & (not network.hidden.normalised)
    low = np.full(network.units, np.inf)
    high = np.zeros(network.units)
    totals = np.zeros(network.units)
    n_uncovered = 0
    for rows in split_rows(len(x), BLOCK_CELLS // network.units):
        phi = abs(network.hidden.activations(x[rows]))
        low = np.minimum(low, phi.min(axis=0))
        high = np.maximum(high, phi.max(axis=0))
        totals += phi.sum(axis=0)
        is_covered = ((phi > _ACTIVE_LEVEL * peak) & (phi < _OWN_ROW_LEVEL * peak)).any(axis=1)
        n_uncovered += int((~is_covered).sum())
    variation = float(np.median(1 - low / np.maximum(high, 1e-300)))
    weights = abs(network.weights) / np.where(network.target_std > 0, network.target_std, np.inf)
    is_idle = (high < _IDLE_LEVEL * peak) & is_local
    return UnitActivity(
        uncovered_share=n_uncovered / len(x) if is_local.all() and variation > _MIN_VARIATION else 0,
        variation=variation,
        n_idle=int(is_idle.sum()),
        useful_units=np.flatnonzero(~is_idle & (high * weights.max(axis=1) >= _MIN_USEFUL_EFFECT)),
        cancellation=float((totals @ weights).max() / len(x)),
    )


def find_leaks(sample: Dataset) -> list[str]:
    """Name the inputs that leak a target: rows that are neighbours in the input have almost the same target."""
    sample = sample.take(np.arange(min(len(sample), _MAX_LEAK_ROWS)))
    # Copies of a row would be neighbours in every column.
    sample = sample.take(np.sort(np.unique(hash_rows(sample.values), return_index=True)[1]))
    if len(sample) < _MIN_LEAK_ROWS or len(sample.fields) < 2:
        return []
    is_classification = bool(sample.target.labels)
    names = []
    targets = [sample.y_true] if is_classification else [np.searchsorted(np.sort(y), y) for y in sample.y_true.T]
    for field, column in zip(sample.fields, sample.values.T, strict=True):
        order = np.argsort(column, kind="stable")
        if field.levels:
            # A category's levels have no order, so only rows of one level are neighbours.
            are_neighbours = np.diff(np.nan_to_num(column[order], nan=-1)) == 0
        else:
            are_neighbours = np.ones(len(order) - 1, bool)
        if are_neighbours.mean() <= _MIN_PAIRED_SHARE:
            continue
        if any(_is_determined(y, order, are_neighbours, is_classification) for y in targets):
            names.append(field.name)
    return names


def _is_determined(y: Array, order: Array, are_neighbours: Array, is_classification: bool) -> bool:
    """Return whether `y` hardly changes between neighbouring rows, once they are put in an input's `order`.

    `y` holds classes or ranks, in a random order. It changes somewhat even when sorted, and that much is allowed.
    """

    def compute_changes(values: Array) -> Array:
        return np.asarray(np.diff(values) != 0 if is_classification else np.diff(values) ** 2)

    random_change = compute_changes(y).sum()
    sorted_change = compute_changes(np.sort(y)).sum()
    if random_change <= max(sorted_change + _MIN_CHANCE_MARGIN, 2 * sorted_change):
        return False
    tolerance = _CLASS_LEAK_TOLERANCE if is_classification else _RANK_LEAK_TOLERANCE
    allowed = tolerance * random_change * are_neighbours.mean()
    if are_neighbours.all():
        allowed += sorted_change
    return bool(compute_changes(y[order])[are_neighbours].sum() <= allowed)
