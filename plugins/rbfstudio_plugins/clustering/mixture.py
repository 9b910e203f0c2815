from collections import deque
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np

from rbfstudio import Array, Step, clustering, nearest_centres
from rbfstudio_plugins.clustering._groups import rescale, sample_rows
from rbfstudio_plugins.clustering.kmeans import kmeans

Covariance = Literal["spherical", "diagonal"]

MIN_SAMPLE_ROWS, ROWS_PER_CENTRE = 4000, 64
"""The mixture is fitted to a sample, whose size is the larger that these two give."""

MAX_ROUNDS, TOLERANCE = 100, 1e-3
"""EM stops after this many rounds, or once the mean log-likelihood rises by less than this."""

VARIANCE_FLOOR = 1e-6
"""This fraction of each input's variance is added, or a Gaussian on one repeated row would shrink to nothing."""

MIN_LOG_ODDS = -100
"""Responsibilities are kept above 0, so that no Gaussian is left with no rows at all."""

TILE_CELLS = 2**17
"""The most responsibilities that are held at a time."""


@clustering
def mixture(
    x: Array,
    k: int,
    rng: np.random.Generator,
    covariance: Annotated[Covariance, "Round groups, or groups stretched along the inputs."] = "spherical",
) -> Iterator[Step]:
    """Like k-means, but the groups may overlap and differ in size (a Gaussian mixture).

    tᵢ = Σ p(i | x)·x / Σ p(i | x)

    It is fitted by expectation–maximisation, from a start by k-means. It works on 4,000 rows, or 64 per centre if that
    is more, until the mean log-likelihood gains less than 0.001.
    """
    x, mean, scale = rescale(sample_rows(x, max(MIN_SAMPLE_ROWS, ROWS_PER_CENTRE * k), k, rng))
    last_kmeans_step = deque(kmeans(x, k, rng), maxlen=1)[0]
    start = last_kmeans_step.value
    yield Step(mean + scale * start, "The centres start where k-means puts them", 0, formula="tᵢ = k-means centre i")

    # A Gaussian's log density is linear in (1, x, x²), and their sums over its rows are its sufficient statistics.
    powers = np.c_[np.ones(len(x)), x, x**2]
    nearest, _ = nearest_centres(x, start)
    _, assignments = np.unique(nearest, return_inverse=True)
    statistics = np.array([np.bincount(assignments, power) for power in powers.T])
    floor = VARIANCE_FLOOR * x.var(axis=0)[:, None] + 1e-20
    previous_log_likelihood = -np.inf
    for iteration in range(1, MAX_ROUNDS + 1):
        coefficients = _m_step(statistics, len(x), floor, covariance)
        statistics, log_likelihood = _e_step(powers, coefficients)
        counts, sums = statistics[0], statistics[1 : 1 + x.shape[1]]
        caption = f"Round {iteration}: each centre moves to the weighted mean of {len(x):,} rows"
        yield Step(mean + scale * (sums / counts).T, caption, iteration / (iteration + 10))
        if log_likelihood - previous_log_likelihood < TOLERANCE:
            return
        previous_log_likelihood = log_likelihood


def _m_step(statistics: Array, n_rows: int, floor: Array, covariance: Covariance) -> Array:
    """Fit each Gaussian to its statistics, and return the coefficients of (1, x, x²) in its weighted log density."""
    counts = statistics[0]
    means, mean_squares = np.split(statistics[1:] / counts, 2)
    variances = np.maximum(mean_squares - means**2, 0) + floor
    if covariance == "spherical":
        variances[:] = variances.mean(axis=0)
    constants = np.log(counts / n_rows) - (np.log(variances) + means**2 / variances).sum(axis=0) / 2
    return np.vstack([constants, means / variances, -0.5 / variances])


def _e_step(powers: Array, coefficients: Array) -> tuple[Array, float]:
    """Return each Gaussian's sums of `powers`, weighted by p(i | x), and the mean log-likelihood up to a constant."""
    statistics = np.zeros_like(coefficients)
    log_likelihood = 0.0
    for tile in np.array_split(powers, 1 + len(powers) * coefficients.shape[1] // TILE_CELLS):
        log_densities = tile @ coefficients
        largest = log_densities.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(log_densities - largest, MIN_LOG_ODDS))
        total = odds.sum(axis=1, keepdims=True)
        statistics += (tile / total).T @ odds
        log_likelihood += float((largest + np.log(total)).sum())
    return statistics, log_likelihood / len(powers)
