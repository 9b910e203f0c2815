import math

from rbfstudio import Array, width_rule
from rbfstudio_plugins.widths._distances import fallback_width, pairwise_squared_distances


@width_rule
def global_(centres: Array, x: Array) -> float:
    """All the units get one width: the more units, and the closer together, the narrower.

    σ = largest distance between centres / √(2 × units)
    """
    max_distance2 = max(distance2.max() for distance2 in pairwise_squared_distances(centres))
    return math.sqrt(max_distance2 / (2 * len(centres))) or fallback_width(x)
