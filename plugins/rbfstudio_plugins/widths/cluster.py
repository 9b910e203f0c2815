import numpy as np

from rbfstudio import Array, nearest_centres, width_rule
from rbfstudio_plugins.widths.neighbours import neighbours


@width_rule
def cluster(centres: Array, x: Array) -> Array:
    """Each unit is as wide as the spread of the rows that are nearest to it.

    σᵢ = √(mean of ‖x − tᵢ‖² over its rows)

    A unit with no rows, or with rows only at its centre, takes the distance to the nearest other centre.
    """
    nearest, distance2 = nearest_centres(x, centres)
    rows = np.bincount(nearest, minlength=len(centres))
    spread = np.sqrt(np.bincount(nearest, distance2, len(centres)) / np.maximum(rows, 1))
    gap = neighbours(centres, x, p=1)
    rounding = 1e-6 * np.maximum(gap, np.ptp(centres, axis=0).max())
    return np.where(spread > rounding, spread, gap)
