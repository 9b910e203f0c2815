from itertools import product

import numpy as np

from rbfstudio import Array, clustering


@clustering(per_class=False)
def grid(x: Array, k: int) -> Array:
    """Puts the centres on a regular grid that covers the rows. It suits two or three inputs.

    t = low + (j + ½)·(high − low) / n, for j from 0 to n − 1 along each input

    Each further cut goes to the input with the largest mean deviation per cell, as long as the cells do not outnumber
    the units. So with many inputs only a few are cut, and along the rest the centres lie at the rows' mean.
    """
    mean, low, span = x.mean(axis=0), x.min(axis=0), np.ptp(x, axis=0)
    # Choosing by the span would spend the cuts on inputs that an outlier has stretched.
    deviation = abs(x - mean).mean(axis=0) * (span > 0)
    cells = np.ones(x.shape[1], int)
    while True:
        total_after_cut = cells.prod() // cells * (cells + 1)
        priorities = np.where(total_after_cut <= k, deviation / cells, 0)
        if not priorities.any():
            break
        cells[priorities.argmax()] += 1
    midpoints = np.array(list(product(*map(range, cells)))) + 0.5
    return np.asarray(np.where(cells > 1, low + midpoints * span / cells, mean))
