"""The search for one width that all the units share, by validation error."""

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import solve_weights
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan

_SAMPLE_ROWS_PER_UNIT = 8
"""The search fits many networks, so it uses a sample with this many rows for each unit."""
_MIN_SAMPLE_ROWS = 4000
"""The minimum size of that sample."""
_ROWS_PER_VALIDATION_ROW = 4
"""One row in this many is held out for validation, unless the solver cross-validates."""
_MIN_EXPONENT, _MAX_EXPONENT = -10, 3
"""The widths that are tried lie between the radius of the data times 2 to these powers."""
_TRIALS_AT_HALF_PROGRESS = 3
"""The number of trials is not known in advance, so the progress bar slows down. It is half full after this many."""


def search_width(
    plan: Plan,
    tail: PolynomialTail,
    centres: Array,
    x: Array,
    targets: Array,
    row_weights: Array,
    task: Task,
    seed: int,
    fine: bool = True,
) -> Steps[float]:
    """Find the shared width with the lowest validation error, by hill climbing on a logarithmic scale.

    The search starts at the radius of the data, and halves or doubles the width while the error falls. If `fine`, it
    then goes on in factors of √2. Each step's value is the best network so far.
    """
    rng = np.random.default_rng(seed)
    has_unit_per_row = plan.normalised and np.array_equal(centres, x)
    sample_size = min(len(x), max(_MIN_SAMPLE_ROWS, _SAMPLE_ROWS_PER_UNIT * len(centres)))
    sample = rng.choice(len(x), sample_size, replace=False)
    x, targets, row_weights = x[sample], targets[sample], row_weights[sample]
    if has_unit_per_row and not _cross_validates(plan):  # A validation row must not have a unit of its own.
        centres = x[len(x) // _ROWS_PER_VALIDATION_ROW :]
    radius = float(np.sqrt(x.var(axis=0).sum() / 2)) or 1.0
    errors: dict[float, float] = {}  # The validation error of each exponent that has been tried.
    best_network: Network | None = None

    def compute_width(exponent: float) -> float:
        """Compute radius · 2^exponent, rounded to three digits."""
        return float(f"{radius * 2**exponent:.3g}")

    def find_best_exponent() -> float:
        return min(errors, key=lambda exponent: errors[exponent])

    def find_untried_neighbours(stride: float) -> list[float]:
        best = find_best_exponent()
        neighbours = (best - stride, best + stride)
        return [each for each in neighbours if each not in errors and _MIN_EXPONENT <= each <= _MAX_EXPONENT]

    def try_exponent(exponent: float) -> Steps[None]:
        nonlocal best_network
        width = compute_width(exponent)
        hidden = HiddenLayer.single(centres, np.full(len(centres), width), plan.basis, normalised=plan.normalised)
        start, end = _estimate_progress(len(errors)), _estimate_progress(len(errors) + 1)
        trial = map_steps(
            _fit_and_validate(plan, hidden, tail, x, targets, row_weights, task, seed),
            lambda step: Step(None, f"Trying the width {width:g}", step.progress, stage="widths"),
        )
        network, error = yield from scale_progress(start, end, trial)
        if error < min(errors.values(), default=np.inf):
            best_network = network
        errors[exponent] = error
        best = find_best_exponent()
        formula = f"σ = argmin error(σ): so far {compute_width(best):g}, with {errors[best]:.4g}"
        yield Step(best_network, f"Width {width:g}: validation error {error:.4g}", end, formula=formula, stage="widths")

    if plan.basis.scale_free:
        return compute_width(0)
    yield from try_exponent(0)
    strides = [1, 0.5] if fine else [1]
    for stride in strides:
        while untried := find_untried_neighbours(stride):
            yield from try_exponent(untried[0])
    return compute_width(find_best_exponent())


def _estimate_progress(n_trials: int) -> float:
    return n_trials / (n_trials + _TRIALS_AT_HALF_PROGRESS)


def _fit_and_validate(
    plan: Plan,
    hidden: HiddenLayer,
    tail: PolynomialTail,
    x: Array,
    targets: Array,
    row_weights: Array,
    task: Task,
    seed: int,
) -> Steps[tuple[Network, float]]:
    """Fit one hidden layer, and return the network with its validation error.

    A solver that cross-validates gets every row. Any other is scored on a quarter of the rows, held out from it.
    """
    rng = np.random.default_rng(seed)
    n_held_out = 0 if _cross_validates(plan) else len(x) // _ROWS_PER_VALIDATION_ROW
    network, solution = yield from solve_weights(
        plan.solver, hidden, tail, x[n_held_out:], targets[n_held_out:], task, rng, row_weights[n_held_out:]
    )
    if solution.error is not None:
        return network, solution.error
    if _cross_validates(plan):
        raise plan.solver.plugin.make_error(
            "gave no error", "With its penalty on auto, its Solution must have an 'error'."
        )
    outputs = network.outputs(x[:n_held_out])
    if task == "classification":
        errors = network.probabilities(outputs) - targets[:n_held_out]
    else:
        errors = (outputs - targets[:n_held_out]) / (targets.std(axis=0) + 1e-150)
    return network, float((row_weights[:n_held_out, None] * errors**2).mean())


def _cross_validates(plan: Plan) -> bool:
    """Return whether the solver estimates its own error, as it must in order to choose its penalty."""
    return plan.solver.penalty is None
