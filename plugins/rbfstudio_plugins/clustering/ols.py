from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Array, Range, Step, clustering, distinct_rows


@clustering(per_class=False, stops_at="goal")
def ols(
    x: Array,
    k: int,
    rng: np.random.Generator,
    targets: Array,
    activate: Callable[[Array, Array], Array],
    goal: Annotated[float, Range(0), "The mean squared error that is enough, in the targets' units."] = 0.0,
) -> Iterator[Step]:
    """Orthogonal least squares: keep adding the row whose unit takes most off the error, until the goal is met.

    gain = ‖qᵀY‖² / qᵀq, where q is the part of a unit's activations that the bias and earlier units cannot give

    The candidates are 2k rows, but no fewer than 2,000 and no more than 4,000, and are judged on twice as many. That
    takes 64 to 256 MB. The error of a longer table is an estimate.
    """
    size = int(np.clip(2 * k, 2000, 4000))
    seen = min(1, 2 * size / len(x))
    if seen < 1:
        rows = rng.choice(len(x), 2 * size, replace=False)
        x, targets = x[rows], targets[rows]
    pool = x[np.sort(distinct_rows(x, size, rng))]
    chosen = []
    for best, gain, error in _forward(activate(pool, x), targets):
        chosen.append(best)
        if seen < 1:  # The other rows fare worse than those that were fitted, by the factor of generalised validation.
            error *= seen + (1 - seen) / (1 - len(chosen) / len(x)) ** 2
        caption = f"Unit {len(chosen)}: mean squared error {error:.4g}"
        yield Step(pool[chosen], caption, len(chosen) / k, formula=f"gain = ‖qᵀY‖² / qᵀq = {gain:.4g}")
        if error <= goal or len(chosen) == k:
            return
    if not chosen:
        yield Step(pool[:1], "No unit improves on the bias", 1)


def _forward(columns: Array, targets: Array) -> Iterator[tuple[int, float, float]]:
    """The best of the `columns`, which it overwrites, then the next best, each with its gain and the error left.

    Taking each chosen direction out of every column would rewrite the matrix for each unit. Only the columns' lengths
    and products with the residuals are kept up to date, and the matrix catches up a batch of directions at a time.
    Pruning has a quicker routine on the Gram matrix. That squares the condition number, and needs a ridge to cope.
    """
    rounding = 1e-20 * np.einsum("ij,ij->j", columns, columns)
    columns -= columns.mean(axis=0)
    residuals = targets - targets.mean(axis=0)
    negligible = 1e-20 * (residuals**2).sum()
    free = np.ones(columns.shape[1], bool)
    while True:
        lengths, products = np.einsum("ij,ij->j", columns, columns), columns.T @ residuals
        free &= lengths > rounding
        blurred = 1e-8 * lengths
        directions, overlaps = np.empty((0, len(columns))), np.empty((0, len(free)))
        while len(directions) < 32 and not (free & (lengths < np.maximum(blurred, rounding))).any():
            gains = np.divide((products**2).sum(axis=1), lengths, out=np.zeros(len(free)), where=free)
            best = int(gains.argmax())
            if not gains[best] > negligible:
                return
            q = columns[:, best] - overlaps[:, best] @ directions
            q -= (directions @ q) @ directions  # Once more, for what rounding left.
            q /= np.linalg.norm(q)
            overlap, explained = q @ columns, q @ residuals
            residuals -= np.outer(q, explained)
            products -= np.outer(overlap, explained)
            lengths -= overlap**2
            free[best] = False
            directions, overlaps = np.vstack([directions, q]), np.vstack([overlaps, overlap])
            yield best, float(gains[best]), float((residuals**2).mean())
        for first in range(0, len(columns), 128):
            columns[first : first + 128] -= directions[:, first : first + 128].T @ overlaps
