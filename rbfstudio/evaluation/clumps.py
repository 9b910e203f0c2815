"""Finding clumps of rows that no column names: one mix tested at several ages, or one patient measured many times."""

import numpy as np

from rbfstudio.core.geometry import row_keys
from rbfstudio.core.tiles import BLOCK, slices
from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array

_MIN_CLUMPS = 10
_MAX_CLUMPS_A_ROW = 0.6
_LARGEST_SHARE = 0.3

_MAX_SEARCHED = 10_000
"""Which columns a clump shares is found from the first rows, since the rows of a clump usually stand together."""

_MAX_COLUMNS, _MAX_VARYING = 200, 2
_CLUMPS_A_VALUE = 4
"""One shared column must nearly tell the clumps apart. The cells of a grid of settings are no clumps."""

_MAX_LINKED = 50_000
"""Linking near rows takes time in proportion to the square of their number."""

_PROBES, _NEIGHBOURS = 100, 60
_JUMP = 1.5
"""How much further the nearest row of another clump must be than the furthest row of one's own."""


def find_clumps(dataset: Dataset) -> Array | None:
    """A number for each row's clump, or None if the rows form no clumps. Exact copies of a row count as one row."""
    _, first, copy_of = np.unique(row_keys(dataset.values), return_index=True, return_inverse=True)
    numeric = np.array([field.kind == "number" for field in dataset.fields])
    if numeric.sum() < 2:
        return None
    first_rows = dataset.values[np.sort(first)[:_MAX_SEARCHED]]
    if (shared := _shared_columns(first_rows, numeric)) is not None:
        clumps = np.unique(row_keys(dataset.values[:, shared]), return_inverse=True)[1]
        if _are_clumps(clumps[first]):
            return clumps
    if len(first) > _MAX_LINKED:
        return None
    near = _near_clumps(dataset.values[np.ix_(first, np.flatnonzero(numeric)[:_MAX_COLUMNS])])
    return None if near is None else np.asarray(near[copy_of])


def _are_clumps(clumps: Array) -> bool:
    sizes = np.unique(clumps, return_counts=True)[1]
    few = _MIN_CLUMPS <= len(sizes) <= _MAX_CLUMPS_A_ROW * len(clumps)
    return few and bool(sizes.max() <= _LARGEST_SHARE * len(clumps))


def _distinct(values: Array) -> int:
    return len(np.unique(row_keys(values.reshape(len(values), -1))))


def _shared_columns(values: Array, numeric: Array) -> list[int] | None:
    """The columns in which whole clumps of rows agree, far more often than independent columns would."""
    rows, width = values.shape
    if width > _MAX_COLUMNS:
        return None
    levels = [len(np.unique(column)) for column in values.T]
    shared = [i for i in range(width) if 1 < levels[i] <= _MAX_CLUMPS_A_ROW * rows]
    shuffled = np.random.default_rng(0).permuted(values, axis=0)
    for _ in range(_MAX_VARYING + 1):
        if numeric[shared].sum() < 2:
            break
        count, finest = _distinct(values[:, shared]), max(levels[i] for i in shared if numeric[i])
        if count <= min(_CLUMPS_A_VALUE * finest, _MAX_CLUMPS_A_ROW * _distinct(shuffled[:, shared])):
            return shared
        # A row's key is a sum over its cells, so a column is left out by a subtraction.
        keys = [row_keys(values[:, [i]]) * np.uint64(2 * i + 1) for i in shared]
        total = np.sum(keys, axis=0)
        del shared[int(np.argmin([len(np.unique(total - key)) for key in keys]))]
    return None


def _near_clumps(values: Array) -> Array | None:
    """Clumps of rows that are much nearer to each other than to any other row."""
    measured = [column for column in values.T if len(np.unique(column[:1000])) > _MIN_CLUMPS]
    if len(measured) < 2:
        return None
    x = np.column_stack(measured)
    x = np.nan_to_num((x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0))
    nearest = np.vstack([_nearest(x[:_PROBES][rows], x) for rows in slices(min(len(x), _PROBES), BLOCK // len(x))])
    nearest = np.maximum(nearest, 1e-6)  # Rows may differ only in a category.
    jumps = nearest[:, 1:] / nearest[:, :-1]
    jumps[:, 0] **= 0.5  # After a single neighbour, a jump comes far more easily by chance.
    probes = np.flatnonzero(jumps.max(axis=1) > _JUMP)
    if len(probes) < 0.7 * len(nearest):
        return None
    last = jumps[probes].argmax(axis=1)
    radius = float(np.sqrt(np.median(nearest[probes, last]) * np.median(nearest[probes, last + 1])))
    clumps, wider = _linked(x, radius / _JUMP**0.25), _linked(x, radius * _JUMP**0.25)
    # Real clumps stay as they are when the radius grows. Chance ones go on merging.
    return wider if _are_clumps(wider) and wider.max() > 0.85 * clumps.max() else None


def _squared_distances(some: Array, x: Array) -> Array:
    return np.asarray(np.square(some).sum(axis=1)[:, None] + np.einsum("ij,ij->i", x, x) - 2 * some @ x.T)


def _nearest(some: Array, x: Array) -> Array:
    """The distances from each of `some` rows to its nearest other rows, in order."""
    count = min(_NEIGHBOURS, len(x) // 4) + 1
    nearest = np.sort(np.partition(_squared_distances(some, x), count)[:, : count + 1])
    return np.asarray(np.sqrt(nearest[:, 1:].clip(0)))


def _linked(x: Array, radius: float) -> Array:
    """The connected components when each row is linked to the first and the last row within `radius`."""
    from scipy.sparse import coo_array, csgraph  # Slow to load, and seldom needed.

    ends = np.empty((2, len(x)), np.intp)
    for rows in slices(len(x), BLOCK // len(x)):
        near = _squared_distances(x[rows], x) <= radius**2
        ends[:, rows] = near.argmax(axis=1), len(x) - 1 - near[:, ::-1].argmax(axis=1)
    links = coo_array((np.ones(ends.size), (np.tile(np.arange(len(x)), 2), ends.ravel())), shape=(len(x), len(x)))
    return np.asarray(csgraph.connected_components(links.tocsr(), directed=False)[1])
