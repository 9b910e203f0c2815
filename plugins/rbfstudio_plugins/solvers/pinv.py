import numpy as np

from rbfstudio import Array, Design, solver
from rbfstudio_plugins.solvers._least_squares import solve_by_qr, solve_if_well_conditioned


@solver(least_squares=True, pseudo_inverse=True)
def pinv(design: Design) -> Array:
    """Plain least squares, by the pseudo-inverse: the closest fit to the training rows, noise and all.

    w = (ΦᵀΦ)⁻¹Φᵀy = Φ⁺y

    The normal equations are the fast way, or Φ's own inverse where it is square. Either is used only where it leaves
    at least six good digits.
    """
    rows = len(design.targets)
    if rows == design.units:
        weights = _solve_square(design)
    elif rows >= design.columns:
        weights = solve_if_well_conditioned(design.gram(), design.cross())
    else:
        weights = None
    return solve_by_qr(design) if weights is None else weights


def _solve_square(design: Design) -> Array | None:
    """Return the minimum-norm solution for a square Φ, or None if Φ is ill-conditioned.

    With any tail coefficients b, w = Φ⁻¹(y − T·b) = u − V·b fits every row. The shortest (w, b) has (VᵀV + I)·b = Vᵀu.
    """
    phi, tail = np.split(design.matrix(), [design.units], axis=1)
    solved = solve_if_well_conditioned(phi, np.c_[tail, design.targets])
    if solved is None:
        return None
    v, u = np.split(solved, [tail.shape[1]], axis=1)
    b = np.linalg.solve(v.T @ v + np.eye(v.shape[1]), v.T @ u)
    return np.vstack([u - v @ b, b])
