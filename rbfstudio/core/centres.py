"""The first stage of learning: a clustering method places the centres."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.geometry import distinct_rows
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.stream import relay, within
from rbfstudio.errors import counted
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.contracts import centres_from
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array


def cluster(
    method: Method, x: Array, targets: Array, k: int, basis: Basis, rng: np.random.Generator, width: float | None = None
) -> Steps[Array]:
    """At most `k` centres for the rows `x`, and never more than there are distinct rows."""
    k = len(distinct_rows(x, k, rng))

    def activate(centres: Array, rows: Array = x) -> Array:
        # Unless the width is known, candidates get a provisional one: the radius of one of k equal clusters.
        sigma = width or float(np.sqrt(x.var(axis=0).sum())) * k ** (-1 / x.shape[1]) or 1.0
        return HiddenLayer(np.asarray(centres, float), np.full(len(centres), sigma), basis).activations(rows)

    yield Step(caption=f"Placing {counted(k, 'centre')} by {method.plugin.name}", stage="centres")
    centres, formula = None, method.plugin.formula
    for step in method.steps(x=x, k=k, rng=rng, targets=targets, activate=activate):
        if step.value is not None:
            centres = centres_from(method, step.value, k, x.shape[1])
        groups = None if centres is None else _groups(step.assignments, len(x), len(centres))
        yield replace(step, value=centres, assignments=groups, formula=step.formula or formula, stage="centres")
    return centres_from(method, centres, k, x.shape[1])


def cluster_per_class(
    method: Method, x: Array, targets: Array, k: int, basis: Basis, rng: np.random.Generator, width: float | None = None
) -> Steps[Array]:
    """Each class clustered apart, with its share of the `k` centres, which must be at least one each."""
    labels = targets.argmax(axis=1)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    room = [len(distinct_rows(x[rows], k, rng)) for rows in members]
    shares = _apportion(k, np.array([len(rows) for rows in members]), np.array(room))
    found = np.empty((0, x.shape[1]))

    def with_earlier_classes(step: Step) -> Step:
        if step.value is None:
            return step
        groups = None if step.assignments is None else step.assignments + len(found)
        return replace(step, value=np.concatenate([found, step.value]), assignments=groups, rows=rows)

    for i, (rows, share) in enumerate(zip(members, shares, strict=True)):
        steps = relay(cluster(method, x[rows], targets[rows], int(share), basis, rng, width), with_earlier_classes)
        centres = yield from within(i / len(members), (i + 1) / len(members), steps)
        found = np.vstack([found, centres])
    return found


def _groups(assignments: object, rows: int, k: int) -> Array | None:
    """A copy, as the plugin may change its own. They are only for show, so any that make no sense are dropped."""
    groups = np.array(assignments if isinstance(assignments, np.ndarray | list) else ())
    return (
        groups
        if groups.shape == (rows,) and groups.dtype.kind in "iu" and 0 <= groups.min() <= groups.max() < k
        else None
    )


def _apportion(k: int, sizes: Array, room: Array) -> Array:
    """One centre each, then each next one to the class with the most rows per centre that still has room."""
    shares = np.ones(len(sizes), int)
    for _ in range(min(k, room.sum()) - len(sizes)):
        shares[np.where(shares < room, sizes / shares, 0).argmax()] += 1
    return shares
