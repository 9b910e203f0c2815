import numpy as np

from rbfstudio import Array, clustering, distinct_rows


@clustering(per_class=False, every_row=True)
def all_(x: Array, k: int, rng: np.random.Generator) -> Array:
    """Every distinct training row, or as many as there are units, drawn at random.

    tᵢ = xᵢ
    """
    return np.asarray(x[np.sort(distinct_rows(x, k, rng))])
