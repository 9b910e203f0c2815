"""The response of a network, and of each of its units, over the plotted plane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.group import UnitGroup
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.tiles import split_rows
from rbfstudio.model.decisions import threshold_from_costs
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.plane import Span
from rbfstudio.views.maps.section import Section
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene

FINE_BUDGET = 1.5e8
"""The work that a map may take at rest, counted in evaluations of one unit at one cell."""

ROUGH_BUDGET = 3e6
"""The work that a map may take in one frame of a drag."""

_CELL_COST, _COLUMN_COST = 100, 20
"""The fixed work of one cell, and the work that each input and each output adds to it."""

_PRODUCTS_PER_UNIT = 32
"""This many multiplications in a matrix product take about as long as one unit at one cell."""

_MIN_CELLS = 16
"""The lowest resolution of a map along each side."""

_STRIP_VALUES = 2**16
"""A map is computed in strips of about this many inputs and outputs, to limit the memory that it takes."""

_CURVE_POINTS = 400
"""The resolution of a response curve."""

_MAX_UNIT_CURVES = 60
"""Only this many units, those that contribute most, get a curve of their own."""

_MIN_UNIT_PIXELS = 3.5
"""A narrower unit is widened to this in its thumbnail, or the pixels would hit or miss it by chance."""

_MIN_CONTRAST = 0.3
"""A response that varies by less than this fraction of the basis's own range is not stretched to full contrast."""


@dataclass(frozen=True, eq=False)
class Map:
    """A decision map or a regression surface, as arrays of (y, x) cells.

    Attributes
    ----------
    spans
        The ranges of x and y that the cells cover.
    value
        The index of the predicted class, or the numeric output.
    confidence
        The highest class probability minus the second highest, after weighting by any costs, or 1 for a numeric output.
        With a threshold, it is 0 where no output passes.
    margin
        What is 0 on the boundaries, if there are any: the best class's lead over the next, or the output minus the
        threshold if `is_thresholded`.
    probability
        The probability of the predicted class or, with costs, of the class that is dearest to miss, if the map has one.
    """

    spans: Sequence[Span]
    is_thresholded: bool
    value: Array
    confidence: Array
    margin: Array | None = None
    probability: Array | None = None

    @property
    def ticks(self) -> list[Array]:
        """The x of the middle of each column of cells, and the y of each row."""
        return _compute_ticks(self.spans, self.value.shape[::-1])


@dataclass(frozen=True, eq=False)
class ResponseCurves:
    """The network's response along one input.

    Attributes
    ----------
    x, predictions
        The input's values, and the class probabilities or the numeric output at each.
    units, contributions
        The units that contribute most, and what each adds to one output, w·φ(x), as (points, units).
    bounds
        The low and the high end of the prediction interval, (points, 2), if the model has intervals.
    cutoff
        The height of a line at which the decision changes, and the class whose curve it applies to, if any.
    """

    x: Array
    predictions: Array
    units: Array
    contributions: Array
    bounds: Array | None = None
    cutoff: tuple[float, int | None] | None = None


