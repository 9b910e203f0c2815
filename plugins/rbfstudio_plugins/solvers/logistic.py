from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rbfstudio import Design, Solution, Step, cross_entropy, solver
from rbfstudio_plugins.solvers._newton import C, minimise


@solver(task="classification", softmax=True)
def logistic(design: Design, rng: np.random.Generator, c: C = 1.0) -> Iterator[Step]:
    """Logistic regression: fits each class's probability directly. For classes only.

    w = argmin ‖w‖²/2 − c·Σ ln softmax(φᵀw)[class]

    The bias is not penalised, and `c` means what it does in scikit-learn.
    """
    # For two classes the convention is to penalise one vector, the difference of ours, which doubles the penalty.
    alpha = (2 if design.targets.shape[1] == 2 else 1) / c
    for step in minimise(design, cross_entropy, alpha, rng, centred=True):
        yield replace(step, value=Solution(step.value, sharpness=1.0))
