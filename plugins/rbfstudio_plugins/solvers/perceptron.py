from collections.abc import Iterator

import numpy as np

from rbfstudio import Design, Solution, Step, solver
from rbfstudio_plugins.solvers._passes import Passes, choose_passes, shuffled_batches

AVERAGED_RULE = "w_right ← w_right + φ, w_wrong ← w_wrong − φ, averaged over the passes so far"


@solver(task="classification", softmax=True, low_memory=True)
def perceptron(design: Design, rng: np.random.Generator, passes: Passes = None) -> Iterator[Step]:
    """The perceptron rule: after each wrong row, shifts the weights towards its true class. For classes only.

    w_right ← w_right + φ, w_wrong ← w_wrong − φ

    It ends at the first pass with no mistake. If every pass has mistakes, the result is the mean of the weights
    over all passes, the later ones counting more.
    """
    passes = passes or choose_passes(design)
    w = design.start
    weighted_sum = np.zeros_like(w)
    total_weight = 0
    for epoch in range(1, passes + 1):
        mistakes = 0
        for a, y, row_weights in shuffled_batches(design, rng):
            for phi, right, row_weight in zip(a, y.argmax(axis=1).tolist(), row_weights.tolist(), strict=True):
                outputs = phi @ w
                right_output = outputs[right]
                outputs[right] = -np.inf
                wrong = outputs.argmax()
                if outputs[wrong] >= right_output:
                    w[:, right] += row_weight * phi
                    w[:, wrong] -= row_weight * phi
                    mistakes += 1
            weighted_sum += epoch * w
            total_weight += epoch
        solution = Solution(weighted_sum / total_weight if mistakes else w, sharpness=1.0, chosen={"passes": passes})
        caption = f"Pass {epoch}: {mistakes:,} of {len(design.targets):,} training rows needed a correction"
        yield Step(solution, caption, epoch / passes, formula=AVERAGED_RULE if mistakes else "")
        if not mistakes:
            return
