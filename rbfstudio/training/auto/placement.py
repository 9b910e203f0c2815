"""Place centres and widths with the recipe's plugins, so that no centre is a training row or lies close to one."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.centres import place_centres, place_centres_per_class
from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.stream import hide_values
from rbfstudio.core.tiles import TILE_CELLS, map_blocks
from rbfstudio.plugin.contracts import validate_widths
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem

_MIN_CLEARANCE = 0.25
"""A centre is further from each row than this share of the way to that row's nearest neighbour."""
_MIXED_ROWS = 4
"""A centre that is closer is replaced by a random mixture of this many rows around it."""
_MIXING_ROUNDS = 8
MAX_CHECKED_ROWS = 50_000
"""Centres are kept clear of the first so many rows, which include all that are ever clustered."""


def cluster(
    problem: Problem, points: Array, z: Array, targets: Array, k: int, rng: np.random.Generator
) -> Steps[Array]:
    """Cluster `points` by their coordinates `z` in a learned metric, and return the mean point of each cluster.

    There are at most `k` clusters. The metric has no inverse, so the plugin's centres serve to divide the points.
    """
    plan = problem.plan
    z.flags.writeable = False  # A plugin must not change what is used again below.
    is_per_class = plan.per_class and k >= targets.shape[1]
    run_clustering = place_centres_per_class if is_per_class else place_centres
    centres = yield from hide_values(run_clustering(plan.clustering, z, targets, k, plan.basis, rng), "centres")
    clusters = nearest_centres(z, centres)[0]
    _, starts, sizes = np.unique(np.sort(clusters), return_index=True, return_counts=True)
    return np.asarray(np.add.reduceat(points[np.argsort(clusters, kind="stable")], starts) / sizes[:, None])


def compute_relative_widths(problem: Problem, centres: Array, z: Array) -> Array:
    """Compute the widths that the recipe's rule gives, divided by their geometric mean. With no rule, all are 1."""
    rule = problem.plan.widths
    if not (problem.recipe.widths and isinstance(rule, Method)):
        return np.ones(len(centres))
    widths = validate_widths(rule, rule(centres=centres, x=z), centres)
    return np.asarray(widths / np.exp(np.log(widths).mean()))


def move_off_rows(centres: Array, rows: Array, rng: np.random.Generator) -> Array:
    """Return the centres, with each that would give a row away replaced by a mixture of the rows around it.

    The `rows` must be distinct.
    """
    centres, rows = centres.copy(), rows[:MAX_CHECKED_ROWS]
    suspects = np.arange(len(centres))
    for _ in range(_MIXING_ROUNDS):
        suspects = suspects[find_exposing(centres[suspects], rows)]
        if not len(suspects):
            break
        around = _find_neighbours(centres[suspects], rows, _MIXED_ROWS)
        shares = rng.dirichlet(np.ones(around.shape[1]), len(suspects))
        centres[suspects] = sum(share[:, None] * rows[row] for share, row in zip(shares.T, around.T, strict=True))
    return centres


def clear_group(problem: Problem, group: UnitGroup, rng: np.random.Generator) -> UnitGroup:
    """Move a group's centres off the rows, and drop any that are still too close."""
    group = replace(group, centres=move_off_rows(group.centres, problem.distinct, rng))
    return group.select_units(np.flatnonzero(~find_exposing(group.centres, problem.distinct[:MAX_CHECKED_ROWS])))


def find_exposing(centres: Array, rows: Array) -> Array:
    """Mark the centres that are too close to one of the distinct `rows`."""
    if not len(centres):
        return np.zeros(0, bool)
    # A centre that is too close to a row is nearer to it than to any other, and that row's neighbour is no further
    # from the row than the centre's second nearest row is. So only few centres need that neighbour looked up.
    around = _find_neighbours(centres, rows, 2)
    nearest = rows[around[:, 0]]
    distances = np.linalg.norm(centres - nearest, axis=1)
    is_exposing = distances <= _MIN_CLEARANCE * np.linalg.norm(rows[around[:, -1]] - nearest, axis=1)
    if is_exposing.any():
        neighbours = rows[_find_neighbours(nearest[is_exposing], rows, 2)[:, -1]]
        spacing = np.linalg.norm(neighbours - nearest[is_exposing], axis=1)
        is_exposing[is_exposing] = distances[is_exposing] <= _MIN_CLEARANCE * spacing
    return np.asarray(is_exposing)


def _find_neighbours(points: Array, rows: Array, k: int) -> Array:
    """Find the indices of the `k` rows nearest to each point, the nearest first, (points, k)."""
    size = float(np.ptp(rows[:1000], axis=0).max()) or 1.0
    points, rows = (points - rows[0]) / size, (rows - rows[0]) / size
    half_norms = np.einsum("ij,ij->i", rows, rows) / 2

    def search_block(block: slice) -> Array:
        closeness = points[block] @ rows.T
        closeness -= half_norms
        nearest = np.empty((len(closeness), min(k, len(rows))), int)
        for column in nearest.T:
            column[:] = closeness.argmax(axis=1)
            closeness[np.arange(len(closeness)), column] = -np.inf
        return nearest

    return np.vstack([*map_blocks(search_block, len(points), max(16, TILE_CELLS // len(rows)))])
