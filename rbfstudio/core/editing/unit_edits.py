"""Changes to single units and weights of a network. Each leaves all the other weights as they are."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array


def moved(network: Network, unit: int, centre: Array) -> Network:
    return replace(network, hidden=replace(network.hidden, centres=_with_row(network.centres, unit, centre)))


def resized(network: Network, unit: int, factor: float) -> Network:
    """The unit keeps its shape."""
    widths = factor * network.widths[unit]
    if not 1e-100 < widths.min() <= widths.max() < 1e100:
        raise StudioError("A width must be a number above 0.")
    return replace(network, hidden=replace(network.hidden, widths=_with_row(network.widths, unit, widths)))


def added(network: Network, centre: Array, width: float) -> Network:
    """A last unit with no weight, of the shape of the nearest one; `width` is for the first."""
    hidden = network.hidden
    like = (
        hidden.widths[neighbours(network, centre)[:1]] if len(hidden) else np.full((1, *hidden.widths.shape[1:]), width)
    )
    hidden = replace(hidden, centres=np.vstack([hidden.centres, centre]), widths=np.concatenate([hidden.widths, like]))
    return replace(network, hidden=hidden, coefficients=np.insert(network.coefficients, network.units, 0, axis=0))


def keeping(network: Network, units: Array) -> Network:
    """Only those units, and the tail."""
    if not len(units) and not network.tail.n_columns:
        raise StudioError("A network with no tail needs at least one unit.")
    coefficients = np.vstack([network.weights[units], network.coefficients[network.units :]])
    return replace(network, hidden=network.hidden.only(units), coefficients=coefficients)


def weighted(network: Network, column: int, weights: Array) -> Network:
    """With other `weights` from one column of the design, a unit or a part of the tail, to the outputs."""
    return replace(network, coefficients=_with_row(network.coefficients, column, weights))


def neighbours(network: Network, point: Array) -> Array:
    """The units, from the nearest to `point` to the furthest."""
    return np.argsort(np.linalg.norm(network.hidden.project(network.centres - point), axis=1), kind="stable")


def _with_row(array: Array, index: int, row: Array) -> Array:
    array = array.copy()
    array[index] = row
    return array
