"""How many fits to run side by side in threads, when the program has not told joblib what to do."""

from collections.abc import Sequence

import numpy as np

from rbfstudio.core import tiles
from rbfstudio.data.dataset import Dataset
from rbfstudio.errors import StudioError
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import Method
from rbfstudio.training.pipeline import estimate_memory
from rbfstudio.training.presets import Plan, make_plan

_MAX_THREADS = 4
"""A fit holds Python's lock for up to a fifth of its time, so more threads than this would queue for it."""

_MIN_ACTIVATIONS = 500_000
"""With fewer rows × units, a fit holds Python's lock for a third of its time or more, and threads gain nothing."""

_MIN_ROWS_TO_SEARCH, _THREADS_PER_SEARCH = 1000, 2
"""The same limit for `auto`, whose search keeps this many cores busy by itself."""

_MIN_ROWS_FOR_BASELINES = 5000
"""The same limit for scikit-learn's models."""

_MAX_BYTES = 256 * 2**20
"""The memory that the fits which run together may need. A fit that needs over half of it runs alone."""

_BYTES_PER_ROW = 160
"""Beside its values, a row has its index, its weight, its predictions and so on."""


def count_threads(dataset: Dataset, recipes: Sequence[Recipe]) -> int:
    """Return how many fits of these recipes gain from running together, within a bounded memory."""
    sizes = dataset.target.task, len(dataset), len(dataset.fields), len(dataset.target.labels)
    try:
        plans = [make_plan(recipe, *sizes) for recipe in recipes]
    except StudioError:  # The fit will report it.
        return 1
    if not all(map(_is_vectorised, plans)):
        return 1
    if any(plan.searches for plan in plans):
        cores = tiles.THREADS // _THREADS_PER_SEARCH if len(dataset) >= _MIN_ROWS_TO_SEARCH else 1
    else:
        cores = tiles.THREADS if len(dataset) * np.mean([plan.units for plan in plans]) >= _MIN_ACTIVATIONS else 1
    return _limit_threads(cores, dataset, max(estimate_memory(dataset, plan) for plan in plans))


def count_baseline_threads(dataset: Dataset) -> int:
    """Return how many fits of scikit-learn's models gain from running together, within a bounded memory."""
    cores = tiles.THREADS if len(dataset) >= _MIN_ROWS_FOR_BASELINES else 1
    return _limit_threads(cores, dataset, 2 * dataset.values.nbytes)


def _is_vectorised(plan: Plan) -> bool:
    """Return whether the fit is known to be done in large array operations.

    Other solvers loop over rows or iterations in Python. A user's method may do so too, or keep state between calls.
    """
    methods = [plan.clustering, plan.solver, *([plan.widths] if isinstance(plan.widths, Method) else [])]
    return plan.solver.plugin.least_squares and all(method.plugin.built_in for method in methods)


def _limit_threads(cores: int, dataset: Dataset, bytes_to_fit: int) -> int:
    """Limit the threads by the memory of a fit, which has its own copy of the rows."""
    needed = dataset.values.nbytes + _BYTES_PER_ROW * len(dataset) + bytes_to_fit
    return max(1, min(cores, _MAX_THREADS, _MAX_BYTES // needed))
