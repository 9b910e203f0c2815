from collections.abc import Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Design, Range, Solution, Step, StudioError, solver
from rbfstudio_plugins.solvers._passes import Passes, enough_passes, shuffled


@solver(low_memory=True)
def lms(
    design: Design,
    rng: np.random.Generator,
    rate: Annotated[float | None, Range(0, exclusive=True), "The step, η; auto takes a safe one."] = None,
    passes: Passes = None,
) -> Iterator[Step]:
    """The least-mean-squares rule: after each row, nudge the weights against its error.

    w ← w + η·φ·(y − φᵀw)

    The result is the mean of the weights over the last pass, which evens out their jitter.
    """
    # No row can overshoot its own target while η·‖φ‖² is at most 1.
    longest = max(design.map(lambda tile: float((tile[:, : design.columns] ** 2).sum(axis=1).max())))
    safe = float(f"{1 / (longest or 1):.2g}")
    rate, passes = rate or safe, passes or enough_passes(design)
    w = design.start
    for done in range(1, passes + 1):
        mean, squares = np.zeros_like(w), 0.0
        for a, y, row_weights in shuffled(design, rng):
            # Each row's error depends on the nudges before it. One triangular system gives them all, exactly.
            steps = rate * row_weights
            errors = np.linalg.solve(np.eye(len(a)) + np.tril(a @ a.T, -1) * steps, y - a @ w)
            w += a.T @ (steps[:, None] * errors)
            mean += w * (len(a) / len(design.targets))
            squares += float((errors**2).sum())
            if not squares <= 1e4 * len(design.targets) * (1 + float((y**2).max())) and rate > safe:
                raise StudioError(f"LMS diverges at rate={rate:g}. These rows are safe with rate={safe:g} or less.")
        caption = f"Pass {done}: root mean square error {(squares / design.targets.size) ** 0.5:.4g}"
        solution = Solution(mean, chosen={"rate": rate, "passes": passes})
        yield Step(solution, caption, done / passes, formula=f"w ← w + {rate:g}·φ·(y − φᵀw)")
