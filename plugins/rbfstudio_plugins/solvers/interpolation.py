from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from rbfstudio import Array, Design, solver
from rbfstudio_plugins.solvers._least_squares import solve_by_qr

RANK_TOLERANCE = 1e-8
"""A direction in which the rows vary less than this, relative to the widest, is only rounding error."""

MAX_RESIDUAL = 1e-3
"""A solution that misses a row by more than this share of the largest target has been ruined by rounding."""

MIN_ROWS_TO_HALVE, MAX_BACKWARD_ERROR = 1500, 1e-13
"""So many equations are solved on two cores, if that leaves residuals of at most this share of the terms' size."""


@solver(least_squares=True)
def interpolation(design: Design) -> Array:
    """Passes exactly through every training row. Use it for data with no noise, such as a simulation's.

    Φw + Pb = y and Pᵀw = 0

    P holds the tail's columns and b its weights. The equations need a unit for each distinct row. Where they have no
    solution, or rounding ruins it, they are solved by least squares.
    """
    x = design.inputs()
    conditions = _side_conditions(design, x)
    _, first, groups = np.unique(x, axis=0, return_index=True, return_inverse=True)
    if len(first) != design.units:
        return solve_by_qr(design, conditions)
    order = np.argsort(first)
    first, targets = first[order], _mean_targets(design, groups.ravel())[order]
    # The first row holds the conditions' place, since stacking them would copy a large matrix.
    system = design.matrix(np.r_[first, np.zeros(len(conditions), int)])
    system[len(first) :] = conditions
    rhs = np.vstack([targets, np.zeros((len(conditions), targets.shape[1]))])
    weights = _solve_by_halves(system, rhs) if len(system) >= MIN_ROWS_TO_HALVE else None
    return _solve(system, rhs) if weights is None else weights


def _side_conditions(design: Design, x: Array) -> Array:
    """Build C, (tail's columns, columns), such that C·(w, b) = 0 says Pᵀw = 0.

    The tail's columns may depend on each other, as those of a category do. For each direction in which the rows do not
    vary, C says instead that the tail has no slope there.
    """
    if design.columns == design.units:
        return np.empty((0, design.columns))
    at_rows, at_centres = design.tail_columns(x), design.tail_columns(design.centres)
    norms = np.linalg.norm(at_rows, axis=0)
    norms[norms == 0] = 1
    _, singular_values, directions = np.linalg.svd(np.linalg.qr(at_rows / norms, mode="r"))
    rank = np.count_nonzero(singular_values > RANK_TOLERANCE * singular_values[0])

    conditions = np.zeros((len(norms), design.columns))
    conditions[:rank, : design.units] = directions[:rank] @ (at_centres / norms).T / singular_values[:rank, None]
    conditions[rank:, design.units :] = directions[rank:] * norms / norms.max()
    # In least squares, a condition should weigh about as much as a row.
    return np.asarray(conditions * abs(design.matrix(slice(1))).max())


def _mean_targets(design: Design, groups: Array) -> Array:
    """Compute the weighted mean target of each group of equal rows."""
    sums = [np.bincount(groups, design.row_weights * column) for column in design.targets.T]
    return np.column_stack(sums) / np.bincount(groups, design.row_weights)[:, None]


def _solve_by_halves(system: Array, rhs: Array) -> Array | None:
    """Solve by block elimination, most of which two threads can share. Return None if that is less exact than LU.

    The second half of the rows, with the side conditions, is an interpolation problem itself, so it can be the pivot.
    """
    n = len(system) // 2

    def eliminate(columns: Array) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            solved = np.linalg.solve(system[n:, n:], columns)
            return solved, system[:n, n:] @ solved

    try:
        with ThreadPoolExecutor(2) as pool:
            parts = pool.map(eliminate, np.array_split(np.c_[system[n:, :n], rhs[n:]], 2, axis=1))
            solved, products = map(np.hstack, zip(*parts, strict=True))
        first_half = np.linalg.solve(system[:n, :n] - products[:, :n], rhs[:n] - products[:, n:])
    except np.linalg.LinAlgError:
        return None
    weights = np.vstack([first_half, solved[:, n:] - solved[:, :n] @ first_half])
    term_sizes = abs(system[0]).max() * np.linalg.norm(weights, axis=0)
    allowed = np.minimum(MAX_BACKWARD_ERROR * term_sizes, MAX_RESIDUAL * abs(rhs).max(axis=0))
    return weights if (abs(system @ weights - rhs) <= allowed).all() else None


def _solve(system: Array, rhs: Array) -> Array:
    """Solve by LU, or by least squares if that leaves large residuals.

    The condition number is no guide here, because a spline's is huge and harmless.
    """
    with suppress(np.linalg.LinAlgError):
        weights = np.linalg.solve(system, rhs)
        residuals = abs(system @ weights - rhs).max(axis=0)
        if (residuals <= MAX_RESIDUAL * abs(rhs).max(axis=0)).all():
            return weights
    return np.asarray(np.linalg.lstsq(system, rhs)[0])
