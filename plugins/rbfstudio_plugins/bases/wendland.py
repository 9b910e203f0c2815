from typing import Annotated

import numpy as np

from rbfstudio import Array, Range, basis


@basis
def wendland(
    r: Array, reach: Annotated[float, Range(0, exclusive=True), "The r from which it is exactly 0."] = 4.0
) -> Array:
    """A bell with compact support: it is exactly 0 for rows beyond its reach.

    φ(r) = (1 − s)₊⁴·(4s + 1), s = r/reach

    The default reach makes it about as broad as a Gaussian of the same width.
    """
    s = np.minimum(r / reach, 1)
    return np.asarray(np.square(np.square(1 - s)) * (4 * s + 1))
