"""Made-up tables whose inputs share three causes."""

import numpy as np


def problem(rows, inputs, classes=0):
    """Inputs, and a numeric target or one of so many classes."""
    rng = np.random.default_rng(1)
    causes = rng.uniform(-2, 2, (rows, 3))
    x = causes @ rng.normal(size=(3, inputs))
    for part in np.array_split(x, 1 + rows // 100_000):  # In place, so that making it sets no record for memory.
        part[:] = np.tanh(part / 2) + 0.1 * rng.normal(size=part.shape)
    if classes:
        return x, (np.sin(causes @ rng.normal(size=(3, classes))) + 0.2 * rng.normal(size=(rows, classes))).argmax(
            axis=1
        )
    return x, np.cos(causes[:, 0] * causes[:, 1]) + causes[:, 2] + 0.2 * rng.normal(size=rows)
