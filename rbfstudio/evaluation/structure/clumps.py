"""Finding clumps: groups of similar rows that no column identifies.

Examples are one concrete mix tested at several ages, or one patient measured many times. A random split puts rows of
one clump on both sides, which makes the score too optimistic.
"""

import numpy as np

from rbfstudio.core.geometry import hash_rows
from rbfstudio.core.tiles import BLOCK_CELLS, split_rows
from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array

_MIN_CLUMPS = 10
_MAX_CLUMPS_PER_ROW = 0.6
_MAX_CLUMP_SHARE = 0.3
"""Groups count as clumps if there are enough of them, far fewer than rows, and none has a large share of the rows."""

_MAX_SEARCHED_ROWS = 10_000
"""Only the first rows are searched for shared columns, because the rows of a clump are usually adjacent."""

_MAX_COLUMNS = 200
"""This limits the time of both searches on a wide table."""

_MAX_VARYING_COLUMNS = 2
"""So many columns with few distinct values, such as the age of a mix, may vary within a clump."""

_MAX_CLUMPS_PER_VALUE = 4
"""One shared column must nearly identify the clumps. This keeps the cells of a grid from counting as clumps."""

_MAX_LINKED_ROWS = 50_000
"""Linking near rows takes time in proportion to the square of their number."""

_N_PROBES, _MAX_NEIGHBOURS = 100, 60
"""The radius of a clump is estimated from this many rows (probes), and the nearest neighbours of each."""

_MIN_JUMP = 1.5
"""The least ratio of the distance to another clump to the distance to the furthest row of the same clump."""

_MIN_SHARE_WITH_JUMP = 0.7
"""The share of the probes whose neighbour distances must show such a jump."""

_MIN_SURVIVING_SHARE = 0.85
"""The share of the clumps that must remain when the radius grows a little. Chance clumps go on merging."""

_CONTINUITY_ROWS = 1000
"""The number of rows from which a column is judged to be continuous."""

_MIN_DISTANCE = 1e-6
"""A floor for distances, which are 0 between rows that differ only in a category."""


def find_clumps(dataset: Dataset) -> Array | None:
    """Return each row's clump number, or None if the rows form no clumps.

    Clumps are sought first among rows with equal values in several columns, and then among rows that are close
    together. Exact copies of a row count as one row.
    """
    _, first, copy_of = np.unique(hash_rows(dataset.values), return_index=True, return_inverse=True)
    is_numeric = np.array([field.kind == "number" for field in dataset.fields])
    if is_numeric.sum() < 2:
        return None
    first_rows = dataset.values[np.sort(first)[:_MAX_SEARCHED_ROWS]]
    shared = _find_shared_columns(first_rows, is_numeric)
    if shared is not None:
        clumps = np.unique(hash_rows(dataset.values[:, shared]), return_inverse=True)[1]
        if _are_plausible_clumps(clumps[first]):
            return clumps
    if len(first) > _MAX_LINKED_ROWS:
        return None
    nearby_clumps = _cluster_by_distance(dataset.values[np.ix_(first, np.flatnonzero(is_numeric)[:_MAX_COLUMNS])])
    return None if nearby_clumps is None else np.asarray(nearby_clumps[copy_of])


def _are_plausible_clumps(clumps: Array) -> bool:
    sizes = np.unique(clumps, return_counts=True)[1]
    is_plausible_count = _MIN_CLUMPS <= len(sizes) <= _MAX_CLUMPS_PER_ROW * len(clumps)
    return is_plausible_count and bool(sizes.max() <= _MAX_CLUMP_SHARE * len(clumps))


def _count_distinct_rows(values: Array) -> int:
    return len(np.unique(hash_rows(values.reshape(len(values), -1))))


