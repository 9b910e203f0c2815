"""The optimiser of `logistic` and `svm`. It minimises Σ loss + α‖w‖²/2, where the bias is not penalised.

Overlapping units make the columns nearly parallel, so gradient descent is slow. This is L-BFGS, preconditioned by
the inverse Hessian of each output, estimated on a sample of the rows.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np

from rbfstudio import Array, Design, Range, Step

C = Annotated[float, Range(0, exclusive=True), "The cost of a training error: smaller is smoother."]

Loss = Callable[[Array, Array], tuple[Array, Array, Array]]
"""Maps outputs and targets, (outputs, rows), to the losses and their first and second derivatives, in that shape."""

History = deque[tuple[Array, Array]]
"""L-BFGS's latest pairs (s, y): a change in the weights, and the change in the gradient that came with it."""

MAX_CACHED_CELLS = 2**25
"""The most cells, 256 MB, that are kept from round to round: of the design's matrix, and of the Hessians."""

MAX_ROUNDS, HISTORY_LENGTH = 1000, 20
"""The limit on L-BFGS's iterations, and the number of pairs that it remembers."""

TOLERANCE, LOOSE_TOLERANCE = 1e-9, 1e-6
"""It stops when a step promises less than this fraction of the loss. The loose one is for an averaged Hessian."""

ARMIJO_FRACTION, MIN_BACKTRACK = 1e-4, 0.1
"""The line search needs this fraction of the promised decrease, and keeps at least this fraction of a failed step."""

HESSIAN_ROWS_PER_COLUMN, HESSIAN_EXTRA_ROWS = 8, 500
"""These set the size of the sample from which a Hessian is estimated."""

HESSIAN_BATCH_ROWS = 2048
"""The number of rows of that sample that are held at a time."""


class Point(NamedTuple):
    """The objective at some weights. `curvatures` are the losses' second derivatives, (outputs, rows)."""

    weights: Array
    loss: float
    gradient: Array
    curvatures: Array


def minimise(
    design: Design, loss: Loss, alpha: float, rng: np.random.Generator, centred: bool = False
) -> Iterator[Step]:
    """Minimise the penalised loss from `design.start`, and yield the weights after each round.

    If `centred`, each column's weights sum to 0 over the outputs.
    """
    n_outputs = design.targets.shape[1]
    evaluate = _build_objective(design, loss, alpha)
    # Two classes have the same Hessian. Hessians too large to keep are averaged, and then the last digits come slowly.
    too_large = n_outputs > 2 and n_outputs * design.columns**2 > MAX_CACHED_CELLS
    share_hessian = too_large or n_outputs == 2
    tolerance = LOOSE_TOLERANCE if too_large else TOLERANCE

    def constrain(weights: Array) -> Array:
        return np.asarray(weights - weights.mean(axis=1, keepdims=True)) if centred else weights

    def precondition(gradient: Array) -> Array:
        if len(inverses) == 1:
            return constrain(inverses[0] @ gradient)
        return constrain((inverses @ gradient.T[:, :, None])[:, :, 0].T)

    point = evaluate(constrain(design.start))
    history: History = deque(maxlen=HISTORY_LENGTH)
    inverses = np.empty(0)
    next_refresh = 0
    for iteration in range(MAX_ROUNDS):
        if iteration == next_refresh:
            curvatures = point.curvatures
            # While the weights are 0, every output's Hessian is the same.
            if share_hessian or not point.weights.any():
                curvatures = curvatures.mean(axis=0, keepdims=True)
            inverses = np.empty((len(curvatures), design.columns, design.columns))
            for i, output_curvatures in enumerate(curvatures):
                inverses[i] = inverse_hessian(design, output_curvatures, alpha, rng)
            next_refresh += _choose_refresh_interval(iteration, design.columns)
            history.clear()
        if iteration:
            caption = f"Round {iteration}: the training loss, with its penalty, falls to {point.loss:.6g}"
            yield Step(point.weights, caption, iteration / (iteration + 10))
        else:
            caption = f"At the start the training loss, with its penalty, is {point.loss:.6g}"
            yield Step(point.weights, caption, 0, formula="w = the earlier weights" if point.weights.any() else "w = 0")

        step = -_two_loop_recursion(point.gradient, history, precondition)
        next_point = _line_search(evaluate, point, step, tolerance)
        if next_point is None:
            return
        s = next_point.weights - point.weights
        y = next_point.gradient - point.gradient
        if np.vdot(s, y) > 0:
            history.append((s, y))
        point = next_point


