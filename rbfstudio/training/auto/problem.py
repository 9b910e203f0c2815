"""The rows that the search works on, and the candidates that it trains on them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from rbfstudio.core.geometry import hash_rows
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.data.encoder import Encoder
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan

MAX_SMALL_ROWS = 2500
"""Up to this many rows, every row serves for validation. Beyond, a share of them is enough."""

_MAX_MEDIUM_ROWS = 6000
"""Up to this many rows of two classes, two folds in ten would hold too few mistakes to tell the candidates apart."""
_SMALL_FOLDS, _LARGE_FOLDS = 5, 10
_MAX_VALIDATION_ROWS = 5000
_MAX_POINT_CELLS, _MIN_POINTS = 10_000_000, 400


@dataclass(frozen=True, eq=False)
class Problem:
    """Training rows in random order, with the settings of the search.

    Attributes
    ----------
    x
        The encoded rows, (rows, inputs).
    y
        The one-hot classes, or the numeric targets in the table's units, (rows, outputs).
    inputs
        The indices of the inputs that the network may use.
    link
        How the network's sums become predictions.
    """

    recipe: Recipe
    plan: Plan
    encoder: Encoder
    is_classification: bool
    x: Array
    y: Array
    row_weights: Array
    inputs: Array
    link: Link | None = None

    def __len__(self) -> int:
        return len(self.x)

    @property
    def effort(self) -> float:
        return self.recipe.effort or 1

    @property
    def is_small(self) -> bool:
        return len(self) <= MAX_SMALL_ROWS

    @property
    def n_free_outputs(self) -> int:
        """The number of outputs that vary freely. One-hot targets add up to 1, so one follows from the others."""
        return int(self.y.shape[1]) - self.is_classification

    @property
    def max_points(self) -> int:
        """The most synthetic points to make at once, which only a very wide table reaches."""
        return max(_MIN_POINTS, _MAX_POINT_CELLS // int(self.x.shape[1]))

    @cached
    def targets(self) -> Array:
        """What the candidates learn: one-hot classes, or the numbers on the scale of the sums, standardised."""
        return self.standardise(self.y)

    @cached
    def target_scaling(self) -> tuple[Array, Array]:
        """What was subtracted from each target, and what it was then divided by."""
        if self.is_classification:
            return np.zeros(self.y.shape[1]), np.ones(self.y.shape[1])
        # Dividing by the range first keeps the squares of tiny numbers from underflowing.
        size = np.ptp(self._sums, axis=0)
        size[size == 0] = 1
        std = size * (self._sums / size).std(axis=0)
        return self._sums.mean(axis=0), np.where(std > 0, std, 1)

    @cached
    def mean_target(self) -> Array:
        """The weighted mean of `targets`, which for classes is their shares."""
        return np.asarray(np.average(self.targets, axis=0, weights=self.row_weights))

    @cached
    def typical(self) -> Array:
        """The mean row."""
        return np.asarray(self.x.mean(axis=0))

    @cached
    def is_continuous(self) -> Array:
        """Mark the inputs that are numbers or dates with more than two values, so that a row may lie between them."""
        is_inside = (self.x > self.x.min(axis=0)) & (self.x < self.x.max(axis=0))
        return np.asarray(self.encoder.is_number & is_inside.any(axis=0))

    @cached
    def distinct(self) -> Array:
        """The rows without repeats."""
        first = np.unique(hash_rows(self.x), return_index=True)[1]
        return self.x if len(first) == len(self) else self.x[np.sort(first)]

    @cached
    def folds(self) -> Array:
        """Each row's fold, stratified by class."""
        n_folds = _SMALL_FOLDS if self.is_small else max(_LARGE_FOLDS, len(self) // _MAX_VALIDATION_ROWS)
        labels = self.y.argmax(axis=1) if self.is_classification else np.zeros(len(self))
        folds = np.empty(len(self), int)
        folds[np.argsort(labels, kind="stable")] = np.arange(len(self)) % n_folds
        return folds

    @property
    def n_validation_folds(self) -> int:
        """How many of the first folds the candidates are compared on. One of two classes says little about a model."""
        if self.is_small:
            return _SMALL_FOLDS
        if not self.is_classification or self.n_free_outputs > 1:
            return 1
        return 4 if len(self) <= _MAX_MEDIUM_ROWS else 2

    @cached
    def validation(self) -> Array:
        """The indices of the rows on which the candidates are compared."""
        return np.flatnonzero(self.folds < self.n_validation_folds)

    @cached
    def training(self) -> Array:
        """The indices of the rows that a lone model learns from. In a small table, it must leave each out in turn."""
        return self.validation if self.is_small else np.flatnonzero(self.folds >= self.n_validation_folds)

    def take(self, rows: Array | slice) -> "Problem":
        """Return the problem with only these rows."""
        return replace(self, x=self.x[rows], y=self.y[rows], row_weights=self.row_weights[rows])

    def make_rng(self, *purpose: int) -> np.random.Generator:
        """Return a generator that depends only on the seed and on `purpose`, so that threads need not share one."""
        return np.random.default_rng([self.recipe.seed, *purpose])

    def build_network(self, groups: list[UnitGroup], coefficients: Array) -> Network:
        """Build a network that predicts `targets`, from the units' weights and then the bias."""
        tail = PolynomialTail("bias", self.x.shape[1])
        return Network(HiddenLayer(tuple(groups)), tail, coefficients, np.ones(self.y.shape[1]))

    def make_empty_group(self) -> UnitGroup:
        return UnitGroup(np.empty((0, self.x.shape[1])), np.empty(0), self.plan.basis)

    def standardise(self, y: Array) -> Array:
        """Convert values of `y` to the scale of `targets`."""
        mean, std = self.target_scaling
        return np.asarray(((self.link.invert(y) if self.link else y) - mean) / std)

    def convert_to_table_units(self, outputs: Array) -> Array:
        """Convert predictions of numeric `targets` to predictions of `y`."""
        mean, std = self.target_scaling
        return self.link.apply(outputs * std + mean) if self.link else np.asarray(outputs * std + mean)

    @cached
    def _sums(self) -> Array:
        return self.link.invert(self.y) if self.link else self.y


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model that may become a part of the final network.

    Attributes
    ----------
    name
        What the progress captions call it.
    held_out
        Its outputs for the problem's validation rows, each from a model that did not learn from that row.
    predict
        Computes its outputs for any encoded rows.
    offer_units
        Finds groups of units that can express it. None of their centres is a training row.
    links
        Its slope along each input, (inputs, outputs), if it is a linear model.
    curve, learned
        If it was trained by gradient descent, its first network's learning curve and units.
    """

    name: str
    held_out: Array
    predict: Callable[[Array], Array]
    offer_units: Callable[[], Steps[list[UnitGroup]]]
    links: Array | None = None
    curve: Array = field(default_factory=lambda: np.empty((0, 3)))
    learned: UnitGroup | None = None


def offer(groups: list[UnitGroup]) -> Steps[list[UnitGroup]]:
    """Return these groups as a stream of no steps, for a candidate whose units are ready."""
    yield from ()
    return groups
