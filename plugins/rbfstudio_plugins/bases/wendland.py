from typing import Annotated

import numpy as np

from rbfstudio import Array, Range, basis


@basis
def wendland(
    r: Array, reach: Annotated[float, Range(0, exclusive=True), "The distance, in widths, at which it reaches 0."] = 4.0
) -> Array:
    """A bell that is exactly 0 beyond its reach, so a unit has no effect on distant rows.

    φ(r) = (1 − s)₊⁴·(4s + 1), s = r/reach

    The default reach makes it about as broad as a Gaussian of the same width.
    """
    s = np.minimum(r / reach, 1)
    return np.asarray(np.square(np.square(1 - s)) * (4 * s + 1))
