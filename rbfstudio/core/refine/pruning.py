"""Forward selection: choose, one at a time, the columns that lower a least-squares error most."""

from collections.abc import Iterator

import numpy as np

from rbfstudio.core.stream import allow_stop
from rbfstudio.plugin.types import Array

_MIN_NORM2 = 1e-15
"""A column is taken to keep at least this share of its squared norm, since less would be only rounding."""


def select_columns(gram: Array, cross: Array, required: Array) -> Iterator[int]:
    """Yield the columns in the order of their choice.

    This is a Cholesky factorisation of the Gram matrix that pivots on the most useful column. The clustering method
    `ols` selects by Gram-Schmidt on the columns themselves, which keeps twice the digits but takes 1.8 times as long.

    Parameters
    ----------
    gram, cross
        AᵀA with any ridge penalty added, and AᵀY.
    required
        The columns that come first, whatever they bring.
    """
    # These hold each column's squared norm and its product with the targets, once the chosen ones are projected out.
    norms2, residual_cross = gram.diagonal().copy(), cross.T.copy()
    min_norms2 = _MIN_NORM2 * gram.diagonal()
    cholesky = np.empty(gram.shape)
    is_chosen = np.zeros(len(gram), bool)
    for step in range(len(gram)):
        allow_stop()
        gains = np.einsum("ij,ij->j", residual_cross, residual_cross) / np.maximum(norms2, min_norms2)
        gains[is_chosen] = -1
        column = int(required[step] if step < len(required) else gains.argmax())
        is_chosen[column] = True
        pivot = max(norms2[column], min_norms2[column]) ** 0.5
        cholesky[step] = (gram[column] - cholesky[:step, column] @ cholesky[:step]) / pivot
        residual_cross -= np.outer(residual_cross[:, column] / pivot, cholesky[step])
        norms2 -= cholesky[step] ** 2
        yield column
