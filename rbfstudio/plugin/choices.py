"""The settings that take one of a few words. Nothing here imports NumPy, so that `--help` stays instant."""

from typing import Literal

Task = Literal["classification", "regression"]
Tail = Literal["none", "bias", "linear"]
Scale = Literal["standard", "warped", "range", "none"]
