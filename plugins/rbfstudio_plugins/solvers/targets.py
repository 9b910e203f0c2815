from collections.abc import Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Array, Design, Range, Step, StudioError, solver

TIE_TOLERANCE = 1e-13
"""Activations that differ by less than this fraction are equal but for rounding."""

CORRECTION = "wᵢ ← wᵢ + mean of (textbook output − output), weighted by φᵢ"


@solver(low_memory=True)
def targets(
    design: Design,
    rounds: Annotated[int, Range(0), "Corrections for units that stand for more rows than others."] = 10,
) -> Iterator[Step]:
    """Fits nothing: each unit's weight is the mean target of its rows. It needs normalised activations.

    wᵢ = mean target of the rows whose most active unit is i

    This is how the PNN and the GRNN get their weights.

    In the textbook a unit that stands for n rows counts n times, in the divisor too, which one network cannot copy. So
    where the counts differ, a few rounds move the weights towards the textbook's outputs on the training rows. A unit
    with no rows takes the mean of all the targets, weighted by its activations. The tail is left at 0.
    """
    if not design.units:
        raise StudioError("The solver 'targets' needs at least one unit.")
    tail = np.zeros((design.columns - design.units, design.targets.shape[1]))
    if design.on_rows and not np.ptp(design.row_weights):
        yield Step(np.vstack([design.targets, tail]), "Each unit takes its own row's target", 1, formula="wᵢ = yᵢ")
        return
    mean = np.average(design.targets, axis=0, weights=design.row_weights)
    # Centred targets keep their digits. The last column is for counting the rows, so that sums can become means.
    y = np.c_[design.targets - mean, np.ones(len(design.targets))] * design.row_weights[:, None]
    assigned_sums = np.zeros((design.units, y.shape[1]))
    activation_sums = np.zeros((design.units, y.shape[1]))
    for rows, phi in _clipped_activations(design):
        # Coincident units share a row, and so do units too wide for rounding to tell apart.
        row, unit = np.nonzero(phi > (1 - TIE_TOLERANCE) * phi.max(axis=1, keepdims=True))
        np.add.at(assigned_sums, unit, y[rows][row] / np.bincount(row)[row, None])
        activation_sums += phi.T @ y[rows]
    counts = assigned_sums[:, -1]
    weights = _divide_by_count(np.where(counts[:, None] > 0, assigned_sums, activation_sums))
    yield Step(np.vstack([mean + weights, tail]), "Each unit takes the mean target of its rows", 1 / (rounds + 1))

    if np.allclose(counts, counts[0]):
        return
    for iteration in range(1, rounds + 1):
        residual_sums = np.zeros_like(weights)
        for rows, phi in _clipped_activations(design):
            textbook, network = np.split(phi @ np.c_[assigned_sums, weights, np.ones(len(weights))], 2, axis=1)
            residuals = _divide_by_count(textbook) - _divide_by_count(network)
            residual_sums += phi.T @ (residuals * y[rows, -1:])
        weights += _divide_by_count(np.c_[residual_sums, activation_sums[:, -1]])
        progress = (iteration + 1) / (rounds + 1)
        caption = f"Round {iteration}: correcting for units that stand for more rows than others"
        yield Step(np.vstack([mean + weights, tail]), caption, progress, formula=CORRECTION)


def _clipped_activations(design: Design) -> Iterator[tuple[slice, Array]]:
    """Yield slices of the rows with their activations, where negative ones are raised to 0."""
    for rows, a in design.tiles():
        phi = a[:, : design.units]
        yield rows, np.maximum(phi, 0, out=phi)


def _divide_by_count(sums: Array) -> Array:
    """Divide each row of sums by its last entry, which is a count. A count of 0 gives 0."""
    counts = sums[:, -1:]
    return np.asarray(sums[:, :-1] / np.where(counts > 0, counts, np.inf))
