"""Which inputs matter, and how much."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.refine.relevance import Evidence
from rbfstudio.core.stream import within
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem

ROWS, UNITS, ROUNDS = 800, 100, 12
MAX_WEIGHED = 200
MAX_DIMENSIONS = 64


@dataclass(frozen=True, eq=False)
class Weighing:
    """Each input's relevance, 0 for one that is dropped. The lower the `loss`, the better the evidence."""

    relevance: Array
    loss: float


def weigh(problem: Problem, rng: np.random.Generator) -> Steps[Weighing]:
    """From even weights; and, where the inputs are many, from a screening of them as well."""
    inputs = problem.x.shape[1]
    starts = [np.ones(inputs)] * (inputs <= MAX_WEIGHED) + ([_screen(problem)] if inputs > 30 else [])
    found = []
    for i, start in enumerate(starts):
        found.append((yield from within(i / len(starts), (i + 1) / len(starts), _weigh(problem, start, rng))))
    return min(found, key=lambda weighing: weighing.loss)


def settle(problem: Problem, found: Weighing, rng: np.random.Generator) -> Steps[Weighing]:
    """Drop the weakest inputs and weigh the rest again, for as long as the evidence clearly gains by it.

    Then, unless the result gains more over even weights than naming its inputs costs, take even weights after all.
    """
    for attempt in range(3):
        order, options = np.sort(found.relevance[found.relevance > 0]), []
        gaps = np.where(order[:-1] < 0.35, order[1:] / order[:-1], 0)
        # An input that acts in a straight line has a low relevance too, so the widest gap may be one too high.
        for cut in (cut for cut in np.argsort(-gaps)[:2] if gaps[cut]):
            fewer = np.where(found.relevance > order[cut], found.relevance, 0)
            again = yield from within(attempt / 4, (attempt + 1) / 4, _weigh(problem, fewer, rng))
            if again.loss < found.loss - 0.04 * min(len(problem.x), ROWS) * _independent(problem) + 0.25 * (cut + 1):
                options.append(again)
        if not options:
            break
        found = min(options, key=lambda option: option.loss)
    even = yield from within(0.75, 1, _weigh(problem, np.ones(len(found.relevance)), rng, even=True))
    inputs, power = len(found.relevance), found.relevance**2
    cost = 1.5 * min(inputs, power.sum() ** 2 / (power**2).sum() * (1 + np.log(inputs)))
    # Squared error on 0s and 1s rewards detail that changes no class, so for classes the gain must be large too.
    cost += 0.2 * problem.classes * min(len(problem.x), ROWS) * _independent(problem)
    return found if found.loss + cost < even.loss else even


def _weigh(problem: Problem, start: Array, rng: np.random.Generator, even: bool = False) -> Steps[Weighing]:
    kept, rows = start > 0, np.arange(min(len(problem.x), ROWS))
    centres = yield from problem.centres(min(UNITS, len(rows) // 2), np.diag(start)[:, kept], rng, rows)
    x, targets = problem.x[:ROWS, kept], problem.targets[:ROWS]
    evidence = Evidence(x, targets - targets.mean(axis=0), _independent(problem), centres[:, kept], problem.plan.basis)
    logs = evidence.start(start[kept] / np.exp(np.log(start[kept]).mean()))
    loss, logs = yield from evidence.descend(logs, ROUNDS, even)
    relevance = np.zeros(len(start))
    relevance[kept] = np.exp(logs[2:] - logs[2:].max())
    return Weighing(relevance, loss)


def first_projection(problem: Problem, relevance: Array) -> Array:
    """Each input stretched by its relevance, softened; or, if they are very many, their principal directions."""
    projection = np.diag(relevance**0.5)
    if projection.shape[1] > MAX_DIMENSIONS:
        projection = (
            projection @ np.linalg.svd(problem.x[:2000] @ projection, full_matrices=False)[2][:MAX_DIMENSIONS].T
        )
    return np.asarray(projection / np.sqrt((projection**2).sum(axis=0).mean()))


def _screen(problem: Problem) -> Array:
    """How each input alone goes with the target, in a line or a curve."""
    x, targets = problem.x[: 5 * ROWS], problem.targets[: 5 * ROWS]
    targets = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)
    kinship = sum(
        ((shape - shape.mean(axis=0)).T @ targets / (shape.std(axis=0)[:, None] + 1e-12)) ** 2 for shape in (x, abs(x))
    )
    strength = np.sqrt(np.mean(kinship, axis=1)) + 1e-9
    return np.where(strength >= np.sort(strength)[-MAX_WEIGHED:][0], strength / strength.max(), 0)


def _independent(problem: Problem) -> int:
    return int(problem.targets.shape[1] - problem.classes)
