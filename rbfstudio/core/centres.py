"""The first stage of training: a clustering method places the centres."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.geometry import distinct_rows
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.errors import counted
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.contracts import validate_centres
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array


def place_centres(
    method: Method, x: Array, targets: Array, k: int, basis: Basis, rng: np.random.Generator, width: float | None = None
) -> Steps[Array]:
    """Run a clustering plugin, and check the centres that it gives.

    Parameters
    ----------
    method
        The plugin, with its settings.
    x, targets
        The training rows, (rows, inputs), and their targets, (rows, outputs).
    k
        The most centres. There are never more than there are distinct rows.
    basis, width
        These define the activations of candidate centres, for a plugin that asks for `activate`.

    Returns
    -------
    centres
        (units, inputs). Each step's value is the centres so far.
    """
    k = len(distinct_rows(x, k, rng))

    def activate(centres: Array, rows: Array = x) -> Array:
        # Unless the width is known, candidates get a provisional one: the radius of one of k equal clusters.
        sigma = width or float(np.sqrt(x.var(axis=0).sum())) * k ** (-1 / x.shape[1]) or 1.0
        return HiddenLayer.single(np.asarray(centres, float), np.full(len(centres), sigma), basis).activations(rows)

    how = "on the rows" if method.plugin.every_row else f"by the method '{method.plugin.name}'"
    yield Step(caption=f"Placing {counted(k, 'centre')} {how}", stage="centres")
    centres = None
    for step in method.steps(x=x, k=k, rng=rng, targets=targets, activate=activate):
        if step.value is not None:
            centres = validate_centres(method, step.value, k, x.shape[1])
        assignments = None if centres is None else _copy_assignments(step.assignments, len(x), len(centres))
        formula = step.formula or method.plugin.formula
        yield replace(step, value=centres, assignments=assignments, formula=formula, stage="centres")
    return validate_centres(method, centres, k, x.shape[1])


def place_centres_per_class(
    method: Method, x: Array, targets: Array, k: int, basis: Basis, rng: np.random.Generator, width: float | None = None
) -> Steps[Array]:
    """Run `place_centres` on each class separately, sharing the `k` centres in proportion to the classes' sizes.

    `targets` are one-hot, and `k` must be at least the number of classes.
    """
    labels = targets.argmax(axis=1)
    class_rows = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    class_sizes = np.array([len(rows) for rows in class_rows])
    max_counts = np.array([len(distinct_rows(x[rows], k, rng)) for rows in class_rows])
    counts = _apportion(k, class_sizes, max_counts)
    placed = np.empty((0, x.shape[1]))

    def include_earlier_classes(step: Step) -> Step:
        if step.value is None:
            return step
        assignments = None if step.assignments is None else step.assignments + len(placed)
        return replace(step, value=np.concatenate([placed, step.value]), assignments=assignments, rows=rows)

    for i, (rows, count) in enumerate(zip(class_rows, counts, strict=True)):
        steps = map_steps(
            place_centres(method, x[rows], targets[rows], int(count), basis, rng, width), include_earlier_classes
        )
        centres = yield from scale_progress(i / len(class_rows), (i + 1) / len(class_rows), steps)
        placed = np.vstack([placed, centres])
    return placed


def _copy_assignments(assignments: object, n_rows: int, k: int) -> Array | None:
    """Copy each row's cluster index, since the plugin may go on to change its own array.

    Assignments are only displayed, so invalid ones give None instead of an error.
    """
    if not isinstance(assignments, np.ndarray | list):
        return None
    indices = np.array(assignments)
    if indices.shape != (n_rows,) or indices.dtype.kind not in "iu":
        return None
    return indices if indices.min() >= 0 and indices.max() < k else None


def _apportion(k: int, class_sizes: Array, max_counts: Array) -> Array:
    """Return the number of centres for each class.

    Every class gets one. Each further centre goes to the class with the most rows per centre, of those below their
    maximum.
    """
    counts = np.ones(len(class_sizes), int)
    for _ in range(min(k, max_counts.sum()) - len(class_sizes)):
        rows_per_centre = np.where(counts < max_counts, class_sizes / counts, 0)
        counts[rows_per_centre.argmax()] += 1
    return counts
