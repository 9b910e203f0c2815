"""The measurements that diagnoses rest on. Each looks at a sample of the rows, so it costs little next to training."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import row_keys
from rbfstudio.core.network import Network
from rbfstudio.core.tiles import BLOCK, slices
from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array

_LEAK_ROWS = 2000
_MIN_FOR_A_LEAK = 30


@dataclass(frozen=True)
class Activity:
    """What the hidden layer does on the training rows.

    unreached     the share of the rows that wake no unit, other than one centred on the row itself
    variation     how much the median unit's activation changes over the rows, as a share of its largest
    idle          the number of units that no row wakes
    useful        the units that some row wakes, and that move an output by a hundredth of its spread or more
    cancellation  the size of the terms of an output's sum, against the target's own spread
    """

    unreached: float
    variation: float
    idle: int
    useful: Array
    cancellation: float


def activity(network: Network, x: Array) -> Activity:
    peak, far = abs(network.hidden.basis.at(np.array([0.0, 1e3])))
    # Only a basis that fades has a reach, and normalising hands every row to some unit however far it lies.
    fades = far < 1e-2 * peak and not network.hidden.normalised
    low, high, sizes = np.full(network.units, np.inf), np.zeros(network.units), np.zeros(network.units)
    unreached = 0
    for rows in slices(len(x), BLOCK // network.units):
        phi = abs(network.hidden.activations(x[rows]))
        low, high, sizes = np.minimum(low, phi.min(axis=0)), np.maximum(high, phi.max(axis=0)), sizes + phi.sum(axis=0)
        unreached += int((~((phi > 1e-2 * peak) & (phi < (1 - 1e-6) * peak)).any(axis=1)).sum())
    variation = float(np.median(1 - low / np.maximum(high, 1e-300)))
    weights = abs(network.weights) / np.where(network.spread > 0, network.spread, np.inf)
    idle = (high < 1e-3 * peak) & fades
    return Activity(
        unreached / len(x) if fades and variation > 0.5 else 0,
        variation,
        int(idle.sum()),
        np.flatnonzero(~idle & (high * weights.max(axis=1) >= 0.01)),
        float((sizes @ weights).max() / len(x)),
    )


def leaks(sample: Dataset) -> list[str]:
    """The inputs that each settle a target alone: rows that are neighbours in one have all but the same target."""
    sample = sample.take(np.arange(min(len(sample), _LEAK_ROWS)))
    # Copies of a row would be neighbours in every column.
    sample = sample.take(np.sort(np.unique(row_keys(sample.values), return_index=True)[1]))
    if len(sample) < _MIN_FOR_A_LEAK or len(sample.fields) < 2:
        return []
    classes, found = bool(sample.target.labels), []
    targets = [sample.truth] if classes else [np.searchsorted(np.sort(y), y) for y in sample.truth.T]
    for field, column in zip(sample.fields, sample.values.T, strict=True):
        order = np.argsort(column, kind="stable")
        # A category's levels have no order, so only rows of one level are neighbours.
        pairs = np.diff(np.nan_to_num(column[order], nan=-1)) == 0 if field.levels else np.ones(len(order) - 1, bool)
        if pairs.mean() > 0.5 and any(_settled(y, order, pairs, classes) for y in targets):
            found.append(field.name)
    return found


def _settled(y: Array, order: Array, pairs: Array, classes: bool) -> bool:
    """`y` holds classes or ranks, in a random order. Even sorted it changes somewhat, and that much is allowed."""

    def change(values: Array) -> Array:
        return np.asarray(np.diff(values) != 0 if classes else np.diff(values) ** 2)

    chance, least = change(y).sum(), change(np.sort(y)).sum()
    allowed = least * pairs.all() + (0.02 if classes else 0.002) * chance * pairs.mean()
    return bool(chance > least + 12 and chance > 2 * least and change(y[order])[pairs].sum() <= allowed)
