"""The contracts of plugins: what each kind must return.

The engine validates every result with these functions, and `check` tests a plugin on a small problem.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.plugin import basis_checks
from rbfstudio.plugin.basis import SIGNATURE_RADII, Basis
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.design import Design, Rows, Solution
from rbfstudio.plugin.method import Method, Plugin
from rbfstudio.plugin.types import Array


def validate_centres(method: Method, result: object, k: int, inputs: int) -> Array:
    """Validate a clustering method's result, and return it as (at most `k`, `inputs`) centres."""
    centres = _to_finite_array(method, result, "centres")
    if centres.ndim != 2 or centres.shape[1] != inputs or not 1 <= len(centres) <= k:
        raise _make_shape_error(method, centres, f"(at most {k} centres, {inputs} inputs)")
    return centres


def validate_widths(method: Method, result: object, centres: Array) -> Array:
    """Validate a width rule's result, and return it as (units,) or (units, inputs) widths."""
    widths = _to_finite_array(method, result, "widths")
    if widths.shape not in ((), centres.shape[:1], centres.shape):
        raise _make_shape_error(method, widths, f"one number, {centres.shape[:1]} or {centres.shape}")
    if (widths <= 0).any():
        raise method.plugin.make_error(f"gave a width of {widths.min():g}", "Widths must be above 0.")
    return widths if widths.ndim else np.full(len(centres), widths)


def validate_solution(method: Method, result: Any, design: Design) -> Solution:
    """Validate a solver's result, and return it as a `Solution` with (columns, outputs) weights."""
    solution = result if isinstance(result, Solution) else Solution(result)
    weights = _to_finite_array(method, solution.weights, "weights")
    shape = (design.columns, design.targets.shape[1])
    given_shape = (len(weights), 1) if weights.ndim == 1 else weights.shape
    if given_shape != shape:
        raise _make_shape_error(method, weights, f"({shape[0]} columns, {shape[1]} outputs)")
    sharpness = _to_scalar(method, solution.sharpness, "sharpness")
    error = _to_scalar(method, solution.error, "error")
    if sharpness is not None and sharpness <= 0:
        raise method.plugin.make_error(f"gave a sharpness of {sharpness}", "It must be above 0.")
    method.plugin.with_settings(solution.chosen)  # This raises if the solver chose an invalid value for a setting.
    return replace(solution, weights=weights.reshape(shape), sharpness=sharpness, error=error)


def _to_scalar(method: Method, result: object, description: str) -> float | None:
    """Check that a plugin's optional result is one finite number, and return it."""
    if result is None:
        return None
    number = _to_finite_array(method, result, f"values for its {description}")
    if number.ndim:
        raise _make_shape_error(method, number, f"one number for its {description}")
    return float(number)


def _to_finite_array(method: Method, result: object, description: str) -> Array:
    """Copy a result to a finite float array. A generator may go on changing the array that it yielded."""
    try:
        numbers = np.array(result).astype(float, casting="same_kind", order="C")
    except (TypeError, ValueError):
        raise method.plugin.make_error(f"must give its {description} as numbers, not {type(result).__name__}") from None
    if not np.isfinite(numbers).all():
        raise method.plugin.make_error(f"gave {description} that are NaN or infinite")
    return numbers


def _make_shape_error(method: Method, result: Array, expected: str) -> StudioError:
    return method.plugin.make_error(f"gave the shape {result.shape}, where {expected} was expected")


def check_on_load(plugin: Plugin) -> None:
    """Run the quick test that a plugin must pass when it loads: a basis must be finite at the probes."""
    if plugin.kind == "basis":
        _ = Basis(plugin.with_settings({})).signature


def check(plugin: Plugin, /, **settings: object) -> None:
    """Test a plugin's contract by running it twice on a small problem.

    Parameters
    ----------
    **settings
        Values for the plugin's settings. The others keep their defaults.

    Raises
    ------
    StudioError
        If the plugin breaks its contract, or the two runs differ. The message says how.
    """
    method = plugin.with_settings(settings)
    trials = {"basis": _try_basis, "clustering": _try_clustering, "widths": _try_widths, "solver": _try_solver}
    with np.errstate(all="ignore"):
        first, second = (trials[plugin.kind](method) for _ in range(2))
    if first.shape != second.shape or not np.allclose(first, second):
        raise plugin.make_error("gives another result each time", "Draw random numbers only from the 'rng' argument.")


def _make_test_problem() -> tuple[Array, Array]:
    """Make read-only inputs, (60, 3), and one-hot targets for two classes."""
    x = np.random.default_rng(0).normal(size=(60, 3))
    targets = np.eye(2)[(x[:, 0] > 0).astype(int)]
    x.flags.writeable = targets.flags.writeable = False
    return x, targets


def _compute_gaussians(x: Array, centres: Array) -> Array:
    return np.asarray(np.exp(-((x[:, None] - centres) ** 2).sum(axis=2) / 2))


def _run_to_end(method: Method, **offered: object) -> object:
    """Run a method with a fixed seed, and return the last value that it yields or returns."""
    values = [step.value for step in method.steps(rng=np.random.default_rng(0), **offered) if step.value is not None]
    return values[-1] if values else None


def _try_basis(method: Method) -> Array:
    """Check a basis against every requirement, and return its values at fixed distances."""
    basis = Basis(method)
    for check_requirement in basis_checks.REQUIREMENTS.values():
        check_requirement(basis)
    return basis.at(SIGNATURE_RADII)


def _try_clustering(method: Method) -> Array:
    """Run a clustering method on a small test problem, and return its checked centres."""
    x, targets = _make_test_problem()
    result = _run_to_end(
        method, x=x, k=5, targets=targets, activate=lambda centres, rows=x: _compute_gaussians(rows, centres)
    )
    return validate_centres(method, result, 5, 3)


def _try_widths(method: Method) -> Array:
    x, _ = _make_test_problem()
    return validate_widths(method, method(centres=x[:5], x=x), x[:5])


def _try_solver(method: Method) -> Array:
    """Run a solver on a small test problem, and return its checked weights."""
    x, targets = _make_test_problem()
    task: Task = method.plugin.task or "classification"

    def tail_columns(points: Array) -> Array:
        return np.ones((len(points), 1))

    a = np.c_[_compute_gaussians(x, x[:5]), tail_columns(x)]

    def fill(rows: Rows, out: Array) -> None:
        out[:] = a[rows]

    def sweep(work: Callable[[slice], Any], rows: int, _height: int) -> Iterator[Any]:
        return map(work, [slice(0, rows // 2), slice(rows // 2, rows)])

    design = Design(targets, np.ones(len(x)), 5, 6, "bias", x[:5], x.copy, tail_columns, fill, sweep)
    return validate_solution(method, _run_to_end(method, design=design, task=task), design).weights
