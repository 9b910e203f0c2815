from typing import Annotated

import numpy as np

from rbfstudio import Array, Range, basis


@basis
def multiquadric(r2: Array, c: Annotated[float, Range(0, exclusive=True), "How rounded the tip is."] = 1.0) -> Array:
    """A cone with a rounded tip: it rises outwards, so every unit reaches every row.

    φ(r) = √(r² + c²)
    """
    return np.sqrt(r2 + c**2)
