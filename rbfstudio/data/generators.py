"""Small made-up tables that show what a network can do. The target is the last column."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
import polars as pl

from rbfstudio.plugin.parameters import Range
from rbfstudio.plugin.types import Array

Rows = Annotated[int, Range(4, 5_000_000), "How many rows to make."]
Noise = Annotated[float, Range(0, 100), "The standard deviation of the scatter."]
Seed = Annotated[int, Range(0, 2**32 - 1), "Another seed draws other rows."]


def xor() -> pl.DataFrame:
    return pl.DataFrame({"x1": [0, 0, 1, 1], "x2": [0, 1, 0, 1], "xor": [0, 1, 1, 0]})


def moons(rows: Rows = 300, noise: Noise = 0.16, seed: Seed = 0) -> pl.DataFrame:
    return _plane(lambda c, t: (1 - 2 * c) * np.exp(1j * np.pi * t) + c * (1 + 0.5j), 2, rows, noise, seed)


def rings(rows: Rows = 450, noise: Noise = 0.16, seed: Seed = 0) -> pl.DataFrame:
    return _plane(lambda c, t: (0.4 + 0.9 * c) * np.exp(2j * np.pi * t), 3, rows, noise, seed)


def spirals(rows: Rows = 600, noise: Noise = 0.1, seed: Seed = 0) -> pl.DataFrame:
    return _plane(lambda c, t: (0.3 + 2.2 * t) * np.exp(2j * np.pi * (1.1 * t + c / 3)), 3, rows, noise, seed)


def blobs(rows: Rows = 320, noise: Noise = 0.55, seed: Seed = 0) -> pl.DataFrame:
    return _plane(lambda c, t: (1.5 + 0.2 * c) * np.exp(1j * (0.4 + 1.5 * c)), 4, rows, noise, seed)


def curve(rows: Rows = 120, noise: Noise = 0.12, seed: Seed = 0) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, rows))
    y = np.sin(1.5 * x) * np.exp(-x / 6) + 0.1 * x + noise * rng.normal(size=rows)
    return pl.DataFrame({"x": x.round(3), "y": y.round(3)})


def _plane(place: Callable[[Array, Array], Array], classes: int, rows: int, noise: float, seed: int) -> pl.DataFrame:
    """`place(class, t)` is the point, as a complex number, a share t of the way along that class's path."""
    rng = np.random.default_rng(seed)
    label = np.arange(rows) % classes
    z = place(label, rng.random(rows)) + noise * (rng.normal(size=rows) + 1j * rng.normal(size=rows))
    return pl.DataFrame({"x1": z.real.round(3), "x2": z.imag.round(3), "class": np.array(list("ABCD"))[label]})


GENERATORS: dict[str, Callable[..., pl.DataFrame]] = {f.__name__: f for f in (xor, moons, rings, spirals, blobs, curve)}
