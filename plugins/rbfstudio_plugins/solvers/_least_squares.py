"""What `pinv` and `ridge` share."""

import numpy as np

from rbfstudio import Array, Design


def by_qr(design: Design, penalty: Array | None = None) -> Array:
    """The shortest w that minimises ‖Aw − Y‖² + Σ penaltyᵢ·wᵢ², without squaring A's condition number.

    The triangle R of [A Y] = QR poses the same problem in a few rows, and two triangles merge into one.
    """
    n, outputs = design.columns, design.targets.shape[1]
    r = np.empty((0, n + outputs)) if penalty is None else np.c_[np.diag(np.sqrt(penalty)), np.zeros((n, outputs))]
    for triangle in design.map(lambda tile: np.linalg.qr(tile, mode="r")):
        r = np.vstack([r, triangle])
        if len(r) > 4 * r.shape[1]:
            r = np.linalg.qr(r, mode="r")
    cutoff = np.finfo(float).eps * max(len(design.targets), n)
    return np.asarray(np.linalg.lstsq(r[:, :n], r[:, n:], rcond=cutoff)[0])
