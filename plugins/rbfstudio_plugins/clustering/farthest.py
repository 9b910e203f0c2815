from collections.abc import Iterator

import numpy as np

from rbfstudio import Array, Step, clustering


@clustering
def farthest(x: Array, k: int, rng: np.random.Generator) -> Iterator[Step]:
    """Spreads the centres evenly: each new one goes on the row that is farthest from all the others.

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
        caption = f"Unit {units}: every row is now within {distance2[row] ** 0.5:.4g} of a centre"
        yield Step(centres[:units], caption, units / k, formula="t₁ = a random row" if units == 1 else "")
        if not distance2[row]:
            return
