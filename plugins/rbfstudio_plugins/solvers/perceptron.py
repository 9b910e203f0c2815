from collections.abc import Iterator

import numpy as np

from rbfstudio import Design, Solution, Step, solver
from rbfstudio_plugins.solvers._passes import Passes, enough_passes, shuffled


@solver(task="classification", softmax=True, low_memory=True)
def perceptron(design: Design, rng: np.random.Generator, passes: Passes = None) -> Iterator[Step]:
    """The perceptron rule: on each mistake, raise the right class's output and lower the winner's.

    w_right ← w_right + φ, w_wrong ← w_wrong − φ

    It ends at the first pass with no mistake. Where there is none, the result is the mean of the weights over all
    passes, the later ones counting more.
    """
    passes = passes or enough_passes(design)
    w = design.start
    total, count = np.zeros_like(w), 0
    for done in range(1, passes + 1):
        mistakes = 0
        for a, y, row_weights in shuffled(design, rng):
            for phi, right, row_weight in zip(a, y.argmax(axis=1).tolist(), row_weights.tolist(), strict=True):
                outputs = phi @ w
                own, outputs[right] = outputs[right], -np.inf
                wrong = outputs.argmax()
                if outputs[wrong] >= own:
                    w[:, right] += row_weight * phi
                    w[:, wrong] -= row_weight * phi
                    mistakes += 1
            total, count = total + done * w, count + done
        solution = Solution(total / count if mistakes else w, sharpness=1.0, chosen={"passes": passes})
        yield Step(solution, f"Pass {done}: {mistakes:,} of {len(design.targets):,} rows wrong", done / passes)
        if not mistakes:
            return
