import numpy as np

from rbfstudio import Array, basis


@basis
def thin_plate(r2: Array) -> Array:
    """Gives the surface that bends least, as a thin sheet of metal would, with no width to tune.

    φ(r) = r² ln r
    """
    # The smallest float keeps the logarithm finite, so that φ(0) is its limit, 0.
    return np.asarray(np.log(r2 + np.finfo(r2.dtype).tiny) * r2 * 0.5)
