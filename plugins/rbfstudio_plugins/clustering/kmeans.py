from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np

from rbfstudio import Array, Step, clustering, distinct_rows, nearest_centres
from rbfstudio_plugins.clustering._groups import cluster_means, rescale, sample_rows

Start = Literal["k-means++", "partition", "rows"]

MAX_EXACT_ROWS = 4000
"""Up to this many rows, k-means uses them all and runs until it converges."""

ROWS_PER_CENTRE = 128
"""The size of the sample that is clustered in place of a larger table."""

MAX_EXACT_ROUNDS, MAX_SAMPLED_ROUNDS = 1000, 30
"""The limits on Lloyd's iterations, on all the rows and on a sample."""

MIN_SAMPLED_GAIN = 0.01
"""On a sample, it stops once a round lowers the inertia by less than this fraction."""

MIN_SEED_CANDIDATES = 500
"""k-means++ chooses among this many distinct rows, or four for each centre if that is more."""

ASSIGNMENT = "row → the nearest centre"


@clustering
def kmeans(
    x: Array,
    k: int,
    rng: np.random.Generator,
    start: Annotated[Start, "Begin on rows far apart, at the means of random groups, or on random rows."] = "k-means++",
) -> Iterator[Step]:
    """Finds groups of similar rows, and puts a centre in the middle of each. A good first choice.

    tᵢ = mean of the rows assigned to tᵢ

    Each round assigns every row to its nearest centre, and moves each centre to its rows' mean, until nothing changes.
    Beyond 4,000 rows it works on at most 128 rows per centre, and stops once a round gains less than 1%.
    """
    if len(x) <= MAX_EXACT_ROWS:
        yield from _lloyd(x, k, rng, start, MAX_EXACT_ROUNDS, min_gain=-np.inf)
        return
    # Once centred and rescaled, the rows keep enough digits in float32.
    x, mean, scale = rescale(sample_rows(x, ROWS_PER_CENTRE * k, k, rng))
    for step in _lloyd(x.astype(np.float32), k, rng, start, MAX_SAMPLED_ROUNDS, MIN_SAMPLED_GAIN):
        if step.formula != ASSIGNMENT:  # A sample's assignments are not shown, so that step would show nothing.
            yield Step(mean + scale * step.value, f"{step.caption} (on a sample)", step.progress, formula=step.formula)


def _lloyd(x: Array, k: int, rng: np.random.Generator, start: Start, rounds: int, min_gain: float) -> Iterator[Step]:
    """Run Lloyd's algorithm until no row changes cluster, or the inertia falls by less than the fraction `min_gain`."""
    columns = np.ascontiguousarray(x.T)
    assignments = None
    if start == "partition":
        assignments = rng.permutation(len(x)) % k
        centres = cluster_means(columns, assignments, k)
        yield Step(centres, "The rows are dealt into random groups", 0, assignments, "tᵢ = mean of the rows in group i")
    else:
        centres = x[distinct_rows(x, k, rng)] if start == "rows" else _kmeans_plus_plus(x, k, rng)
        yield Step(centres, "The centres start on rows of the table", 0, formula="tᵢ = a row of x")
    k = len(centres)

    inertia = np.inf
    for iteration in range(1, rounds + 1):
        nearest, distance2 = nearest_centres(x, centres)
        # The number of rounds is not known in advance, so the progress only approaches 1.
        progress = iteration / (iteration + 5)
        caption = f"Round {iteration}: {_describe_assignment(assignments, nearest)}"
        if not np.bincount(nearest, minlength=k).all():
            yield Step(centres, caption, progress, nearest, ASSIGNMENT)
            empty, rows = _choose_new_seeds(nearest, distance2, k)
            centres = centres.copy()
            centres[empty] = x[rows]
            caption = f"Round {iteration}: {_describe_reseeding(empty)}"
            yield Step(centres, caption, progress, nearest, "tᵢ ← the row that is furthest from its own centre")
            nearest = nearest.copy()
            nearest[rows] = empty
            caption = f"Round {iteration}: each restarted centre takes the row that it is on"
        has_converged = assignments is not None and np.array_equal(nearest, assignments)
        assignments = nearest
        centres = cluster_means(columns, assignments, k)
        yield Step(centres, caption, progress, assignments)
        if has_converged or distance2.sum() > (1 - min_gain) * inertia:
            return
        inertia = distance2.sum()


def _choose_new_seeds(assignments: Array, distance2: Array, k: int) -> tuple[Array, list[int]]:
    """Return the empty clusters and a row for each: the furthest from its centre, unless it is alone in its cluster."""
    sizes = np.bincount(assignments, minlength=k)
    empty = np.flatnonzero(sizes == 0)
    furthest_first = iter(np.argsort(-distance2))
    rows = []
    for _ in empty:
        rows.append(next(row for row in furthest_first if sizes[assignments[row]] > 1))
        sizes[assignments[rows[-1]]] -= 1
    return empty, rows


def _describe_assignment(before: Array | None, after: Array) -> str:
    if before is None:
        return "each row joins its nearest centre"
    n_moved = np.count_nonzero(before != after)
    return f"{n_moved:,} of {len(after):,} rows changed to a nearer centre" if n_moved else "no row changed its centre"


def _describe_reseeding(empty: Array) -> str:
    if len(empty) == 1:
        return "a centre has no rows, so it restarts on a far-off row"
    return f"{len(empty):,} centres have no rows, so they restart on far-off rows"


def _kmeans_plus_plus(x: Array, k: int, rng: np.random.Generator) -> Array:
    """Draw each centre with a probability in proportion to its squared distance from the nearest earlier one."""
    candidates = x[distinct_rows(x, max(4 * k, MIN_SEED_CANDIDATES), rng)]
    k = min(k, len(candidates))
    centred = candidates - candidates.mean(axis=0)
    norms2 = (centred**2).sum(axis=1)
    distance2 = np.full(len(candidates), np.inf)
    chosen = [0]
    for draw in rng.random(k - 1):
        last = chosen[-1]
        np.minimum(distance2, abs(norms2 - 2 * (centred @ centred[last]) + norms2[last]), out=distance2)
        distance2[last] = 0
        cumulative = distance2.cumsum()
        chosen.append(int(cumulative.searchsorted(draw * cumulative[-1])))
    return candidates[chosen]
