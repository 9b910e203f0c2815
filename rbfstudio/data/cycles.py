"""Cyclical encoding of dates: the sine and cosine of their place in the day, the week and the year."""

import numpy as np

from rbfstudio.data.input_codes import CYCLES, CYCLES_BY_CODE, Cycle
from rbfstudio.plugin.types import Array

_MIN_CIRCULAR_VARIANCE = 0.01
"""Dates vary in a cycle only above this. Leap years and daylight saving time alone give less."""


def choose_cycle_codes(days: Array) -> list[int]:
    """Return the input codes of the cycles that these dates, none of them missing, vary in and span."""
    codes = []
    for cycle in CYCLES:
        circular_variance = 1 - abs(np.exp(1j * _to_angles(days, cycle)).mean())
        if np.ptp(days) >= cycle.min_periods * cycle.days and circular_variance > _MIN_CIRCULAR_VARIANCE:
            codes += [cycle.sine, cycle.cosine]
    return codes


def encode_cycle(days: Array, code: int) -> Array:
    """Compute the sine or the cosine that `code` stands for."""
    cycle = CYCLES_BY_CODE[code]
    angles = _to_angles(days, cycle)
    return np.asarray(np.sin(angles) if code == cycle.sine else np.cos(angles))


def _to_angles(days: Array, cycle: Cycle) -> Array:
    return np.asarray(2 * np.pi / cycle.days * (days % cycle.days))
