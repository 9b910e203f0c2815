"""Prune a network: keep some of its units, and refit their weights to reproduce its outputs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.weights import build_design
from rbfstudio.plugin.types import Array

_RIDGE = 1e-9
"""A ridge penalty, relative to each column's squared norm, that keeps the weights from growing large and cancelling."""

_TAIL_PENALTY = 0.01
"""The ridge penalty on changes to the tail's coefficients."""

_SMALLEST_SIZE = 4
"""The number of units in the first pruned network."""


def prune_network(network: Network, x: Array) -> Iterator[Network]:
    """Yield pruned networks of growing size, whose units best reproduce this one's outputs at the points `x`.

    Each has about a quarter more units than the one before, up to four fifths of the original's.

    This is forward selection as a Cholesky factorisation of the Gram matrix that pivots on the most useful column.
    The clustering method `ols` selects by Gram-Schmidt on the columns themselves, which keeps twice the digits. Using
    its routine here picks the same units, but takes 1.8 times as long, which adds 5% to `auto` on a small table.
    """
    # A column that is almost 0 at every point could take any weight, and ruin the prediction for a row where it is
    # not. So the centres are added to the points, and the tail is fitted only as a penalised change to the present one.
    x = np.vstack([x, network.centres])
    n_units = network.units
    without_tail = replace(network, tail=network.tail.with_degree(-1), coefficients=network.weights)
    design = build_design(network.hidden, network.tail, x, without_tail.outputs(x))
    gram, cross = design.gram(), design.cross()
    tail_columns = list(range(n_units, design.columns))
    gram[np.diag_indices(design.columns)] += _RIDGE * gram.diagonal() + 1e-12
    gram[tail_columns, tail_columns] += _TAIL_PENALTY

    # These hold each column's squared norm and its product with the targets, once the chosen ones are projected out.
    norms2 = gram.diagonal().copy()
    residual_cross = cross.copy()
    min_norms2 = _RIDGE * gram.diagonal()
    cholesky = np.zeros(gram.shape)
    chosen: list[int] = []
    next_size = _SMALLEST_SIZE
    max_units = 4 * n_units // 5
    for step in range(len(tail_columns) + max_units):
        if step < len(tail_columns):
            column = tail_columns[step]
        else:
            gains = (residual_cross**2).sum(axis=1) / np.maximum(norms2, min_norms2)
            gains[chosen] = -1
            column = int(gains[:n_units].argmax())
            chosen.append(column)
        pivot = max(norms2[column], min_norms2[column]) ** 0.5
        cholesky[step] = (gram[column] - cholesky[:step, column] @ cholesky[:step]) / pivot
        residual_cross -= np.outer(cholesky[step], residual_cross[column] / pivot)
        norms2 -= cholesky[step] ** 2

        if len(chosen) == next_size:
            next_size += 1 + next_size // 4
            kept = [*chosen, *tail_columns]
            coefficients = np.linalg.solve(gram[np.ix_(kept, kept)], cross[kept])
            coefficients[len(chosen) :] += network.coefficients[n_units:]
            yield replace(network, hidden=network.hidden.select_units(np.array(chosen)), coefficients=coefficients)
