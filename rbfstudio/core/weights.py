"""The last stage of learning: a solver finds the output weights."""

import inspect
from dataclasses import replace
from typing import Protocol

import numpy as np

from rbfstudio.core.calibration import calibrate
from rbfstudio.core.geometry import row_keys
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tiles import sweep
from rbfstudio.errors import counted
from rbfstudio.plugin.choices import Tail, Task
from rbfstudio.plugin.contracts import solution_from
from rbfstudio.plugin.design import Design, Rows, Solution
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array


class Inputs(Protocol):
    """Rows that can be read some at a time, as those of an array can."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: Rows, /) -> Array: ...


def design_of(
    hidden: HiddenLayer,
    tail: Tail,
    x: Inputs,
    targets: Array,
    middle: Array | float = 0,
    row_weights: Array | None = None,
) -> Design:
    """A linear tail's columns are the inputs less `middle`."""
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
        if tail == "linear":
            out[:, units:-1] = part - middle
        if tail != "none":
            out[:, -1] = 1

    columns = units + {"none": 0, "bias": 1, "linear": x.shape[1] + 1}[tail]
    row_weights = np.broadcast_to(1.0, len(x)) if row_weights is None else row_weights
    centres = hidden.centres - middle
    return Design(targets, row_weights, units, columns, tail, centres, lambda: x[:] - middle, fill, sweep)


def solve(
    method: Method,
    hidden: HiddenLayer,
    tail: Tail,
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
    # An input far from 0, such as a time stamp, would be all but parallel to the bias.
    middle = x[:: 1 + len(x) // 100_000].mean(axis=0) if tail == "linear" else 0
    design, spread = design_of(hidden, tail, x, targets, middle, row_weights), _spread(targets, task)
    if start is not None and tail == "linear":
        start = np.vstack([start[:-1], start[-1] + middle @ start[len(hidden) : -1]])
    on_rows = len(x) == len(hidden) and np.array_equal(x[:], hidden.centres)
    on_rows = on_rows and len(np.unique(row_keys(hidden.centres))) == len(x)
    design = replace(design, _start=start, on_rows=on_rows)

    def complete(result: object) -> tuple[Network, Solution]:
        solution = solution_from(method, result, design)
        if tail == "linear":
            solution.weights[-1] -= middle @ solution.weights[len(hidden) : -1]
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
