import numpy as np

from rbfstudio import Array, basis


@basis(derivative=lambda r2, phi: -0.5 * phi)
def gaussian(r2: Array) -> Array:
    """A bell: 1 at the centre, fading smoothly to nothing. The usual choice.

    φ(r) = exp(−r²/2)
    """
    return np.exp(-0.5 * r2)
