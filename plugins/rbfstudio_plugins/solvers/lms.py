from collections.abc import Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Design, Range, Solution, Step, StudioError, solver
from rbfstudio_plugins.solvers._passes import Passes, choose_passes, shuffled_batches

DIVERGENCE_FACTOR = 1e4
"""A mean squared error this many times the largest squared target means that the rule has diverged."""


@solver(low_memory=True)
def lms(
    design: Design,
    rng: np.random.Generator,
    rate: Annotated[float | None, Range(0, exclusive=True), "The size of a nudge, η. Auto takes a safe one."] = None,
    passes: Passes = None,
) -> Iterator[Step]:
    """Learns row by row, nudging the weights to reduce each row's error (the least-mean-squares rule).

    w ← w + η·φ·(y − φᵀw)

    The result is the mean of the weights over the last pass, which averages out their noise.
    """
    # No row can overshoot its own target while η·‖φ‖² is at most 1.
    max_norm2 = max(design.map(lambda tile: float((tile[:, : design.columns] ** 2).sum(axis=1).max())))
    safe_rate = float(f"{1 / (max_norm2 or 1):.2g}")
    rate = rate or safe_rate
    passes = passes or choose_passes(design)
    n_rows = len(design.targets)
    w = design.start
    for epoch in range(1, passes + 1):
        mean_w = np.zeros_like(w)
        squared_error = 0.0
        for a, y, row_weights in shuffled_batches(design, rng):
            # Each row's error depends on the updates before it. One triangular system gives them all, exactly.
            row_rates = rate * row_weights
            errors = np.linalg.solve(np.eye(len(a)) + np.tril(a @ a.T, -1) * row_rates, y - a @ w)
            w += a.T @ (row_rates[:, None] * errors)
            mean_w += w * (len(a) / n_rows)
            squared_error += float((errors**2).sum())
            is_bounded = squared_error <= DIVERGENCE_FACTOR * n_rows * (1 + float((y**2).max()))
            if not is_bounded and rate > safe_rate:
                raise StudioError(
                    f"LMS diverges at rate={rate:g}. These rows are safe with rate={safe_rate:g} or less."
                )
        rmse = (squared_error / design.targets.size) ** 0.5
        caption = f"Pass {epoch}: RMSE {rmse:.4g} on the training rows, as each was met"
        solution = Solution(mean_w, chosen={"rate": rate, "passes": passes})
        yield Step(solution, caption, epoch / passes, formula=f"w ← w + {rate:g}·φ·(y − φᵀw), averaged over the pass")
