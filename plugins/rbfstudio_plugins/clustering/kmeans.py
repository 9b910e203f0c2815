from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np

from rbfstudio import Array, Step, clustering, distinct_rows, nearest_centres
from rbfstudio_plugins.clustering._groups import means, sample, unit_sized

Start = Literal["k-means++", "partition", "rows"]

SMALL = 4000


@clustering
def kmeans(
    x: Array,
    k: int,
    rng: np.random.Generator,
    start: Annotated[Start, "Spread-out rows, the means of a random partition, or random rows."] = "k-means++",
) -> Iterator[Step]:
    """Move each row to the nearest mean, and take the means again, until no row moves.

    tᵢ = mean of the rows nearest to tᵢ

    Beyond 4,000 rows it works on at most 128 rows per centre, and stops once a round gains less than 1%.
    """
    if len(x) <= SMALL:
        yield from _lloyd(x, k, rng, start, rounds=1000, least_gain=-np.inf)
        return
    # About their mean and at unit size, the rows keep enough digits in float32.
    x, middle, size = unit_sized(sample(x, 128 * k, k, rng))
    for step in _lloyd(x.astype(np.float32), k, rng, start, rounds=30, least_gain=0.01):
        yield Step(middle + size * step.value, step.caption, step.progress, formula=step.formula)


def _lloyd(x: Array, k: int, rng: np.random.Generator, start: Start, rounds: int, least_gain: float) -> Iterator[Step]:
    columns = np.ascontiguousarray(x.T)
    groups = None
    if start == "partition":
        groups = rng.permutation(len(x)) % k
        centres = means(columns, groups, k)
    else:
        centres = x[distinct_rows(x, k, rng)] if start == "rows" else _spread_out(x, k, rng)
    k = len(centres)
    if groups is None:
        yield Step(centres, "Started from chosen rows", 0, formula="tᵢ = a row of x")
    else:
        yield Step(centres, "Started from a random partition", 0, groups, "tᵢ = mean of the rows dealt to group i")

    inertia = np.inf
    for done in range(1, rounds + 1):
        nearest, distance2 = nearest_centres(x, centres)
        _fill_empty(nearest, distance2, k)
        moved = len(x) if groups is None else np.count_nonzero(nearest != groups)
        groups, centres = nearest, means(columns, nearest, k)
        yield Step(centres, f"Round {done}: {moved:,} of {len(x):,} rows moved", done / (done + 5), groups)
        if not moved or distance2.sum() > (1 - least_gain) * inertia:
            return
        inertia = distance2.sum()


def _fill_empty(groups: Array, distance2: Array, k: int) -> None:
    """Give each empty cluster the worst-placed row that another cluster can spare."""
    sizes = np.bincount(groups, minlength=k)
    if sizes.all():
        return
    worst_first = iter(np.argsort(-distance2))
    for empty in np.flatnonzero(sizes == 0):
        row = next(row for row in worst_first if sizes[groups[row]] > 1)
        sizes[groups[row]] -= 1
        groups[row] = empty


def _spread_out(x: Array, k: int, rng: np.random.Generator) -> Array:
    """k-means++: draw each centre with a chance in proportion to its squared distance from those before it."""
    pool = x[distinct_rows(x, max(4 * k, 500), rng)]
    k = min(k, len(pool))
    centred = pool - pool.mean(axis=0)
    norms = (centred**2).sum(axis=1)
    distance2 = np.full(len(pool), np.inf)
    chosen = [0]
    for draw in rng.random(k - 1):
        last = chosen[-1]
        np.minimum(distance2, abs(norms - 2 * (centred @ centred[last]) + norms[last]), out=distance2)
        distance2[last] = 0
        chances = distance2.cumsum()
        chosen.append(int(chances.searchsorted(draw * chances[-1])))
    return pool[chosen]
