import numpy as np

from rbfstudio import Array, clustering
from rbfstudio_plugins.clustering._groups import cluster_means, rescale, sample_rows

MAX_ROWS = 4000
"""The distances between this many rows take 64 MB."""


@clustering
def ward(x: Array, k: int, rng: np.random.Generator) -> Array:
    """Keeps merging the two most alike groups of rows, then puts a centre in each (Ward's method).

    cost = ‖tᵢ − tⱼ‖²·nᵢnⱼ / (nᵢ + nⱼ)

    It holds the distance between every two rows, so beyond 4,000 it works on a sample of 4,000 and one for each unit.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist

    x = sample_rows(x, MAX_ROWS, k, rng)
    if len(x) <= k:
        return x
    x, mean, scale = rescale(x)
    # SciPy's own cuts of the tree are slow, or give too few clusters where merges tie.
    merges = linkage(pdist(x), "ward")[: len(x) - k, :2].astype(int)
    roots = np.arange(len(x) + len(merges))
    for i in reversed(range(len(merges))):
        roots[merges[i]] = roots[len(x) + i]
    _, assignments = np.unique(roots[: len(x)], return_inverse=True)
    return np.asarray(mean + scale * cluster_means(x.T, assignments, k))
