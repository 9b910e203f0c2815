"""The interface through which the network and the baseline models are trained and scored alike."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array

Predict = Callable[[Array], tuple[Array, Array | None]]
"""A function from input values to predictions, shaped like `y_true`, and class probabilities if there are any."""


class Predictor(NamedTuple):
    """A trained model, as scoring sees it.

    Attributes
    ----------
    costs
        The cost of missing each class that `predict` decides by, if it has any.
    compute_bounds
        A function from input values and a level to intervals, (rows, targets, 2), if the model has any.
    learned
        Anything small that the learner reports to its caller, which may be in another process.
    """

    predict: Predict
    costs: tuple[float, ...] = ()
    compute_bounds: Callable[[Array, float], Array] | None = None
    learned: Any = None


Learner = Callable[[Dataset, int], Steps[Predictor]]
"""A function that trains on a fold's rows, given its number, yields its progress, and returns a predictor."""