def inverse_hessian(design: Design, curvatures: Array, alpha: float, rng: np.random.Generator) -> Array:
    """Estimate (AᵀDA + αI)⁻¹, where D holds the rows' `curvatures`. Many rows are sampled in proportion to D."""
    n = design.columns
    max_rows = HESSIAN_ROWS_PER_COLUMN * n + HESSIAN_EXTRA_ROWS
    # A row below the threshold is drawn with the probability D / threshold, and then counts as the threshold.
    threshold = curvatures.sum() / max_rows if np.count_nonzero(curvatures) > max_rows else 0
    drawn = np.flatnonzero(curvatures > threshold * rng.random(len(curvatures)))
    hessian = np.zeros((n, n))
    for rows in np.array_split(drawn, 1 + len(drawn) // HESSIAN_BATCH_ROWS):
        a = design.matrix(rows)
        a *= np.sqrt(np.maximum(curvatures[rows], threshold))[:, None]
        hessian += a.T @ a
    # The floor keeps it invertible if no row bears on the bias, and the jitter does so if α is lost in rounding.
    penalties = np.maximum(_column_penalties(design, alpha), min(alpha, 1e-3))
    jitter = 1e-12 * hessian.diagonal()
    hessian[np.diag_indices(n)] += penalties + jitter
    return np.linalg.inv(hessian)


def _choose_refresh_interval(iteration: int, n_columns: int) -> int:
    """Return the rounds until the next Hessians. They change less as it converges, and large ones cost more."""
    if iteration == 0:
        return 4
    return 4 + iteration // 4 + n_columns // 40


def _column_penalties(design: Design, alpha: float) -> Array:
    """Return α for each column, but 0 for the bias."""
    return np.append(np.full(design.columns - 1, alpha), 0 if design.has_bias else alpha)


def _build_objective(design: Design, loss: Loss, alpha: float) -> Callable[[Array], Point]:
    """Return the function that evaluates the penalised loss and its derivatives at given weights."""
    n, n_rows = design.columns, len(design.targets)
    penalties = _column_penalties(design, alpha)[:, None]
    # The row weights are passed as a last target, since they must weigh the losses and not scale the rows.
    unweighted = replace(design, targets=np.c_[design.targets, design.row_weights], row_weights=np.ones(n_rows))
    cached_tiles = list(unweighted.map(lambda tile: tile)) if n_rows * n <= MAX_CACHED_CELLS else None

    def evaluate(weights: Array) -> Point:
        def evaluate_tile(tile: Array) -> tuple[float, Array, Array]:
            a, last_columns = tile[:, :n], tile[:, n:].T.copy()
            targets, row_weights = last_columns[:-1], last_columns[-1]
            losses, gradients, curvatures = loss((a @ weights).T.copy(), targets)
            return (losses * row_weights).sum(), ((gradients * row_weights) @ a).T, curvatures * row_weights

        total = (penalties * weights**2).sum() / 2
        gradient = penalties * weights
        curvatures = []
        results = map(evaluate_tile, cached_tiles) if cached_tiles else unweighted.map(evaluate_tile)
        for tile_loss, tile_gradient, tile_curvatures in results:
            total = total + tile_loss
            gradient = gradient + tile_gradient
            curvatures.append(tile_curvatures)
        return Point(weights, total, gradient, np.hstack(curvatures))

    return evaluate


def _two_loop_recursion(gradient: Array, history: History, precondition: Callable[[Array], Array]) -> Array:
    """Multiply the gradient by L-BFGS's inverse Hessian, which is `precondition` corrected by the `history`."""
    coefficients = []
    for s, y in reversed(history):
        coefficients.append(np.vdot(s, gradient) / np.vdot(s, y))
        gradient = gradient - coefficients[-1] * y
    step = precondition(gradient)
    if history:
        s, y = history[-1]
        step *= np.vdot(s, y) / np.vdot(y, precondition(y))
    for s, y in history:
        step += (coefficients.pop() - np.vdot(y, step) / np.vdot(s, y)) * s
    return step


def _line_search(evaluate: Callable[[Array], Point], start: Point, step: Array, tolerance: float) -> Point | None:
    """Backtrack along `step`, by quadratic interpolation, to a lower point. Return None if no gain is left."""
    while True:
        promised = -float(np.vdot(start.gradient, step))
        if not promised > tolerance * start.loss + 1e-20:
            return None
        point = evaluate(start.weights + step)
        gained = start.loss - point.loss
        if gained > ARMIJO_FRACTION * promised:
            return point
        step = step * max(MIN_BACKTRACK, promised / (promised - gained) / 2)
