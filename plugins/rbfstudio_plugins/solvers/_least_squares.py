"""Linear algebra for the least-squares solvers."""

import numpy as np

from rbfstudio import Array, Design

MAX_CONDITION = 1e10
"""A system with this condition number leaves six of float64's 16 digits."""

N_PROBES = 4
"""The number of random vectors from which the condition number is estimated."""


def solve_if_well_conditioned(matrix: Array, rhs: Array, max_condition: float = MAX_CONDITION) -> Array | None:
    """Return matrix⁻¹·rhs, or None if the matrix's condition number may exceed `max_condition`.

    The inverse stretches a random vector by about its norm, so a few more right-hand sides estimate that cheaply.
    """
    probes = np.random.default_rng(0).normal(size=(len(matrix), N_PROBES))
    try:
        solved = np.linalg.solve(matrix, np.c_[rhs, probes])
    except np.linalg.LinAlgError:
        return None
    condition = np.linalg.norm(matrix) * np.linalg.norm(solved[:, -N_PROBES:]) / N_PROBES**0.5
    return solved[:, :-N_PROBES] if condition < max_condition else None


def solve_by_qr(design: Design, penalty: Array | None = None) -> Array:
    """Return the minimum-norm w that minimises ‖Aw − Y‖² + ‖penalty·w‖², without squaring A's condition number.

    This is tall-skinny QR (TSQR). The triangle R of [A Y] = QR poses the same problem in a few rows, and the triangles
    of several tiles merge into one.
    """
    n, n_outputs = design.columns, design.targets.shape[1]
    r = np.empty((0, n + n_outputs)) if penalty is None else np.c_[penalty, np.zeros((len(penalty), n_outputs))]
    for triangle in design.map(lambda tile: np.linalg.qr(tile, mode="r")):
        r = np.vstack([r, triangle])
        if len(r) > 4 * r.shape[1]:  # Merging several triangles at once is cheaper than merging each.
            r = np.linalg.qr(r, mode="r")
    cutoff = np.finfo(float).eps * max(len(design.targets), n)
    # The slow SVD in `lstsq` is needed only if a singular value may fall below the cutoff.
    if len(r) >= n:
        if np.tril(r, -1).any():
            r = np.linalg.qr(r, mode="r")
        weights = solve_if_well_conditioned(r[:n, :n], r[:n, n:], 0.1 / cutoff)
        if weights is not None:
            return weights
    return np.asarray(np.linalg.lstsq(r[:, :n], r[:, n:], rcond=cutoff)[0])
