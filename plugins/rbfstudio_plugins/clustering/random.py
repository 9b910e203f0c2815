import numpy as np

from rbfstudio import Array, clustering, distinct_rows


@clustering
def random(x: Array, k: int, rng: np.random.Generator) -> Array:
    """Puts the centres on training rows chosen at random. It is the fastest way.

    tᵢ = a row of x
    """
    return x[distinct_rows(x, k, rng)]
