from typing import Annotated

import numpy as np

from rbfstudio import Array, Range, basis


@basis
def inverse_multiquadric(
    r2: Array, c: Annotated[float, Range(0, exclusive=True), "A larger c gives a lower, flatter peak."] = 1.0
) -> Array:
    """A rounded peak that fades very slowly, so even distant rows feel each unit.

    φ(r) = 1/√(r² + c²)
    """
    return 1 / np.sqrt(r2 + c**2)
