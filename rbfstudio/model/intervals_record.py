"""Writing a model's intervals as optional keys of its record, and reading them back with every shape checked."""

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.targets import Target
from rbfstudio.model.archive import Record
from rbfstudio.model.intervals import ErrorScale, Intervals, RampSum
from rbfstudio.model.network_record import read_network, write_network
from rbfstudio.model.records import MAX_DISTANCE
from rbfstudio.model.schema import ABOVE_ZERO, read_floats, read_indices, read_value, require

_PREFIX, _DRAWS_PREFIX = "intervals_", "intervals_draws_"
_RAMP_SUMS = ("noise_by_input", "noise_by_centre", "by_distance")


def write_intervals(intervals: Intervals | None, network: Network) -> Record:
    """Convert a network's intervals to plain values and arrays, whose keys all start with `intervals_`."""
    if intervals is None:
        return {}
    scale = intervals.scale
    record: Record = {name: getattr(intervals, name) for name in ("levels", "factors", "limits", "rows")}
    record |= {name: getattr(scale, name) for name in ("unit", "log_noise", "widths", "draw_weights")}
    record["anchors"] = None if np.array_equal(scale.anchors, network.centres) else scale.anchors
    for name in _RAMP_SUMS:
        record |= {f"{name}_{key}": array for key, array in vars(getattr(scale, name)).items()}
    draws = write_network(scale.draws) if scale.draws else {}
    return {_PREFIX + key: value for key, value in record.items()} | {
        _DRAWS_PREFIX + key: value for key, value in draws.items()
    }


def read_intervals(record: Record, network: Network, encoder: Encoder, target: Target, file: str) -> Intervals | None:
    """Read the intervals of a model's record, if it has any. `file` is the name to use in messages."""
    if "intervals_levels" not in record:
        return None
    require(not target.labels, "a model of classes has intervals")
    n_targets = len(target.names)
    levels = read_floats(record, "intervals_levels", None, low=0, high=1)
    require(len(levels) and (np.diff(levels) > 0).all(), "'intervals_levels' do not rise")
    factors = read_floats(record, "intervals_factors", len(levels), n_targets, 2)
    limits = read_floats(record, "intervals_limits", n_targets, 2, low=-np.inf, high=np.inf)
    require((np.diff(factors) >= 0).all() and (limits[:, 0] <= limits[:, 1]).all(), "an interval ends before it starts")
    scale = _read_scale(record, network, encoder, n_targets, file)
    return Intervals(scale, levels, factors, limits, read_value(record, "intervals_rows", int))


def _read_scale(record: Record, network: Network, encoder: Encoder, n_targets: int, file: str) -> ErrorScale:
    n_inputs, anchors = len(encoder.sources), network.centres
    if record.get("intervals_anchors") is not None:
        anchors = read_floats(record, "intervals_anchors", None, n_inputs, low=-MAX_DISTANCE, high=MAX_DISTANCE)
    require(len(anchors), "'intervals_anchors' is empty")
    draws, draw_weights = None, read_floats(record, "intervals_draw_weights", None, n_targets, low=0)
    if len(draw_weights):
        own = {key.removeprefix(_DRAWS_PREFIX): record[key] for key in record if key.startswith(_DRAWS_PREFIX)}
        draws = read_network(own, encoder, Target(tuple(map(str, range(len(draw_weights))))), file)
    by_input, by_centre, by_distance = (
        _read_ramp_sum(record, f"{_PREFIX}{name}_", n_columns, n_targets)
        for name, n_columns in zip(_RAMP_SUMS, (n_inputs, n_targets, 1), strict=True)
    )
    return ErrorScale(
        read_floats(record, "intervals_unit", n_targets, low=0),
        read_floats(record, "intervals_log_noise", n_targets),
        by_input,
        by_centre,
        anchors,
        read_floats(record, "intervals_widths", n_inputs, low=ABOVE_ZERO, high=np.inf),
        by_distance,
        draws,
        draw_weights,
    )


def _read_ramp_sum(record: Record, prefix: str, n_columns: int, n_targets: int) -> RampSum:
    columns = read_indices(record, f"{prefix}columns", None, below=n_columns)
    require(len(columns), f"'{prefix}columns' is empty")
    low, high = (read_floats(record, prefix + end, len(columns)) for end in ("low", "high"))
    require((low <= high).all(), f"'{prefix}low' is above '{prefix}high'")
    return RampSum(columns, low, high, read_floats(record, f"{prefix}weights", len(columns), n_targets))
