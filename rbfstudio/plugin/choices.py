"""The settings that take one of a few words. Nothing here imports NumPy, so that `--help` stays instant."""

from typing import Literal

Task = Literal["classification", "regression"]
Tail = Literal["none", "bias", "linear", "quadratic"]
Scale = Literal["standard", "warped", "range", "none"]

TAIL_DEGREES: dict[Tail, int] = {"none": -1, "bias": 0, "linear": 1, "quadratic": 2}
"""Each tail's degree as a polynomial, numbered as in SciPy's `RBFInterpolator`."""
