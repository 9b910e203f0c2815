"""Small synthetic datasets that show what a network can do. The target is the last column."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
import polars as pl

from rbfstudio.plugin.parameters import Range
from rbfstudio.plugin.types import Array

Rows = Annotated[int, Range(4, 5_000_000), "How many rows to make."]
Noise = Annotated[float, Range(0, 100), "The standard deviation of the noise."]
Seed = Annotated[int, Range(0, 2**32 - 1), "Another seed gives other random rows."]


def xor() -> pl.DataFrame:
    """Return the truth table of exclusive or."""
    return pl.DataFrame({"x1": [0, 0, 1, 1], "x2": [0, 1, 0, 1], "xor": [0, 1, 1, 0]})


def moons(rows: Rows = 300, noise: Noise = 0.16, seed: Seed = 0) -> pl.DataFrame:
    """Generate two classes on interleaving half circles."""
    return _sample_classes(lambda c, t: (1 - 2 * c) * np.exp(1j * np.pi * t) + c * (1 + 0.5j), 2, rows, noise, seed)


def rings(rows: Rows = 450, noise: Noise = 0.16, seed: Seed = 0) -> pl.DataFrame:
    """Generate three classes on concentric circles."""
    return _sample_classes(lambda c, t: (0.4 + 0.9 * c) * np.exp(2j * np.pi * t), 3, rows, noise, seed)


def spirals(rows: Rows = 600, noise: Noise = 0.1, seed: Seed = 0) -> pl.DataFrame:
    """Generate three classes on the arms of a spiral."""
    return _sample_classes(lambda c, t: (0.3 + 2.2 * t) * np.exp(2j * np.pi * (1.1 * t + c / 3)), 3, rows, noise, seed)


def blobs(rows: Rows = 320, noise: Noise = 0.55, seed: Seed = 0) -> pl.DataFrame:
    """Generate four classes as Gaussian clusters."""
    return _sample_classes(lambda c, t: (1.5 + 0.2 * c) * np.exp(1j * (0.4 + 1.5 * c)), 4, rows, noise, seed)


def curve(rows: Rows = 120, noise: Noise = 0.12, seed: Seed = 0) -> pl.DataFrame:
    """Generate a regression problem with one input: a damped sine wave on a rising line."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, rows))
    y = np.sin(1.5 * x) * np.exp(-x / 6) + 0.1 * x + noise * rng.normal(size=rows)
    return pl.DataFrame({"x": x.round(3), "y": y.round(3)})


def cliff(rows: Rows = 240, noise: Noise = 0.1, seed: Seed = 0) -> pl.DataFrame:
    """Generate a regression problem: a wave in x1 and the logarithm of x2, with a step at x1 = 6. x3 has no effect."""
    rng = np.random.default_rng(seed)
    x1, x2, x3 = rng.uniform(0, 10, (rows, 3)).round(2).T
    y = np.sin(0.6 * x1 - 2 * np.log1p(2 * x2)) + 2 * (x1 > 6) + noise * rng.normal(size=rows)
    return pl.DataFrame({"x1": x1, "x2": x2, "x3": x3, "y": y.round(3)})


REACTION_FACTORS = {"heat": (50.0, 90.0), "time": (10, 60), "catalyst": ["A", "B", "C"]}
"""The factors of the sample `reaction`, as `plan` takes them."""

_CATALYSTS = {"A": (78, 0.9), "B": (90, 1.0), "C": (84, 1.35)}
"""Each catalyst's highest yield, and the factor by which it multiplies the impurity."""


def run_reaction(settings: pl.DataFrame, noise: float = 1.0, seed: int = 0) -> pl.DataFrame:
    """Carry out runs of the made-up experiment behind the sample `reaction`, and return them with their results.

    The `yield` is a hill on which more heat needs less time. The `impurity` rises with both.

    Parameters
    ----------
    settings
        The `heat`, `time` and `catalyst` of each run. Other columns are dropped.
    noise, seed
        At a `noise` of 1, a measurement of the yield is off by about 0.3, and one of the impurity by about 1%.
    """
    runs = settings.select(list(REACTION_FACTORS))
    heat, time = (runs["heat"].to_numpy() - 78) / 20, (runs["time"].to_numpy() - 40) / 25
    top, dirtiness = np.reshape([_CATALYSTS.get(name, (np.nan, np.nan)) for name in runs["catalyst"]], (-1, 2)).T
    yields = top * np.exp(-0.2 * heat**2 - 0.12 * time**2 - 0.08 * heat * time)
    impurities = 3.1 * dirtiness * np.exp(0.6 * heat + 0.3 * time)
    errors = noise * np.random.default_rng([seed, len(runs)]).normal(size=(2, len(runs)))
    return runs.with_columns(
        pl.Series("yield", (yields + 0.3 * errors[0]).round(1)),
        pl.Series("impurity", (impurities * (1 + 0.01 * errors[1])).round(2)),
    )


def _sample_classes(
    path: Callable[[Array, Array], Array], class_count: int, rows: int, noise: float, seed: int
) -> pl.DataFrame:
    """Sample noisy points in the plane, along one path for each class.

    `path(c, t)` is the point, as a complex number, that lies a fraction t of the way along the path of class c.
    """
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % class_count
    points = path(labels, rng.random(rows)) + noise * (rng.normal(size=rows) + 1j * rng.normal(size=rows))
    class_names = np.array(list("ABCD"))
    return pl.DataFrame({"x1": points.real.round(3), "x2": points.imag.round(3), "class": class_names[labels]})


GENERATORS: dict[str, Callable[..., pl.DataFrame]] = {
    generator.__name__: generator for generator in (xor, moons, rings, spirals, blobs, curve, cliff)
}