def _find_shared_columns(values: Array, is_numeric: Array) -> list[int] | None:
    """Find the columns in which groups of rows agree far more often than independent columns would."""
    n_rows, n_columns = values.shape
    if n_columns > _MAX_COLUMNS:
        return None
    n_distinct = [len(np.unique(column)) for column in values.T]
    shared = [i for i in range(n_columns) if 1 < n_distinct[i] <= _MAX_CLUMPS_PER_ROW * n_rows]
    shuffled = np.random.default_rng(0).permuted(values, axis=0)
    for _ in range(_MAX_VARYING_COLUMNS + 1):
        if is_numeric[shared].sum() < 2:
            break
        n_clumps = _count_distinct_rows(values[:, shared])
        n_by_chance = _count_distinct_rows(shuffled[:, shared])
        max_distinct = max(n_distinct[i] for i in shared if is_numeric[i])
        if n_clumps <= min(_MAX_CLUMPS_PER_VALUE * max_distinct, _MAX_CLUMPS_PER_ROW * n_by_chance):
            return shared
        # A row's key is a sum over its cells, so a column is left out by a subtraction.
        keys = [hash_rows(values[:, [i]]) * np.uint64(2 * i + 1) for i in shared]
        total = np.sum(keys, axis=0)
        n_clumps_without = [len(np.unique(total - key)) for key in keys]
        del shared[int(np.argmin(n_clumps_without))]
    return None


def _cluster_by_distance(values: Array) -> Array | None:
    """Find clumps of rows that are much nearer to each other than to any other row, or return None."""
    continuous = [column for column in values.T if len(np.unique(column[:_CONTINUITY_ROWS])) > _MIN_CLUMPS]
    if len(continuous) < 2:
        return None
    x = np.column_stack(continuous)
    x = np.nan_to_num((x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0))
    probes = x[:_N_PROBES]
    blocks = split_rows(len(probes), BLOCK_CELLS // len(x))
    distances = np.vstack([_compute_neighbour_distances(probes[rows], x) for rows in blocks])
    distances = np.maximum(distances, _MIN_DISTANCE)
    jumps = distances[:, 1:] / distances[:, :-1]
    jumps[:, 0] **= 0.5  # A jump after a single neighbour arises far more easily by chance.
    with_jump = np.flatnonzero(jumps.max(axis=1) > _MIN_JUMP)
    if len(with_jump) < _MIN_SHARE_WITH_JUMP * len(distances):
        return None
    last_inside = jumps[with_jump].argmax(axis=1)
    inner = np.median(distances[with_jump, last_inside])
    outer = np.median(distances[with_jump, last_inside + 1])
    radius = float(np.sqrt(inner * outer))
    margin = _MIN_JUMP**0.25
    tight = _link_within_radius(x, radius / margin)
    loose = _link_within_radius(x, radius * margin)
    is_stable = loose.max() > _MIN_SURVIVING_SHARE * tight.max()
    return loose if is_stable and _are_plausible_clumps(loose) else None


def _compute_squared_distances(queries: Array, x: Array) -> Array:
    return np.asarray(np.square(queries).sum(axis=1)[:, None] + np.einsum("ij,ij->i", x, x) - 2 * queries @ x.T)


def _compute_neighbour_distances(queries: Array, x: Array) -> Array:
    """Return the sorted distances from each query, a row of `x`, to its nearest other rows."""
    count = min(_MAX_NEIGHBOURS, len(x) // 4) + 1
    nearest = np.sort(np.partition(_compute_squared_distances(queries, x), count)[:, : count + 1])
    return np.asarray(np.sqrt(nearest[:, 1:].clip(0)))


def _link_within_radius(x: Array, radius: float) -> Array:
    """Label the connected components when each row is linked to the first and last row within `radius`."""
    from scipy.sparse import coo_array, csgraph  # SciPy is slow to load, and seldom needed.

    ends = np.empty((2, len(x)), np.intp)
    for rows in split_rows(len(x), BLOCK_CELLS // len(x)):
        near = _compute_squared_distances(x[rows], x) <= radius**2
        ends[:, rows] = near.argmax(axis=1), len(x) - 1 - near[:, ::-1].argmax(axis=1)
    links = coo_array((np.ones(ends.size), (np.tile(np.arange(len(x)), 2), ends.ravel())), shape=(len(x), len(x)))
    return np.asarray(csgraph.connected_components(links.tocsr(), directed=False)[1])
