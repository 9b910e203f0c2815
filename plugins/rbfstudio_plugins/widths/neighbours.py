from typing import Annotated, Literal

import numpy as np

from rbfstudio import Array, Range, width_rule
from rbfstudio_plugins.widths._distances import between, radius


@width_rule(neighbours="p")
def neighbours(
    centres: Array,
    x: Array,
    p: Annotated[int, Range(1), "How many neighbours to measure."] = 2,
    average: Annotated[Literal["rms", "mean"], "Root mean square, or plain mean."] = "rms",
) -> Array | float:
    """Each unit is as wide as the distance to its P nearest other centres.

    σᵢ = √(Σₖ ‖tᵢ − tₖ‖² / P)
    """
    if (centres == centres[0]).all():
        return radius(x)
    nearest = np.vstack([np.sort(np.where(d2 > 0, d2, np.nan))[:, :p] for d2 in between(centres)])
    widths = np.sqrt(np.nanmean(nearest, axis=1)) if average == "rms" else np.nanmean(np.sqrt(nearest), axis=1)
    return np.asarray(widths)
