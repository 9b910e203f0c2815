"""Input selection: drop the inputs that are clearly idle, and screen those of a very wide table."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import kriging
from rbfstudio.training.auto.input_maps import standardise_inputs
from rbfstudio.training.auto.problem import Problem

MAX_CURVED_INPUTS = 400
"""With more inputs than this, only those that pass a screening get curves."""

_MIN_INPUTS, _MIN_ROWS = 12, 30
"""With fewer inputs the candidates' own relevances suffice, and with fewer rows no choice is safe."""
_MAX_KEPT_SHARE = 1 / 3
"""Only a drastic cut is tried. A milder one gains little, and risks inputs that matter slightly."""
_FALSE_ALARM_RATE = 0.02
"""The chance that screening passes any input of a table of pure noise (a Bonferroni correction)."""
_SCREENING_ROWS = 5000
_MIN_RELATIVE_EFFECT = 0.02
"""An input is kept if shuffling it changes the pilot's predictions by this share of the most that any input does."""
_MAX_SHUFFLED_INPUTS, _SHUFFLED_ROWS = 64, 60
_MIN_GAIN_PER_ROW = 0.05
"""A cut must lower the pilot's loss by so many nats for each row and output, beyond the cost of naming its inputs."""


def select_inputs(problem: Problem) -> Steps[Problem]:
    """Return the problem with far fewer inputs, if a pilot model clearly gains by that.

    The subsets to try come from screening each input alone, and from the pilot's relevances, which see interactions.
    """
    n_inputs = len(problem.inputs)
    if not problem.is_small or len(problem) < _MIN_ROWS or not _MIN_INPUTS <= n_inputs <= MAX_CURVED_INPUTS:
        return problem
    yield Step(caption="Estimating how much each input matters", stage="inputs")
    pilot = kriging.fit_pilot(problem)
    scores, threshold = _screen(problem, np.arange(len(problem)))
    subsets = [problem.inputs[scores > threshold]]
    if n_inputs <= _MAX_SHUFFLED_INPUTS:
        effects = _measure_effects(pilot)
        subsets.append(problem.inputs[(scores > threshold) | (effects > _MIN_RELATIVE_EFFECT * effects.max())])

    best, best_loss = problem, pilot.loss - _MIN_GAIN_PER_ROW * len(pilot.rows) * problem.n_free_outputs
    for subset in {tuple(subset): subset for subset in subsets}.values():
        if 0 < len(subset) <= _MAX_KEPT_SHARE * n_inputs:
            narrow = replace(problem, inputs=subset)
            loss = kriging.fit_pilot(narrow).loss + len(subset) * np.log(n_inputs)
            if loss < best_loss:
                best, best_loss = narrow, loss
    return best


def narrow_wide_problem(problem: Problem) -> Problem:
    """Return the problem with only the inputs that screening finds the most telling.

    A small table validates on the rows that it screens. So it keeps only inputs that chance cannot explain, or the
    luckiest of many would make noise look predictable. A large table screens without its validation rows.
    """
    scores, threshold = _screen(problem, problem.training[:_SCREENING_ROWS])
    best = np.sort(np.argsort(-scores)[:MAX_CURVED_INPUTS])
    is_telling = scores[best] > threshold
    if problem.is_small or 0 < is_telling.sum() <= _MAX_KEPT_SHARE * MAX_CURVED_INPUTS:
        best = best[is_telling]
    return replace(problem, inputs=problem.inputs[best])


def narrow_for_pilot(problem: Problem) -> Problem:
    """Return the problem with few enough inputs for a pilot model, and at least one."""
    if len(problem.inputs) <= MAX_CURVED_INPUTS:
        return problem
    narrow = narrow_wide_problem(problem)
    return narrow if len(narrow.inputs) else replace(problem, inputs=problem.inputs[:1])


def _screen(problem: Problem, rows: Array) -> tuple[Array, float]:
    """Score each input by its strongest correlation with a target, as a z-score, and give the level of significance.

    The correlation of |x| counts too, to catch a U-shaped effect. Outliers are clipped first.
    """
    x, targets = standardise_inputs(problem, problem.x[rows])[0].clip(-3, 3), problem.targets[rows]
    targets = ((targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)).clip(-4, 4)
    targets -= targets.mean(axis=0)
    scores = [abs(targets.T @ features) / (features.std(axis=0) + 1e-12) for features in (x, abs(x))]
    n_tests = 2 * x.shape[1] * problem.n_free_outputs
    return np.max(scores, axis=(0, 1)) / len(rows) ** 0.5, -NormalDist().inv_cdf(_FALSE_ALARM_RATE / 2 / n_tests)


def _measure_effects(pilot: kriging.Fit) -> Array:
    """Compute the mean squared change in the pilot's predictions when each input takes another row's value."""
    posterior, shapes = pilot.condition(), pilot.process.shapes[:_SHUFFLED_ROWS]
    n_inputs = shapes.shape[1]
    shuffled = np.where(np.eye(n_inputs, dtype=bool)[:, None, :, None], np.roll(shapes, 1, axis=0), shapes)
    changes = posterior.predict(np.concatenate(shuffled)).reshape(n_inputs, len(shapes), -1) - posterior.predict(shapes)
    return np.asarray((changes**2).mean(axis=(1, 2)))
