"""The last stage of training: a solver finds the output weights."""

import inspect
from dataclasses import replace
from typing import Protocol

import numpy as np

from rbfstudio.core.calibration import fit_sharpness
from rbfstudio.core.geometry import hash_rows
from rbfstudio.core.group import SharedFeatures
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.tiles import map_blocks
from rbfstudio.errors import counted
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.contracts import validate_solution
from rbfstudio.plugin.design import Design, Rows, Solution
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

_MAX_ORIGIN_ROWS = 100_000
"""The tail is centred on the mean of at most this many rows, since any point near the mean will do."""


class Inputs(Protocol):
    """An array of input rows, or any object that gives its rows by indexing as an array does."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: Rows, /) -> Array: ...


def build_design(
    hidden: HiddenLayer,
    tail: PolynomialTail,
    x: Inputs,
    targets: Array,
    origin: Array | float = 0,
    row_weights: Array | None = None,
) -> Design:
    """Build the least-squares problem for a hidden layer and a tail, whose columns are those of `x − origin`."""
    units = len(hidden)

    def fill(rows: Rows, out: Array) -> None:
        part = x[rows]
        shared: SharedFeatures = {}
        float32 = out.dtype == np.float32 and not hidden.normalised
        for group, columns in zip(hidden.groups, hidden.slices, strict=True):
            for tile, phi in group.tiles(part, float32, hidden.normalised, shared):
                if not np.isfinite(np.vdot(phi, phi)):
                    raise group.basis.method.plugin.make_error(
                        "gave NaN or an infinity on these rows",
                        "Check the basis, and that the widths suit the size of the inputs.",
                    )
                out[tile, columns] = phi
        tail.compute_columns(part, origin, out=out[:, units:])

    return Design(
        targets=targets,
        row_weights=np.broadcast_to(1.0, len(x)) if row_weights is None else row_weights,
        units=units,
        columns=units + tail.n_columns,
        tail=tail.name,
        centres=hidden.centres - origin,
        inputs=lambda: x[:] - origin,
        tail_columns=tail.compute_columns,
        _fill=fill,
        _sweep=map_blocks,
    )


def solve_weights(
    method: Method,
    hidden: HiddenLayer,
    tail: PolynomialTail,
    x: Inputs,
    targets: Array,
    task: Task,
    rng: np.random.Generator,
    row_weights: Array,
    start: Array | None = None,
) -> Steps[tuple[Network, Solution]]:
    """Run a solver plugin to find the coefficients for a fixed hidden layer and tail.

    Parameters
    ----------
    method
        The plugin, with its settings.
    x, targets, row_weights
        The training rows, (rows, inputs), their targets, (rows, outputs), and their weights in the loss, (rows,).
    start
        An earlier network's coefficients, as a warm start for iterative solvers.

    Returns
    -------
    network, solution
        The finished network, and what the solver reported. Each step's value is the network so far.
    """
    origin = tail.choose_origin(x[:: 1 + len(x) // _MAX_ORIGIN_ROWS])
    design = build_design(hidden, tail, x, targets, origin, row_weights)
    target_std = _compute_target_std(targets, task)
    if start is not None:
        start = tail.centre(start, origin)
    design = replace(design, _start=start, on_rows=_has_unit_on_each_row(hidden, x))

    def build_network(value: object) -> tuple[Network, Solution]:
        solution = validate_solution(method, value, design)
        solution = replace(solution, weights=tail.uncentre(solution.weights, origin))
        sharpness = solution.sharpness
        if task == "classification" and solution.left_out and not sharpness:
            rows, outputs = solution.left_out
            sharpness = fit_sharpness(outputs, targets[rows], row_weights[rows])
        return Network(hidden, tail, solution.weights, target_std, sharpness), solution

    caption = f"Finding {counted(design.columns * len(target_std), 'weight')} by {method.plugin.name}"
    # A solver that yields no steps reports no progress, so its pass over the rows moves the progress bar instead.
    span = 0 if inspect.isgeneratorfunction(method.plugin.function) else 0.9
    yield Step(caption=caption, stage="weights", span=span)
    result = None
    for step in method.steps(design=design, task=task, rng=rng):
        if step.value is not None:
            result = build_network(step.value)
        network = result[0] if result else None
        yield replace(step, value=network, formula=step.formula or method.plugin.formula, stage="weights")
    # If the solver gave no value, `validate_solution` raises the error that says so.
    return result or build_network(None)


def _has_unit_on_each_row(hidden: HiddenLayer, x: Inputs) -> bool:
    """Return whether the centres are the rows, in order, and no two are equal."""
    if len(x) != len(hidden) or not np.array_equal(x[:], hidden.centres):
        return False
    return len(np.unique(hash_rows(hidden.centres))) == len(x)


def _compute_target_std(targets: Array, task: Task) -> Array:
    """Compute each target's standard deviation. For one-hot classes it follows from the mean, which saves a copy."""
    if task == "regression":
        return np.asarray(targets.std(axis=0))
    frequencies = np.einsum("ij->j", targets) / len(targets)
    return np.asarray(np.sqrt(frequencies * (1 - frequencies)))
