import math

from rbfstudio import Array, width_rule
from rbfstudio_plugins.widths._distances import fallback_width, pairwise_squared_distances


@width_rule
def global_(centres: Array, x: Array) -> float:
    """One width for all M units, from the largest distance between two centres.

    σ = d_max / √(2M)
    """
    max_distance2 = max(distance2.max() for distance2 in pairwise_squared_distances(centres))
    return math.sqrt(max_distance2 / (2 * len(centres))) or fallback_width(x)
