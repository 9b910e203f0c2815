from typing import Annotated, Literal

import numpy as np

from rbfstudio import Array, basis

Smoothness = Literal[0.5, 1.5, 2.5]  # type: ignore[valid-type]


@basis
def matern(r: Array, nu: Annotated[Smoothness, "The smoothness, ν: 0.5 is a sharp peak."] = 1.5) -> Array:
    """A peak that can be sharp or rounded: the larger nu (ν), the smoother the surface.

    φ(r) = p(s)·exp(−s), s = √(2ν)·r

    p(s) is 1, 1 + s and 1 + s + s²/3 for the three values of ν.
    """
    s = (2 * nu) ** 0.5 * r
    if nu == 0.5:
        return np.asarray(np.exp(-s))
    if nu == 1.5:
        return np.asarray((1 + s) * np.exp(-s))
    return np.asarray((1 + s + s**2 / 3) * np.exp(-s))
