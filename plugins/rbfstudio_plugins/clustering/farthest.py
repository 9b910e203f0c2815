from collections.abc import Iterator

import numpy as np

from rbfstudio import Array, Step, clustering


@clustering
def farthest(x: Array, k: int, rng: np.random.Generator) -> Iterator[Step]:
    """Start from a random row, and keep adding the row that is farthest from every centre so far.

    tᵢ = the row x with the largest minⱼ ‖x − tⱼ‖

    This is farthest-point sampling. It covers the rows evenly however dense they are, and so takes outliers first.
    """
    from scipy.spatial.distance import cdist

    x = np.ascontiguousarray(x)
    centres = np.empty((k, x.shape[1]))
    distance2 = np.full(len(x), np.inf)
    row = int(rng.integers(len(x)))
    for units in range(1, k + 1):
        centres[units - 1] = x[row]
        np.minimum(distance2, cdist(x[row, None], x, "sqeuclidean")[0], out=distance2)
        row = int(distance2.argmax())
        yield Step(centres[:units], f"Unit {units}: every row is within {distance2[row] ** 0.5:.4g}", units / k)
        if not distance2[row]:
            return
