import numpy as np
import polars as pl
import pytest
from scipy.stats import qmc

import rbfstudio as rbf


@pytest.fixture(scope="session")
def fit_quadratic():
    """Give a function that trains a model which is exact for quadratic targets, so that its optima are known."""

    def fit_quadratic(frame, **targets):
        settings = {"preset": "classic", "units": 2, "tail": "quadratic", "solver": "ridge:alpha=1e-10"}
        return rbf.train(frame.with_columns(**targets), target=list(targets), task="regression", **settings)

    return fit_quadratic


@pytest.fixture(scope="session")
def fill_cube():
    """Give a function that makes a frame of runs that fill the unit cube, from end to end."""

    def fill_cube(names, runs=128):
        points = qmc.LatinHypercube(len(names), scramble=False, seed=0).random(runs)
        return pl.DataFrame(((points - points.min()) / np.ptp(points)).round(6), list(names), orient="row")

    return fill_cube


@pytest.fixture(scope="session")
def cube_model(fit_quadratic, fill_cube):
    """Three targets of a and b, and an input `idle` that has no effect."""
    a, b = pl.col("a"), pl.col("b")
    return fit_quadratic(fill_cube(["a", "b", "idle"]), gain=a + 2 * b, waste=a**2 + b**2, saddle=(a - 0.5) * (b - 0.5))


@pytest.fixture(scope="session")
def mixture_model(fit_quadratic):
    """Three parts that add up to 100. The best mixture is (50, 30, 20), but more of everything would seem better."""
    parts = pl.DataFrame(100 * np.random.default_rng(0).dirichlet([1, 1, 1], 150), ["sand", "lime", "ash"])
    misses = (pl.col("sand") - 60) ** 2 + (pl.col("lime") - 40) ** 2 + (pl.col("ash") - 30) ** 2
    return fit_quadratic(parts, quality=100 - misses / 100)


@pytest.fixture(scope="session")
def band_model(fit_quadratic):
    """Rows that lie along the diagonal a = b. The target is highest far from it."""
    rng = np.random.default_rng(0)
    a = rng.random(300)
    return fit_quadratic(pl.DataFrame({"a": a, "b": a + rng.normal(0, 0.04, 300)}), y=2 * pl.col("a") - pl.col("b"))


@pytest.fixture(scope="session")
def shop_model(fit_quadratic):
    """Whole numbers, a number and a category. The best `speed` depends on the `tool`."""
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "staff": rng.integers(0, 21, 400),
            "vans": rng.integers(0, 21, 400),
            "speed": rng.uniform(0, 1, 400),
            "tool": rng.choice(["saw", "axe", "file"], 400),
        }
    )
    is_axe = (pl.col("tool") == "axe").cast(pl.Float64)
    output = (
        5 * pl.col("staff")
        + 8 * pl.col("vans")
        - 40 * (pl.col("speed") - 0.2) ** 2
        + is_axe * (48 * pl.col("speed") - 20)
    )
    return fit_quadratic(frame, output=output)


@pytest.fixture(scope="session")
def class_model():
    """Three classes, by the size of `heat`."""
    heat, flow = np.random.default_rng(0).uniform(0, 3, (2, 300))
    frame = pl.DataFrame({"flow": flow, "heat": heat, "state": np.array(["cold", "warm", "hot"])[heat.astype(int)]})
    return rbf.train(frame, target="state", effort=0.02)
