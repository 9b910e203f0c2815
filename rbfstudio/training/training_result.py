"""The results of training: a finished network, and the partial ones that are shown on the way to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.notes import Note
from rbfstudio.model.intervals import Intervals
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """A trained network, with what the pipeline needs to make a `Model` of it.

    Attributes
    ----------
    x
        The encoded training rows, (rows, inputs).
    settings
        The settings of the recipe that training filled in, by name.
    curve
        The learning curve, as in `Model.curve`.
    intervals
        The prediction intervals. Only the last result of a regression has them.
    """

    network: Network
    encoder: Encoder
    x: Array
    settings: Mapping[str, Any]
    notes: Sequence[Note]
    curve: Array = field(default_factory=lambda: np.empty((0, 3)))
    intervals: Intervals | None = None


@dataclass(frozen=True, eq=False)
class PartialNetwork:
    """A network in training that has centres, and perhaps widths, but no weights yet.

    Attributes
    ----------
    width_rule
        The method that gave the widths, if one did.
    rows, assignments
        During clustering, the indices of some rows in the table, and the unit that each is assigned to.
    solver
        Once the widths are set, the method that will find the weights.
    """

    encoder: Encoder
    centres: Array
    widths: Array | None = None
    width_rule: Method | None = None
    rows: Array | None = None
    assignments: Array | None = None
    solver: Method | None = None
