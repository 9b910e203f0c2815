"""Writing a network as part of a model's record, and reading it back with every shape and range checked.

A record holds arrays only at its top level, so those of a group have keys such as `group0_centres`.
"""

import numpy as np

from rbfstudio.core.curves import Curves
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.targets import Target
from rbfstudio.model.archive import Record
from rbfstudio.model.records import MAX_DISTANCE, build_tail
from rbfstudio.model.schema import ABOVE_ZERO, read_floats, read_indices, read_value, require
from rbfstudio.plugin.basis import FINGERPRINT_RADII, SIGNATURE_RADII
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.versions import SavedBasis

_CURVE_ARRAYS = ("inputs", "low", "high", "pivot", "softness")


def write_network(network: Network) -> Record:
    """Convert a network to the plain values and arrays that are saved in a file."""
    groups, link = network.hidden.groups, network.link
    record: Record = {
        "groups": [{"basis": str(group.basis.method), "curves": group.curves is not None} for group in groups],
        "normalised": network.hidden.normalised,
        "tail": network.tail.name,
        "coefficients": network.coefficients,
        "spread": network.target_std,
        "sharpness": network.sharpness,
        "link_is_exponential": None if link is None else link.is_exponential.astype(bool).tolist(),
    }
    if link is not None:
        record |= {"link_shift": link.shift, "link_floor": link.floor}
    for i, group in enumerate(groups):
        arrays = {name: getattr(group, name) for name in ("centres", "widths", "projection")}
        arrays["signature"] = group.basis.signature
        if group.basis.fingerprint is not None:
            arrays["fingerprint"] = group.basis.fingerprint
        if group.curves is not None:
            arrays |= {name: getattr(group.curves, name) for name in _CURVE_ARRAYS}
        record |= {f"group{i}_{name}": array for name, array in arrays.items()}
    return record


def read_network(record: Record, encoder: Encoder, target: Target, file: str) -> Network:
    """Read the network of a model's record, and check that it fits the encoder and the target.

    The plugins of its bases need not be installed. `file` is the name to use in messages about them.
    """
    groups = tuple(
        _read_group(record, f"group{i}_", entry, len(encoder.sources), file)
        for i, entry in enumerate(read_value(record, "groups", list[Record]))
    )
    normalised = read_value(record, "normalised", bool)
    require(groups, "'groups' is empty")
    require(len(groups) == 1 or not normalised, "a normalised network has several groups")
    hidden = HiddenLayer(groups, normalised)

    tail, n_outputs = build_tail(read_value(record, "tail", Tail), encoder), len(target.outputs)
    coefficients = read_floats(record, "coefficients", len(hidden) + tail.n_columns, n_outputs)
    target_std = read_floats(record, "spread", n_outputs, low=0)
    sharpness = read_value(record, "sharpness", float | None)
    return Network(hidden, tail, coefficients, target_std, sharpness, _read_link(record, target))


def _read_group(record: Record, prefix: str, entry: Record, n_inputs: int, file: str) -> UnitGroup:
    """Read one group, from its `entry` in the list of groups and the arrays whose keys start with `prefix`."""
    fingerprint = None
    if f"{prefix}fingerprint" in record:
        fingerprint = read_floats(record, f"{prefix}fingerprint", len(FINGERPRINT_RADII), unchecked=True)
    signature = read_floats(record, f"{prefix}signature", len(SIGNATURE_RADII), unchecked=True)
    basis = SavedBasis(read_value(entry, "basis", str), signature, fingerprint, file)

    curves = _read_curves(record, prefix, n_inputs) if read_value(entry, "curves", bool) else None
    n_dimensions = n_inputs if curves is None else len(curves)
    projection = None
    if record[f"{prefix}projection"] is not None:
        projection = read_floats(record, f"{prefix}projection", n_dimensions, None)
        n_dimensions = projection.shape[1]
    require(n_dimensions, f"'{prefix}projection' is empty")

    centres = read_floats(record, f"{prefix}centres", None, n_inputs, low=-MAX_DISTANCE, high=MAX_DISTANCE)
    if np.ndim(record.get(f"{prefix}widths", 0)) == 2:
        widths = read_floats(record, f"{prefix}widths", len(centres), n_dimensions, low=ABOVE_ZERO, high=np.inf)
    else:
        widths = read_floats(record, f"{prefix}widths", len(centres), low=ABOVE_ZERO)
    return UnitGroup(centres, widths, basis, projection, curves)


def _read_curves(record: Record, prefix: str, n_inputs: int) -> Curves:
    inputs = read_indices(record, f"{prefix}inputs", None, below=n_inputs)
    require(len(inputs), f"'{prefix}inputs' is empty")
    low = read_floats(record, f"{prefix}low", len(inputs), low=-np.inf, high=MAX_DISTANCE)
    high = read_floats(record, f"{prefix}high", len(inputs), low=-MAX_DISTANCE, high=np.inf)
    require((low <= high).all(), f"'{prefix}low' is above '{prefix}high'")
    pivot = read_floats(record, f"{prefix}pivot", len(inputs))
    return Curves(inputs, low, high, pivot, read_floats(record, f"{prefix}softness", len(inputs), low=0))


def _read_link(record: Record, target: Target) -> Link | None:
    is_exponential = read_value(record, "link_is_exponential", list[bool] | None)
    if is_exponential is None:
        return None
    n_outputs = len(target.outputs)
    require(len(is_exponential) == n_outputs and not target.labels, "the link does not fit the target")
    floor = read_floats(record, "link_floor", n_outputs, low=-np.inf)
    return Link(np.array(is_exponential), read_floats(record, "link_shift", n_outputs), floor)
