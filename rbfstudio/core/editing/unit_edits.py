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
    index, member = network.hidden.locate(unit)
    group = network.hidden.groups[index]
    group = replace(group, centres=_replace_row(group.centres, member, centre))
    return replace(network, hidden=network.hidden.replace_group(index, group))


def resize_unit(network: Network, unit: int, factor: float) -> Network:
    """Return the network with all of one unit's widths multiplied by `factor`, so that it keeps its shape."""
    index, member = network.hidden.locate(unit)
    group = network.hidden.groups[index]
    widths = np.atleast_1d(group.widths[member])
    resized = factor * widths[widths < np.inf]
    if not (0 < factor < np.inf and ((resized > _MIN_WIDTH) & (resized < _MAX_WIDTH)).all()):
        raise StudioError("A width must be a number above 0.")
    group = replace(group, widths=_replace_row(group.widths, member, factor * group.widths[member]))
    return replace(network, hidden=network.hidden.replace_group(index, group))


def add_unit(network: Network, centre: Array, width: float) -> Network:
    """Return the network with a new unit at `centre`, whose weights are 0.

    The unit copies the widths of the nearest unit, and becomes the last of that unit's group. `width` is used only if
    the network has no units.
    """
    hidden = network.hidden
    index, nearest = _find_template(network, centre)
    group = hidden.groups[index]
    widths = group.widths[[nearest]] if len(group) else np.full((1, *group.widths.shape[1:]), width)
    group = replace(group, centres=np.vstack([group.centres, centre]), widths=np.concatenate([group.widths, widths]))
    coefficients = np.insert(network.coefficients, hidden.slices[index].stop, 0, axis=0)
    return replace(network, hidden=hidden.replace_group(index, group), coefficients=coefficients)


def number_new_unit(network: Network, centre: Array) -> int:
    """Return the index that `add_unit` would give to a unit at `centre`."""
    return int(network.hidden.slices[_find_template(network, centre)[0]].stop)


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
    """Return the indices of the units, from the nearest to `point` to the furthest.

    A single group is measured after its curves and projection. Several groups share no space but that of the inputs.
    """
    first, *others = network.hidden.groups
    offsets = network.centres - point if others else first.project(network.centres) - first.project(point[None])
    return np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")


def _find_template(network: Network, centre: Array) -> tuple[int, int]:
    """Locate the unit that a new one copies: the nearest, but one that ignores some dimensions only if all do."""
    if not network.units:
        return 0, 0
    is_partial = np.concatenate([np.isinf(group.widths_by_dimension).any(axis=1) for group in network.hidden.groups])
    nearest = sort_units_by_distance(network, centre)
    return network.hidden.locate(nearest[is_partial[nearest].argmin()])


def _replace_row(array: Array, index: int, row: Array) -> Array:
    """Return a copy of `array` with one row replaced."""
    array = array.copy()
    array[index] = row
    return array
