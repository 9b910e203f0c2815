"""What a way of training comes up with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Found:
    """`x` are the encoded training rows, and `chosen` the settings of the recipe that it filled in.

    `error` is the solver's own estimate of the error on new rows, if it gave one.
    """

    network: Network
    encoder: Encoder
    x: Array
    chosen: Mapping[str, Any]
    notes: Sequence[str]
    curve: Array = field(default_factory=lambda: np.empty((0, 3)))
    error: float | None = None
