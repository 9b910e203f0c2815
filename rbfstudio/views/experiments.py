"""Small measurements that show something about RBF networks in general."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import within
from rbfstudio.data.dataset import Dataset
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.pipeline import training
from rbfstudio.views.charts import Chart, Series


def shapes(names: Sequence[str]) -> Chart:
    """Each basis from r = 0 to 3, at every twentieth."""
    r = np.linspace(0, 3, 61)
    lines = (Series(name, "line", np.c_[r, Basis(current_registry().method("basis", name)).at(r)]) for name in names)
    return Chart("", "r, the distance in widths", "φ", tuple(lines))


def separability(dataset: Dataset, recipe: Recipe, units: Sequence[int], draws: int) -> Steps[Chart]:
    """For each number of units, how many of so many `draws` of the seed leave two classes linearly separable."""
    shares = []
    for i, count in enumerate(units):
        hits = 0
        for seed in range(draws):
            done = (i * draws + seed) / (len(units) * draws)
            model = yield from within(done, done, training(dataset, replace(recipe, units=count, seed=seed)))
            hits += separable(model.network.hidden.activations(model.encoder.encode(dataset.values)), dataset.truth)
        shares.append(100 * hits / draws)
    line = Series("separable", "joined", np.c_[np.arange(len(units)), shares])
    return Chart("", "units", "separable (%)", (line,), tuple(map(str, units)))


def separable(phi: Array, classes: Array) -> bool:
    """Whether some w and b give y·(wᵀφ + b) ≥ 1 on every row, where y = ±1: a linear programme."""
    from scipy.optimize import linprog

    # Overlapping units make nearly parallel columns; an orthonormal basis of the same space is safe to solve in.
    q, sizes, _ = np.linalg.svd(np.c_[phi, np.ones(len(phi))], full_matrices=False)
    signed = q[:, sizes > 1e-12 * sizes[0]] * (2 * classes[:, None] - 1)
    return bool(linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(phi)), bounds=(None, None)).success)
