"""The interface through which the network and the baseline models are trained and scored alike."""

from collections.abc import Callable

from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array

Predictor = Callable[[Array], tuple[Array, Array | None]]
"""A function from input values to predictions, shaped like `y_true`, and class probabilities if there are any."""

Learner = Callable[[Dataset], Steps[Predictor]]
"""A function that trains on a dataset, yields its progress, and returns a predictor."""
