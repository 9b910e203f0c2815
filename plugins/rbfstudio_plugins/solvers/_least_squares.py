"""What the least-squares solvers share."""

import numpy as np

from rbfstudio import Array, Design


def if_sound(matrix: Array, right: Array, condition: float = 1e10) -> Array | None:
    """matrix⁻¹·right, or None if the matrix's condition number may exceed `condition`.

    The inverse stretches a random vector by about its norm, so a few more right-hand sides give that for nothing.
    """
    probes = np.random.default_rng(0).normal(size=(len(matrix), 4))
    try:
        solved = np.linalg.solve(matrix, np.c_[right, probes])
    except np.linalg.LinAlgError:
        return None
    return solved[:, :-4] if np.linalg.norm(matrix) * np.linalg.norm(solved[:, -4:]) / 2 < condition else None


def by_qr(design: Design, penalty: Array | None = None) -> Array:
    """The shortest w that minimises ‖Aw − Y‖² + ‖penalty·w‖², without squaring A's condition number.

    The triangle R of [A Y] = QR poses the same problem in a few rows, and two triangles merge into one.
    """
    n, outputs = design.columns, design.targets.shape[1]
    r = np.empty((0, n + outputs)) if penalty is None else np.c_[penalty, np.zeros((len(penalty), outputs))]
    for triangle in design.map(lambda tile: np.linalg.qr(tile, mode="r")):
        r = np.vstack([r, triangle])
        if len(r) > 4 * r.shape[1]:
            r = np.linalg.qr(r, mode="r")
    cutoff = np.finfo(float).eps * max(len(design.targets), n)
    if len(r) >= n:  # Only where a direction may have to be cut off is the slow decomposition needed.
        if np.tril(r, -1).any():
            r = np.linalg.qr(r, mode="r")
        if (weights := if_sound(r[:n, :n], r[:n, n:], 0.1 / cutoff)) is not None:
            return weights
    return np.asarray(np.linalg.lstsq(r[:, :n], r[:, n:], rcond=cutoff)[0])