def compute_decision_map(
    respond: Callable[[Array], Array],
    scene: Scene,
    readout: Readout,
    spans: Sequence[Span],
    size: tuple[int, int],
    work: float = FINE_BUDGET,
) -> Map:
    """Evaluate the network on a grid, and find its classes or its values.

    Parameters
    ----------
    respond
        A function from points of the plot, (points, 2), to the network's outputs.
    scene, readout
        A scene that has a model, and how its outputs are displayed.
    spans, size
        The ranges of x and y to cover, and the width and height in pixels.
    work
        The budget, `FINE_BUDGET` or `ROUGH_BUDGET`.

    Returns
    -------
    Map
        About one cell for each pixel, or fewer if that would exceed the budget.
    """
    assert scene.model
    model, network = scene.model, scene.model.network
    n_columns = network.centres.shape[1] + len(network.target_std)
    max_cells = work / (sum(map(_estimate_cost, network.hidden.groups)) + _CELL_COST + _COLUMN_COST * n_columns)
    cells_per_pixel = min(1, (max_cells / (size[0] * size[1])) ** 0.5)
    nx, ny = (max(_MIN_CELLS, round(pixels * cells_per_pixel)) for pixels in size)
    x, y = _compute_ticks(spans, (nx, ny))
    strips = []
    for strip in split_rows(ny, max(4, _STRIP_VALUES // (nx * n_columns))):
        points = np.stack(np.meshgrid(x, y[strip]), axis=-1).reshape(-1, 2)
        strips.append(_compute_layers(model, readout, np.nan_to_num(respond(points))[:, scene.output :]))
    layers = (np.concatenate(parts).reshape(ny, nx) for parts in zip(*strips, strict=True))
    return Map(spans, readout.threshold is not None, *layers)


def compute_response_curves(section: Section, scene: Scene, readout: Readout, span: Span) -> ResponseCurves:
    """Compute the predictions over the range `span` of one input, and the largest contributions of the units.

    A unit's contribution is to its own class if each class has an output, or else to the displayed output.
    """
    assert scene.model
    network, target = scene.model.network, scene.model.target
    positions = np.linspace(*span, _CURVE_POINTS)
    x = section.to_inputs(positions[:, None])
    outputs = np.nan_to_num(network.outputs(x))
    weights = readout.to_displayed(target, network.weights)
    unit_outputs: Array | int = scene.output
    if target.labels and not readout.merges_classes(target):
        unit_outputs = scene.model.decide(network.outputs(network.centres))
    contributions = network.hidden.activations(x) * weights[np.arange(network.units), unit_outputs]
    units = np.argsort(-abs(contributions).max(axis=0), kind="stable")[:_MAX_UNIT_CURVES]
    bounds = None
    cutoff: tuple[float, int | None] | None = None
    if not target.labels:
        predictions = outputs[:, [scene.output]]
        cutoff = None if readout.threshold is None else (readout.threshold, None)
        if intervals := scene.model.intervals:
            bounds = intervals.compute_bounds(network, x, DEFAULT_LEVEL)[:, scene.output]
    elif readout.threshold is None:
        predictions, cutoff = network.probabilities(outputs), find_cutoff(scene.model)
    else:
        is_above = readout.to_displayed(target, outputs) > readout.threshold
        if readout.merges_classes(target):
            is_above = np.c_[~is_above, is_above]
        predictions = is_above.astype(float)
    return ResponseCurves(positions, predictions, units, contributions[:, units], bounds, cutoff)


def find_cutoff(model: Model) -> tuple[float, int] | None:
    """Return the probability above which the dearer of two classes is predicted, and that class, if there are costs."""
    costs = model.class_costs
    if costs is None or len(costs) != 2:
        return None
    return threshold_from_costs(costs, int(costs.argmax())), int(costs.argmax())


def compute_unit_thumbnails(section: Section, model: Model, units: Array, spans: Sequence[Span], size: int) -> Array:
    """Compute a small picture of each of these units' responses over the map, whose axes cover `spans`.

    Returns
    -------
    Array
        Intensities from 0 to 1: (units, size, size) with the top row first, or (units, size) for one input.
    """
    # Sorted units make the fewest groups.
    hidden = model.network.hidden.select_units(np.sort(units))
    if section.is_continuous:
        outlines = section.compute_outlines(hidden, is_exact=False)
        diameters = size * (np.ptp(outlines, axis=1) / np.ptp(spans, axis=1)).min(axis=1)
        widening = np.fmax(1, _MIN_UNIT_PIXELS / np.maximum(diameters, 1e-100))
        groups = zip(hidden.groups, hidden.slices, strict=True)
        hidden = HiddenLayer(tuple(replace(group, widths=(group.widths.T * widening[i]).T) for group, i in groups))
    ticks = [np.linspace(*spans[0], size), *(np.linspace(*span, size)[::-1] for span in spans[1:])]
    phi = section.compute_responses(hidden, np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, len(spans))).T
    # Each response is scaled to its own range, so that a wide unit still shows where it is. A flat one stays flat.
    low, high = phi.min(axis=1, keepdims=True), phi.max(axis=1, keepdims=True)
    basis_ranges = np.array([np.ptp(group.basis.signature[:11]) for group in hidden.groups])
    min_range = _MIN_CONTRAST * basis_ranges[hidden.group_indices, None] + 1e-300
    stretched = (1 - (high - phi) / np.maximum(high - low, min_range)).clip(0)
    intensities = stretched * np.minimum(abs(phi).max(axis=1, keepdims=True) / min_range, 1)
    # Gamma correction keeps a wide unit from filling its picture.
    intensities **= np.clip(1 / (1.001 - intensities.mean(axis=1, keepdims=True)) - 0.5, 1, 3)
    return np.asarray(np.nan_to_num(intensities)[np.argsort(np.argsort(units))]).reshape(
        len(units), *[size] * len(spans)
    )


def _estimate_cost(group: UnitGroup) -> float:
    """Estimate a group's work at one cell, counted in evaluations of a plain unit."""
    if group.curves is None:
        return len(group)
    return (len(group) + group.n_features) * (1 + group.n_dimensions / _PRODUCTS_PER_UNIT)


def _compute_ticks(spans: Sequence[Span], counts: Sequence[int]) -> list[Array]:
    """Return the middles of the cells along each axis."""
    return [low + (high - low) * (np.arange(n) + 0.5) / n for (low, high), n in zip(spans, counts, strict=True)]


def _compute_layers(model: Model, readout: Readout, outputs: Array) -> tuple[Array, ...]:
    """Compute those arrays of a `Map` that apply, in their order there, from the outputs, (cells, outputs)."""
    target, threshold, certain = model.target, readout.threshold, np.ones(len(outputs))
    if threshold is None:
        return _compute_class_layers(model, outputs) if target.labels else (outputs[:, 0], certain)
    shown = readout.to_displayed(target, outputs)
    margin = (shown.max(axis=1) if target.labels else shown[:, 0]) - threshold
    if readout.merges_classes(target):
        return (margin > 0).astype(int), certain, margin
    return shown.argmax(axis=1) if target.labels else shown[:, 0], certain * (margin > 0), margin


def _compute_class_layers(model: Model, outputs: Array) -> tuple[Array, ...]:
    """Compute a map's value, confidence, margin and probability from each cell's best class and its runner-up."""
    cells, first, costs = np.arange(len(outputs)), model.decide(outputs), model.class_costs
    shares = probabilities = model.network.probabilities(outputs)
    scores, contoured = outputs, probabilities[cells, first]
    if costs is not None:
        shares = probabilities * costs / (probabilities @ costs)[:, None]
        scores, contoured = np.log(np.maximum(shares, np.finfo(shares.dtype).tiny)), probabilities[:, costs.argmax()]
    others = scores.copy()
    others[cells, first] = -np.inf
    second = others.argmax(axis=1)
    confidence, margin = (values[cells, first] - values[cells, second] for values in (shares, scores))
    return first, confidence, margin, contoured
