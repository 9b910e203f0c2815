"""A smaller network that answers as a given one does: some of its units, with new weights."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.weights import design_of
from rbfstudio.plugin.types import Array


def thinned(network: Network, x: Array) -> Iterator[Network]:
    """Ever larger networks, each with the units that best reproduce this one's outputs at the points `x`.

    This is forward selection as a Cholesky factorisation of the Gram matrix that pivots on the most useful column.
    The clustering method `ols` selects by Gram-Schmidt on the columns themselves, which keeps twice the digits. Using
    its routine here picks the same units, but takes 1.8 times as long, which adds 5% to `auto` on a small table.
    """
    # A column that the points hardly touch could take any weight, to the ruin of a row that does touch it. So every
    # unit is seen at its centre, and the tail only changes, at a small cost, to make up for the units that go.
    x, units = np.vstack([x, network.centres]), network.units
    of_units = replace(network, tail=network.tail.with_degree(-1), coefficients=network.weights).outputs(x)
    design = design_of(network.hidden, network.tail, x, of_units)
    gram, cross = design.gram(), design.cross()
    # A slight ridge keeps the weights from growing large and cancelling.
    gram[np.diag_indices(design.columns)] += 1e-9 * gram.diagonal() + 1e-12
    gram[np.diag_indices(design.columns)] += 0.01 * (np.arange(design.columns) >= units)
    lengths, unexplained, factor = gram.diagonal().copy(), cross.copy(), np.zeros(gram.shape)
    tail, chosen, size = list(range(units, design.columns)), list[int](), 4
    for step in range(len(tail) + 4 * units // 5):
        gains = (unexplained**2).sum(axis=1) / np.maximum(lengths, 1e-9 * gram.diagonal())
        gains[chosen] = -1
        column = tail[step] if step < len(tail) else int(gains[:units].argmax())
        length = max(lengths[column], 1e-9 * gram[column, column]) ** 0.5
        factor[step] = (gram[column] - factor[:step, column] @ factor[:step]) / length
        unexplained -= np.outer(factor[step], unexplained[column] / length)
        lengths -= factor[step] ** 2
        if column < units:
            chosen.append(column)
        if len(chosen) == size:
            size, kept = size + 1 + size // 4, [*chosen, *tail]
            coefficients = np.linalg.solve(gram[np.ix_(kept, kept)], cross[kept])
            coefficients[len(chosen) :] += network.coefficients[units:]
            yield replace(network, hidden=network.hidden.only(np.array(chosen)), coefficients=coefficients)
