from itertools import product

import numpy as np

from rbfstudio import Array, clustering


@clustering(per_class=False)
def grid(x: Array, k: int) -> Array:
    """Cut the box around the rows into equal cells, and take the middle of each.

    t = low + (j + ½)·(high − low) / n, for j from 0 to n − 1 along each input

    Each further cut goes to the input with the most spread per cell, of those that the units can still afford. So with
    many inputs only a few are cut, and along the rest the centres lie at the rows' mean.
    """
    mean, cells = x.mean(axis=0), np.ones(x.shape[1], int)
    low, span = x.min(axis=0), np.ptp(x, axis=0)
    # Going by the span would spend the cuts on inputs that an outlier has stretched.
    spread = abs(x - mean).mean(axis=0) * (span > 0)
    while (claims := spread / cells * (cells.prod() // cells * (cells + 1) <= k)).any():
        cells[claims.argmax()] += 1
    places = np.array(list(product(*map(range, cells)))) + 0.5
    return np.asarray(np.where(cells > 1, low + places * span / cells, mean))
