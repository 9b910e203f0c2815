"""What each kind of plugin must return. The engine holds every result to this, and `check` tries a plugin out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.plugin import basis_checks
from rbfstudio.plugin.basis import PROBES, Basis
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.design import Design, Rows, Solution
from rbfstudio.plugin.method import Method, Plugin
from rbfstudio.plugin.types import Array


def centres_from(method: Method, result: object, k: int, inputs: int) -> Array:
    centres = _numbers(method, result, "centres")
    if centres.ndim != 2 or centres.shape[1] != inputs or not 1 <= len(centres) <= k:
        raise _wrong_shape(method, centres, f"(at most {k} centres, {inputs} inputs)")
    return centres


def widths_from(method: Method, result: object, centres: Array) -> Array:
    widths = _numbers(method, result, "widths")
    if widths.shape not in ((), centres.shape[:1], centres.shape):
        raise _wrong_shape(method, widths, f"one number, {centres.shape[:1]} or {centres.shape}")
    if (widths <= 0).any():
        raise method.plugin.fault(f"gave a width of {widths.min():g}", "Widths must be above 0.")
    return widths if widths.ndim else np.full(len(centres), widths)


def solution_from(method: Method, result: Any, design: Design) -> Solution:
    solution = result if isinstance(result, Solution) else Solution(result)
    weights, shape = _numbers(method, solution.weights, "weights"), (design.columns, design.targets.shape[1])
    if (weights[:, None] if weights.ndim == 1 else weights).shape != shape:
        raise _wrong_shape(method, weights, f"({shape[0]} columns, {shape[1]} outputs)")
    sharpness, error = (_one_number(method, getattr(solution, name), name) for name in ("sharpness", "error"))
    if sharpness is not None and sharpness <= 0:
        raise method.plugin.fault(f"gave a sharpness of {sharpness}", "It must be above 0.")
    method.plugin.using(solution.chosen)
    return replace(solution, weights=weights.reshape(shape), sharpness=sharpness, error=error)


def _one_number(method: Method, result: object, what: str) -> float | None:
    if result is None:
        return None
    if (number := _numbers(method, result, f"values for its {what}")).ndim:
        raise _wrong_shape(method, number, f"one number for its {what}")
    return float(number)


def _numbers(method: Method, result: object, what: str) -> Array:
    """A copy, since a generator may go on changing the array that it yielded."""
    try:
        numbers = np.array(result).astype(float, casting="same_kind", order="C")
    except (TypeError, ValueError):
        raise method.plugin.fault(f"must give its {what} as numbers, not {type(result).__name__}") from None
    if not np.isfinite(numbers).all():
        raise method.plugin.fault(f"gave {what} that are NaN or infinite")
    return numbers


def _wrong_shape(method: Method, result: Array, expected: str) -> StudioError:
    return method.plugin.fault(f"gave the shape {result.shape}, where {expected} was expected")


def probe(plugin: Plugin) -> None:
    """The quick test that every plugin passes as it loads."""
    if plugin.kind == "basis":
        _ = Basis(plugin.using({})).signature


def check(plugin: Plugin, /, **settings: object) -> None:
    """Run a plugin on a small problem, twice. A broken contract raises a StudioError that names the point."""
    method = plugin.using(settings)
    trial = {"basis": _try_basis, "clustering": _try_clustering, "widths": _try_widths, "solver": _try_solver}
    with np.errstate(all="ignore"):
        first, second = (trial[plugin.kind](method) for _ in range(2))
    if first.shape != second.shape or not np.allclose(first, second):
        raise plugin.fault("gives another result each time", "Draw random numbers from 'rng' alone.")


def _problem() -> tuple[Array, Array]:
    x = np.random.default_rng(0).normal(size=(60, 3))
    targets = np.eye(2)[(x[:, 0] > 0).astype(int)]
    x.flags.writeable = targets.flags.writeable = False
    return x, targets


def _bells(x: Array, centres: Array) -> Array:
    return np.asarray(np.exp(-((x[:, None] - centres) ** 2).sum(axis=2) / 2))


def _last(method: Method, **offered: object) -> object:
    values = [step.value for step in method.steps(rng=np.random.default_rng(0), **offered) if step.value is not None]
    return values[-1] if values else None


def _try_basis(method: Method) -> Array:
    basis = Basis(method)
    for duty in basis_checks.DUTIES.values():
        duty(basis)
    return basis.at(PROBES)


def _try_clustering(method: Method) -> Array:
    x, targets = _problem()
    result = _last(method, x=x, k=5, targets=targets, activate=lambda centres, rows=x: _bells(rows, centres))
    return centres_from(method, result, 5, 3)


def _try_widths(method: Method) -> Array:
    x, _ = _problem()
    return widths_from(method, method(centres=x[:5], x=x), x[:5])


def _try_solver(method: Method) -> Array:
    x, targets = _problem()
    task: Task = method.plugin.task or "classification"

    def tail_columns(points: Array) -> Array:
        return np.ones((len(points), 1))

    a = np.c_[_bells(x, x[:5]), tail_columns(x)]

    def fill(rows: Rows, out: Array) -> None:
        out[:] = a[rows]

    def sweep(work: Callable[[slice], Any], rows: int, _height: int) -> Iterator[Any]:
        return map(work, [slice(0, rows // 2), slice(rows // 2, rows)])

    design = Design(targets, np.ones(len(x)), 5, 6, "bias", x[:5], x.copy, tail_columns, fill, sweep)
    return solution_from(method, _last(method, design=design, task=task), design).weights
