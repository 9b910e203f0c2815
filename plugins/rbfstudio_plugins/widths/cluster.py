import numpy as np

from rbfstudio import Array, nearest_centres, width_rule
from rbfstudio_plugins.widths.neighbours import neighbours

NEGLIGIBLE = 1e-6
"""A cluster's radius below this fraction of the distances between centres is only rounding error."""


@width_rule
def cluster(centres: Array, x: Array) -> Array:
    """Each unit is as wide as the scatter of the rows that are nearest to it.

    σᵢ = √(mean of ‖x − tᵢ‖² over its rows)

    A unit with no rows, or with rows only at its centre, takes the distance to the nearest other centre.
    """
    nearest, distance2 = nearest_centres(x, centres)
    counts = np.bincount(nearest, minlength=len(centres))
    radii = np.sqrt(np.bincount(nearest, distance2, len(centres)) / np.maximum(counts, 1))
    neighbour_distances = neighbours(centres, x, p=1)
    min_radii = NEGLIGIBLE * np.maximum(neighbour_distances, np.ptp(centres, axis=0).max())
    return np.where(radii > min_radii, radii, neighbour_distances)
