import numpy as np

from rbfstudio import Array, clustering, distinct_rows


@clustering(per_class=False, every_row=True)
def all_(x: Array, k: int, rng: np.random.Generator) -> Array:
    """Puts a centre on every distinct training row or, with fewer units, on a random choice of them.

    tᵢ = xᵢ
    """
    return np.asarray(x[np.sort(distinct_rows(x, k, rng))])
