"""Small experiments that the lessons run to show general properties of RBF networks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.pipeline import train_stepwise
from rbfstudio.views.charts import Chart, Series

_RANK_TOLERANCE = 1e-12
"""A singular value below this fraction of the largest counts as zero."""


def plot_basis_shapes(names: Sequence[str]) -> Chart:
    """Plot each named basis function from r = 0 to 3, in steps of 0.05."""
    r = np.linspace(0, 3, 61)
    lines = (Series(name, "line", np.c_[r, Basis(current_registry().method("basis", name)).at(r)]) for name in names)
    return Chart("", "r, the distance in widths", "φ", tuple(lines))


def measure_separability(dataset: Dataset, recipe: Recipe, units: Sequence[int], draws: int) -> Steps[Chart]:
    """Measure how often the hidden layer makes two classes linearly separable (Cover's theorem).

    Parameters
    ----------
    dataset, recipe
        Rows of two classes, and the training settings.
    units
        The numbers of units to try.
    draws
        How many seeds to try for each number of units.

    Returns
    -------
    Steps[Chart]
        A generator that yields progress and returns the percentage of separable draws for each number of units.
    """
    percentages = []
    for i, count in enumerate(units):
        n_separable = 0
        for seed in range(draws):
            progress = (i * draws + seed) / (len(units) * draws)
            model = yield from scale_progress(
                progress, progress, train_stepwise(dataset, replace(recipe, units=count, seed=seed))
            )
            n_separable += is_linearly_separable(
                model.network.hidden.activations(model.encoder.encode(dataset.values)), dataset.y_true
            )
        percentages.append(100 * n_separable / draws)
    line = Series("separable", "joined", np.c_[np.arange(len(units)), percentages])
    return Chart("", "units", "separable (%)", (line,), tuple(map(str, units)))


def is_linearly_separable(phi: Array, classes: Array) -> bool:
    """Test by linear programming whether some w and b give y·(wᵀφ + b) ≥ 1 on every row, where y = ±1."""
    from scipy.optimize import linprog

    # Overlapping units make nearly parallel columns; an orthonormal basis of the same space is safe to solve in.
    q, singular_values, _ = np.linalg.svd(np.c_[phi, np.ones(len(phi))], full_matrices=False)
    signed = q[:, singular_values > _RANK_TOLERANCE * singular_values[0]] * (2 * classes[:, None] - 1)
    return bool(linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(phi)), bounds=(None, None)).success)
