"""The candidates for the final network, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from rbfstudio.core.calibration import calibrate, mean_loss, softmax
from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.refine.pruning import thinned
from rbfstudio.core.stream import relay, within
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import solve
from rbfstudio.plugin.design import Solution
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem
from rbfstudio.training.width_search import search_width

T = TypeVar("T")

MAX_SOLVED_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """A network with its `outputs` on `rows`, each made as if that row had not been learned from."""

    name: str
    network: Network
    rows: Array
    outputs: Array

    def on(self, problem: Problem, rows: Array) -> "Candidate":
        """Judged on some of its rows; for classes, with weights scaled to make its outputs calibrated logits."""
        outputs, network = self.outputs[np.searchsorted(self.rows, rows)], self.network
        if problem.classes:
            sharpness = calibrate(outputs, problem.targets[rows], problem.row_weights[rows])
            outputs, network = (
                sharpness * outputs,
                replace(network, coefficients=sharpness * network.coefficients, sharpness=1.0),
            )
        return Candidate(self.name, network, rows, outputs)

    def loss(self, problem: Problem) -> float:
        return mean_loss(self.outputs, problem.targets[self.rows], problem.row_weights[self.rows], problem.classes)


def solved(problem: Problem, projection: Array, metric: Array, units: int, seed: int) -> Steps[Candidate]:
    """Units of one shape, whose widths are a multiple of `metric`, with weights by ridge."""
    # Centres that were placed class by class would know a row's class though the row was left out.
    plan = replace(problem.plan, per_class=False)
    x, targets, row_weights, stretch = problem.x, problem.targets, problem.row_weights, projection / metric
    centres = yield from replace(problem, plan=plan).centres(units, stretch, np.random.default_rng(seed))
    few = max(1500, 4 * len(centres))
    sample = x[:few] @ stretch, targets[:few], row_weights[:few]
    # Every degree is tried, from a plain bias up to that of the recipe's tail.
    tails = [problem.tail.with_degree(degree) for degree in range(problem.tail.degree)] + [problem.tail]
    lowest_tail = PolynomialTail(tails[0].name, stretch.shape[1])
    searching = search_width(plan, lowest_tail, centres @ stretch, *sample, problem.task, seed, fine=False)
    width = yield from _unseen(0, 0.5, searching)
    hidden = HiddenLayer(centres, np.tile(width * metric, (len(centres), 1)), plan.basis, projection)

    def attempt(tail: PolynomialTail, rows: int) -> Steps[tuple[Network, Solution]]:
        rng = np.random.default_rng(seed)
        return solve(plan.solver, hidden, tail, x[:rows], targets[:rows], problem.task, rng, row_weights[:rows])

    trials = []
    for tail in tails:
        trials.append((yield from _unseen(0.5, 0.6, attempt(tail, few))))
    network, solution = min(trials, key=lambda trial: trial[1].error or 0)
    if len(x) > few:
        network, solution = yield from _unseen(0.6, 1, attempt(network.tail, MAX_SOLVED_ROWS))
    coefficients = problem.tail.convert_from(network.tail, network.coefficients)
    network = replace(network, tail=problem.tail, coefficients=coefficients)
    assert solution.left_out
    return Candidate(f"{len(centres)} solved units", network, *solution.left_out)


def _unseen(start: float, end: float, steps: Steps[T]) -> Steps[T]:
    """The networks of these steps are only trials, and no one's best so far."""
    return within(start, end, relay(steps, lambda step: replace(step, value=None, formula="")))


def blend(problem: Problem, one: Candidate, other: Candidate) -> Candidate:
    """A mean of two networks that share a projection. Their errors differ, so it beats both unless one is far worse."""
    losses = np.array([one.loss(problem), other.loss(problem)]) + 1e-12
    share = float(1 / (1 + (losses[0] / losses[1]) ** 2))
    a, b = one.network, other.network
    hidden = replace(a.hidden, centres=np.vstack([a.centres, b.centres]), widths=np.vstack([a.widths, b.widths]))
    tail = share * a.coefficients[a.units :] + (1 - share) * b.coefficients[b.units :]
    network = replace(a, hidden=hidden, coefficients=np.vstack([share * a.weights, (1 - share) * b.weights, tail]))
    outputs = share * one.outputs + (1 - share) * other.outputs
    return Candidate(f"{one.name} with {other.name}", network, one.rows, outputs).on(problem, one.rows)


def choose(problem: Problem, candidates: Sequence[Candidate], blends: bool) -> Steps[Candidate]:
    """The blend of the two, unless one is far better alone: on few rows a slightly lower loss is luck."""
    weighed = [(candidate.loss(problem), candidate) for candidate in candidates]
    if blends:
        blended = blend(problem, *candidates)
        weighed.append((blended.loss(problem), blended))
    for loss, candidate in weighed:
        formula = f"loss = Σ ‖answer − y‖² / {len(candidate.rows):,} unseen rows = {loss:.4g}"
        yield Step(candidate.network, f"Trying {candidate.name}", 0.2, formula=formula, stage="choice")
    least, best = min(weighed, key=lambda pair: pair[0])
    return weighed[-1][1] if blends and least > 0.7 * weighed[-1][0] else best


def thin(problem: Problem, chosen: Candidate, rng: np.random.Generator) -> Steps[Network]:
    """The fewest of its units that answer the same, to within 0.7% of its loss, at new points in among the rows."""
    network, x = chosen.network, problem.x
    # New points stray from the rows as far as rows do from their neighbours, which in many dimensions is far.
    some, rest = np.split(x[:2000], [min(200, len(x) // 5)])
    apart = np.sqrt(np.median(nearest_centres(some, rest)[1]) / (2 * x[:2000].var(axis=0).sum() + 1e-300))
    jitter = max(0.3, 2 * apart)

    def points(count: int) -> Array:
        here, one, other = (x[rng.integers(len(x), size=count)] for _ in range(3))
        return np.asarray(here + jitter * rng.random((count, 1)) * (one - other))

    # Where there is hardly any loss, a fifth of one row's class may differ, or a number's fourth digit.
    allowed = max(0.007 * chosen.loss(problem), 0.2 / len(x) if problem.classes else 1e-8)
    probes = points(1500)
    answers = softmax(network.outputs(probes)) if problem.classes else network.outputs(probes)
    for smaller in thinned(network, points(max(2000, 6 * network.units))):
        if mean_loss(smaller.outputs(probes), answers, np.ones(len(probes)), problem.classes) <= allowed:
            caption = f"{smaller.units} of its {network.units} units answer the same"
            yield Step(smaller, caption, 1, formula=f"Σ ‖change of answer‖² / N ≤ {allowed:.3g}", stage="choice")
            return smaller
    return network
