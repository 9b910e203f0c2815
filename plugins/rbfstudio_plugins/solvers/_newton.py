"""What `logistic` and `svm` share: the least of Σ loss + α‖w‖²/2, where the bias is not penalised.

Overlapping units make the columns nearly parallel, so plain descent crawls. This is L-BFGS that starts each step from
the inverse Hessian of each output, estimated on a sample of the rows.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np

from rbfstudio import Array, Design, Range, Step

C = Annotated[float, Range(0, exclusive=True), "The cost of errors; a smaller one keeps the weights smaller."]

Loss = Callable[[Array, Array], tuple[Array, Array, Array]]
"""From outputs and targets, (outputs, rows), to the losses and their first and second derivatives, in that shape."""

KEPT = 2**25
"""The most cells, 256 MB, that are kept from round to round: of the design's matrix, and of the Hessians."""


class Point(NamedTuple):
    weights: Array
    value: float
    slope: Array
    curvatures: Array


def minimise(
    design: Design, loss: Loss, alpha: float, rng: np.random.Generator, centred: bool = False
) -> Iterator[Step]:
    """Steps whose values are the weights so far. If `centred`, each column's weights add up to 0 over the outputs."""
    outputs, evaluate = design.targets.shape[1], _objective(design, loss, alpha)
    # Two classes have the same Hessian. Too many to keep share their mean, and then the last digits come too slowly.
    crowded = outputs > 2 and outputs * design.columns**2 > KEPT
    shared, tolerance = crowded or outputs == 2, 1e-6 if crowded else 1e-9
    start = design.start
    here = evaluate(start - centred * start.mean(axis=1, keepdims=True))
    history: deque[tuple[Array, Array]] = deque(maxlen=20)

    def newton(slope: Array) -> Array:
        step = inverses[0] @ slope if len(inverses) == 1 else (inverses @ slope.T[:, :, None])[:, :, 0].T
        return np.asarray(step - centred * step.mean(axis=1, keepdims=True))

    inverses, due = np.empty(0), 0
    for done in range(1000):
        if done == due:
            # At 0, every output's Hessian is the same.
            curvatures = (
                here.curvatures if here.weights.any() and not shared else here.curvatures.mean(axis=0, keepdims=True)
            )
            inverses = np.empty((len(curvatures), design.columns, design.columns))
            for i, each in enumerate(curvatures):
                inverses[i] = inverse_hessian(design, each, alpha, rng)
            # Hessians cost the more rounds the larger they are, and they change less and less.
            due += 4 + done // 4 + (design.columns // 40 if done else 0)
            history.clear()
        yield Step(here.weights, f"Round {done}: penalised loss {here.value:.6g}", done / (done + 10))
        step = -_two_loops(here.slope, history, newton)
        if (there := _downhill(evaluate, here, step, tolerance)) is None:
            return
        moved, turned = there.weights - here.weights, there.slope - here.slope
        if np.vdot(moved, turned) > 0:
            history.append((moved, turned))
        here = there


def inverse_hessian(design: Design, curvatures: Array, alpha: float, rng: np.random.Generator) -> Array:
    """(AᵀDA + αI)⁻¹, where D is the rows' `curvatures`. Beyond 8 rows per column, they are drawn in proportion to D."""
    n, most = design.columns, 8 * design.columns + 500
    least = curvatures.sum() / most if np.count_nonzero(curvatures) > most else 0
    drawn = np.flatnonzero(curvatures > least * rng.random(len(curvatures)))
    hessian = np.zeros((n, n))
    for rows in np.array_split(drawn, 1 + len(drawn) // 2048):
        a = design.matrix(rows)
        a *= np.sqrt(np.maximum(curvatures[rows], least))[:, None]
        hessian += a.T @ a
    # The small terms keep it invertible where α drowns in rounding, or no row bears on the bias.
    hessian.flat[:: n + 1] += np.maximum(_penalty(design, alpha), min(alpha, 1e-3)) + 1e-12 * hessian.diagonal()
    return np.linalg.inv(hessian)


def _penalty(design: Design, alpha: float) -> Array:
    return np.append(np.full(design.columns - 1, alpha), 0 if design.has_bias else alpha)


def _objective(design: Design, loss: Loss, alpha: float) -> Callable[[Array], Point]:
    n, penalty = design.columns, _penalty(design, alpha)[:, None]
    # The row weights ride along as a last target, since they must weigh the losses and not scale the rows.
    plain = replace(design, targets=np.c_[design.targets, design.row_weights], row_weights=np.ones(len(design.targets)))
    kept = list(plain.map(lambda tile: tile)) if len(design.targets) * n <= KEPT else None

    def evaluate(weights: Array) -> Point:
        def part(tile: Array) -> tuple[float, Array, Array]:
            a, rest = tile[:, :n], tile[:, n:].T.copy()
            losses, slopes, curvatures = (each * rest[-1] for each in loss((a @ weights).T.copy(), rest[:-1]))
            return losses.sum(), (slopes @ a).T, curvatures

        value, slope, curvatures = (penalty * weights**2).sum() / 2, penalty * weights, []
        for its_value, its_slope, its_curvatures in map(part, kept) if kept else plain.map(part):
            value, slope = value + its_value, slope + its_slope
            curvatures.append(its_curvatures)
        return Point(weights, value, slope, np.hstack(curvatures))

    return evaluate


def _two_loops(slope: Array, history: deque[tuple[Array, Array]], newton: Callable[[Array], Array]) -> Array:
    """`newton` of the slope, corrected by how the slope turned over the last moves."""
    shares = []
    for moved, turned in reversed(history):
        shares.append(np.vdot(moved, slope) / np.vdot(moved, turned))
        slope = slope - shares[-1] * turned
    step = newton(slope)
    if history:
        moved, turned = history[-1]
        step *= np.vdot(moved, turned) / np.vdot(turned, newton(turned))
    for moved, turned in history:
        step += (shares.pop() - np.vdot(turned, step) / np.vdot(moved, turned)) * moved
    return step


def _downhill(evaluate: Callable[[Array], Point], here: Point, step: Array, tolerance: float) -> Point | None:
    """A lower point along `step`, which is cut to a parabola's least until there is one. None if no gain is left."""
    while (promised := -float(np.vdot(here.slope, step))) > tolerance * here.value + 1e-20:
        there = evaluate(here.weights + step)
        if (gained := here.value - there.value) > 1e-4 * promised:
            return there
        step = step * max(0.1, promised / (promised - gained) / 2)
    return None
