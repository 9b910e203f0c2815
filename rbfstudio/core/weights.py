"""The last stage of learning: a solver finds the output weights."""

import inspect
from dataclasses import replace
from typing import Protocol

import numpy as np

from rbfstudio.core.calibration import calibrate
from rbfstudio.core.geometry import row_keys
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.tiles import sweep
from rbfstudio.errors import counted
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.contracts import solution_from
from rbfstudio.plugin.design import Design, Rows, Solution
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

_MAX_ORIGIN_ROWS = 100_000
"""The tail is centred on the mean of at most this many rows, since any point near the mean will do."""


class Inputs(Protocol):
    """Rows that can be read some at a time, as those of an array can."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: Rows, /) -> Array: ...


def design_of(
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
        for tile, phi in hidden.tiles(part, single=out.dtype == np.float32 and not hidden.normalised):
            if not np.isfinite(np.vdot(phi, phi)):
                raise hidden.basis.method.plugin.fault(
                    "gave NaN or an infinity on these rows",
                    "Check the basis, and that the widths suit the size of the inputs.",
                )
            out[tile, :units] = phi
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
        _sweep=sweep,
    )


def solve(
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
    """The network that `method` makes of this hidden layer, from a former one's coefficients if it has a `start`.

    Each step's value is the network so far.
    """
    origin = tail.choose_origin(x[:: 1 + len(x) // _MAX_ORIGIN_ROWS])
    design, spread = design_of(hidden, tail, x, targets, origin, row_weights), _spread(targets, task)
    if start is not None:
        start = tail.centre(start, origin)
    on_rows = len(x) == len(hidden) and np.array_equal(x[:], hidden.centres)
    on_rows = on_rows and len(np.unique(row_keys(hidden.centres))) == len(x)
    design = replace(design, _start=start, on_rows=on_rows)

    def complete(result: object) -> tuple[Network, Solution]:
        solution = solution_from(method, result, design)
        solution = replace(solution, weights=tail.uncentre(solution.weights, origin))
        sharpness = solution.sharpness
        if task == "classification" and solution.left_out and not sharpness:
            rows, outputs = solution.left_out
            sharpness = calibrate(outputs, targets[rows], row_weights[rows])
        return Network(hidden, tail, solution.weights, spread, sharpness), solution

    caption = f"Finding {counted(design.columns * len(spread), 'weight')} by {method.plugin.name}"
    yield Step(caption=caption, stage="weights", span=0 if inspect.isgeneratorfunction(method.plugin.function) else 0.9)
    found, formula = None, method.plugin.formula
    for step in method.steps(design=design, task=task, rng=rng):
        if step.value is not None:
            found = complete(step.value)
        yield replace(step, value=found and found[0], formula=step.formula or formula, stage="weights")
    return found or complete(None)


def _spread(targets: Array, task: Task) -> Array:
    """Each column's standard deviation. That of 0s and 1s follows from their mean, and so needs no copy of them."""
    if task == "regression":
        return np.asarray(targets.std(axis=0))
    shares = np.einsum("ij->j", targets) / len(targets)
    return np.asarray(np.sqrt(shares * (1 - shares)))
