"""Choosing one width for all units, by the error on rows that the weights did not see."""

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.stream import relay, within
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import solve
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan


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
    """Walk downhill from the rows' own radius in doublings, then, if `fine`, try half a doubling to either side.

    Each step's value is the best network so far.
    """
    rng, on_rows = np.random.default_rng(seed), plan.normalised and np.array_equal(centres, x)
    sample = rng.choice(len(x), min(len(x), max(4000, 8 * len(centres))), replace=False)
    x, targets, row_weights = x[sample], targets[sample], row_weights[sample]
    if on_rows and not _cross_validates(plan):  # The rows that are kept back must not have units of their own.
        centres = x[len(x) // 4 :]
    radius = float(np.sqrt(x.var(axis=0).sum() / 2)) or 1.0
    errors: dict[float, float] = {}
    best: Network | None = None

    def width(power: float) -> float:
        return float(f"{radius * 2**power:.3g}")

    def attempt(power: float) -> Steps[None]:
        nonlocal best
        hidden = HiddenLayer(centres, np.full(len(centres), width(power)), plan.basis, normalised=plan.normalised)
        caption, before, after = (
            f"Trying the width {width(power):g}",
            *(n / (n + 3) for n in (len(errors), len(errors) + 1)),
        )
        trial = relay(
            _trial(plan, hidden, tail, x, targets, row_weights, task, seed),
            lambda s: Step(None, caption, s.progress, stage="widths"),
        )
        network, error = yield from within(before, after, trial)
        if error < min(errors.values(), default=np.inf):
            best = network
        errors[power] = error
        formula = f"σ = argmin error(σ): so far {width(lowest()):g}, with {errors[lowest()]:.4g}"
        yield Step(
            best, f"Width {width(power):g}: validation error {error:.4g}", after, formula=formula, stage="widths"
        )

    def lowest() -> float:
        return min(errors, key=errors.__getitem__)

    if plan.basis.scale_free:
        return width(0)
    yield from attempt(0)
    for stride in (1, 0.5)[: 1 + fine]:
        while untried := [p for p in (lowest() - stride, lowest() + stride) if p not in errors and -10 <= p <= 3]:
            yield from attempt(untried[0])
    return width(lowest())


def _trial(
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
    kept = 0 if _cross_validates(plan) else len(x) // 4
    network, solution = yield from solve(
        plan.solver, hidden, tail, x[kept:], targets[kept:], task, rng, row_weights[kept:]
    )
    if solution.error is not None:
        return network, solution.error
    if _cross_validates(plan):
        raise plan.solver.plugin.fault("gave no error", "With its penalty on auto, its Solution must have an 'error'.")
    outputs = network.outputs(x[:kept])
    if task == "classification":
        errors = network.probabilities(outputs) - targets[:kept]
    else:
        errors = (outputs - targets[:kept]) / (targets.std(axis=0) + 1e-150)
    return network, float((row_weights[:kept, None] * errors**2).mean())


def _cross_validates(plan: Plan) -> bool:
    """Return whether the solver estimates its own error, as it must in order to choose its penalty."""
    return plan.solver.penalty is None
