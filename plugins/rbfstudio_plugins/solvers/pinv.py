import numpy as np

from rbfstudio import Array, Design, solver
from rbfstudio_plugins.solvers._least_squares import by_qr


@solver
def pinv(design: Design) -> Array:
    """The pseudo-inverse: the weights with the least squared error on the training rows.

    w = (ΦᵀΦ)⁻¹Φᵀy = Φ⁺y

    The normal equations are the fast way, and are used where they leave at least six good digits.
    """
    gram = design.gram()
    eigenvalues = np.linalg.eigvalsh(gram)
    return np.linalg.solve(gram, design.cross()) if eigenvalues[0] > 1e-10 * eigenvalues[-1] else by_qr(design)
