import numpy as np

from rbfstudio import Array, Design, solver
from rbfstudio_plugins.solvers._least_squares import by_qr, if_sound


@solver(least_squares=True, pseudo_inverse=True)
def pinv(design: Design) -> Array:
    """The pseudo-inverse: the weights with the least squared error on the training rows.

    w = (ΦᵀΦ)⁻¹Φᵀy = Φ⁺y

    The normal equations are the fast way, or Φ's own inverse where it is square. Either is used only where it leaves
    at least six good digits.
    """
    rows = len(design.targets)
    if rows == design.units:
        weights = _through_every_row(design)
    else:
        weights = if_sound(design.gram(), design.cross()) if rows >= design.columns else None
    return by_qr(design) if weights is None else weights


def _through_every_row(design: Design) -> Array | None:
    """Any tail b can be made up for by w = Φ⁻¹(y − T·b) = u − V·b. The shortest (w, b) has (VᵀV + I)·b = Vᵀu."""
    phi, tail = np.split(design.matrix(), [design.units], axis=1)
    if (both := if_sound(phi, np.c_[tail, design.targets])) is None:
        return None
    v, u = np.split(both, [tail.shape[1]], axis=1)
    b = np.linalg.solve(v.T @ v + np.eye(v.shape[1]), v.T @ u)
    return np.vstack([u - v @ b, b])
