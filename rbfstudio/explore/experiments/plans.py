"""A space-filling plan: a Latin hypercube over named factors, as a table to fill in."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe


@fork_safe
def plan(
    factors: Mapping[str, Any], runs: int | None = None, *, target: str | Sequence[str] = (), seed: int = 0
) -> pl.DataFrame:
    """Plan the first runs of an experiment, so that they fill the space of its factors evenly."""
    from scipy.stats import qmc

    runs = runs or max(8, 5 * len(factors))
    sample = qmc.LatinHypercube(len(factors), optimization="random-cd", rng=seed).random(runs)
    columns = []
    for (name, values), u in zip(factors.items(), sample.T, strict=True):
        shares = (u.argsort().argsort() + 0.5) / runs
        if not isinstance(values, tuple):
            columns.append(pl.Series(name, list(values)).gather((shares * len(values)).astype(int)))
            continue
        low, high = values
        if isinstance(low, Integral) and isinstance(high, Integral):
            columns.append(pl.Series(name, low + (shares * (high - low + 1)).astype(int)))
        else:
            decimals = -int(np.floor(np.log10((high - low) / max(100, 5 * runs))))
            stretched = low + (high - low) * (u - u.min()) / np.ptp(u)
            columns.append(pl.Series(name, stretched.round(decimals).clip(low, high)))
    targets = [target] if isinstance(target, str) else target
    return pl.DataFrame([*columns, *(pl.Series(name, [None] * runs, pl.Float64) for name in targets)])
