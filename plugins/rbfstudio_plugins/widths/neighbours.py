from typing import Annotated, Literal

import numpy as np

from rbfstudio import Array, Range, width_rule
from rbfstudio_plugins.widths._distances import fallback_width, pairwise_squared_distances


@width_rule(neighbours="p")
def neighbours(
    centres: Array,
    x: Array,
    p: Annotated[int, Range(1), "P, the number of nearest centres to measure to."] = 2,
    average: Annotated[Literal["rms", "mean"], "How to average the distances: root mean square, or mean."] = "rms",
) -> Array | float:
    """Each unit reaches about as far as its P nearest centres, so that neighbours overlap.

    σᵢ = √(Σₖ ‖tᵢ − tₖ‖² / P)
    """
    if (centres == centres[0]).all():
        return fallback_width(x)
    batches = []
    for distance2 in pairwise_squared_distances(centres):
        # A centre is no neighbour of itself or of its duplicates. NaN sorts last, and the means skip it.
        distance2[distance2 <= 0] = np.nan
        batches.append(np.sort(distance2)[:, :p])
    nearest = np.vstack(batches)
    widths = np.sqrt(np.nanmean(nearest, axis=1)) if average == "rms" else np.nanmean(np.sqrt(nearest), axis=1)
    return np.asarray(widths)
