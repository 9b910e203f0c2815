"""The interface through which the network and the baseline models are trained and scored alike."""

from collections.abc import Callable
from typing import NamedTuple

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
    """

    predict: Predict
    costs: tuple[float, ...] = ()
    compute_bounds: Callable[[Array, float], Array] | None = None


Learner = Callable[[Dataset], Steps[Predictor]]
"""A function that trains on a dataset, yields its progress, and returns a predictor."""
