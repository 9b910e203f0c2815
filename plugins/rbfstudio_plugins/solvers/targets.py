from collections.abc import Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Array, Design, Range, Step, StudioError, solver


@solver(low_memory=True)
def targets(
    design: Design,
    rounds: Annotated[int, Range(0), "Corrections for units that stand for more rows than others."] = 10,
) -> Iterator[Step]:
    """Copy the targets, with no fitting: for normalised networks, as in the PNN and the GRNN.

    wᵢ = mean target of the rows whose most active unit is i

    In the textbook a unit that stands for n rows counts n times, in the divisor too, which one network cannot copy. So
    where the counts differ, a few rounds move the weights towards the textbook's outputs on the training rows. A unit
    with no rows takes the mean of all the targets, weighted by its activations. The tail is left at 0.
    """
    if not design.units:
        raise StudioError("The solver 'targets' needs at least one unit.")
    tail = np.zeros((design.columns - design.units, design.targets.shape[1]))
    if design.on_rows and not np.ptp(design.row_weights):
        yield Step(np.vstack([design.targets, tail]), "Copied the targets", 1)
        return
    middle = np.average(design.targets, axis=0, weights=design.row_weights)
    # About their mean, the targets keep their digits. The last column sums the rows themselves.
    y = np.c_[design.targets - middle, np.ones(len(design.targets))] * design.row_weights[:, None]
    own, near = np.zeros((2, design.units, y.shape[1]))
    for rows, phi in _activations(design):
        # Coincident units share a row, and so do units too wide for rounding to tell apart.
        row, unit = np.nonzero(phi > (1 - 1e-13) * phi.max(axis=1, keepdims=True))
        np.add.at(own, unit, y[rows][row] / np.bincount(row)[row, None])
        near += phi.T @ y[rows]
    weights, counts = _means(np.where(own[:, -1:] > 0, own, near)), own[:, -1]
    yield Step(np.vstack([middle + weights, tail]), "Copied the targets", 1 / (rounds + 1))

    if np.allclose(counts, counts[0]):
        return
    for done in range(1, rounds + 1):
        gaps = np.zeros_like(weights)
        for rows, phi in _activations(design):
            textbook, ours = np.split(phi @ np.c_[own, weights, np.ones(len(weights))], 2, axis=1)
            gaps += phi.T @ ((_means(textbook) - _means(ours)) * y[rows, -1:])
        weights += _means(np.c_[gaps, near[:, -1]])
        yield Step(np.vstack([middle + weights, tail]), f"Round {done} of correction", (done + 1) / (rounds + 1))


def _activations(design: Design) -> Iterator[tuple[slice, Array]]:
    for rows, a in design.tiles():
        phi = a[:, : design.units]
        yield rows, np.maximum(phi, 0, out=phi)


def _means(sums: Array) -> Array:
    """Each row over its last number, or 0 where that is 0."""
    return np.asarray(sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.inf))
