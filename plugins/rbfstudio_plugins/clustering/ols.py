from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Array, Range, Step, clustering, distinct_rows

MIN_CANDIDATES, MAX_CANDIDATES = 2000, 4000
"""The limits on the rows that may become centres. Memory grows with the square of their number."""

NEGLIGIBLE = 1e-20
"""A squared norm or a gain below this fraction of its starting value is only rounding error."""

STALE_NORM = 1e-8
"""A squared norm that updates have cut to this fraction has lost half its digits, and must be computed again."""

BATCH_DIRECTIONS, BATCH_ROWS = 32, 128
"""The matrix is orthogonalised against this many directions at once, this many rows at a time."""


@clustering(per_class=False, stops_at="goal")
def ols(
    x: Array,
    k: int,
    rng: np.random.Generator,
    targets: Array,
    activate: Callable[[Array, Array], Array],
    goal: Annotated[float, Range(0), "Stop at this mean squared error on the training rows."] = 0.0,
) -> Iterator[Step]:
    """Adds centres one at a time, each on the row that lowers the error most (orthogonal least squares).

    gain = ‖qᵀY‖² / qᵀq, where q is the part of a unit's activations orthogonal to the bias and earlier units

    The candidates are 2k rows, but no fewer than 2,000 and no more than 4,000, and are judged on twice as many. That
    takes 64 to 256 MB. The error of a longer table is an estimate.
    """
    n_candidates = int(np.clip(2 * k, MIN_CANDIDATES, MAX_CANDIDATES))
    sampled_fraction = min(1, 2 * n_candidates / len(x))
    if sampled_fraction < 1:
        rows = rng.choice(len(x), 2 * n_candidates, replace=False)
        x, targets = x[rows], targets[rows]
    candidates = x[np.sort(distinct_rows(x, n_candidates, rng))]
    chosen = []
    for best, gain, error in _select_forward(activate(candidates, x), targets):
        chosen.append(best)
        if sampled_fraction < 1:
            # The rows outside the sample have a larger error, by the factor of generalised cross-validation.
            error *= sampled_fraction + (1 - sampled_fraction) / (1 - len(chosen) / len(x)) ** 2
        caption = f"Unit {len(chosen)}: mean squared error {error:.4g} on the training rows"
        yield Step(candidates[chosen], caption, len(chosen) / k, formula=f"gain = ‖qᵀY‖² / qᵀq = {gain:.4g}")
        if error <= goal or len(chosen) == k:
            return
    if not chosen:
        yield Step(candidates[:1], "No unit does better than a constant", 1, formula="t₁ = the first candidate row")


def _select_forward(columns: Array, targets: Array) -> Iterator[tuple[int, float, float]]:
    """Run forward selection by Gram-Schmidt, and yield each chosen column's index, its gain and the error left.

    It overwrites `columns`. Projecting each chosen direction out of every column would rewrite the matrix for each
    unit. So only the columns' norms and products with the residuals are kept up to date, and the matrix is updated for
    a batch of directions at a time.

    Pruning has a quicker routine on the Gram matrix. That squares the condition number, and needs a ridge to cope.
    """
    min_norms2 = NEGLIGIBLE * np.einsum("ij,ij->j", columns, columns)
    columns -= columns.mean(axis=0)
    residuals = targets - targets.mean(axis=0)
    min_gain = NEGLIGIBLE * (residuals**2).sum()
    n_rows, n_columns = columns.shape
    available = np.ones(n_columns, bool)
    while True:
        norms2 = np.einsum("ij,ij->j", columns, columns)
        products = columns.T @ residuals
        available &= norms2 > min_norms2
        stale_below = np.maximum(STALE_NORM * norms2, min_norms2)
        directions, projections = np.empty((0, n_rows)), np.empty((0, n_columns))
        while len(directions) < BATCH_DIRECTIONS and not (available & (norms2 < stale_below)).any():
            gains = np.divide((products**2).sum(axis=1), norms2, out=np.zeros(n_columns), where=available)
            best = int(gains.argmax())
            if not gains[best] > min_gain:
                return
            q = columns[:, best] - projections[:, best] @ directions
            q -= (directions @ q) @ directions  # A second orthogonalisation removes what rounding left.
            q /= np.linalg.norm(q)
            projection, explained = q @ columns, q @ residuals
            residuals -= np.outer(q, explained)
            products -= np.outer(projection, explained)
            norms2 -= projection**2
            available[best] = False
            directions = np.vstack([directions, q])
            projections = np.vstack([projections, projection])
            yield best, float(gains[best]), float((residuals**2).mean())
        for first in range(0, n_rows, BATCH_ROWS):
            rows = slice(first, first + BATCH_ROWS)
            columns[rows] -= directions[:, rows].T @ projections
