import numpy as np

from rbfstudio import Array, basis


@basis(derivative=lambda r2, phi: -(phi * phi))
def inverse_quadratic(r2: Array) -> Array:
    """A bell that fades more slowly than the Gaussian, so each unit reaches further.

    φ(r) = 1/(1 + r²)
    """
    return np.asarray(1 / (1 + r2))
