import numpy as np

from rbfstudio import Array, basis


@basis
def laplacian(r: Array) -> Array:
    """A sharp peak that fades slowly, for targets that change abruptly.

    φ(r) = exp(−r)
    """
    return np.exp(-r)
