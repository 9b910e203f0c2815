import math

from rbfstudio import Array, width_rule
from rbfstudio_plugins.widths._distances import between, radius


@width_rule
def global_(centres: Array, x: Array) -> float:
    """One width for all M units, from the largest distance between two centres.

    σ = d_max / √(2M)
    """
    largest2 = max(distance2.max() for distance2 in between(centres))
    return math.sqrt(largest2 / (2 * len(centres))) or radius(x)
