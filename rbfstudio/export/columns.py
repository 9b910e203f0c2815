"""The input columns of an export, and synthetic rows for checking it."""

from dataclasses import replace

import numpy as np

from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.warps import unwarp
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

_BLEND = 0.2
"""How far a synthetic row lies from one centre towards another, as a share of the distance."""
_JITTER = 0.1
"""The noise on a synthetic row, in standard deviations of the centres. It keeps the row from revealing a centre."""
_DECIMALS = 3
"""The decimals of a synthetic value whose column has a range near 1. Other ranges get as many significant digits."""


def list_input_columns(encoder: Encoder) -> list[Field]:
    """Return the input columns, each category with only the levels that the model kept.

    In an export, a level's code is its index among those levels.
    """
    return [replace(field, levels=tuple(filter(None, field.levels))) for field in encoder.fields]


def format_training_range(field: Field, ranges: Ranges, index: int) -> str:
    """Format a column's range, or return "" if it has none or is constant, which would give its cells away."""
    low, high = ranges.low[index], ranges.high[index]
    return field.format_range(low, high) if low < high else ""


def make_synthetic_rows(model: Model, count: int) -> tuple[Array, Array]:
    """Make rows that lie near the network's centres but on none of them, for an export and for the model.

    The last row has a missing value, unless the model uses only one column.

    Returns
    -------
    export_values : (count, input columns)
        The rows as an export takes them: numbers, days since 1970, and the export's codes for categories.
    model_values : (count, input columns)
        The same rows as the model's encoder would read them.
    """
    encoder = model.encoder
    rng = np.random.default_rng(0)
    x = _sample_near_centres(model, count, rng)
    raw = unwarp(x * encoder.scale + encoder.offset, encoder.pivot, encoder.softness)
    raw[:, encoder.lone_gaps] = encoder.fill[encoder.lone_gaps]

    # The two differ in a category's code: the export counts only the kept levels, and the model counts all.
    export_values = np.full((count, len(encoder.fields)), np.nan)
    model_values = export_values.copy()
    for i in np.unique(encoder.sources):
        kept_codes = np.flatnonzero(encoder.fields[i].is_known_level)
        if len(kept_codes):
            export_codes = rng.integers(len(kept_codes), size=count)
            export_values[:, i] = export_codes
            model_values[:, i] = kept_codes[export_codes]
        else:
            column = raw[:, np.searchsorted(encoder.sources, i)]
            if (low := model.input_ranges.low[i]) < (high := model.input_ranges.high[i]):
                column = column.clip(low, high)  # An example should not need a warning.
            decimals = _DECIMALS - int(np.log10(np.ptp(column) or 1))
            if encoder.fields[i].kind == "date":
                decimals = 2 if encoder.fields[i].has_time else 0  # A hundredth of a day is a whole number of seconds.
            export_values[:, i] = model_values[:, i] = [round(number, decimals) for number in column.tolist()]
    if len(encoder.used_fields) > 1:
        export_values[-1, encoder.sources[0]] = model_values[-1, encoder.sources[0]] = np.nan
    return export_values, model_values


def compute_error_scale(model: Model) -> Array:
    """Compute what each sum's error is measured against: its standard deviation, or its size if it is constant."""
    target_std = model.network.target_std
    return np.where(target_std > 0, target_std, np.maximum(abs(model.baseline), 1))


def _sample_near_centres(model: Model, count: int, rng: np.random.Generator) -> Array:
    """Draw encoded rows between random pairs of centres, or around a typical row if there is no pair."""
    encoder, centres = model.encoder, model.network.centres
    if len(centres) < 2:
        typical = encoder.encode(np.full((1, len(encoder.fields)), np.nan))
        return typical + rng.normal(size=(count, typical.shape[1]))
    # The shuffled indices repeat if there are too few centres.
    starts, ends = np.resize(rng.permutation(len(centres)), (2, count))
    x: Array = (1 - _BLEND) * centres[starts] + _BLEND * centres[ends]
    x += _JITTER * centres.std(axis=0) * rng.normal(size=x.shape)
    return x
