"""What a way of training comes up with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.notes import Note
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Found:
    """`x` are the encoded training rows, and `chosen` the settings of the recipe that it filled in.

    `error` and `left_out` are those of the solver's `Solution`.
    """

    network: Network
    encoder: Encoder
    x: Array
    chosen: Mapping[str, Any]
    notes: Sequence[Note]
    curve: Array = field(default_factory=lambda: np.empty((0, 3)))
    error: float | None = None
    left_out: tuple[Array, Array] | None = None


@dataclass(frozen=True, eq=False)
class Draft:
    """A network that has no weights yet, and perhaps no widths.

    `rule` gave the widths. Some `rows`, by their places in the table, may each belong to one of the units' `groups`.
    Once the widths are set, `solver` is the method that will find the weights.
    """

    encoder: Encoder
    centres: Array
    widths: Array | None = None
    rule: Method | None = None
    rows: Array | None = None
    groups: Array | None = None
    solver: Method | None = None
