"""Changes to single units and weights of a network. Each leaves all the other weights as they are."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array

_MIN_WIDTH, _MAX_WIDTH = 1e-100, 1e100
"""Between these limits, a width can be squared and inverted without overflow."""


def move_unit(network: Network, unit: int, centre: Array) -> Network:
    """Return the network with one unit moved to `centre`."""
    return replace(network, hidden=replace(network.hidden, centres=_replace_row(network.centres, unit, centre)))


def resize_unit(network: Network, unit: int, factor: float) -> Network:
    """Return the network with all of one unit's widths multiplied by `factor`, so that it keeps its shape."""
    widths = factor * network.widths[unit]
    if not _MIN_WIDTH < widths.min() <= widths.max() < _MAX_WIDTH:
        raise StudioError("A width must be a number above 0.")
    return replace(network, hidden=replace(network.hidden, widths=_replace_row(network.widths, unit, widths)))


def add_unit(network: Network, centre: Array, width: float) -> Network:
    """Return the network with a new last unit at `centre`, whose weights are 0.

    The unit copies the widths of the nearest unit. `width` is used only if the network has no units.
    """
    hidden = network.hidden
    if len(hidden):
        widths = hidden.widths[sort_units_by_distance(network, centre)[:1]]
    else:
        widths = np.full((1, *hidden.widths.shape[1:]), width)
    centres = np.vstack([hidden.centres, centre])
    hidden = replace(hidden, centres=centres, widths=np.concatenate([hidden.widths, widths]))
    return replace(network, hidden=hidden, coefficients=np.insert(network.coefficients, network.units, 0, axis=0))


def keep_units(network: Network, units: Array) -> Network:
    """Return the network with only the tail and the units that have these indices."""
    if not len(units) and not network.tail.n_columns:
        raise StudioError("A network with no tail needs at least one unit.")
    coefficients = np.vstack([network.weights[units], network.coefficients[network.units :]])
    return replace(network, hidden=network.hidden.select_units(units), coefficients=coefficients)


def set_weights(network: Network, column: int, weights: Array) -> Network:
    """Return the network with new `weights`, (outputs,), for one column of the design: a unit or a tail term."""
    return replace(network, coefficients=_replace_row(network.coefficients, column, weights))


def sort_units_by_distance(network: Network, point: Array) -> Array:
    """Return the indices of the units, from the nearest to `point` to the furthest."""
    distances = np.linalg.norm(network.hidden.project(network.centres - point), axis=1)
    return np.argsort(distances, kind="stable")


def _replace_row(array: Array, index: int, row: Array) -> Array:
    """Return a copy of `array` with one row replaced."""
    array = array.copy()
    array[index] = row
    return array
