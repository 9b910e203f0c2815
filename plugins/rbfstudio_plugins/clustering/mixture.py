from collections import deque
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np

from rbfstudio import Array, Step, clustering, nearest_centres
from rbfstudio_plugins.clustering._groups import sample, unit_sized
from rbfstudio_plugins.clustering.kmeans import kmeans

Covariance = Literal["spherical", "diagonal"]


@clustering
def mixture(
    x: Array,
    k: int,
    rng: np.random.Generator,
    covariance: Annotated[Covariance, "One variance for each Gaussian, or one for each of its inputs."] = "spherical",
) -> Iterator[Step]:
    """The means of a mixture of Gaussians, fitted by expectation–maximisation from a start by k-means.

    tᵢ = Σ p(i | x)·x / Σ p(i | x)

    It works on 4,000 rows, or 64 per centre if that is more, until the mean log-likelihood gains less than 0.001.
    """
    x, middle, size = unit_sized(sample(x, max(4000, 64 * k), k, rng))
    start = deque(kmeans(x, k, rng), maxlen=1)[0].value
    yield Step(middle + size * start, "Started from k-means", 0)

    # A Gaussian's logarithm is linear in these, and their sums over its rows are all that its next fit needs.
    powers = np.c_[np.ones(len(x)), x, x**2]
    groups = np.unique(nearest_centres(x, start)[0], return_inverse=True)[1]
    sums = np.array([np.bincount(groups, power) for power in powers.T])
    # Without a floor, a Gaussian on one repeated row would shrink to nothing.
    floor = 1e-6 * x.var(axis=0)[:, None] + 1e-20
    likelihood = -np.inf
    for done in range(1, 101):
        centres, squares = np.split(sums[1:] / sums[0], 2)
        variances = np.maximum(squares - centres**2, 0) + floor
        if covariance == "spherical":
            variances[:] = variances.mean(axis=0)
        heights = np.log(sums[0] / len(x)) - (np.log(variances) + centres**2 / variances).sum(axis=0) / 2
        before = likelihood
        sums, likelihood = _expect(powers, np.vstack([heights, centres / variances, -0.5 / variances]))
        centres = middle + size * (sums[1 : 1 + x.shape[1]] / sums[0]).T
        yield Step(centres, f"Round {done}: shared {len(x):,} rows among the Gaussians", done / (done + 10))
        if likelihood - before < 1e-3:
            return


def _expect(powers: Array, gaussians: Array) -> tuple[Array, float]:
    """Each Gaussian's sums of `powers`, weighted by p(i | x), and the mean log-likelihood, up to a constant."""
    sums, likelihood = np.zeros_like(gaussians), 0.0
    for part in np.array_split(powers, 1 + len(powers) * gaussians.shape[1] // 2**17):
        logs = part @ gaussians
        top = logs.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(logs - top, -100))  # No Gaussian is left with no rows at all.
        total = odds.sum(axis=1, keepdims=True)
        sums += (part / total).T @ odds
        likelihood += float((top + np.log(total)).sum())
    return sums, likelihood / len(powers)
